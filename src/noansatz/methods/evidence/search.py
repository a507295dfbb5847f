"""The search for each size's best network (section 4.2 of the paper)."""

import operator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.evidence.options import Evidence
from noansatz.methods.evidence.reduction import HARD, SOFT, Reduction
from noansatz.methods.running import Runner, stream
from noansatz.networks.evidence.activations import GAINS, initial_range
from noansatz.networks.evidence.coarsening import coarsened
from noansatz.networks.evidence.misfit import Misfit
from noansatz.networks.evidence.schedule import LEVENBERG_MARQUARDT, OPTIMISERS, Minima, Schedule
from noansatz.networks.evidence.training import train
from noansatz.networks.padding import WIDTH, padded_size
from noansatz.results.evidence_record import EvidenceRecord, SizeRecord

_STARTS_A_TASK = 512
_PANELS = (5, 10, 20, 50, 150)
# How far S on a coarse χ² may lie from the true S: for trial starts, and for a size's best start.
_TRIAL_TOLERANCE, _BEST_TOLERANCE = 0.3, 1.0
# In S, where one standard deviation is 0.5.
_SAME_MINIMUM = 0.1
# Next to a precise point, the exact Hessian changes with the last digits of the minimum.
_FINAL_TOLERANCE = 1e-12


def initial_weights(method: Evidence, seed: int, size: int, x: Array, starts: int) -> Array:
    """(starts, W); row k is the same however many starts there are."""
    reach = initial_range(size, GAINS[method.activation], x)
    return reach * stream(seed, size).uniform(-1, 1, (starts, len(reach)))


def schedule(method: Evidence, largest_alpha: float) -> Schedule:
    optimiser = OPTIMISERS.index(method.optimiser)
    most = method.iterations or (1000 if optimiser == LEVENBERG_MARQUARDT else 5000)
    usual = Schedule(
        optimiser=optimiser,
        iterations=min(method.update_every, most),
        rounds=-(-most // method.update_every),
        eigenvalue_cut=method.eigenvalue_cut,
        largest_alpha=float(largest_alpha),
        separate=method.prior == "three",
    )
    held = method.initial_alpha
    return usual._replace(smallest_alpha=held, largest_alpha=held) if method.hold_alpha else usual


@dataclass(frozen=True, eq=False)
class _Trainer:
    """Every start is trained on `rough`; those of lowest error are then finished on `exact`.

    `rough` is `soft`, or a coarse version of it.
    """

    method: Evidence
    schedule: Schedule
    rough: Misfit
    soft: Misfit
    exact: Misfit

    def _agrees(self, coarse: Array, true: Array, tolerance: float) -> Array:
        # A network that misses the data by far need not have its error to the last unit.
        excess = np.maximum(true - len(self.soft.target), 0)
        return (np.abs(coarse - true) < tolerance + 0.02 * excess) | (self.rough is self.soft)

    def serves(self, weights: Array) -> bool:
        """Whether `rough` gives nearly all of these trial starts their true error."""
        found, gain = self.explore(weights), GAINS[self.method.activation]
        glance = self.schedule._replace(optimiser=LEVENBERG_MARQUARDT, iterations=0, rounds=1)
        true = train(self.soft, gain, found.weights, found.alphas, glance).error
        return bool(np.sum(~self._agrees(found.error, true, _TRIAL_TOLERANCE)) <= 1)

    def explore(self, weights: Array, keep_course: bool = False) -> Minima:
        gain, alpha = GAINS[self.method.activation], self.method.initial_alpha
        return train(self.rough, gain, weights, alpha, self.schedule, keep_course)

    def finish(self, initial: Array, rough: Minima) -> tuple[SizeRecord, bool]:
        """The record of one size, and whether its best start had about its true error."""
        errors, log_evidences = rough.error, rough.log_evidence
        count = padded_size(3 * self.method.shortlist)
        finalists = np.argsort(errors, kind="stable")[:count]
        # The evidence holds only at a minimum, which Rprop and Quickprop approach slowly.
        closing = self.schedule._replace(optimiser=LEVENBERG_MARQUARDT, tolerance=_FINAL_TOLERANCE)
        closing = closing._replace(iterations=20, rounds=50, slack=0.0, first_damping=1e-9)
        gain = GAINS[self.method.activation]
        final = train(self.exact, gain, rough.weights[finalists], rough.alphas[finalists], closing)
        errors[finalists], log_evidences[finalists] = final.error, final.log_evidence

        shortlist = _shortlist(final, self.method.shortlist)
        winner = shortlist[0] if len(shortlist) else np.argmin(final.error)
        best = int(finalists[winner])
        # Errors are compared on the same χ², since a coarse one may be offset.
        as_good = rough.error < rough.error[best] + _SAME_MINIMUM
        as_good[finalists] = final.error < final.error[winner] + _SAME_MINIMUM
        course = self.explore(initial[[best]], keep_course=True).course[0]
        record = SizeRecord(
            hidden_units=initial.shape[1] // 3,
            errors=errors,
            log_evidences=log_evidences,
            shortlist=finalists[shortlist],
            best=best,
            times_found=int(as_good.sum()),
            weights=final.weights[winner],
            alphas=final.alphas[winner],
            gamma=float(final.gamma[winner].sum()),
            settled=bool(final.settled[winner]),
            course=course[np.isfinite(course[:, 0])],
        )
        # An unfinished start may fall further, whichever χ² it was trained on.
        agrees = self._agrees(rough.error[best], errors[best], _BEST_TOLERANCE)
        return record, bool(agrees or not rough.settled[best])


def _shortlist(minima: Minima, length: int) -> Array:
    """The lowest errors that have an evidence, settled ones if there are any, best first."""
    log_evidence = minima.log_evidence
    usable = np.isfinite(log_evidence)
    candidates = np.flatnonzero(usable & minima.settled if minima.settled[usable].any() else usable)
    lowest = candidates[np.argsort(minima.error[candidates], kind="stable")[:length]]
    return lowest[np.argsort(-log_evidence[lowest], kind="stable")]


def search(
    method: Evidence, reduction: Reduction, largest_alpha: float, seed: int, runner: Runner
) -> EvidenceRecord:
    """Train all starts of all sizes, each size on the coarsest χ² that serves it."""
    soft, exact = reduction.softened(SOFT), reduction.softened(HARD)

    @cache
    def trainer(level: int) -> _Trainer:
        rough = coarsened(soft, _PANELS[level], reduction.anchors) if level < len(_PANELS) else soft
        return _Trainer(method, schedule(method, largest_alpha), rough, soft, exact)

    # The largest networks go first, so that the workers finish together.
    levels, records = dict.fromkeys(method.sizes[::-1], 0), {}
    count = max(method.starts, WIDTH)
    initial = {size: initial_weights(method, seed, size, soft.x, count) for size in levels}
    while levels:
        doubtful = list(levels)
        while doubtful := [size for size in doubtful if trainer(levels[size]).rough is not soft]:
            trials = [partial(trainer(levels[s]).serves, initial[s][:WIDTH]) for s in doubtful]
            verdicts = zip(doubtful, runner.map(operator.call, trials), strict=True)
            doubtful = [size for size, served in verdicts if not served]
            levels |= {size: levels[size] + 1 for size in doubtful}
        jobs = [(trainer(level), initial[size][: method.starts]) for size, level in levels.items()]
        for record, served in _run(jobs, runner):
            records[record.hidden_units] = record
            levels[record.hidden_units] += 1
            if served:
                del levels[record.hidden_units]
    return EvidenceRecord(tuple(records[size] for size in method.sizes), reduction.points)


def _run(jobs: list[tuple[_Trainer, Array]], runner: Runner) -> list[tuple[SizeRecord, bool]]:
    pieces = -(-len(jobs[0][1]) // _STARTS_A_TASK)
    explorations = [
        partial(trainer.explore, part)
        for trainer, weights in jobs
        for part in np.array_split(weights, pieces)
    ]
    parts = runner.map(operator.call, explorations, "Training networks")
    finishes = [
        partial(trainer.finish, weights, Minima.joined(parts[number * pieces :][:pieces]))
        for number, (trainer, weights) in enumerate(jobs)
    ]
    return runner.map(operator.call, finishes)
