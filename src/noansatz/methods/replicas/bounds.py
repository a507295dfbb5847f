"""Inequalities that hold in every replica."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from noansatz.methods.replicas.anchors import Anchor
from noansatz.model.expressions import Expression
from noansatz.model.observations import Exactly
from noansatz.model.problem import Problem


def shortfall(values: Any) -> Any:
    """The values where they are below zero, and zero elsewhere."""
    return (values - abs(values)) / 2


@dataclass(frozen=True, eq=False, init=False)
class AtLeast(Exactly):
    """A constraint for replicas: `AtLeast(matrix @ f(grid), 0)`. Its shortfall is exactly zero."""

    excess: Expression

    def __init__(self, prediction: Expression, value: ArrayLike) -> None:
        super().__init__(prediction, value)
        excess = prediction - self.value
        super().__init__(shortfall(excess), 0)
        vars(self).update(excess=excess)


def excesses(problem: Problem) -> list[Expression]:
    """The expressions in slots that must not be negative."""
    bounds = (one for one in problem.constraints if isinstance(one, AtLeast))
    return [problem.layout.lowered(one.excess) for one in bounds]


def without_bounds(problem: Problem) -> Problem:
    """The same problem and layout, whose conditions are the equalities alone."""
    relaxed = problem.with_added_variance(problem.added_variance)
    equalities = tuple(
        one for one in problem.all_constraints if not isinstance(one, AtLeast | Anchor)
    )
    vars(relaxed).update(all_constraints=equalities)
    return relaxed
