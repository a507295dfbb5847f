"""Points and data sets that disagree with the rest."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.expressions import Linear
from noansatz.model.observations import Observation
from noansatz.model.problem import Term

_FALSE_ALARMS = 0.005
_LEAST_FREEDOM = 0.1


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
    observation: Observation, prediction: Array, errors: Array, pulls: Array, leverage: Array
) -> tuple[Outlier, ...]:
    """The points that a good data set of this size would show once in 200 times.

    `leverage` is the part of each point's variance that the fit takes up.
    """
    threshold = max(3.5, NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / len(pulls)))
    significance = pulls / np.sqrt(np.maximum(1 - leverage, _LEAST_FREEDOM))
    spikes = _spike_heights(observation, prediction, errors, leverage)
    followed = abs(spikes) > np.maximum(threshold, abs(significance))
    significance = np.where(followed, spikes, significance)
    return tuple(
        Outlier(int(index) + 1, float(significance[index]), bool(followed[index]))
        for index in np.flatnonzero(abs(significance) > threshold)
    )


def _spike_heights(
    observation: Observation, prediction: Array, errors: Array, leverage: Array
) -> Array:
    """How far each point that the curve follows alone is from the curve at its neighbours."""
    x, y = observation.data.x, observation.data.y
    heights = np.zeros(len(y))
    if x is None or x.ndim > 1 or len(y) < 8:
        return heights
    order = np.argsort(x, kind="stable")
    place = np.argsort(order)
    for index in np.flatnonzero(leverage > 0.5):
        first = int(np.clip(place[index] - 2, 0, len(y) - 5))
        near = order[first : first + 5]
        near = near[near != index]
        if np.median(leverage[near]) > 0.6 or np.ptp(x[near]) == 0:
            continue
        line = np.column_stack([np.ones(4), (x[near] - x[index]) / np.ptp(x[near])])
        inverse = np.linalg.pinv(line)
        bend = prediction[near] - line @ inverse @ prediction[near]
        variance = errors[index] ** 2 + np.mean(leverage[near] * errors[near] ** 2) + bend @ bend
        heights[index] = (y[index] - inverse[0] @ prediction[near]) / np.sqrt(variance)
    return heights


def offset_significance(term: Term, residuals: Array, sampled: Array) -> float:
    """By how many σ a data set lies above the fit as a whole, given (samples, n) residuals."""
    direction = np.ones(len(residuals))
    if isinstance(term.residuals, Linear):
        direction = term.residuals.matrix @ direction
    direction /= np.linalg.norm(direction)
    shifts = sampled @ direction
    taken_up = np.var(shifts[np.isfinite(shifts)]) if np.isfinite(shifts).any() else 0.0
    return float(-residuals @ direction / np.sqrt(max(1 - taken_up, _LEAST_FREEDOM)))
