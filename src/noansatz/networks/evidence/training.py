"""Training many starts of one size, and the exact Hessian where they end.

The starts pass through the lanes one round at a time, and a lane takes the next start as soon as
its own is done. No lane ever reads another, so a start's result is the same in any company.
"""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, kernel, piece
from noansatz.networks.evidence.activations import weight_groups
from noansatz.networks.evidence.algebra import add, diagonalise
from noansatz.networks.evidence.decay import estimate_alphas, move_alphas
from noansatz.networks.evidence.derivatives import add_bending, apply_outputs, sum_over_rows
from noansatz.networks.evidence.misfit import Misfit, PackedMisfit
from noansatz.networks.evidence.optimisers import levenberg_marquardt, quickprop, rprop
from noansatz.networks.evidence.projection import project
from noansatz.networks.evidence.schedule import (
    GROUPS,
    LEVENBERG_MARQUARDT,
    RPROP,
    Minima,
    Schedule,
)
from noansatz.networks.evidence.workspace import (
    ALPHAS,
    ARRIVED,
    CONTROLS,
    FIELDS,
    ITERATIONS,
    SLACK,
    WEIGHTS,
    Workspace,
    workspace,
)
from noansatz.networks.lanes import Lanes, any_lane, load, spread, store, where
from noansatz.networks.padding import WIDTH

_IDLE = -1


class _Pool(NamedTuple):
    """The starts, while they are outside the lanes.

    Attributes:
        states, memory, iterations: For each start; see `Workspace.state` and `decay`.
        queue: Begins with the starts that are not finished.
        occupant: The start in each lane.
        group: Which α each weight has.
    """

    states: Array
    memory: Array
    iterations: Array
    queue: Array
    occupant: Array
    group: Array


def train(
    misfit: Misfit,
    gain: float,
    weights: Array,
    alphas: Array | float,
    schedule: Schedule,
    keep_course: bool = False,
) -> Minima:
    """Train from each row of `weights`, (starts, W), and these first values of α."""
    starts, size = weights.shape
    groups = GROUPS if schedule.separate else 1
    found = Minima(
        weights=np.empty((starts, size)),
        alphas=np.empty((starts, size)),
        chi2=np.empty(starts),
        spectrum=np.empty((starts, size)),
        gamma=np.empty((starts, groups)),
        settled=np.zeros(starts, dtype=bool),
        course=np.full((starts, schedule.rounds * keep_course, 2 + groups), np.nan),
    )
    states = np.zeros((starts, FIELDS, size))
    states[:, WEIGHTS], states[:, ALPHAS] = weights, alphas
    states[:, CONTROLS, SLACK] = schedule.slack
    pool = _Pool(
        states=states,
        memory=np.zeros((starts, groups, 3)),
        iterations=np.zeros(starts, dtype=np.int64),
        queue=np.arange(starts),
        occupant=np.zeros(WIDTH, dtype=np.int64),
        group=weight_groups(size // 3, schedule.separate),
    )
    packed = misfit.packed(gain)
    _train(packed, schedule, workspace(packed, size), pool, found)
    found.weights[:], found.alphas[:] = states[:, WEIGHTS], states[:, ALPHAS]
    found.chi2[:] += misfit.rest
    found.course[..., 1] += misfit.rest / 2
    return found


def expand(misfit: Misfit, gain: float, weights: Array) -> tuple[float, Array, Array]:
    """χ²/2 of one network, with its gradient and exact Hessian in the weights."""
    packed, size = misfit.packed(gain), len(weights)
    work = workspace(packed, size)
    work.trial[:] = weights[:, None]
    _expand(packed, work)
    lower = np.tril(work.gram[: size + 1, : size + 1, 0])
    hessian = lower[:size, :size] + np.tril(lower[:size, :size], -1).T
    return (lower[size, size] + misfit.rest) / 2, lower[size, :size], hessian


@kernel
def _expand(misfit: PackedMisfit, work: Workspace) -> None:
    sum_over_rows(misfit, work, np.bool_(True))
    apply_outputs(work)
    add_bending(work.gram, work.bending, len(work.trial), spread(1.0))


@kernel
def _train(
    misfit: PackedMisfit, schedule: Schedule, work: Workspace, pool: _Pool, found: Minima
) -> None:
    waiting = len(pool.queue)
    for round_ in range(schedule.rounds):
        _descend(misfit, schedule, work, pool, found, waiting)
        waiting = _reestimate(misfit, schedule, work, pool, found, waiting, round_)
        if waiting == 0:
            return


@piece
def _reestimate(
    misfit: PackedMisfit,
    schedule: Schedule,
    work: Workspace,
    pool: _Pool,
    found: Minima,
    waiting: int,
    round_: int,
) -> int:
    """End a round for the first `waiting` starts of the queue; return how many go on."""
    states, memory, iterations, queue, occupant, group = pool
    unsettled = 0
    for first in range(0, waiting, WIDTH):
        for lane in range(WIDTH):
            occupant[lane] = queue[min(first + lane, waiting - 1)]
            _enter(work, lane, states, occupant[lane])
        _analyse_curvature(misfit, schedule, work, group)
        for lane in range(min(WIDTH, waiting - first)):
            start = occupant[lane]
            _record(work, lane, found, start, round_, iterations[start])
            state, gamma = states[start], found.gamma[start]
            found.settled[start] &= estimate_alphas(schedule, state, group, gamma, memory[start])
            # A start that is finished keeps the α for which it was trained.
            if round_ < schedule.rounds - 1 and not found.settled[start]:
                move_alphas(schedule, state, group, memory[start])
                queue[unsettled] = start
                unsettled += 1
    return unsettled


@inlined
def _enter(work: Workspace, lane: int, states: Array, start: int) -> None:
    for i in range(len(work.trial)):
        for field in range(FIELDS):
            work.state[field, i, lane] = states[start, field, i]
        work.trial[i, lane] = states[start, WEIGHTS, i]
    work.error[0, lane] = np.inf
    work.progress[ITERATIONS, lane] = 0.0


@inlined
def _leave(work: Workspace, lane: int, states: Array, start: int) -> None:
    for field in range(FIELDS):
        for i in range(len(work.trial)):
            states[start, field, i] = work.state[field, i, lane]


@piece
def _descend(
    misfit: PackedMisfit,
    schedule: Schedule,
    work: Workspace,
    pool: _Pool,
    found: Minima,
    waiting: int,
) -> None:
    """One round of iterations for the first `waiting` starts of the queue."""
    states, _, iterations, queue, occupant, _ = pool
    for lane in range(WIDTH):
        occupant[lane] = queue[lane] if lane < waiting else _IDLE
        _enter(work, lane, states, queue[min(lane, waiting - 1)])
    entered, left = min(WIDTH, waiting), 0
    while left < waiting:
        sum_over_rows(misfit, work, schedule.optimiser != RPROP)
        if schedule.optimiser == LEVENBERG_MARQUARDT:
            project(work)
        apply_outputs(work)
        if schedule.optimiser == LEVENBERG_MARQUARDT:
            arrived = levenberg_marquardt(work, schedule.tolerance)
        else:
            arrived = rprop(work) if schedule.optimiser == RPROP else quickprop(work)
        # Levenberg–Marquardt's first pass only evaluates the weights that it was given.
        made = load(work.progress, ITERATIONS) + 1.0
        most = schedule.iterations + (schedule.optimiser == LEVENBERG_MARQUARDT)
        store(work.progress, ITERATIONS, made)
        if not any_lane(arrived | (made >= most)):
            continue
        store(work.progress, ARRIVED, where(arrived, 1.0, 0.0))
        for lane in range(WIDTH):
            start, count = occupant[lane], int(work.progress[ITERATIONS, lane])
            if start == _IDLE or not (work.progress[ARRIVED, lane] or count >= most):
                continue
            _leave(work, lane, states, start)
            found.settled[start] = work.progress[ARRIVED, lane] > 0
            iterations[start] += count - (most - schedule.iterations)
            left += 1
            occupant[lane] = _IDLE
            if entered < waiting:
                occupant[lane] = queue[entered]
                _enter(work, lane, states, queue[entered])
                entered += 1


@piece
def _analyse_curvature(
    misfit: PackedMisfit, schedule: Schedule, work: Workspace, group: Array
) -> None:
    """Leave the Hessian's λ/α on the diagonal of `gram`, γ in `gamma` and χ² in `error`."""
    gram, vectors, size = work.gram, work.factor, len(work.trial)
    sum_over_rows(misfit, work, np.bool_(True))
    store(work.error, 0, load(gram, (size, size)))
    apply_outputs(work)
    add_bending(gram, work.bending, size, spread(1.0))
    for i in range(size):
        scale = 1.0 / np.sqrt(load(work.state, (ALPHAS, i)))
        store(work.scratch, i, scale)
        for j in range(i + 1):
            store(gram, (i, j), load(gram, (i, j)) * scale * load(work.scratch, j))
    diagonalise(gram, size, vectors, schedule.separate, work.scratch)
    for each in range(GROUPS):
        store(work.gamma, each, 0.0)
    for i in range(size):
        ratio = load(gram, (i, i))
        if not schedule.separate:
            add(work.gamma, 0, _determined(schedule, ratio, load(work.state, (ALPHAS, 0))))
            continue
        # An eigenvector belongs to each group of weights as far as it lies in that group.
        alpha = spread(0.0)
        for j in range(size):
            store(work.scratch, j, load(vectors, (i, j)) * load(vectors, (i, j)))
            alpha += load(work.scratch, j) * load(work.state, (ALPHAS, j))
        for j in range(size):
            add(work.gamma, group[j], _determined(schedule, ratio, alpha) * load(work.scratch, j))


@inlined
def _determined(schedule: Schedule, ratio: Lanes, alpha: Lanes) -> Lanes:
    """λ/(λ + α), one term of γ (Eq. 34), from λ/α."""
    return where(ratio * alpha > schedule.eigenvalue_cut, ratio / (1.0 + ratio), 0.0)


@inlined
def _record(
    work: Workspace, lane: int, found: Minima, start: int, round_: int, iterations: int
) -> None:
    size = len(work.trial)
    error = found.chi2[start] = work.error[0, lane]
    for i in range(size):
        found.spectrum[start, i] = work.gram[i, i, lane]
        error += work.state[ALPHAS, i, lane] * work.state[WEIGHTS, i, lane] ** 2
    for each in range(found.gamma.shape[1]):
        found.gamma[start, each] = work.gamma[each, lane]
    if found.course.shape[1]:
        found.course[start, round_, 0] = iterations
        found.course[start, round_, 1] = error / 2
        for each in range(found.gamma.shape[1]):
            found.course[start, round_, 2 + each] = work.state[ALPHAS, each, lane]
