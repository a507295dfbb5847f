"""A rough first fit, which tells the networks the size of what they have to describe."""

from collections.abc import Sequence

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.measurements import Data
from noansatz.methods.gaussian.fields import Field
from noansatz.methods.gaussian.regression import constant_levels, regress, with_first_noise
from noansatz.methods.replicas.bounds import without_bounds
from noansatz.model.problem import Problem
from noansatz.model.support import Support
from noansatz.results.anomalies import most_scatter

_BUMPS = 9


def rough_fit(
    given: Problem, seen: Sequence[Support], size: float | None
) -> tuple[Problem, Array, Array]:
    """The problem with first added variances, a state, and that state's standard deviations."""
    problem = without_bounds(with_first_noise(given))
    layout, fields = problem.layout, []
    if size is not None and len(layout.parameters) == len(problem.nuisances):
        state = np.where(np.arange(layout.size) < layout.parameter_block.start, size, 0.0)
        return with_first_noise(given), state, np.zeros_like(state)
    described = zip(layout.functions, layout.sites, seen, constant_levels(problem), strict=True)
    for function, sites, support, level in described:
        bumps = np.hstack([_bumps(values, support.share) for values in sites.T]) / sites.shape[1]
        mean = np.full(bumps.shape[1], np.log(level) if function.positive else level)
        nodes = np.arange(bumps.shape[1], dtype=float)
        scales = (np.nan, _BUMPS / 3, (True, False), 0.0)
        fields.append(Field(bumps, function.positive, mean, nodes, "matern32", *scales))
    chart, found, _ = regress(problem, tuple(fields), most_rounds=3)
    state = chart.state(found.values)
    variance = sum((chart.state(found.values + step) - state) ** 2 for step in found.directions)
    deviations = np.sqrt(variance + np.zeros_like(state))
    pairs = zip(given.observations, chart.problem.added_variance, strict=False)
    added = [_noise_guess(observation.data, variance) for observation, variance in pairs]
    return given.with_added_variance(added), state, deviations


def _noise_guess(data: Data, variance: Array | None) -> Array | None:
    """A rough fit takes fine structure for noise. The scatter of neighbours does not."""
    if variance is None or data.point_error is not None:
        return variance
    return variance * min(most_scatter(data, np.sqrt(variance)), 1) ** 2


def _bumps(values: Array, share: Array) -> Array:
    """(sites, bumps) smooth weights that sum to one, closer together where the data are."""
    knots = np.unique(quantiles(values, share + share.mean() / 10, np.linspace(0, 1, _BUMPS)))
    place = np.interp(values, knots, np.linspace(0, _BUMPS - 1, len(knots)))
    bumps = np.exp(-((place[:, None] - np.arange(_BUMPS)) ** 2))
    return bumps / bumps.sum(axis=1, keepdims=True)


def quantiles(values: Array, share: Array, levels: Array) -> Array:
    """The values below which these parts of the total share lie."""
    order = np.argsort(values, kind="stable")
    order = order[share[order] > 0]
    below = np.cumsum(share[order])
    return values[order[np.searchsorted(below, levels * below[-1]).clip(0, len(order) - 1)]]
