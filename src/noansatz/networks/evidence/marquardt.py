"""Levenberg–Marquardt steps on S = χ²/2 + αE_w, for eight networks.

Here row W of `gram` holds ∇S.
"""

import numpy as np

from noansatz.networks.compiling import inlined, piece
from noansatz.networks.evidence.algebra import is_number, larger, solve
from noansatz.networks.evidence.pointers import at
from noansatz.networks.evidence.schedule import Schedule
from noansatz.networks.evidence.workspace import DAMPING, ERROR, PREDICTED, SLACK, Batch, Scratch
from noansatz.networks.lanes import Lanes, any_lane, spread, where

_LEAST_CHANGE, _AFTER_FAILURE = 0.25, 6.0


@piece
def propose(batch: Batch, size: int, scratch: Scratch) -> None:
    """Set the trial by (Hessian + α + damping) step = −∇S.

    The Hessian is the exact one where that sum is positive, and elsewhere JᵀJ.
    """
    added, step, side = scratch.added, scratch.solution, size + 2
    damping, share = batch.facts[DAMPING], spread(1.0)
    while True:
        for k in range(3 * size + 3):
            added[k] = share * batch.bending[k]
        for i in range(size):
            added[3 * i + i % 3] += batch.alphas[i] + damping
        solve(batch.gram, size, side, scratch)
        kept = where(is_number(step[0]), share, 0.0)
        if not any_lane(kept < share):
            break
        share = kept
    slope, predicted = at(batch.gram, size * side), spread(0.0)
    for i in range(size):
        predicted += step[i] * (slope[i] + damping * step[i])
        batch.trial[i] = batch.weights[i] - step[i]
    batch.facts[PREDICTED] = 0.5 * predicted


@inlined
def _damping_change(ratio: Lanes) -> Lanes:
    """The factor on the damping, from the ratio of the true to the predicted decrease."""
    excess = 2.0 * ratio - 1.0
    change = larger(1.0 - excess * excess * excess, spread(_LEAST_CHANGE))
    return where(ratio > 0.0, change, _AFTER_FAILURE)


@inlined
def levenberg_marquardt(
    schedule: Schedule, batch: Batch, size: int, decrease: Lanes, scratch: Scratch
) -> Lanes:
    """Set the next trial, after one that lowered S by `decrease`; return who is at a minimum.

    The decrease is infinite where no step was tried.
    """
    facts, side, stepped = batch.facts, size + 2, where(decrease >= np.inf, 0.0, 1.0)
    slope, stiffest = at(batch.gram, size * side), spread(0.0)
    for i in range(size):
        slope[i] += where(decrease > 0.0, batch.alphas[i] * batch.weights[i], 0.0)
        stiffest = larger(stiffest, batch.gram[i * side + i])
    change = where(stepped > 0.0, _damping_change(decrease / facts[PREDICTED]), 1.0)
    damping = facts[DAMPING] = larger(change * facts[DAMPING], 1e-15 * stiffest)
    propose(batch, size, scratch)
    small = facts[PREDICTED] < schedule.tolerance + facts[SLACK] + 1e-14 * facts[ERROR]
    # A step that was small only because of its damping proves nothing, unless a longer one failed.
    arrived = small & ((damping < batch.alphas[0]) | (stepped * change > 0.5))
    # The next round must not inherit a damping that only rounding errors raised.
    facts[DAMPING] = where(arrived, damping / _AFTER_FAILURE, damping)
    return arrived
