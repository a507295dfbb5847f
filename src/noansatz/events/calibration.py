"""From a method's score to the log odds of signal."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr

from noansatz.data.arrays import Array
from noansatz.events.methods.training import Training
from noansatz.events.stages.base import Stage
from noansatz.events.stages.columns import Interpolate, Rescale
from noansatz.networks.dense.losses import CROSS_ENTROPY

_LEVELS = np.array([0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])
_FAR = 1e3
_GROUP_STARTS = np.r_[0, ndtr(np.linspace(-4, 4, 200))]
# Slopes are in log odds per standard deviation of the score.
_LEAST_SLOPE, _USUAL_SLOPE, _SLOPE_SPREAD, _BEND = 0.02, 2.0, 5.0, 0.7


def calibration(events: Training, held_out: Array, log_prior_odds: float) -> Stage:
    """A broken line that always rises, so that it keeps the order of the events."""
    rows = np.flatnonzero(np.isfinite(held_out))
    if len(set(events.y[rows])) < 2 or np.ptp(held_out[rows]) < 1e-9:
        centre = held_out[rows].mean() if len(rows) else 0.0
        return Rescale(np.array([centre - log_prior_odds]), np.ones(1))
    events, scores = events.part(rows), held_out[rows]
    w, spread = events.counted_weights, scores.std()
    inner = np.unique(np.quantile(scores, _LEVELS, weights=w, method="inverted_cdf"))
    knots = np.r_[inner[0] - _FAR * spread, inner, inner[-1] + _FAR * spread]

    def ramps(values: Array) -> Array:
        """How far each value has come along each piece, counted from the median."""
        ends = [np.clip(v, knots[:-1], knots[1:]) for v in (values[:, None], np.median(inner))]
        return np.column_stack([np.ones(len(values)), (ends[0] - ends[1]) / spread])

    scores, y, w = _grouped(scores, w, events.groups)
    design, pieces = ramps(scores), len(knots) - 1
    bends = np.diff(np.eye(pieces), axis=0) / _BEND
    prior = np.pad(bends.T @ bends + np.eye(pieces) / (pieces * _SLOPE_SPREAD**2), (1, 0))
    usual = np.r_[0, np.full(pieces, _USUAL_SLOPE)]

    def cost(values: Array) -> tuple[float, Array]:
        logits, pull = design @ values, prior @ (values - usual)
        misfit = w @ CROSS_ENTROPY.value(logits, y) + pull @ (values - usual) / 2
        return misfit, (w * CROSS_ENTROPY.slope(logits, y)) @ design + pull

    bounds = [(None, None), *[(_LEAST_SLOPE, None)] * pieces]
    best = minimize(cost, usual, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Interpolate((knots,), (ramps(knots) @ best + log_prior_odds,))


def _grouped(scores: Array, w: Array, classes: list[Array]) -> Array:
    """The mean score, the label and the weight of runs of like events, finest in the tails."""
    groups = []
    for label, rows in enumerate(classes):
        rows = rows[np.argsort(scores[rows])]
        starts = np.unique((_GROUP_STARTS * len(rows)).astype(int))
        sums, weights = (np.add.reduceat(one, starts) for one in (w[rows] * scores[rows], w[rows]))
        groups.append([sums / weights, np.full(len(starts), label), weights])
    return np.hstack(groups)
