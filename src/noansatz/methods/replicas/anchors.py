"""A prior for replicas: each is tied to its own draw of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.expressions import Expression
from noansatz.model.observations import Exactly
from noansatz.model.problem import Problem


@dataclass(frozen=True, eq=False, init=False)
class Anchor(Exactly):
    """Each replica adds Σ (prediction − its own draw)² to its χ².

    What the data leave free then has the spread of the draws, not that of the training's path.
    """

    draw: Callable[[np.random.Generator], Array]

    def __init__(
        self, prediction: Expression, draw: Callable[[np.random.Generator], Array]
    ) -> None:
        super().__init__(prediction, 0)
        vars(self).update(draw=draw)


def anchors(problem: Problem) -> list[Anchor]:
    return [one for one in problem.constraints if isinstance(one, Anchor)]
