"""Training many starts of one size, and the exact Hessian where they end.

A start takes a lane for one round, then waits until eight can have α re-estimated together, and
joins the queue again. No lane ever reads another, so a start's result is the same in any company.
"""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, kernel
from noansatz.networks.evidence.misfit import Misfit, PackedMisfit
from noansatz.networks.evidence.pointers import Pointer, at, in_lane, placed
from noansatz.networks.evidence.rounds import iterate, renew
from noansatz.networks.evidence.schedule import (
    GROUPS,
    LEVENBERG_MARQUARDT,
    RPROP,
    Minima,
    Schedule,
)
from noansatz.networks.evidence.workspace import (
    CHI2,
    DAMPING,
    ERROR,
    FINISHED,
    GAMMA,
    ITERATIONS,
    OCCAM,
    ROUNDS,
    SETTLED,
    SLACK,
    Batch,
    Workspace,
    workspace,
)
from noansatz.networks.lanes import any_lane, where
from noansatz.networks.padding import WIDTH
from noansatz.networks.views import viewed

_IDLE = -1


class _Pool(NamedTuple):
    """The starts, while they are outside the lanes.

    Attributes:
        states: (starts, length); see `Batch`.
        course: See `Minima`.
        queue: (starts,) a ring of those that wait for a lane.
        active, ended: (WIDTH,) the start in each lane of these batches.
        size: The number of weights.
    """

    states: Array
    course: Array
    queue: Array
    active: Array
    ended: Array
    size: int


def train(
    misfit: Misfit,
    gain: float,
    weights: Array,
    alphas: Array | float,
    schedule: Schedule,
    keep_course: bool = False,
    damping: Array | float = 1e-9,
) -> Minima:
    """Train from each row of `weights`, (starts, W), and these first values of α.

    `damping` is each start's first one, over the sum of the squares of the matrix.
    """
    work, pool = _trained(misfit, gain, weights, alphas, schedule, keep_course, damping)
    states, places = pool.states, work.active
    pool.course[..., 1] += misfit.rest / 2
    error = states[:, ERROR] + misfit.rest / 2
    return Minima(
        weights=states[:, places.weights : places.alphas],
        alphas=states[:, places.alphas : places.trial],
        error=error,
        log_evidence=states[:, OCCAM] - error,
        gamma=states[:, GAMMA : GAMMA + pool.course.shape[2] - 2],
        settled=states[:, SETTLED] > 0,
        course=pool.course,
    )


def expand(misfit: Misfit, gain: float, weights: Array) -> tuple[float, Array, Array]:
    """χ²/2 of one network, with its gradient and exact Hessian in the weights."""
    size, one_look = len(weights), Schedule(RPROP, iterations=1, rounds=1)
    work, pool = _trained(
        misfit, gain, weights[None], 1.0, one_look, keep_course=False, damping=0.0
    )
    lane, places = work.room[:, 0], work.active
    gram = lane[places.gram : places.bending].reshape(size + 2, -1)[:, :size]
    lower, rows = np.tril(gram[:size]), np.arange(size - 1)[:, None]
    lower[rows, rows - rows % 3 + np.arange(3)] += lane[places.bending + 3 * rows + np.arange(3)]
    return (pool.states[0, CHI2] + misfit.rest) / 2, gram[size], lower + np.tril(lower, -1).T


def _trained(
    misfit: Misfit,
    gain: float,
    weights: Array,
    alphas: Array | float,
    schedule: Schedule,
    keep_course: bool,
    damping: Array | float,
) -> tuple[Workspace, _Pool]:
    packed, (starts, size) = misfit.packed(gain), weights.shape
    work = workspace(packed, size, keeps_steps=schedule.optimiser != LEVENBERG_MARQUARDT)
    places, groups = work.active, GROUPS if schedule.separate else 1
    states = np.zeros((starts, places.gram))
    states[:, CHI2], states[:, ERROR], states[:, SLACK] = np.inf, np.inf, schedule.slack
    states[:, places.weights : places.alphas] = states[:, places.trial : places.steps] = weights
    states[:, places.alphas : places.trial] = alphas
    states[:, DAMPING] = damping * (packed.coefficient @ packed.coefficient)
    course = np.full((starts, schedule.rounds * keep_course, 2 + groups), np.nan)
    queue, (active, ended) = np.arange(starts), np.full((2, WIDTH), _IDLE)
    pool = _Pool(states, course, queue, active, ended, size)
    _train(packed, schedule, work, pool)
    return work, pool


@inlined
def _copy(source: Pointer, source_step: int, target: Pointer, target_step: int, count: int) -> None:
    for k in range(count):
        target[k * target_step] = source[k * source_step]


@inlined
def _hand_over(pool: _Pool, active: Batch, lane: int, ended: Batch, place: int) -> None:
    """Copy a start with its Hessian from one lane of `active` to one of `ended`."""
    size, length = pool.size, pool.states.shape[1]
    _copy(in_lane(active.facts, lane), WIDTH, in_lane(ended.facts, place), WIDTH, length)
    _copy(in_lane(active.bending, lane), WIDTH, in_lane(ended.bending, place), WIDTH, 3 * size)
    for i in range(size + 1):
        source, target = at(active.gram, i * (size + 2)), at(ended.gram, i * (size + 2))
        _copy(in_lane(source, lane), WIDTH, in_lane(target, place), WIDTH, i + 1)


@inlined
def _note_course(pool: _Pool, ended: Batch, lane: int) -> None:
    facts, alphas = in_lane(ended.facts, lane), in_lane(ended.alphas, lane)
    entry = pool.course[pool.ended[lane], int(facts[WIDTH * ROUNDS])]
    entry[0], entry[1] = facts[WIDTH * ITERATIONS], facts[WIDTH * ERROR]
    for each in range(len(entry) - 2):
        entry[2 + each] = alphas[WIDTH * each]


@kernel
def _train(packed: PackedMisfit, schedule: Schedule, work: Workspace, given: _Pool) -> None:
    misfit, pool, scratch = viewed(packed), viewed(given), placed(work.room, work.scratch)
    active, ended = placed(work.room, work.active), placed(work.room, work.ended)
    (starts, length), size, flags = pool.states.shape, pool.size, scratch.flags
    # The queue runs from `head` to `tail`, both counted without wrapping.
    head, tail, busy, waiting = 0, starts, 0, 0
    while head < tail or busy:
        for lane in range(WIDTH if busy < WIDTH else 0):
            if pool.active[lane] == _IDLE and head < tail:
                start = pool.active[lane] = pool.queue[head % starts]
                _copy(pool.states[start], 1, in_lane(active.facts, lane), WIDTH, length)
                head, busy = head + 1, busy + 1
        over = iterate(misfit, schedule, active, size, scratch)
        if not any_lane(over):
            continue
        flags[0] = where(over, 1.0, 0.0)
        for lane in range(WIDTH):
            if pool.active[lane] == _IDLE or not in_lane(flags, lane)[0]:
                continue
            _hand_over(pool, active, lane, ended, waiting)
            pool.ended[waiting], pool.active[lane] = pool.active[lane], _IDLE
            waiting, busy = waiting + 1, busy - 1
            if waiting < WIDTH and (head < tail or waiting < busy):
                continue
            for place in range(waiting if pool.course.shape[1] else 0):
                _note_course(pool, ended, place)
            renew(schedule, ended, size, scratch)
            for place in range(waiting):
                start, state = pool.ended[place], in_lane(ended.facts, place)
                _copy(state, WIDTH, pool.states[start], 1, length)
                if not state[WIDTH * FINISHED]:
                    pool.queue[tail % starts] = start
                    tail += 1
            waiting = 0
