"""Re-estimating α from the number of weights that the data determine."""

import math

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.evidence.schedule import Schedule
from noansatz.networks.evidence.workspace import ALPHAS, CONTROLS, SLACK, WEIGHTS

# What a start remembers for each α, in logarithms: the change asked for, the last one, and the
# change that was made.
ASKED, ASKED_BEFORE, MADE = range(3)

_TOLERANCE = 1e-3
_NEARLY_SETTLED = 0.3
_SHORTEST, _LONGEST = 0.2, 4.0


@inlined
def _within_limits(schedule: Schedule, alpha: float) -> float:
    return min(max(alpha, schedule.smallest_alpha), schedule.largest_alpha)


@piece
def estimate_alphas(
    schedule: Schedule, state: Array, group: Array, gamma: Array, memory: Array
) -> bool:
    """Note the changes that α = γ/2E_w (Eq. 35) asks for; return whether α has settled."""
    largest = 0.0
    for each in range(len(gamma)):
        squares = 1e-300
        for i in range(len(group)):
            squares += (group[i] == each) * state[WEIGHTS, i] ** 2
        asked = math.log(_within_limits(schedule, gamma[each] / squares) / state[ALPHAS, each])
        memory[each, ASKED_BEFORE], memory[each, ASKED] = memory[each, ASKED], asked
        largest = max(largest, abs(asked))
    settled = largest < _TOLERANCE
    was_precise = state[CONTROLS, SLACK] <= schedule.tolerance
    state[CONTROLS, SLACK] = 0.0 if settled else schedule.slack * min(largest, 1.0) ** 2
    return settled and was_precise


@piece
def move_alphas(schedule: Schedule, state: Array, group: Array, memory: Array) -> None:
    """Make those changes. Eq. 35 creeps or swings near its fixed point; a secant goes there."""
    for each in range(len(memory)):
        asked, before = memory[each, ASKED], memory[each, ASKED_BEFORE]
        stretch = memory[each, MADE] / (before - asked)
        if not (stretch > 0 and max(abs(asked), abs(before)) < _NEARLY_SETTLED):
            stretch = 1.0
        old = state[ALPHAS, each]
        new = _within_limits(
            schedule, old * math.exp(asked * min(max(stretch, _SHORTEST), _LONGEST))
        )
        memory[each, MADE] = math.log(new / old)
        for i in range(len(group)):
            if group[i] == each:
                state[ALPHAS, i] = new
