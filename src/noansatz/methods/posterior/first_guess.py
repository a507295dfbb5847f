"""A state to start from, and how finely the data resolve each function."""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.model.expressions import Matrix
from noansatz.model.problem import Problem, columns, stacked
from noansatz.model.support import generic_state


def _misfits(problem: Problem, state: Array) -> tuple[Array, Matrix]:
    """Data minus prediction, and the Jacobian of the prediction."""
    values, jacobian = stacked([term.prediction for term in problem.terms], state)
    return np.concatenate([o.data.y for o in problem.observations]) - values, jacobian


def _spread_over_sites(block: Matrix, values: Array, usable: Array, otherwise: float) -> Array:
    """For each site, the mean of the `usable` rows' values, by their share of that site."""
    size = abs(block)
    weights = np.divide(1, size.sum(axis=1), out=np.zeros(len(values)), where=usable)
    total, summed = (size.T @ np.column_stack([weights, weights * np.where(usable, values, 0)])).T
    return np.divide(summed, total, out=np.full(len(total), otherwise), where=total > 0)


def resolutions(problem: Problem, state: Array) -> list[tuple[Array, float]]:
    """For each function, its resolution at each site, and the change that the data ask for."""
    misfits, jacobian = _misfits(problem, state)
    errors, found = problem.errors, []
    for sites, block in zip(problem.layout.sites, problem.layout.blocks, strict=True):
        t = 2 * (sites[:, 0] - sites[:, 0].min()) / (np.ptp(sites[:, 0]) or 1) - 1
        # Besides a constant, gentle shapes: a derivative does not see the constant.
        part = columns(jacobian, block)
        response = abs(part @ np.column_stack([t**0, t, np.cos(3 * t), np.sin(4 * t)])).max(axis=1)
        usable = (response > 0) & np.isfinite(response)
        if not usable.any():
            size = float(abs(state[block]).max()) or 1.0
            found.append((np.full(len(sites), size), size))
            continue
        log_resolution = np.log(errors / np.where(usable, response, 1))
        usual = float(np.median(log_resolution[usable]))
        asked = float(np.quantile(abs(misfits[usable]) / response[usable], 0.75))
        found.append((np.exp(_spread_over_sites(part, log_resolution, usable, usual)), asked))
    return found


def first_guess(problem: Problem) -> tuple[Array, bool]:
    """The state, and whether the data give the functions' values directly."""
    layout = problem.layout
    if problem.is_linear_in_functions:
        state = np.concatenate([np.zeros(layout.parameter_block.start), layout.prior[0]])
        direct = _back_project(problem, state)
    else:
        state, direct = _best_constants(problem, generic_state(problem)), False
    positive = [k for k, function in enumerate(layout.functions) if function.positive]
    found = resolutions(problem, state) if positive else []
    for k in positive:
        state[layout.blocks[k]] = np.maximum(state[layout.blocks[k]], found[k][0] / 2)
    _set_fixed_values(problem, state)
    return state, direct


def _back_project(problem: Problem, state: Array) -> bool:
    """Give each site the constant that would explain its data. Returns whether that is exact."""
    misfits, jacobian = _misfits(problem, state)
    parts = [columns(jacobian, block) for block in problem.layout.blocks]
    sizes = np.array([abs(part).sum(axis=1) for part in parts])
    explained = sizes.sum(axis=0) == 0
    for block, part, size in zip(problem.layout.blocks, parts, sizes, strict=True):
        response = part.sum(axis=1)
        usable = (abs(response) > 0.2 * size) & (size == sizes.sum(axis=0))
        constants = misfits / np.where(usable, response, 1)
        usual = float(np.median(constants[usable])) if usable.any() else 0.0
        state[block] = _spread_over_sites(part, constants, usable, usual)
        explained |= usable & (np.diff(part.indptr) == 1)
    return bool(explained.all())


def _best_constants(problem: Problem, state: Array) -> Array:
    """The constant functions, and the parameters, with the least χ²."""
    from scipy.optimize import least_squares

    layout = problem.layout
    means, deviations = layout.prior
    own = len(problem.own_parameters)
    counts = [block.stop - block.start for block in layout.blocks]
    signs = np.sign(state[: layout.parameter_block.start])

    def expanded(numbers: Array) -> Array:
        steps = np.r_[numbers[len(counts) :], np.zeros(len(problem.nuisances))]
        levels = signs * np.exp(np.repeat(np.clip(numbers[: len(counts)], -200, 200), counts))
        return np.r_[levels, means + deviations * steps]

    def softened(numbers: Array) -> Array:
        with np.errstate(all="ignore"):
            misses = np.r_[problem.residuals(expanded(numbers)), numbers[len(counts) :]]
        # Far from the data, residuals count by their logarithm, so that any units will do.
        return np.nan_to_num(np.arcsinh(misses / 10), nan=1e3, posinf=1e3, neginf=-1e3)

    levels = np.log([abs(state[block.start]) for block in layout.blocks])
    starts = [np.r_[levels + shift, np.full(own, 1e-3)] for shift in np.arange(-100.0, 101, 2)]
    costs = [np.sum(softened(start) ** 2) + 1e-9 * abs(k - 50) for k, start in enumerate(starts)]
    start = starts[int(np.argmin(costs))]

    def held_near(numbers: Array) -> Array:
        return np.r_[softened(numbers), 0.01 * (numbers - start)[: len(counts)]]

    return expanded(least_squares(held_near, start, max_nfev=30, ftol=1e-3).x)


def _set_fixed_values(problem: Problem, state: Array) -> None:
    """Meet the constraints that concern a single site."""
    if not problem.conditions:
        return
    misses, jacobian = stacked(problem.conditions, state)
    for row in np.flatnonzero(np.diff(jacobian.indptr) == 1):
        entry, slope = jacobian.indices[jacobian.indptr[row]], jacobian.data[jacobian.indptr[row]]
        if slope == 0:
            continue
        state[entry] -= misses[row] / slope
        for function, block in zip(problem.layout.functions, problem.layout.blocks, strict=True):
            if function.positive and block.start <= entry < block.stop and state[entry] <= 0:
                raise InputError(
                    f"function {function.name!r} is positive, so it cannot be fixed at zero or "
                    "below. For a zero at x = 0, give it factor=na.x"
                )
