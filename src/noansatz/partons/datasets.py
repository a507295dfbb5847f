"""Measurements with their tables, and χ² as parton fits define it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array, column
from noansatz.data.covariance import correlation_of, require_positive, symmetric_matrix, whitener
from noansatz.data.errors import InputError, one_of
from noansatz.data.measurements import Asymmetric, Data
from noansatz.partons.basis import Partons
from noansatz.partons.tables import Table

OPERATIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "NULL": (1, lambda a: a),
    "RATIO": (2, lambda a, b: a / b),
    "ADD": (2, lambda a, b: a + b),
    "ASY": (2, lambda a, b: (a - b) / (a + b)),
    "SMN": (4, lambda a, b, c, d: (a + b) / (c + d)),
    "SMT": (10, lambda *parts: sum(parts)),
    "COM": (20, lambda *parts: sum(parts[:10]) / sum(parts[10:])),
}
"""By NNPDF's name, the number of tables and how their predictions combine."""
TOTAL = "total"
_SAME_Q2 = 0.02


class Source(NamedTuple):
    """(n,) absolute shifts at one standard deviation.

    Attributes:
        name: Correlates it across points and data sets; None if the points are independent.
        multiplicative: Whether it is a fixed fraction of the true value.
    """

    name: str | None
    shifts: Array
    multiplicative: bool


@dataclass(frozen=True, eq=False, repr=False)
class DataSet:
    """Measured values, their errors, and the tables that predict them.

    Attributes:
        covariance: (n, n) or None; it adds to the sources.
        factor: On the combined prediction, for its units.
        kinematics: (n,) values by name, such as "x" and "Q2".
        sides: (2, n) upper and lower independent errors, if they differ; a source has their mean.
        notes: For the verdict.
    """

    name: str
    y: Array
    tables: tuple[Table, ...]
    sources: tuple[Source, ...] = ()
    covariance: Array | None = None
    operation: str = "NULL"
    factor: float = 1.0
    kinematics: Mapping[str, Array] = field(default_factory=dict)
    sides: Array | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        where = f"data set {self.name!r}"
        one_of(f"operation of {where}:", self.operation, OPERATIONS)
        if len(self.tables) != (needed := OPERATIONS[self.operation][0]):
            raise InputError(
                f"{where}: the operation {self.operation} takes {needed} tables, "
                f"not {len(self.tables)}"
            )
        for one in self.tables:
            mismatch = f"table {one.name!r} does not belong to {where}"
            if len(one) != len(self):
                raise InputError(f"{mismatch}: it has {len(one)} rows, for {len(self)} points")
            q2 = self.kinematics.get("Q2")
            if q2 is None or one.q2 is None:
                continue
            for row in np.flatnonzero(abs(one.q2 - q2) > _SAME_Q2 * q2)[:1]:
                raise InputError(
                    f"{mismatch}: row {row + 1} is at Q² = {one.q2[row]:g} GeV² in the table, "
                    f"and at {q2[row]:g} GeV² in the data"
                )

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return f"<DataSet {self.name!r}: {len(self)} points>"

    def rows(self, chosen: ArrayLike) -> DataSet:
        """Some of the points, by a mask or by their indices."""
        try:
            kept = np.arange(len(self))[np.asarray(chosen)].ravel()
        except (IndexError, ValueError) as problem:
            raise InputError(f"data set {self.name!r}: these are not its rows: {problem}") from None
        if not kept.size:
            raise InputError(f"data set {self.name!r}: no point is left after the cuts")
        if len(set(kept)) < len(kept):
            raise InputError(
                f"data set {self.name!r}: these indices repeat a point. "
                "A mask must hold True and False: mask.astype(bool)"
            )
        return replace(
            self,
            y=self.y[kept],
            tables=tuple(one.rows(kept) for one in self.tables),
            sources=tuple(one._replace(shifts=one.shifts[kept]) for one in self.sources),
            covariance=None if self.covariance is None else self.covariance[np.ix_(kept, kept)],
            kinematics={name: values[kept] for name, values in self.kinematics.items()},
            sides=None if self.sides is None else self.sides[:, kept],
        )

    def combined(self, predictions: Sequence[Any]) -> Any:
        """The prediction of the data, from those of the tables."""
        return self.factor * OPERATIONS[self.operation][1](*predictions)

    def predict(self, partons: Partons) -> Array:
        """(n,) predictions of a set's central member."""
        return self.combined([one.predict(partons) for one in self.tables])

    def data(self, t0: Partons | None = None) -> Data:
        """The measurements. With `t0`, multiplicative errors scale with its predictions."""
        ratio = np.ones(len(self))
        if t0 is not None and any(one.multiplicative for one in self.sources):
            np.divide(self.predict(t0), self.y, out=ratio, where=self.y != 0)
        own = np.zeros((len(self),) * 2) if self.covariance is None else self.covariance.copy()
        common: dict[str, Array] = {}
        for name, shifts, multiplicative in self.sources:
            scaled = shifts * ratio if multiplicative else shifts
            if name is None:
                own[np.diag_indices(len(self))] += scaled**2
            elif scaled.any():
                common[name] = common.get(name, 0) + scaled
        if not np.diag(own).all():
            # Such data give a whole covariance matrix as correlated sources of their own.
            for name in [name for name in common if name.startswith(f"{self.name}: ")]:
                own += np.outer(common[name], common.pop(name))
        data = Data(y=self.y, covariance=own, systematics=common, name=self.name, notes=self.notes)
        return data.changed(sides=self.sides)


def data_set(
    tables: Table | Sequence[Table],
    y: ArrayLike,
    error: ArrayLike | Asymmetric | None = None,
    *,
    covariance: ArrayLike | None = None,
    systematics: Mapping[str, ArrayLike | Asymmetric] | None = None,
    normalisation: ArrayLike | Mapping[str, ArrayLike] | None = None,
    operation: str = "NULL",
    kinematics: Mapping[str, ArrayLike] | None = None,
    name: str | None = None,
) -> DataSet:
    """A data set from arrays. The errors are as for `Data`; `operation` may be "RATIO"."""
    listed: tuple[Any, ...] = tuple(tables) if np.iterable(tables) else (tables,)
    if not listed or not all(isinstance(one, Table) for one in listed):
        raise InputError("a data set needs its tables first: data_set(table(...), y, error)")
    name = name or listed[0].name
    errors: dict[str, Any] = {"systematics": systematics, "normalisation": normalisation}
    data = Data(y=y, error=error, covariance=covariance, name=name, **errors)
    where = f"data set {name!r}"
    if data.point_error is None:
        raise InputError(f"{where} needs errors or a covariance")
    sources = [Source(None, data.point_error, False)] if data.point_covariance is None else []
    sources += [Source(key, shifts, False) for key, shifts in data.systematics.items()]
    sources += [
        Source(key or f"{name}: normalisation", size * data.y, True)
        for key, size in data.normalisations.items()
    ]
    if not isinstance(kinematics, Mapping | None):
        raise InputError(f"{where}: give kinematics by name, such as {{'x': x, 'Q2': q2}}")
    places = {key: column(v, len(data), key, where) for key, v in (kinematics or {}).items()}
    return DataSet(
        name,
        data.y,
        listed,
        tuple(sources),
        data.point_covariance,
        str(operation).upper(),
        kinematics=places,
        sides=data.sides,
        notes=data.notes,
    )


def as_sets(sets: DataSet | Sequence[DataSet]) -> tuple[DataSet, ...]:
    """One data set or several, checked."""
    listed = tuple(sets) if isinstance(sets, list | tuple) else (sets,)
    found = tuple(one for one in listed if isinstance(one, DataSet))
    if not found or len(found) < len(listed):
        raise InputError("give a list of data sets, as read_commondata and data_set make them")
    names = [TOTAL, *(one.name for one in found)]
    for name in (name for name in names if names.count(name) > 1):
        raise InputError(f"the name {name!r} is used twice: is a data set there twice?")
    return found


def with_theory_covariance(sets: Sequence[DataSet], covariance: ArrayLike) -> tuple[DataSet, ...]:
    """The sets with a further covariance over all their points, in order and after cuts."""
    sets = as_sets(sets)
    ends = np.cumsum([len(one) for one in sets])
    described = "the theory covariance", "the data after cuts"
    matrix = symmetric_matrix(covariance, ends[-1], *described)
    require_positive(matrix, *described, definite=False)
    sizes, vectors = np.linalg.eigh(correlation_of(matrix))
    kept = np.flatnonzero(sizes > 1e-10)[::-1]
    shifts = np.sqrt(np.diag(matrix))[:, None] * vectors[:, kept] * np.sqrt(sizes[kept])
    # A name of its own keeps this matrix apart from any that another call adds.
    label = f"theory of {sets[0].name} ({len(sets[0].sources)}),"
    added = [
        tuple(Source(f"{label} {k}", one, False) for k, one in enumerate(part.T, 1))
        for part in np.split(shifts, ends[:-1])
    ]
    return tuple(replace(s, sources=s.sources + new) for s, new in zip(sets, added, strict=True))


def covariance(sets: DataSet | Sequence[DataSet], t0: Partons | None = None) -> Array:
    """Of all points, with the correlations between data sets."""
    from scipy.linalg import block_diag

    data = [one.data(t0) for one in as_sets(sets)]
    own = block_diag(*(one.changed(systematics={}).covariance for one in data))
    names = dict.fromkeys(name for one in data for name in one.systematics)
    shifts = [np.concatenate([d.systematics.get(name, 0 * d.y) for d in data]) for name in names]
    rows = np.reshape(shifts, (-1, len(own)))
    return own + rows.T @ rows


def chi2(
    sets: DataSet | Sequence[DataSet], partons: Partons, *, t0: bool = False
) -> dict[str, float]:
    """χ² per point of the central member: for each data set alone, then the "total".

    With `t0`, multiplicative errors scale with the predictions in place of the data.
    """
    sets = as_sets(sets)
    matrix = covariance(sets, partons if t0 else None)
    misses = np.concatenate([one.y - one.predict(partons) for one in sets])
    ends = np.cumsum([len(one) for one in sets])
    parts = {one.name: slice(end - len(one), end) for one, end in zip(sets, ends, strict=True)}
    for one in sets:
        if one.sides is not None:
            rows = parts[one.name]
            facing = np.where(misses[rows] < 0, one.sides[0], one.sides[1])
            matrix[rows, rows] += np.diag(facing**2 - one.sides.mean(axis=0) ** 2)
    return {
        name: float(np.mean((whitener(matrix[rows, rows]) @ misses[rows]) ** 2))
        for name, rows in (parts | {TOTAL: slice(None)}).items()
    }
