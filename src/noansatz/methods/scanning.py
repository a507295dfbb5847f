"""A search over the priors of parameters such as a peak's place, or a frequency.

A method sees these only on the tangent where it stands. If that misses the peak, a function takes
it over, and the method finds none. Here the functions are too smooth to do so.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.evaluation import is_linear
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Core, Parameter

_MOST_FUNCTIONS = 3
_STARTS, _MOST_VALUES = (8, 512), 1e6
_TERMS, _POINTS_A_TERM = (6, 16), 4
_ROUNDS, _ROUNDS_OF_ALL = 14, 2
_PROBE = 1e-7
_WORTH_A_TRY = 4.0


def better_starts(problem: Problem, reference: Array) -> Iterator[Array]:
    """States whose parameters describe the data clearly better than those of the `reference` do."""
    if not needs_search(problem):
        return
    most, tried = max(problem.points // _POINTS_A_TERM, 1), [reference]
    for terms in sorted({min(terms, most) if problem.functions else 0 for terms in _TERMS}):
        smooth = _Smooth(problem, reference, terms)
        own, unknowns = smooth.own, len(smooth.numbers(reference))
        count = int(_MOST_VALUES / (unknowns * max(len(reference), problem.points)))
        starts = np.tile(smooth.numbers(reference), (np.clip(count, *_STARTS), 1))
        starts[1:, -own:] = 1.3 * np.random.default_rng(0).standard_normal((len(starts) - 1, own))
        known = np.array([smooth.numbers(state) for state in tried])
        with np.errstate(all="ignore"):
            usual = descended(smooth.residuals, known, own, unknowns - own)
            found = descended(smooth.residuals, starts, own, unknowns)
        if found.costs[0] < usual.costs[0] - _WORTH_A_TRY:
            tried.append(smooth.states(found.numbers[0]))
            yield tried[-1]


def needs_search(problem: Problem) -> bool:
    """Whether parameters enter nonlinearly, beside few functions."""
    parts = (node for observation in problem.observations for node in observation.values.nodes)
    return len(problem.functions) <= _MOST_FUNCTIONS and any(
        not is_linear(part, lambda leaf: isinstance(leaf, Parameter))
        for part in parts
        if not any(isinstance(node, Core) for node in part.nodes)
    )


class _Smooth:
    """States from a polynomial for each core or its logarithm, and then the `own` parameters.

    Those are in units of their priors. The nuisances stay where the reference has them.
    """

    def __init__(self, problem: Problem, reference: Array, terms: int) -> None:
        self._problem, self._reference, layout = problem, reference, problem.layout
        self.own = len(problem.own_parameters)
        self._entries = slice(layout.parameter_block.start, layout.parameter_block.start + self.own)
        self._means, self._deviations = (part[: self.own] for part in layout.prior)
        self._cores = []
        for sites, block in zip(layout.sites, layout.blocks, strict=True):
            different, ranks = np.unique(sites[:, 0], return_inverse=True)
            places, degree = 2 * ranks / len(different) - 1, min(terms, len(different)) - 1
            basis, core = np.polynomial.legendre.legvander(places, degree).T, reference[block]
            self._cores.append((block, basis, bool((core > 0).all()), abs(core).max() or 1.0))

    def numbers(self, state: Array) -> Array:
        parts = []
        for block, basis, is_logarithmic, size in self._cores:
            core = state[block] / size
            core = np.log(np.maximum(core, 1e-100)) if is_logarithmic else core
            parts.append(np.linalg.lstsq(basis.T, core)[0])
        return np.concatenate([*parts, (state[self._entries] - self._means) / self._deviations])

    def states(self, numbers: Array) -> Array:
        states, first = np.tile(self._reference, (*numbers.shape[:-1], 1)), 0
        for block, basis, is_logarithmic, size in self._cores:
            core = numbers[..., first : (first := first + len(basis))] @ basis
            states[..., block] = size * (np.exp(core) if is_logarithmic else core)
        states[..., self._entries] = self._means + self._deviations * numbers[..., first:]
        return states

    def residuals(self, numbers: Array) -> Array:
        return self._problem.residuals(self.states(numbers))


class Minima(NamedTuple):
    """The best first. A cost is about χ², and a curvature half its second derivatives."""

    numbers: Array
    costs: Array
    curvatures: Array


def descended(
    residuals: Callable[[Array], Array], numbers: Array, own: int, free: int, fewest: int = 4
) -> Minima:
    """From (starts, unknowns) numbers, by damped steps of the first `free`.

    The worse half drops out in each round, down to `fewest`. Errors grow with the misfit, so that
    the priors, of the last `own` numbers, count even where a polynomial is a poor curve.
    """
    has_prior = np.arange(numbers.shape[1]) >= numbers.shape[1] - own

    def judged(numbers: Array) -> tuple[Array, Array, Array]:
        misses = residuals(numbers)
        square = np.mean(misses**2, axis=1)
        excess = np.maximum(square, 1)
        cost = misses.shape[1] * (square / excess + np.log(excess)) + numbers**2 @ has_prior
        return np.nan_to_num(cost, nan=np.inf), misses, np.sqrt(excess)[:, None]

    numbers, damping = numbers.copy(), np.full(len(numbers), 1e-3)
    for turn in range(1, _ROUNDS + 1):
        cost, misses, scale = judged(numbers)
        slopes = np.zeros((len(numbers), free, misses.shape[1]))
        for k, probe in enumerate(_PROBE * np.eye(free, numbers.shape[1])):
            slopes[:, k] = (residuals(numbers + probe) - misses) / (_PROBE * scale)
        slopes[~(abs(slopes) < 1e100)] = 0
        normal = slopes @ slopes.mT + np.diag(has_prior[:free] + 1e-9)
        damped = normal * (1 + damping[:, None, None] * np.eye(free))
        gradient = np.matvec(slopes, misses / scale) + (has_prior * numbers)[:, :free]
        tried = numbers.copy()
        tried[:, :free] -= np.linalg.solve(damped, gradient[..., None])[..., 0]
        gains = (new_cost := judged(tried)[0]) < cost
        numbers[gains], cost[gains] = tried[gains], new_cost[gains]
        damping = np.where(gains, np.maximum(damping / 10, 1e-9), damping * 30)
        kept = np.argsort(cost)[: None if turn < _ROUNDS_OF_ALL else max(len(cost) // 2, fewest)]
        numbers, damping = numbers[kept], damping[kept]
    return Minima(numbers, cost[kept], normal[kept] * (1 + 1e-9 * np.eye(free)))
