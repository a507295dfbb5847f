"""The search for each size's best network (section 4.2 of the paper)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.agenda import Job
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

# Of all the starts of a task. Smaller tasks would wait for the interpreter more than they work.
_UNITS_A_TASK = 2560
# Short first steps reach a smooth minimum more often; only long ones find narrow features.
_FIRST_DAMPINGS = np.array([0.3, 1e-6])
_PANELS = (5, 10, 20, 50, 150)
# How far S on a coarse χ² may lie from the true S: for trial starts, and for a size's best start.
_TRIAL_TOLERANCE, _BEST_TOLERANCE = 0.3, 1.0
# In S, where one standard deviation is 0.5.
_SAME_MINIMUM = 0.1
# Next to a precise point, the exact Hessian changes with the last digits of the minimum.
_FINAL_TOLERANCE = 1e-12


def initial_weights(method: Evidence, seed: int, size: int, x: Array, starts: range) -> Array:
    """(starts, W); a start's weights do not depend on which others are asked for."""
    reach, random = initial_range(size, GAINS[method.activation], x), stream(seed, size)
    random.bit_generator.advance(starts.start * len(reach))  # type: ignore[attr-defined]
    return reach * random.uniform(-1, 1, (len(starts), len(reach)))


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
    seed: int
    schedule: Schedule
    rough: Misfit
    soft: Misfit
    exact: Misfit

    @property
    def is_coarse(self) -> bool:
        return self.rough is not self.soft

    def _agrees(self, coarse: Array, true: Array, tolerance: float) -> Array:
        # A network that misses the data by far need not have its error to the last unit.
        excess = np.maximum(true - len(self.soft.target), 0)
        return (np.abs(coarse - true) < tolerance + 0.02 * excess) | (not self.is_coarse)

    def serves(self, size: int) -> bool:
        """Whether `rough` gives nearly all of eight trial starts their true error."""
        found, gain = self.explore(size, range(WIDTH)), GAINS[self.method.activation]
        glance = self.schedule._replace(optimiser=LEVENBERG_MARQUARDT, iterations=0, rounds=1)
        true = train(self.soft, gain, found.weights, found.alphas, glance).error
        return bool(np.sum(~self._agrees(found.error, true, _TRIAL_TOLERANCE)) <= 1)

    def explore(self, size: int, starts: range, keep_course: bool = False) -> Minima:
        gain, alpha = GAINS[self.method.activation], self.method.initial_alpha
        weights = initial_weights(self.method, self.seed, size, self.soft.x, starts)
        damping = _FIRST_DAMPINGS[np.arange(starts.start, starts.stop) % len(_FIRST_DAMPINGS)]
        return train(self.rough, gain, weights, alpha, self.schedule, keep_course, damping)

    def finish(self, size: int, rough: Minima) -> tuple[SizeRecord, bool]:
        """The record of one size, and whether its best start had about its true error."""
        rough_errors, log_evidences = rough.error, rough.log_evidence.copy()
        errors = rough_errors.copy()
        count = padded_size(3 * self.method.shortlist)
        finalists = np.argsort(errors, kind="stable")[:count]
        # The evidence holds only at a minimum, which Rprop and Quickprop approach slowly.
        closing = self.schedule._replace(optimiser=LEVENBERG_MARQUARDT, tolerance=_FINAL_TOLERANCE)
        closing = closing._replace(iterations=20, rounds=50, slack=0.0)
        gain = GAINS[self.method.activation]
        final = train(self.exact, gain, rough.weights[finalists], rough.alphas[finalists], closing)
        errors[finalists], log_evidences[finalists] = final.error, final.log_evidence

        shortlist = _shortlist(final, self.method.shortlist)
        winner = shortlist[0] if len(shortlist) else np.argmin(final.error)
        best = int(finalists[winner])
        # Errors are compared on the same χ², since a coarse one may be offset.
        as_good = rough_errors < rough_errors[best] + _SAME_MINIMUM
        as_good[finalists] = final.error < final.error[winner] + _SAME_MINIMUM
        course = self.explore(size, range(best, best + 1), keep_course=True).course[0]
        record = SizeRecord(
            hidden_units=size,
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
        agrees = self._agrees(rough_errors[best], errors[best], _BEST_TOLERANCE)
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
        return _Trainer(method, seed, schedule(method, largest_alpha), rough, soft, exact)

    # The largest networks go first, so that the workers finish together.
    blocks = {size: _blocks(method.starts, size) for size in method.sizes[::-1]}
    jobs = [_search_size(trainer, *pair) for pair in blocks.items()]
    tasks = sum(len(own) + 1 + trainer(0).is_coarse for own in blocks.values())
    records = runner.run(jobs, tasks, "Training networks")
    return EvidenceRecord(tuple(records[::-1]), reduction.points)


def _blocks(starts: int, size: int) -> list[range]:
    pieces = min(max(-(-starts * size // _UNITS_A_TASK), 1), starts)
    return [range(*pair) for pair in pairwise(starts * k // pieces for k in range(pieces + 1))]


def _search_size(
    trainers: Callable[[int], _Trainer], size: int, blocks: list[range]
) -> Job[SizeRecord]:
    level = 0
    while True:
        trainer, level = trainers(level), level + 1
        if trainer.is_coarse and not (yield [partial(trainer.serves, size)])[0]:
            continue
        parts = yield [partial(trainer.explore, size, starts) for starts in blocks]
        record, served = (yield [partial(trainer.finish, size, Minima.joined(parts))])[0]
        if served:
            return record
