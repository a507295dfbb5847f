"""From inputs as they come to what a method sees."""

import numpy as np
from scipy.special import ndtr

from noansatz.data.arrays import Array, whole_number
from noansatz.data.errors import InputError, unknown_name
from noansatz.events.stages.base import Chain, Stage
from noansatz.events.stages.columns import Affine, Fill, Harmonics, Interpolate, Rescale

_NORMAL_SCORES = np.linspace(-3, 3, 25)
_REACH = np.array([0.25, 1.0, 4.0])
_TAIL = np.arange(7.0)
_ROBUST_KNOTS = np.r_[-2 * 2 ** _TAIL[::-1], 2 * 2**_TAIL]
_ROBUST_VALUES = np.r_[-2 - _TAIL[::-1], 2 + _TAIL]


def preparation(
    x: Array, scaling: str, components: int | None, fourier: int | None, flags_missing: bool
) -> Chain:
    """The stages that suit a sample of events, in which NaN is missing."""
    if scaling not in _SCALINGS:
        raise unknown_name("scaling", scaling, ["auto", *_SCALINGS])
    stages: list[Stage] = []

    def add(stage: Stage) -> Array:
        stages.append(stage)
        return stage.run(x)

    if fourier is not None:
        x = add(_harmonics(x.shape[1], whole_number(fourier, "fourier")))
    x = add(_SCALINGS[scaling](_known(x)))
    x = add(_filling(x, flags_missing))
    if components is not None:
        stages.append(_principal_components(x, whole_number(components, "components")))
    return Chain(tuple(stages))


def _known(x: Array) -> list[Array]:
    """The values of each column, in order."""
    columns = (np.sort(column[~np.isnan(column)]) for column in x.T)
    return [column if len(column) else np.zeros(1) for column in columns]


def _harmonics(size: int, count: int) -> Stage:
    if count > size // 2 + 1:
        raise InputError(f"{size} inputs have {size // 2 + 1} Fourier amplitudes, not {count}")
    angles = 2 * np.pi * np.outer(np.arange(size), np.arange(count)) / size
    return Harmonics(np.cos(angles) / size, np.sin(angles) / size)


def _moments(column: Array) -> tuple[float, float]:
    """The mean and the standard deviation, even where squares would be out of range."""
    unit = 2.0 ** (np.frexp(abs(column).max())[1] - 1)
    return (column / unit).mean() * unit, (column / unit).std() * unit


def _standard(columns: list[Array]) -> Stage:
    centres, spreads = np.transpose(list(map(_moments, columns)))
    return Rescale(centres, 1 / np.where([c[0] < c[-1] for c in columns], spreads, np.inf))


def _core(column: Array) -> tuple[float, float]:
    """The mean and the standard deviation, with outliers drawn in."""
    core = np.clip(column, *np.quantile(column, [0.01, 0.99]))
    return _moments(core if np.ptp(core) else column)


def _robust(columns: list[Array]) -> Stage:
    """Straight within two standard deviations, and logarithmic beyond."""
    knots, values = [], []
    for column in columns:
        centre, spread = _core(column)
        own, place = np.unique(centre + spread * _ROBUST_KNOTS, return_index=True)
        knots.append(own)
        values.append(_ROBUST_VALUES[place] * bool(np.ptp(column)))
    return Interpolate(tuple(knots), tuple(values))


def _quantile(columns: list[Array]) -> Stage:
    knots, values = zip(*map(_quantile_line, columns), strict=True)
    return Interpolate(knots, values)


def _quantile_line(column: Array) -> tuple[Array, Array]:
    """Halfway between the column's normal scores and its own shape with softened tails.

    The first tames skewed inputs, and the second keeps sums and differences of inputs simple.
    """
    low, high = column.min(), column.max()
    if low == high:
        return np.array([low]), np.zeros(1)
    quantiles = np.quantile(column, ndtr(_NORMAL_SCORES), method="nearest")
    inner, place = np.unique(quantiles, return_inverse=True)
    normal = np.bincount(place, _NORMAL_SCORES) / np.bincount(place)
    beyond = (np.ptp(inner) or high - low) * _REACH
    knots = np.unique(np.r_[inner[0] - beyond, inner, inner[-1] + beyond])
    centre, spread = _core(column)
    softened = 2 * np.arcsinh((knots - centre) / (2 * spread))
    return knots, (np.interp(knots, inner, normal) + softened) / 2


def _filling(x: Array, flags_missing: bool) -> Stage:
    """Inputs that are always missing together share one flag."""
    gaps = np.isnan(x).T
    patterns = {gap.tobytes(): i for i, gap in enumerate(gaps) if gap.any() and not gap.all()}
    flagged = sorted(patterns.values()) if flags_missing else []
    medians = [
        column[(len(column) - 1) // 2] / 2 + column[len(column) // 2] / 2 for column in _known(x)
    ]
    return Fill(np.array(medians), np.array(flagged, int))


def _principal_components(x: Array, count: int) -> Stage:
    if count > x.shape[1]:
        raise InputError(f"there are {x.shape[1]} principal components, not {count}")
    centred = x - x.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(x))
    matrix = axes[:, ::-1][:, :count] / (np.sqrt(abs(variances[-count:].mean())) or 1)
    return Affine(matrix, -x.mean(axis=0) @ matrix)


_SCALINGS = {
    "quantile": _quantile,
    "robust": _robust,
    "standard": _standard,
    "none": lambda _: Chain(()),
}
