"""Trains a block of replicas, one in each lane. Each draws from its own stream alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.replicas.design import Design
from noansatz.methods.replicas.objective import Objective
from noansatz.methods.replicas.options import Replicas
from noansatz.methods.replicas.splitting import Split, split
from noansatz.methods.running import Runner, stream
from noansatz.networks.deep.loss import Loss, Part
from noansatz.networks.deep.marquardt import onto_targets
from noansatz.networks.deep.program import with_lanes
from noansatz.networks.deep.training import OPTIMISERS, Optimiser, train
from noansatz.networks.padding import WIDTH
from noansatz.results.deep import prefactor


@dataclass(frozen=True, eq=False)
class Plan:
    """All that the replicas of a run have in common.

    Attributes:
        ranges: By the number of a function with a prefactor, the (2, 2) ranges of α and β.
        penalised: Whether large weights count against a replica; not while χ² has no scale.
    """

    options: Replicas
    design: Design
    objective: Objective
    ranges: Mapping[int, Array]
    split: Split
    seed: int
    penalised: bool = True

    @property
    def optimiser(self) -> Optimiser:
        own = OPTIMISERS[self.options.optimiser]
        epochs, patience = self.options.epochs, self.options.patience
        return own._replace(epochs=epochs or own.epochs, patience=patience or own.patience)


class Replica(NamedTuple):
    """One trained replica.

    Attributes:
        normal: Standard normal numbers for its nuisances.
        curves: (checks, 2) training and validation χ² per point.
        best: The check that was kept.
        chi2: To the real data; infinite if it failed, or misses a constraint.
    """

    weights: Array
    exponents: dict[int, Array]
    normal: Array
    curves: Array
    best: int
    unfinished: bool
    chi2: float


Key = tuple[int, int]
"""A replica's number, or 0 for a trial run; and its attempt, or its number in the trial run."""


def train_all(plan: Plan, keys: Sequence[Key], runner: Runner, label: str) -> list[Replica]:
    tasks = [(plan, keys[start : start + WIDTH]) for start in range(0, len(keys), WIDTH)]
    return [replica for block in runner.map(_train_block, tasks, label) for replica in block]


def prepare(plan: Plan, keys: Sequence[Key]) -> tuple[Loss, Array, dict[int, Array]]:
    """The loss, the first weights and the (lanes, 2) exponents. Spare lanes repeat the last key."""
    options, objective = plan.options, plan.objective
    streams = [stream(plan.seed, *keys[min(lane, len(keys) - 1)]) for lane in range(WIDTH)]
    parts = [split(objective, plan.split, random) for random in streams]
    training, validation = (
        Part(*(np.stack(lanes, axis=-1) for lanes in zip(*part, strict=True)))
        for part in zip(*parts, strict=True)
    )
    program, bounds = with_lanes(objective.program), objective.exact.bounds
    loss = Loss(program, training, validation, objective.sets, streams, bounds)
    exponents = {k: loss.draw("uniform", *ends.T).T for k, ends in plan.ranges.items()}
    for number, registers in objective.gains.items():
        scaling, drawn = plan.design.scalings[number], exponents.get(number)
        shape = 1 if drawn is None else prefactor(drawn, scaling.sites)[0].T
        loss.program.values[registers] = scaling.gain(drawn, WIDTH) * shape
    weights = [plan.design.initial_weights(r, options.initialisation) for r in streams]
    return loss, np.stack(weights, axis=-1), exponents


def _train_block(task: tuple[Plan, Sequence[Key]]) -> list[Replica]:
    plan, keys = task
    objective = plan.objective
    loss, weights, exponents = prepare(plan, keys)
    normal = loss.draw("standard_normal", objective.common.right.shape[1])
    with np.errstate(all="ignore"):  # A replica that overflows is found by its χ², and replaced.
        weights, curves, best, unfinished = train(
            loss, weights, plan.optimiser, plan.options.rate, plan.penalised * plan.split.validated
        )
        exact = objective.exact
        if len(exact.equalities):
            weights = onto_targets(loss, weights, exact.equalities)
        residuals = loss.residuals(weights)
        chi2 = np.sum(residuals[objective.sets >= 0] ** 2, axis=0) + objective.leftover
        missed = abs(residuals - loss.training.targets)[exact.rows].T
    chi2 = np.where((missed <= exact.tolerance).all(axis=1) & np.isfinite(chi2), chi2, np.inf)
    if plan.split.kind != "thinned" or objective.leftover:
        curves = curves / plan.split.shares[:, None]
    curves = curves / objective.points
    return [
        Replica(
            weights[:, lane].copy(),
            {number: drawn[lane] for number, drawn in exponents.items()},
            normal[:, lane],
            curves[~np.isnan(curves[:, 0, lane]), :, lane],
            *(int(best[lane]), bool(unfinished[lane]), float(chi2[lane])),
        )
        for lane in range(len(keys))
    ]
