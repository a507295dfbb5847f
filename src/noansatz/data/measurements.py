"""Measurements with their errors."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import (
    Array,
    column,
    finite_rows,
    numbers,
    refuse_rows,
    require_same_order,
)
from noansatz.data.covariance import correlation_matrix, require_positive, symmetric_matrix
from noansatz.data.errors import InputError
from noansatz.data.readers.table import listed

OWN_NORMALISATION = ""
"""The key in `Data.normalisations` of a normalisation that no other data set shares."""

_OWNER = re.compile(r" #[0-9a-f]{8}$")

_ASYMMETRIC_RULE = (
    "Asymmetric errors: the upper one counts where the curve is above a point, "
    "the lower one where it is below."
)
_SYMMETRISED_RULE = (
    "Asymmetric systematics ({}): each shift has the mean size of its two, "
    "and the direction of the upper one."
)


def owned_key(label: str, checksum: int) -> str:
    """The key of a source of error that only data of this checksum share."""
    return f"{label} #{checksum:08x}"


def label_of(key: str) -> str:
    """The name of a source of error, without what `owned_key` adds."""
    return _OWNER.sub("", key)


@dataclass(frozen=True)
class Asymmetric:
    """An error of +plus and −minus. The sign of `minus` may be given or left out."""

    plus: ArrayLike
    minus: ArrayLike


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Data:
    """Measurements of a function, or of predictions made from functions.

    Args:
        x: (n,) positions, or (n, columns). Not needed in an `Observation`.
        y: (n,) measured values.
        error: Absolute, one standard deviation: a number, (n,) or `Asymmetric`. With neither
            this nor `covariance`, the fit infers the noise.
        covariance: (n, n), in place of `error`.
        correlation: (n, n), of `error`.
        systematics: For each name, the (n,) shifts of y at one standard deviation. A name is
            one fully correlated source, also across data sets.
        extra_covariance: (n, n), systematic or theoretical, added to the rest.
        normalisation: The relative error of a factor on the prediction (0.02 is 2%). Or, for
            each name, a number or (n,) of them; a name is shared across data sets.
        x_error: The error of x.
        bins: n + 1 edges or (n, 2), in place of x. Then y is the average over each bin.
        counts: (n,) Poisson counts, in place of y and its errors.
        exposure: The expected count is exposure × the function's integral over the bin, or
            exposure × its value at x.
        name, x_label, y_label: For messages, the verdict and plots.
        notes: What was decided in reading the data. The verdict repeats them.

    Attributes:
        point_error: (n,) errors without systematics and normalisations; None if unknown.
        point_covariance: Their (n, n) covariance; None if they are independent.
        sides: (2, n) upper and lower point errors; None if they are symmetric.
    """

    x: Array | None
    y: Array
    bins: Array | None
    counts: Array | None
    exposure: Array | None
    point_error: Array | None
    point_covariance: Array | None
    extra_covariance: Array | None
    sides: Array | None
    x_error: Array | None
    systematics: Mapping[str, Array]
    normalisations: Mapping[str, Array]
    name: str | None
    x_label: str | None
    y_label: str | None
    notes: tuple[str, ...]

    def __init__(
        self,
        x: ArrayLike | None = None,
        y: ArrayLike | None = None,
        error: ArrayLike | Asymmetric | None = None,
        *,
        covariance: ArrayLike | None = None,
        correlation: ArrayLike | None = None,
        systematics: Mapping[str, ArrayLike | Asymmetric] | None = None,
        extra_covariance: ArrayLike | None = None,
        normalisation: ArrayLike | Mapping[str, ArrayLike] | None = None,
        x_error: ArrayLike | None = None,
        bins: ArrayLike | None = None,
        counts: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        name: str | None = None,
        x_label: str | None = None,
        y_label: str | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        name, x_label, y_label = (t if t is None else str(t) for t in (name, x_label, y_label))
        notes = [notes] if isinstance(notes, str) or not np.iterable(notes) else notes
        where = "data" if name is None else f"data set {name!r}"
        given = {"x": x, "bins": bins, "y": y, "counts": counts, "exposure": exposure}
        given |= {"x_error": x_error, "covariance": covariance, "correlation": correlation}
        nested = {"error": error, "systematics": systematics, "normalisation": normalisation}
        require_same_order(_flat(given | nested | {"extra_covariance": extra_covariance}), where)
        size = _count_points(y, counts, where)
        found = _positions(x, bins, x_error, size, where)
        if counts is not None:
            if any(e is not None for e in (error, covariance, correlation, extra_covariance)):
                raise InputError(f"{where}: counts have Poisson errors; give no other with them")
            found |= _counted(counts, exposure, found.get("bins"), size, where)
        elif exposure is not None:
            raise InputError(f"{where}: exposure= goes with counts=, not with y")
        elif y is not None:
            found["y"] = column(y, size, "y", where)
            found |= _point_errors(error, covariance, correlation, extra_covariance, size, where)
        if x_error is not None and (counts is not None or "point_error" not in found):
            raise InputError(f"{where}: x_error= needs Gaussian errors of y as well")

        lopsided = [key for key, s in _named(systematics, where) if isinstance(s, Asymmetric)]
        rules = [_ASYMMETRIC_RULE] if "sides" in found else []
        rules += [_SYMMETRISED_RULE.format(listed(lopsided, 3))] if lopsided else []
        self._fill(
            found,
            systematics={k: _shifts(k, s, size, where) for k, s in _named(systematics, where)},
            normalisations=_normalisations(normalisation, size, where),
            name=name,
            x_label=x_label,
            y_label=y_label,
            notes=(*(str(note) for note in notes if note is not None), *rules),
        )

    def _fill(self, values: Mapping[str, Any], **more: Any) -> None:
        merged = {**values, **more}
        for field in fields(self):
            value = merged.get(field.name)
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            if isinstance(value, Mapping):
                value = MappingProxyType(dict(value))
            object.__setattr__(self, field.name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {k: dict(v) if isinstance(v, Mapping) else v for k, v in vars(self).items()}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self._fill(state)

    def changed(self, **attributes: Any) -> Data:
        """A copy with other attributes, which are not checked again."""
        copy = object.__new__(Data)
        copy._fill(vars(self), **attributes)
        return copy

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        named = "" if self.name is None else f" {self.name!r}"
        return f"<Data{named}: {len(self)} points>"

    @property
    def common_shifts(self) -> Array:
        """(sources, n) shifts of y by each systematic, then by each normalisation."""
        scaled = (size * self.y for size in self.normalisations.values())
        return np.reshape([*self.systematics.values(), *scaled], (-1, len(self)))

    @property
    def error(self) -> Array | None:
        """(n,) total errors of y; None if the noise is unknown."""
        if self.point_error is None:
            return None
        return np.hypot.reduce([self.point_error, *self.common_shifts])

    @property
    def covariance(self) -> Array | None:
        """(n, n) total covariance of y; None if the noise is unknown."""
        if self.point_error is None:
            return None
        own = self.point_covariance
        shifts = self.common_shifts
        return (np.diag(self.point_error**2) if own is None else own) + shifts.T @ shifts


def _flat(given: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The arrays among the arguments, with those in named sources and in asymmetric errors."""
    found: dict[str, Any] = {}
    for key, value in given.items():
        name, parts = f"{prefix}{key}", vars(value) if isinstance(value, Asymmetric) else value
        found |= _flat(parts, f"{name} ") if isinstance(parts, Mapping) else {name: value}
    return found


def _count_points(y: ArrayLike | None, counts: ArrayLike | None, where: str) -> int:
    values, what = (counts, "counts") if y is None else (y, "y")
    if values is None or (y is not None and counts is not None):
        raise InputError(f"{where}: give either y or counts")
    size = len(finite_rows(values, what, where))
    if size == 0:
        raise InputError(f"{where}: there are no points")
    return size


def _positions(
    x: ArrayLike | None, bins: ArrayLike | None, x_error: ArrayLike | None, size: int, where: str
) -> dict[str, Array]:
    found = {}
    if bins is not None:
        if x is not None:
            raise InputError(f"{where}: give either x or bins, not both")
        found["bins"] = _bins(bins, size, where)
        found["x"] = found["bins"].mean(axis=1)
    elif x is not None:
        points = finite_rows(x, "x", where)
        if len(points) != size or points.ndim > 2 or points.size == 0:
            has = f"{len(points)} values" if points.ndim == 1 else f"shape {points.shape}"
            raise InputError(f"{where}: x has {has}, but y has {size} values")
        found["x"] = points.reshape(size) if points.size == size else points
    if x_error is not None:
        if x is None or found["x"].ndim > 1:
            raise InputError(f"{where}: x_error= needs x, in one column")
        spread = found["x_error"] = column(x_error, size, "x_error", where)
        refuse_rows(spread < 0, spread, where, "x_error is {}; an error cannot be negative")
    return found


def _bins(bins: ArrayLike, size: int, where: str) -> Array:
    edges = finite_rows(bins, "a bin edge", where)
    if edges.shape == (size + 1,):
        edges = np.column_stack([edges[:-1], edges[1:]])
    if edges.shape != (size, 2):
        raise InputError(
            f"{where}: bins has shape {edges.shape}, but {size} points need "
            f"{size + 1} edges or shape ({size}, 2)"
        )
    width = edges[:, 1] - edges[:, 0]
    refuse_rows(width <= 0, width, where, "the bin's width is {}; its edges must increase")
    return edges


def _counted(
    counts: ArrayLike, exposure: ArrayLike | None, bins: Array | None, size: int, where: str
) -> dict[str, Array]:
    events = column(counts, size, "counts", where)
    problem = "the count is {}, not a whole number from 0. Give weighted counts as y with errors"
    refuse_rows((events < 0) | (events != np.round(events)), events, where, problem)
    exposed = column(1.0 if exposure is None else exposure, size, "exposure", where)
    refuse_rows(exposed <= 0, exposed, where, "exposure is {}; it must be positive")
    per_density = exposed if bins is None else exposed * (bins[:, 1] - bins[:, 0])
    return {
        "counts": events,
        "exposure": exposed,
        "y": events / per_density,
        # For display and first guesses; fits use the Poisson likelihood.
        "point_error": np.sqrt(np.maximum(events, 1)) / per_density,
    }


def _point_errors(
    error: ArrayLike | Asymmetric | None,
    covariance: ArrayLike | None,
    correlation: ArrayLike | None,
    extra_covariance: ArrayLike | None,
    size: int,
    where: str,
) -> dict[str, Array]:
    if covariance is not None and (error is not None or correlation is not None):
        raise InputError(
            f"{where}: a covariance comes with {'a correlation' if error is None else 'errors'}. "
            "Is the matrix the total? Then give covariance= alone. If it adds to the errors, "
            "give it as extra_covariance="
        )
    found: dict[str, Array] = {}
    matrix = None
    if covariance is not None:
        matrix = symmetric_matrix(covariance, size, "covariance", where)
        deviation = np.sqrt(np.diag(matrix))
    elif isinstance(error, Asymmetric):
        plus = _deviations(error.plus, size, "the upper error", where)
        minus = np.abs(column(error.minus, size, "the lower error", where))
        deviation = (plus + minus) / 2
        if (plus != minus).any():
            found["sides"] = np.array([plus, minus])
    elif error is not None:
        deviation = _deviations(error, size, "the error", where)
    elif correlation is not None or extra_covariance is not None:
        raise InputError(f"{where}: correlation= and extra_covariance= need error= as well")
    else:
        return found

    if correlation is not None:
        matrix = correlation_matrix(correlation, size, where) * np.outer(deviation, deviation)
    if extra_covariance is not None:
        extra = symmetric_matrix(extra_covariance, size, "extra_covariance", where)
        require_positive(extra, "extra_covariance", where, definite=False)
        matrix = (np.diag(deviation**2) if matrix is None else matrix) + extra
        deviation = np.sqrt(np.diag(matrix))
        found["extra_covariance"] = extra
        if "sides" in found:
            found["sides"] = np.sqrt(found["sides"] ** 2 + np.diag(extra))
    least = found["sides"].min(axis=0) if "sides" in found else deviation
    problem = "the error is zero. For a value that is known exactly, use fix= (--fix) instead"
    refuse_rows(least == 0, least, where, problem)
    if matrix is not None and np.count_nonzero(matrix) > size:
        require_positive(matrix, "covariance" if correlation is None else "correlation", where)
        found["point_covariance"] = matrix
    return found | {"point_error": deviation}


def _deviations(values: ArrayLike, size: int, what: str, where: str) -> Array:
    deviation = column(values, size, what, where)
    refuse_rows(deviation < 0, deviation, where, what + " is {}; an error cannot be negative")
    return deviation


def _named(sources: Mapping[str, Any] | None, where: str) -> list[tuple[str, Any]]:
    if sources is None:
        return []
    if not isinstance(sources, Mapping) or not all(isinstance(k, str) and k for k in sources):
        raise InputError(f"{where}: give each source of error under a name: {{'name': values}}")
    return list(sources.items())


def _shifts(name: str, shifts: ArrayLike | Asymmetric, size: int, where: str) -> Array:
    what = f"systematic {name!r}"
    if not isinstance(shifts, Asymmetric):
        return column(shifts, size, what, where)
    up, down = column(shifts.plus, size, what, where), column(shifts.minus, size, what, where)
    direction = np.where(up != 0, np.sign(up), -np.sign(down))
    return numbers(direction * (np.abs(up) + np.abs(down)) / 2, what)


def _normalisations(
    given: ArrayLike | Mapping[str, ArrayLike] | None, size: int, where: str
) -> dict[str, Array]:
    if given is None:
        return {}
    sources = _named(given, where) if isinstance(given, Mapping) else [(OWN_NORMALISATION, given)]
    found = {key: column(value, size, "normalisation", where) for key, value in sources}
    for key, fraction in found.items():
        bad = (np.abs(fraction) >= 1) | ((fraction < 0) & (key == OWN_NORMALISATION))
        refuse_rows(bad, fraction, where, "normalisation is {}; give a fraction: 0.02 for 2%")
    return {key: fraction for key, fraction in found.items() if fraction.any()}
