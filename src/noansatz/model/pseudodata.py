"""Data as they might have come out, given a truth and the full error model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.covariance import square_root
from noansatz.data.errors import InputError
from noansatz.data.measurements import Data
from noansatz.model.dilution import expected_x
from noansatz.model.evaluation import at_state
from noansatz.model.layout import Layout
from noansatz.model.observations import Observation, counts_per_y, point_errors
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Function


@dataclass(frozen=True)
class Truth:
    """The (n,) values of each function's core at (n, columns) points, and the parameters."""

    core: Callable[[Function, Array], Array]
    parameters: Mapping[str, float]

    def state(self, layout: Layout) -> Array:
        """With the nuisances at zero."""
        cores = map(self.core, layout.functions, layout.sites, strict=True)
        return np.concatenate([*cores, [self.parameters.get(p.name, 0) for p in layout.parameters]])


def pseudo_problem(problem: Problem, truth: Truth, random: np.random.Generator | None) -> Problem:
    """The same problem with other measured values; without `random`, the exact predictions.

    Data without errors take their noise from the problem's `added_variance`.
    """
    actual = problem
    if any(o.data.x_error is not None for o in problem.observations):
        moved = tuple(_at_actual_x(o, problem.functions, random) for o in problem.observations)
        actual = Problem(moved, problem.constraints)
    state = truth.state(actual.layout)
    if random is not None and problem.nuisances:
        state[-len(problem.nuisances) :] = random.standard_normal(len(problem.nuisances))
    observations = []
    for index, (observation, term) in enumerate(
        zip(problem.observations, actual.terms, strict=True)
    ):
        data, expected = observation.data, np.array(at_state(term.prediction, state))
        if not np.isfinite(expected).all() or (data.counts is not None and expected.min() < 0):
            raise InputError(f"the truth gives impossible predictions for {problem.names[index]}")
        if data.counts is not None:
            data = _counted(data, expected, random)
        elif random is None:
            data = data.changed(y=expected)
        else:
            inferred = problem.added_variance[index] if data.point_error is None else None
            data = data.changed(y=expected + _noise(data, point_errors(data, inferred), random))
        observations.append(replace(observation, data=data))
    return Problem(tuple(observations), problem.constraints)


def _at_actual_x(
    observation: Observation, functions: tuple[Function, ...], random: np.random.Generator | None
) -> Observation:
    data = observation.data
    if data.x is None or data.x_error is None:
        return observation
    x = expected_x(data.x, data.x_error)
    x = x if random is None else random.normal(x, data.x_error)
    for function in functions:
        inside = np.clip(x, *function.domain)
        inside = np.maximum(inside, 0) if function.x_scale == "log" else inside
        used = any(getattr(node, "function", None) is function for node in observation.values.nodes)
        x = inside if used else x
    return replace(observation, data=data.changed(x=x, x_error=None))


def _counted(data: Data, density: Array, random: np.random.Generator | None) -> Data:
    per_density = counts_per_y(data)
    expected = density * per_density
    counts = expected if random is None else random.poisson(expected).astype(float)
    error = np.sqrt(np.maximum(counts, 1))
    return data.changed(counts=counts, y=counts / per_density, point_error=error / per_density)


def _noise(data: Data, errors: Array, random: np.random.Generator) -> Array:
    normal = random.standard_normal(len(data))
    if data.point_covariance is not None:
        normal = square_root(data.point_covariance) @ normal / errors
    if data.sides is None:
        return normal * errors
    # The upper error counts where the curve is above the point, so it moves the point down.
    upper, lower = data.sides
    if data.point_covariance is not None:
        return normal * np.where(normal < 0, upper, lower)
    below = random.random(len(data)) < upper / (upper + lower)
    return abs(normal) * np.where(below, -upper, lower)
