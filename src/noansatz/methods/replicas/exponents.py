"""The ranges of a prefactor's exponents, and their iteration to self-consistency."""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.methods.per_function import for_function
from noansatz.methods.replicas.design import Scaling
from noansatz.methods.replicas.options import Replicas
from noansatz.methods.replicas.rough import quantiles
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Function
from noansatz.results.distribution import Ensemble

_EDGES = np.array([0.03, 0.97])
_LEAST_HALF_WIDTH = 0.1
_MOST_HALF_WIDTH = 2.0


def given_ranges(options: Replicas, problem: Problem) -> dict[int, Array]:
    """By the number of each function that has a prefactor, the (2, 2) ranges of α and β."""
    ranges = {}
    for number, (function, sites) in enumerate(
        zip(problem.functions, problem.layout.sites, strict=True)
    ):
        given = [for_function(option, function.name) for option in (options.alpha, options.beta)]
        if given == [None, None]:
            continue
        ranges[number] = np.array([ends or (0.0, 0.0) for ends in given])
        for ends, base in zip(ranges[number], (sites, 1 - sites), strict=True):
            if (
                sites.shape[1] > 1
                or (ends.any() and base.min() < 0)
                or (ends[0] < 0 and not base.all())
            ):
                raise InputError(
                    f"the prefactor x^α (1−x)^β of {function.name!r} is not finite at every x that "
                    f"is used, from {sites.min():g} to {sites.max():g}; it needs one column of x"
                )
    return ranges


def effective_exponents(core: Ensemble, scaling: Scaling) -> Array:
    """(replicas, 2) α and β that give the core's logarithmic slope at the data's edges."""
    inside = scaling.share * (scaling.sites != 0) * (scaling.sites != 1)
    x = quantiles(scaling.sites, inside, _EDGES) if inside.any() else np.array([0.1, 0.9])
    with np.errstate(all="ignore"):
        slopes = core.evaluate(x[:, None], 1) / core.evaluate(x[:, None])
    return slopes @ np.linalg.pinv(np.array([1 / x, -1 / (1 - x)]))


def next_ranges(ranges: Array, effective: Array, function: Function, scaling: Scaling) -> Array:
    """Twice the central 68% of the effective exponents. One that was given as a value stays."""
    low, middle, high = np.nanquantile(effective, [0.16, 0.5, 0.84], axis=0)
    half = np.clip(high - low, _LEAST_HALF_WIDTH, _MOST_HALF_WIDTH)
    # The prefactor must stay finite at x = 1, and at x = 0 if that is used or in a stated domain.
    reaches_zero = not scaling.sites.all() or (function.domain[0] == 0 and ranges[0, 0] >= 0)
    least = np.array([[0.0 if reaches_zero else -np.inf], [0.0]])
    moved = np.maximum(
        np.c_[middle - half, middle + half], least + np.array([0, 2 * _LEAST_HALF_WIDTH])
    )
    return np.where(np.ptp(ranges, axis=1, keepdims=True) > 0, moved, ranges)


def have_settled(before: Array, after: Array) -> bool:
    """Whether no end has moved by more than a third of the range."""
    return bool((abs(after - before) <= np.ptp(before, axis=1, keepdims=True) / 3).all())
