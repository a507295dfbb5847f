"""What a run of replicas says of itself."""

from collections.abc import Mapping, Sequence

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.replicas.blocks import Plan, Replica
from noansatz.model.problem import Problem
from noansatz.results.solution import Diagnostics
from noansatz.results.training_record import TrainingRecord

_KEPT_CHECKS = 150
_VALIDATION = {
    "none": ".",
    "mirror": ", each validated on the data with its noise reversed.",
    "points": ", with {:.0%} of the points kept back for validation.",
    "thinned": ", with {:.0%} of each datum's weight kept back for validation.",
}


def account(
    problem: Problem,
    plan: Plan,
    replicas: Sequence[Replica],
    attempts: Array,
    effective: Mapping[int, Array],
    limit: float,
    steady: bool,
) -> Diagnostics:
    """`limit` is the χ² above which a replica is poor; `steady`, whether the exponents settled."""
    options, names = plan.options, [function.name for function in problem.functions]
    record = _record(plan, replicas, attempts, names, effective)
    shapes = dict.fromkeys("-".join(map(str, net.widths)) for net in plan.design.networks)
    replaced = int(np.count_nonzero(attempts > 1))
    notes = [
        f"{options.count} replicas{' of ' * bool(shapes)}{', '.join(shapes)}, trained by "
        f"{options.optimiser} for a median of {np.median(record.kept_epoch):.0f} epochs"
        + _VALIDATION[plan.split.kind].format(plan.split.fraction)
    ]
    if replaced:
        notes.append(f"Replicas with χ² above {limit:.4g} or a spike were replaced: {replaced}.")
    if record.exponents:
        ranges = (
            f"{name} has α in {a:.2f} to {b:.2f}, β in {c:.2f} to {d:.2f}"
            for name, ((a, b), (c, d)) in record.exponents.items()
        )
        notes.append(f"The prefactor of {'; '.join(ranges)}.")
    warnings = []
    if poor := np.count_nonzero(record.chi2 > limit):
        warnings.append(f"{poor} replicas are still poor after {attempts.max()} attempts.")
    if replaced > options.count / 4:
        warnings.append(f"{replaced} of {options.count} replicas were poor: training is unstable.")
    unfinished = sum(one.unfinished for one in replicas)
    if options.validation and unfinished > options.count / 4:
        warnings.append(
            f"{unfinished} replicas were still improving after {plan.optimiser.epochs} epochs. "
            "Raise epochs=, or try another optimiser."
        )
    if not steady:
        warnings.append(
            "The ranges of the prefactor's exponents have not settled: raise iterations=."
        )
    figures = {
        "replicas": options.count,
        "replaced": replaced,
        "median_epochs": float(np.median(record.kept_epoch)),
        "validation_chi2_per_point": float(record.kept_validation.mean()),
    }
    units = dict.fromkeys(names, sum(options.hidden))
    return Diagnostics(options.name, units, tuple(notes), tuple(warnings), figures, record)


def _record(
    plan: Plan,
    replicas: Sequence[Replica],
    attempts: Array,
    names: Sequence[str],
    effective: Mapping[int, Array],
) -> TrainingRecord:
    longest, stride = max(len(one.curves) for one in replicas), plan.optimiser.stride
    checks = np.unique(np.geomspace(1, longest, _KEPT_CHECKS).round().astype(int))
    curves = np.full((2, len(replicas), len(checks)), np.nan)
    for row, one in enumerate(replicas):
        reached = checks <= len(one.curves)
        curves[:, row, reached] = one.curves[checks[reached] - 1].T
    return TrainingRecord(
        optimiser=plan.options.optimiser,
        epochs=stride * checks,
        training=curves[0],
        validation=curves[1],
        kept_epoch=stride * np.array([one.best + 1 for one in replicas]),
        kept_validation=np.array([one.curves[one.best, 1] for one in replicas]),
        chi2=np.array([one.chi2 for one in replicas]),
        attempts=attempts,
        exponents={names[k]: ranges for k, ranges in plan.ranges.items()},
        effective_exponents={names[k]: values for k, values in effective.items()},
    )
