"""Precise data with a loose normalisation: the chains sample the functions as the data see them.

Such data fix only the product of the functions and the normalisation. That is a thin, curved ridge,
which no linearised step can follow. So the networks stand for the product, and each sample is divided
by its normalisation afterwards.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from noansatz.methods.posterior.first_guess import is_linear_in_functions
from noansatz.model.evaluation import at_state
from noansatz.model.expressions import Expression
from noansatz.model.observations import point_errors
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Core

# How far the ridge may bend within the normalisation's error, in units of its own width.
_MOST_BEND = 0.25
_LEAST_FACTOR, _SHARPNESS = 0.2, 50


@dataclass(frozen=True, eq=False)
class Normalised(Problem):
    """The same likelihood, of a state that holds each core times the common factor.

    Attributes:
        sizes: By the name of each normalisation, its part in that factor.
    """

    sizes: Mapping[str, float] = field(default_factory=dict)

    def factor(self, parameters: Mapping[str, Any]) -> Any:
        """From samples or from expressions. It levels off, so that it is never zero."""
        factor = 1 + sum(size * parameters[name] for name, size in self.sizes.items())
        return np.logaddexp(_SHARPNESS * factor, _SHARPNESS * _LEAST_FACTOR) / _SHARPNESS

    def lowered(self, expression: Expression) -> Expression:
        factor = self.factor({p.name: p for p in self.layout.parameters})
        divided = expression.rewritten(lambda x: x / factor if isinstance(x, Core) else x)
        return super().lowered(divided)


def normalised(problem: Problem) -> Problem:
    """The problem as it is, unless it needs the change and its predictions scale with the cores."""
    weights = [(o.data.y / point_errors(o.data, None)) ** 2 for o in problem.observations]
    total, sizes = sum(map(np.sum, weights)) or 1.0, dict[str, float]()
    for own, nuisances in zip(weights, problem.nuisances_by_set, strict=True):
        for (kind, _, parameter), size in nuisances.items():
            if kind == "normalisation":
                sizes[parameter.name] = sizes.get(parameter.name, 0) + own @ size / total
    bend = sum(size**2 for size in sizes.values()) * np.sqrt(total)
    if bend < _MOST_BEND or not is_linear_in_functions(problem):
        return problem
    zeros = np.zeros(problem.layout.size)
    if any(at_state(term.prediction, zeros).any() for term in problem.terms):
        return problem
    return Normalised(problem.observations, problem.constraints, sizes=sizes)
