"""One run of a chain: the room that it needs, and what it brings back."""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.padding import WIDTH, aligned_zeros, padded_size
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import (
    Batch,
    Chain,
    Draw,
    Factor,
    Glide,
    Model,
    Position,
    Prior,
    Record,
    Schedule,
    Tape,
)
from noansatz.networks.posterior.chain import advance
from noansatz.networks.posterior.randomness import new_dice


class Run(NamedTuple):
    """A stretch of one chain. It holds all that it needs, so any worker can do it."""

    model: Model
    prior: Prior
    tape: Tape
    schedule: Schedule
    probes: Array
    position: Position
    counter: int


class Outcome(NamedTuple):
    position: Position
    record: Record
    acceptance: float


def first_position(model: Model, prior: Prior, most_units: int, noise_sets: int) -> Position:
    """No hidden units, with room for `most_units` in all."""
    parameters, functions = len(model.parameter_columns), len(model.functions)
    fixed = parameters + functions
    units = np.zeros(
        (fixed + most_units + WIDTH, at.SCALE + at.AXIS_FIELDS * len(model.coordinates))
    )
    units[:fixed, at.FUNCTION] = [at.NO_FUNCTION] * parameters + [*range(functions)]
    units[:parameters, at.PRECISION] = 1
    units[:fixed, at.KIND] = [shapes.PARAMETER] * parameters + [shapes.BIAS] * functions
    usual = prior.log_variance, prior.usual_log_slope, 0, prior.lowest_log_frequency + 0.1
    settings = np.tile(usual, (functions, 1))
    noise = np.zeros(noise_sets * at.NOISE_KNOTS)
    return Position(units, np.array([fixed]), settings, noise, np.zeros(len(model.base)))


def do_run(run: Run) -> Outcome:
    """Advance a chain, leaving the run's own position as it was."""
    model, schedule = run.model, run.schedule
    held, moving = (Position(*(part.copy() for part in run.position)) for _ in range(2))
    (slots, fields), rows, stiff = held.units.shape, len(model.base), len(model.stiff_rows)
    sites = padded_size(int(model.functions[:, at.SITES].max(initial=0))) + WIDTH
    loose = len(model.parameter_columns) if schedule.follower == at.NO_FUNCTION else slots
    factor = Factor(
        order=np.arange(slots),
        outputs=aligned_zeros(slots, sites),
        # A run along a diagonal writes up to a lane beyond the last row.
        columns=aligned_zeros(slots, rows + WIDTH),
        gram=np.zeros((slots, slots)),
        products=np.zeros((slots, 1 + stiff)),
        lower=np.zeros((slots, slots)),
        reciprocals=np.zeros(slots),
        solved=np.zeros((slots, 1 + stiff)),
        row_weights=aligned_zeros(rows + WIDTH)[:rows],
        run_weights=aligned_zeros(len(model.run_weights)),
        target=aligned_zeros(rows),
        stiff_target=np.zeros(stiff),
        stiff_lower=np.zeros((stiff + 1, stiff)),
        turns=np.zeros((slots, 3)),
    )
    batch = Batch(
        slots=np.zeros(WIDTH, int),
        units=aligned_zeros(fields, WIDTH),
        overlaps=aligned_zeros(slots + 1, WIDTH),
        products=aligned_zeros(1 + stiff, WIDTH),
        row=aligned_zeros(slots + 1, WIDTH),
        solved=aligned_zeros(1 + stiff, WIDTH),
        stiff_lower=aligned_zeros(stiff + 1, stiff, WIDTH),
        squares=aligned_zeros(sites),
        kin=np.zeros(slots),
    )
    glide = Glide(np.zeros(WIDTH // 2, int), np.zeros(WIDTH), np.zeros(WIDTH))
    draw = Draw(
        weights=np.zeros(slots),
        direction=np.zeros(slots),
        multipliers=np.zeros(stiff),
        wanted=np.zeros(stiff),
        missed=np.zeros(stiff),
        response=np.zeros((stiff + 1, stiff)),
        network=aligned_zeros(sites),
        memory=run.tape.memory.copy(),
        probed=np.zeros(len(run.probes)),
        held=np.zeros((loose + stiff, slots)),
        scatter=np.zeros(slots),
        residuals=aligned_zeros(rows),
    )
    record = Record(
        probes=run.probes,
        values=np.empty((schedule.samples, len(run.probes))),
        units=np.empty((schedule.samples * slots, fields)),
        counts=np.empty(schedule.samples, int),
        rungs=np.empty((schedule.samples, len(model.functions)), int),
        noise=np.empty((schedule.samples, len(held.noise))),
        scores=np.empty(schedule.samples),
    )
    dice = new_dice(run.counter)
    chain = Chain(model, run.prior, run.tape, moving, factor, batch, glide, draw, dice)
    accepted = advance(chain, schedule, held, record)
    record = record._replace(units=record.units[: record.counts.sum()].copy())
    return Outcome(held, record, accepted / (schedule.samples * schedule.blocks))
