"""The search for each size's best network (section 4.2 of the paper)."""

from dataclasses import dataclass, replace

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
from noansatz.networks.padding import padded_size
from noansatz.results.evidence_record import EvidenceRecord, SizeRecord

_STARTS_A_TASK = 256
_FIRST_PANELS = 12
# The coarse χ² is good enough if the winner's S on it is within this of the true one.
_COARSE_TOLERANCE = 1.0
# Next to a precise point, the exact Hessian changes with the last digits of the minimum.
_FINAL_TOLERANCE = 1e-12


def initial_weights(method: Evidence, seed: int, size: int, x: Array) -> Array:
    """(starts, W); row k is the same however many starts there are."""
    reach = initial_range(size, GAINS[method.activation], x)
    return reach * stream(seed, size).uniform(-1, 1, (method.starts, len(reach)))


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
    """Every start is trained on `rough`; those of lowest error are then finished on `exact`."""

    method: Evidence
    schedule: Schedule
    rough: Misfit
    exact: Misfit

    def explore(self, weights: Array, keep_course: bool = False) -> Minima:
        gain, alpha = GAINS[self.method.activation], self.method.initial_alpha
        return train(self.rough, gain, weights, alpha, self.schedule, keep_course)

    def finish(self, explored: tuple[Array, Minima]) -> tuple[SizeRecord, float]:
        """The record of one size, and by how much finishing changed its best start's error."""
        initial, rough = explored
        errors, log_evidences = rough.error, rough.log_evidence
        count = padded_size(3 * self.method.shortlist)
        finalists = np.argsort(errors, kind="stable")[:count]
        # The evidence holds only at a minimum, which Rprop and Quickprop approach slowly.
        closing = self.schedule._replace(optimiser=LEVENBERG_MARQUARDT, tolerance=_FINAL_TOLERANCE)
        closing = closing._replace(iterations=20, rounds=50)
        gain = GAINS[self.method.activation]
        final = train(self.exact, gain, rough.weights[finalists], rough.alphas[finalists], closing)
        change = final.error - errors[finalists]
        errors[finalists], log_evidences[finalists] = final.error, final.log_evidence

        shortlist = _shortlist(final, self.method.shortlist)
        winner = shortlist[0] if len(shortlist) else np.argmin(final.error)
        best = int(finalists[winner])
        course = self.explore(initial[[best]], keep_course=True).course[0]
        record = SizeRecord(
            hidden_units=initial.shape[1] // 3,
            errors=errors,
            log_evidences=log_evidences,
            shortlist=finalists[shortlist],
            best=best,
            weights=final.weights[winner],
            alphas=final.alphas[winner],
            gamma=float(final.gamma[winner].sum()),
            settled=bool(final.settled[winner]),
            course=course[np.isfinite(course[:, 0])],
        )
        return record, abs(change[winner])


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
    """Train all starts of all sizes, on a finer χ² each time until that makes no difference."""
    soft = reduction.softened(SOFT)
    trainer = _Trainer(method, schedule(method, largest_alpha), soft, reduction.softened(HARD))
    # The largest networks go first, so that the workers finish together.
    initial = [initial_weights(method, seed, size, soft.x) for size in method.sizes[::-1]]
    pieces = -(-method.starts // _STARTS_A_TASK)
    tasks = [part for weights in initial for part in np.array_split(weights, pieces)]
    panels = _FIRST_PANELS
    while True:
        trainer = replace(trainer, rough=coarsened(soft, panels, reduction.anchors))
        parts = runner.map(trainer.explore, tasks, "Training networks")
        explored = [
            (weights, Minima.joined(parts[number * pieces :][:pieces]))
            for number, weights in enumerate(initial)
        ]
        changes = dict(runner.map(trainer.finish, explored)[::-1])
        record = EvidenceRecord(tuple(changes), reduction.points)
        if trainer.rough is soft or changes[record.chosen] < _COARSE_TOLERANCE:
            return record
        panels *= 3
