"""Precise data with a loose normalisation: a method solves for the functions as the data see them.

Such data fix only the product of the functions and the normalisation. A chain can hardly follow
that thin, curved ridge, and a maximum slides along it to where the functions are small. So the
unknowns stand for the product, and the result is divided by its normalisation afterwards.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.evaluation import at_state
from noansatz.model.expressions import Expression
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Core, Function

# How far the ridge may bend within the normalisation's error, in units of its own width.
_MOST_BEND = 0.25
_LEAST_FACTOR, _SHARPNESS = 0.2, 50

SMALL = 0.06
"""Up to this size, every method can treat a normalisation as any other source of error."""

Sizes = Mapping[str, float]
"""By the name of each normalisation's parameter, its part in the common factor."""
type Divisors = Mapping[Function, Expression]


def common_factor(sizes: Sizes, parameters: Mapping[str, Any]) -> Any:
    """From samples or from expressions."""
    return levelled(1 + sum(size * parameters[name] for name, size in sizes.items()))


def levelled(factor: Any) -> Any:
    """A factor that is usually one, kept away from zero."""
    return np.logaddexp(_SHARPNESS * factor, _SHARPNESS * _LEAST_FACTOR) / _SHARPNESS


def bends(variance: float, signal: float) -> bool:
    """Whether a factor of this variance curves the ridge of data `signal` errors above zero."""
    return variance * signal > _MOST_BEND


@dataclass(frozen=True, eq=False)
class _Divided(Problem):
    divisors: Divisors = field(default_factory=dict)

    def lowered(self, expression: Expression) -> Expression:
        def divided(leaf: Expression) -> Expression:
            return leaf / self.divisors.get(leaf.function, 1) if isinstance(leaf, Core) else leaf

        return super().lowered(expression.rewritten(divided))


def divided(problem: Problem, divisors: Divisors) -> Problem:
    """The same likelihood, of some cores times their divisors."""
    given = problem.observations, problem.constraints, problem.added_variance
    return problem.with_this_layout(_Divided(*given, divisors)) if divisors else problem


def normalised(problem: Problem) -> tuple[Problem, Sizes]:
    """The same likelihood, of the cores times a common factor; no sizes if none is needed."""
    if not (shifts := _shifts(problem)):
        return problem, {}
    weights = (np.concatenate([o.data.y for o in problem.observations]) / problem.errors) ** 2
    sizes = {name: float(weights @ shift / (weights.sum() or 1)) for name, shift in shifts.items()}
    variance = sum(size**2 for size in sizes.values())
    is_needed = bends(variance, math.sqrt(weights.sum()))
    is_needed &= variance > SMALL**2 or not problem.all_constraints
    if not (is_needed and problem.is_linear_in_functions):
        return problem, {}
    factor = common_factor(sizes, {p.name: p for p in problem.layout.parameters})
    return divided(problem, dict.fromkeys(problem.functions, factor)), sizes


def without_normalisations(problem: Problem, least: float = 0.0) -> tuple[Problem, Sizes]:
    """Without them, if they scale all the data alike and nothing else sets the scale.

    The data then say nothing of them. They stay, with no sizes, if their error is below `least`.
    """
    shifts = _shifts(problem)
    sizes = {name: float(shift[0]) for name, shift in shifts.items()}
    are_free = not (problem.all_constraints or any(map(np.ptp, shifts.values())))
    if not (are_free and math.hypot(*sizes.values()) > least and problem.is_linear_in_functions):
        return problem, {}
    zeros = np.zeros(problem.layout.size)
    if any(at_state(term.prediction, zeros).any() for term in problem.terms):
        return problem, {}
    plain = (type(o)(o.prediction, o.data.changed(normalisations={})) for o in problem.observations)
    return Problem(tuple(plain)), sizes


def _shifts(problem: Problem) -> dict[str, Array]:
    """(points,) relative sizes of each normalisation."""
    shifts: dict[str, Array] = {}
    for rows, nuisances in zip(problem.rows, problem.nuisances_by_set, strict=True):
        for (kind, _, parameter), size in nuisances.items():
            if kind == "normalisation":
                shifts.setdefault(parameter.name, np.zeros(problem.points))[rows] = size
    return shifts
