"""The states at which a distribution is compared with its data."""

from functools import partial

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.evaluation import at_state
from noansatz.model.layout import Layout
from noansatz.model.problem import Problem, stacked
from noansatz.results.distribution import Distribution, Ensemble, landmarks_of
from noansatz.results.measures import Measure, standard_deviation
from noansatz.results.tabulation import MANY_POINTS, interpolated

_MOST_NUMBERS = 4_000_000
_FEWEST_SAMPLES = 16
_NEWTON_STEPS = 3


def mean_and_samples(layout: Layout, distribution: Distribution) -> tuple[Array, Array]:
    """The mean state, and (samples, size) states: fewer of them where a state is large."""
    measure = distribution.measure
    available = distribution.sample_count
    count = int(np.clip(_MOST_NUMBERS // layout.size, min(_FEWEST_SAMPLES, available), available))
    chosen = spread_indices(available, count)
    states = np.empty((1 + count, layout.size))
    for function, sites, block in zip(layout.functions, layout.sites, layout.blocks, strict=True):
        ensemble = distribution.cores[function.name]
        summary = partial(_summary, ensemble, measure, chosen)
        if len(sites) >= MANY_POINTS and sites.shape[1] == 1:
            states[:, block] = interpolated(summary, sites[:, 0], landmarks_of(ensemble), slice(1))
        else:
            parts = np.array_split(sites, len(sites) // MANY_POINTS + 1)
            states[:, block] = np.hstack([summary(part)[0] for part in parts])
    for column, parameter in enumerate(layout.parameters, layout.parameter_block.start):
        members = distribution.parameters[parameter.name][:, None]
        states[:, column] = np.r_[measure.mean(members), measure.samples(members)[chosen, 0]]
    return states[0], states[1:]


def spread_indices(available: int, count: int) -> Array:
    """`count` evenly spread indices below `available`."""
    return np.linspace(0, available - 1, count).round().astype(int)


def _summary(
    ensemble: Ensemble, measure: Measure, chosen: Array, points: Array
) -> tuple[Array, Array]:
    members = ensemble.evaluate(points.reshape(len(points), -1))
    rows = np.vstack([measure.mean(members), measure.samples(members)[chosen]])
    return rows, standard_deviation(measure, members)


def central_state(problem: Problem, mean: Array, samples: Array) -> Array:
    """The state whose χ² is reported: the mean, with the best nuisances.

    Where f and g share a curved ridge, mean f × mean g lies off it. A state that gives the mean of
    the predictions then stands in.
    """
    plain = with_best_nuisances(problem, mean)
    if problem.is_linear or problem.is_linear_in_functions:
        return plain
    with np.errstate(all="ignore"):
        moved = with_best_nuisances(problem, _with_mean_predictions(problem, mean, samples))
        before, after = (np.sum(problem.residuals(state) ** 2) for state in (plain, moved))
    return moved if after < before - 1 else plain


def _with_mean_predictions(problem: Problem, mean: Array, samples: Array) -> Array:
    """The nearest such state, with the nuisances at zero."""
    from scipy.sparse.linalg import lsmr

    predictions = [term.prediction for term in problem.terms]
    is_free = np.arange(len(mean)) < len(mean) - len(problem.nuisances)
    state, samples = mean * is_free, samples * is_free
    wanted = np.concatenate([at_state(part, samples).mean(axis=0) for part in predictions])
    scales, errors = samples.std(axis=0), problem.errors
    for _ in range(_NEWTON_STEPS):
        values, jacobian = stacked(predictions, state)
        gap = (wanted - values) / errors
        if not 0.01 < gap @ gap < np.inf:
            break
        state = state + scales * lsmr(jacobian * scales / errors[:, None], gap, maxiter=100)[0]
    return state


def with_best_nuisances(problem: Problem, state: Array) -> Array:
    """The state with the normalisations and systematics that minimise χ² for its curves."""
    count = len(problem.nuisances)
    state = state.copy()
    for _ in range(0 if count == 0 else 1 if problem.is_linear else 4):
        values, jacobian = problem.linearise(state)
        residuals, slopes = values[: problem.points], jacobian[: problem.points, -count:]
        curvature = (slopes.T @ slopes).toarray() + np.eye(count)
        step = np.linalg.solve(curvature, slopes.T @ residuals + state[-count:])
        state[-count:] -= np.where(np.isfinite(step), step, 0)
    return state
