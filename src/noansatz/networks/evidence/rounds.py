"""One pass over eight networks, and the beginning of their next round."""

import numpy as np

from noansatz.networks.compiling import inlined
from noansatz.networks.evidence.decay import count_determined, log_occam_factor, move_alphas
from noansatz.networks.evidence.derivatives import differentiate
from noansatz.networks.evidence.first_order import quickprop, rprop
from noansatz.networks.evidence.marquardt import levenberg_marquardt, propose
from noansatz.networks.evidence.misfit import PackedMisfit
from noansatz.networks.evidence.pointers import Pointer, at
from noansatz.networks.evidence.residuals import chi2_at_trial
from noansatz.networks.evidence.schedule import LEVENBERG_MARQUARDT, RPROP, Schedule
from noansatz.networks.evidence.workspace import (
    ARRIVED,
    CHI2,
    DAMPING,
    ERROR,
    FINISHED,
    ITERATIONS,
    OCCAM,
    PREDICTED,
    STEPS_MADE,
    Batch,
    Scratch,
)
from noansatz.networks.lanes import Lanes, any_lane, spread, where


@inlined
def _error(chi2: Lanes, weights: Pointer, alphas: Pointer, size: int) -> Lanes:
    for i in range(size):
        chi2 += alphas[i] * weights[i] * weights[i]
    return 0.5 * chi2


@inlined
def _go_back(batch: Batch, size: int, chosen: Lanes) -> None:
    """In the chosen lanes, the next pass takes no step, and evaluates the weights themselves."""
    batch.facts[ERROR] = where(chosen, np.inf, batch.facts[ERROR])
    for i in range(size):
        batch.trial[i] = where(chosen, batch.weights[i], batch.trial[i])


@inlined
def iterate(
    misfit: PackedMisfit, schedule: Schedule, batch: Batch, size: int, scratch: Scratch
) -> Lanes:
    """Evaluate the trial, keep it or not, and set the next; return the lanes whose round ends."""
    facts, units = batch.facts, size // 3
    damped = schedule.optimiser == LEVENBERG_MARQUARDT
    chi2 = chi2_at_trial(misfit, batch, units, damped, scratch)
    error = _error(chi2, batch.trial, batch.alphas, size)
    decrease = facts[ERROR] - error if damped else spread(1.0)
    better, step = decrease > 0.0, where(decrease >= np.inf, 0.0, 1.0)
    # A start enters without its Hessian. If its first step fails, it must go back for that.
    lost = where(better, 0.0, step) > facts[STEPS_MADE]
    facts[CHI2] = where(better, chi2, facts[CHI2])
    facts[ERROR] = where(better, error, facts[ERROR])
    facts[ITERATIONS] += step
    facts[STEPS_MADE] += step
    for i in range(size):
        batch.weights[i] = where(better, batch.trial[i], batch.weights[i])
    over = facts[STEPS_MADE] >= schedule.iterations
    if any_lane(better):
        curvature = schedule.optimiser != RPROP or any_lane(over)
        differentiate(misfit, batch, units, better, curvature, scratch)
    if damped:
        damping = facts[DAMPING]
        arrived = levenberg_marquardt(schedule, batch, size, decrease, scratch)
        facts[DAMPING] = where(lost, 4.0 * damping, facts[DAMPING])
        _go_back(batch, size, lost)
        over = where(lost, 0.0, where(arrived | over, 1.0, 0.0)) > 0.0
    else:
        arrived = rprop(batch, size) if schedule.optimiser == RPROP else quickprop(batch, size)
    facts[ARRIVED] = where(arrived, 1.0, 0.0)
    return over


@inlined
def renew(schedule: Schedule, batch: Batch, size: int, scratch: Scratch) -> None:
    """Re-estimate α at the end of a round, and set the first trial of the starts that go on."""
    facts, slope = batch.facts, at(batch.gram, size * (size + 2))
    count_determined(schedule, batch, size, scratch)
    for i in range(size):
        slope[i] -= batch.alphas[i] * batch.weights[i]
    going = move_alphas(schedule, batch, size, scratch)
    facts[STEPS_MADE], facts[FINISHED] = spread(0.0), where(going, 0.0, 1.0)
    facts[ERROR] = _error(facts[CHI2], batch.weights, batch.alphas, size)
    if any_lane(facts[FINISHED] > 0.0):
        facts[OCCAM] = log_occam_factor(schedule, batch, size, scratch)
    if schedule.optimiser == LEVENBERG_MARQUARDT:
        # The Hessian does not depend on α, so it gives the next round's first step too.
        for i in range(size):
            slope[i] += batch.alphas[i] * batch.weights[i]
        propose(batch, size, scratch)
        moves = facts[PREDICTED] > 1e-13 * facts[ERROR]
        _go_back(batch, size, where(moves, 0.0, 1.0) > facts[FINISHED])
