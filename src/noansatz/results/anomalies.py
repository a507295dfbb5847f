"""Points and data sets that disagree with the rest."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.measurements import Data
from noansatz.model.expressions import Linear
from noansatz.model.observations import Observation
from noansatz.model.problem import Term

_FALSE_ALARMS = 0.005
_LEAST_FREEDOM = 0.1
_NEIGHBOURS = 6
_SUSPECT_LEVERAGE = 0.4


@dataclass(frozen=True)
class Outlier:
    """A point far from what the others say.

    Attributes:
        row: Counted from 1.
        significance: In σ; positive for a point above the rest.
        followed: Whether the curve has grown a spike to reach it.
    """

    row: int
    significance: float
    followed: bool


def outliers(
    observation: Observation, errors: Array, pulls: Array, leverage: Array
) -> tuple[Outlier, ...]:
    """The points that a good data set of this size would show once in 200 times.

    `leverage` is the part of each point's variance that the fit takes up.
    """
    threshold = max(3.5, NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / len(pulls)))
    # A posterior that hesitates over a spike has more variance there than a linear fit would, so
    # a high leverage is not trusted: such points are compared with their neighbours instead.
    significance = pulls / np.sqrt(1 - np.minimum(leverage, _SUSPECT_LEVERAGE))
    followed = np.zeros(len(pulls), bool)
    data = observation.data
    if data.x is not None and data.x.ndim == 1 and len(data) > _NEIGHBOURS + 1:
        order = np.argsort(data.x, kind="stable")
        x, y, sorted_errors = data.x[order], data.y[order], errors[order]
        for place in np.flatnonzero(leverage[order] > _SUSPECT_LEVERAGE).tolist():
            height, index = _height_over_neighbours(x, y, sorted_errors, place), order[place]
            if abs(height) > threshold + 0.5:
                followed[index] = abs(pulls[index]) < 0.7 * abs(height)
                significance[index] = height
            elif height:
                significance[index] = pulls[index]
    return tuple(
        Outlier(int(index) + 1, float(significance[index]), bool(followed[index]))
        for index in np.flatnonzero(abs(significance) > threshold)
    )


def _height_over_neighbours(x: Array, y: Array, errors: Array, place: int) -> float:
    """In σ, over a parabola through the nearest points; zero if none describes them."""
    first = int(np.clip(place - _NEIGHBOURS // 2, 0, len(x) - _NEIGHBOURS - 1))
    near = np.setdiff1d(np.arange(first, first + _NEIGHBOURS + 1), place)
    if len(np.unique(x[near])) < 4:
        return 0.0
    powers = np.vander((x[near] - x[place]) / np.ptp(x[near]), 4, increasing=True)
    weights = errors[place] / errors[near]
    design, target = powers * weights[:, None], (y[near] - y[place]) / errors[near]
    parabola, cubic = np.linalg.pinv(design[:, :3]), np.linalg.pinv(design)
    misfit = np.sum((target - design[:, :3] @ parabola @ target) ** 2) / (len(near) - 3)
    # What a cubic would change stands for what a parabola cannot follow.
    doubt = ((cubic[0] - parabola[0]) @ target) ** 2
    variance = (1 + parabola[0] @ parabola[0]) * max(misfit, 1) + doubt
    return float(-parabola[0] @ target / np.sqrt(variance)) if misfit < 4 else 0.0


def excess_scatter(data: Data, errors: Array) -> float:
    """By what factor neighbouring points scatter more than their errors say; 0 if unknown."""
    # Differences of a smooth curve shrink as their order grows. Those of noise do not.
    noises = (fifth * (fifth > 0.6 * third) for third, fifth in _differences(data, errors))
    return min(noises, default=0.0)


def most_scatter(data: Data, errors: Array) -> float:
    """An upper limit on that factor, to which a sharp curve adds; infinite if unknown."""
    return min((fifth or np.inf for _, fifth in _differences(data, errors)), default=np.inf)


def _differences(data: Data, errors: Array) -> list[list[float]]:
    """Typical third and fifth differences, in σ, on linear and on logarithmic axes.

    A steep curve is smooth only on the latter, so the calmest view counts.
    """
    if data.x is None or data.x.ndim > 1 or data.point_covariance is not None:
        return []
    x, rows = np.unique(data.x, return_index=True)
    if len(x) < 2 * _NEIGHBOURS:
        return []
    y, errors = data.y[rows], errors[rows]
    across = [x, np.log(x)] if x[0] > 0 and (np.diff(np.log(x)) > 0).all() else [x]
    upward = [(y, errors), (np.log(y), errors / y)] if y.min() > 0 else [(y, errors)]
    return [_scatter(places, *values) for places in across for values in upward]


def _scatter(x: Array, y: Array, errors: Array) -> list[float]:
    sizes = []
    for order in (3, 5):
        window = np.arange(len(x) - order)[:, None] + np.arange(order + 1)
        apart = (x[window, None] - x[window][:, None]) / np.ptp(x[window], axis=1)[:, None, None]
        weights = 1 / np.prod(apart + np.eye(order + 1), axis=2)
        differences = np.sum(weights * y[window], axis=1)
        expected = np.hypot.reduce(weights * errors[window], axis=1)
        sizes.append(float(np.median(abs(differences) / expected)) / NormalDist().inv_cdf(0.75))
    return sizes


def offset_significance(term: Term, residuals: Array, sampled: Array) -> float:
    """By how many σ a data set lies above the fit as a whole, given (samples, n) residuals."""
    direction = np.ones(len(residuals))
    if isinstance(term.residuals, Linear):
        direction = term.residuals.matrix @ direction
    direction /= np.linalg.norm(direction)
    shifts = sampled @ direction
    taken_up = np.var(shifts[np.isfinite(shifts)]) if np.isfinite(shifts).any() else 0.0
    return float(-residuals @ direction / np.sqrt(max(1 - taken_up, _LEAST_FREEDOM)))
