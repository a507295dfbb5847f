"""Re-estimating α from the number of weights that the data determine, for eight networks."""

import numpy as np

from noansatz.networks.compiling import inlined, piece
from noansatz.networks.evidence.algebra import diagonalise, larger, smaller
from noansatz.networks.evidence.pointers import at
from noansatz.networks.evidence.schedule import GROUPS, Schedule
from noansatz.networks.evidence.workspace import (
    ARRIVED,
    ASKED,
    GAMMA,
    MADE,
    ROUNDS,
    SETTLED,
    SLACK,
    Batch,
    Scratch,
)
from noansatz.networks.lanes import Lanes, spread, where

_TOLERANCE = 1e-3
_NEARLY_SETTLED = 0.3
# The next round's share of the slack is _LOOSENESS × change², or none after a small change.
_LOOSENESS, _SMALL_CHANGE = 0.02, 0.03
_SHORTEST, _LONGEST = 0.2, 4.0
# Below this, the width in ln α that Eq. 36 gives would exceed any sensible range of α.
_LEAST_GAMMA = 0.1


@inlined
def _group(schedule: Schedule, i: int, size: int) -> int:
    """Which α weight i has: one for all, or by slopes, offsets and linear weights."""
    return (i % 3 if i < size - 1 else 2) * schedule.separate


@inlined
def _determined(schedule: Schedule, ratio: Lanes, alpha: Lanes) -> Lanes:
    """λ/(λ + α), one term of γ (Eq. 34), from λ/α."""
    return where(ratio * alpha > schedule.eigenvalue_cut, ratio / (1.0 + ratio), 0.0)


@piece
def count_determined(schedule: Schedule, batch: Batch, size: int, scratch: Scratch) -> None:
    """Note γ, and leave the exact Hessian's λ/α in `solution`."""
    side, scales, gamma = size + 2, scratch.solution, at(batch.facts, GAMMA)
    for i in range(size):
        scale = scales[i] = 1.0 / np.sqrt(batch.alphas[i])
        given, row = at(batch.gram, i * side), at(scratch.factor, i * side)
        for j in range(i + 1):
            row[j] = given[j] * scale * scales[j]
        for j in range(i - i % 3, i + 1):
            row[j] += batch.bending[3 * i + j % 3] * scale * scales[j]
    diagonalise(size, schedule.separate, scratch)
    gamma[0] = gamma[1] = gamma[2] = spread(0.0)
    for i in range(size):
        ratio, vector = scratch.solution[i], at(scratch.vectors, i * side)
        if not schedule.separate:
            gamma[0] += _determined(schedule, ratio, batch.alphas[0])
            continue
        # An eigenvector belongs to each group of weights as far as it lies in that group.
        alpha = spread(0.0)
        for j in range(size):
            alpha += vector[j] * vector[j] * batch.alphas[j]
        term = _determined(schedule, ratio, alpha)
        for j in range(size):
            gamma[_group(schedule, j, size)] += term * vector[j] * vector[j]


@piece
def log_occam_factor(schedule: Schedule, batch: Batch, size: int, scratch: Scratch) -> Lanes:
    """ln evidence + S (Eq. 38, with χ²/2 for its χ²), after `count_determined`."""
    volume = spread(0.0)
    for i in range(size):
        # ln|A| − Σ ln α = Σ ln(1 + λ/α)
        volume += where(scratch.solution[i] > -1.0, np.log(1.0 + scratch.solution[i]), np.nan)
    for each in range(GROUPS if schedule.separate else 1):
        volume += np.log(0.5 * larger(batch.facts[GAMMA + each], spread(_LEAST_GAMMA)))
    return -0.5 * volume


@inlined
def _within_limits(schedule: Schedule, alpha: Lanes) -> Lanes:
    lowest, highest = spread(schedule.smallest_alpha), spread(schedule.largest_alpha)
    return smaller(larger(alpha, lowest), highest)


@inlined
def _change(old: Lanes, new: Lanes) -> Lanes:
    """Close to ln(new/old) where that is small, and never beyond ±2."""
    return 2.0 * (new - old) / (new + old)


@piece
def move_alphas(schedule: Schedule, batch: Batch, size: int, scratch: Scratch) -> Lanes:
    """Take α to γ/2E_w (Eq. 35); return the lanes that go on. The others keep their α."""
    facts, following, largest = batch.facts, scratch.added, spread(0.0)
    for each in range(GROUPS if schedule.separate else 1):
        old, squares = batch.alphas[each], spread(1e-300)
        for i in range(size):
            if _group(schedule, i, size) == each:
                squares += batch.weights[i] * batch.weights[i]
        wanted = _within_limits(schedule, facts[GAMMA + each] / squares)
        asked, before = _change(old, wanted), facts[ASKED + each]
        # Eq. 35 creeps or swings near its fixed point; a secant goes there.
        stretch = facts[MADE + each] / (before - asked)
        near = (stretch > 0.0) & (larger(abs(asked), abs(before)) < _NEARLY_SETTLED)
        half = 0.5 * asked * smaller(larger(stretch, spread(_SHORTEST)), spread(_LONGEST))
        new = where(near, _within_limits(schedule, old * (1.0 + half) / (1.0 - half)), wanted)
        following[each], facts[ASKED + each], facts[MADE + each] = new, asked, _change(old, new)
        largest = larger(largest, abs(asked))
    still, precise = largest < _TOLERANCE, facts[SLACK] <= schedule.tolerance
    facts[SETTLED] = where(still & precise, facts[ARRIVED], 0.0)
    facts[SLACK] = schedule.slack * where(
        largest < _SMALL_CHANGE, 0.0, _LOOSENESS * largest * largest
    )
    facts[ROUNDS] += 1.0
    going = (facts[SETTLED] < 1.0) & (facts[ROUNDS] < schedule.rounds)
    for i in range(size):
        batch.alphas[i] = where(going, following[_group(schedule, i, size)], batch.alphas[i])
    return going
