"""When exact constraints count as met."""

from noansatz.data.arrays import Array
from noansatz.model.problem import Problem, stacked

UNMET = "the constraints cannot all be met: do they contradict each other, or positive=True?"


def rounding_errors(problem: Problem, state: Array) -> Array:
    """(constraints,) violations that rounding alone can cause near this state."""
    return 1e-13 * (abs(stacked(problem.conditions, state)[1]) @ abs(state))
