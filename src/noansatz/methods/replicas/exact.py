"""Rows that each replica meets exactly: constraints, and points far more precise than the rest.

In training they are penalties, as stiff as all the other data together. Newton steps then finish.
A bound is a penalty that begins a little above it, so that training ends on the right side.
"""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.constraints import rounding_errors
from noansatz.methods.replicas.design import Design
from noansatz.model.layout import Layout
from noansatz.model.problem import Problem

_PROBES = 8
_FAR_MORE_PRECISE = 300.0
_MOST_PRECISE_POINTS = 5


class ExactRows(NamedTuple):
    """Their indices, negative for constraints; their weights in training; and their tolerance.

    The last `bounds` of them are inequalities, whose tolerance is their margin.
    """

    rows: Array
    weights: Array
    tolerance: Array
    bounds: int

    @property
    def equalities(self) -> Array:
        return self.rows[: len(self.rows) - self.bounds]

    @property
    def margins(self) -> Array:
        return self.tolerance[len(self.rows) - self.bounds :]


def typical_changes(design: Design, layout: Layout, state: Array) -> Array:
    """(unknowns, probes) changes of the state, such as random networks make."""
    random = np.random.default_rng(0)
    weights = np.array([design.initial_weights(random, "glorot-normal") for _ in range(_PROBES)])
    cores = design.cores(weights + 0.3 * random.normal(size=weights.shape), {})
    parts = []
    for number, scaling in enumerate(design.scalings):
        values = cores[number].evaluate(layout.sites[number]) - scaling.offset
        values -= scaling.start * scaling.size
        relative = scaling.spread is not None
        parts.append(
            state[layout.blocks[number]] * np.log(values / scaling.size) if relative else values
        )
    return np.hstack([*parts, design.units * random.normal(size=(_PROBES, len(design.units)))]).T


def exact_rows(problem: Problem, state: Array, response: Array, bounds: int) -> ExactRows:
    """`response` is how far a typical change moves each residual, equality and bound."""
    data, constraints = response[: problem.points], response[problem.points :]
    order = np.argsort(-data)[: _MOST_PRECISE_POINTS + 1]
    gaps = np.flatnonzero(data[order[:-1]] > _FAR_MORE_PRECISE * np.maximum(data[order[1:]], 1))
    precise = order[: gaps.max(initial=-1) + 1]
    rows = np.r_[precise, np.arange(-len(constraints), 0)]
    stiffness = max(float(np.linalg.norm(np.delete(data, precise))), 1.0)
    weights = (stiffness / np.where(response[rows] > 0, response[rows], 1)) ** 2
    tolerance = 1e-9 * response[rows]
    tolerance[: len(precise)] += 0.1
    end = len(rows) - bounds
    tolerance[len(precise) : end] += (
        10 * rounding_errors(problem, state) if problem.conditions else 0
    )
    tolerance[end:] = weights[end:] ** -0.5
    return ExactRows(rows, weights, tolerance, bounds)
