"""The Markov chain.

A block of steps samples the linearised problem, with the output weights integrated out. Each
step is reversible, so one test against the exact likelihood makes the block exact.
"""

import math

import numpy as np
from numpy.random import Generator

from noansatz.data.arrays import Array
from noansatz.networks.compiling import kernel, piece
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import (
    Draw,
    Factor,
    Model,
    Position,
    Prior,
    Record,
    Schedule,
    Tape,
)
from noansatz.networks.posterior.marginal import ROWS, UNITS, move_last, rebuild
from noansatz.networks.posterior.priors import normal
from noansatz.networks.posterior.shared_moves import move_noise, move_settings, score
from noansatz.networks.posterior.unit_moves import accepted, move_unit
from noansatz.networks.posterior.weights import draw_network

_SETTINGS, _NOISE = 0.06, 0.1


@piece
def _copy(source: Position, order: Array, target: Position) -> None:
    """Copy a position, with its units in `order`."""
    target.used[0] = source.used[0]
    for place in range(source.used[0]):
        for k in range(source.units.shape[1]):
            target.units[place, k] = source.units[order[place], k]
    for function in range(len(source.settings)):
        for k in range(source.settings.shape[1]):
            target.settings[function, k] = source.settings[function, k]
    for k in range(len(source.noise)):
        target.noise[k] = source.noise[k]
    for k in range(len(source.jitter)):
        target.jitter[k] = source.jitter[k]


@piece
def _take_steps(
    model: Model,
    prior: Prior,
    position: Position,
    factor: Factor,
    schedule: Schedule,
    power: float,
    random: Generator,
) -> None:
    for _ in range(schedule.steps):
        choice = random.random()
        if choice < _NOISE and choice >= _SETTINGS and len(position.noise) and power == 1:
            move_noise(model, prior, position, factor, power, random)
        elif len(model.functions) == 0:
            continue
        elif choice < _SETTINGS:
            move_settings(model, prior, position, factor, power, schedule.hold_rungs, random)
        else:
            move_unit(model, prior, position, factor, random)


@piece
def _renew_jitter(position: Position, order: Array, renewal: float, random: Generator) -> None:
    kept = math.sqrt(1 - renewal * renewal)
    for k in range(len(position.jitter)):
        position.jitter[k] = kept * position.jitter[k] + renewal * normal(random)
    for place in range(position.used[0]):
        own = position.units[order[place], at.JITTER]
        position.units[order[place], at.JITTER] = kept * own + renewal * normal(random)


@piece
def _write_down(
    record: Record, sample: int, first_unit: int, held: Position, probed: Array
) -> None:
    record.counts[sample] = held.used[0]
    for place in range(held.used[0]):
        for k in range(held.units.shape[1]):
            record.units[first_unit + place, k] = held.units[place, k]
    for k in range(len(probed)):
        record.values[sample, k] = probed[k]
    for function in range(len(held.settings)):
        record.rungs[sample, function] = int(held.settings[function, at.RUNG])
    for k in range(len(held.noise)):
        record.noise[sample, k] = held.noise[k]


@piece
def _occam_cost(model: Model, position: Position, factor: Factor) -> float:
    """Roughly, ln(prior volume / posterior volume) of the hidden units' shapes."""
    first, count, cost = len(model.parameter_columns) + len(model.functions), position.used[0], 0.0
    for _ in range(first, count):
        move_last(factor, first, count)
        free = shapes.FREE_NUMBERS[int(position.units[factor.order[count - 1], at.KIND])]
        significance = factor.solved[count - 1, 0] ** 2
        cost += 0.4 * free * math.log(1 + significance) + 2 * significance / (4 + significance)
    return cost


@kernel
def advance(
    model: Model,
    prior: Prior,
    tape: Tape,
    schedule: Schedule,
    held: Position,
    position: Position,
    factor: Factor,
    draw: Draw,
    record: Record,
    random: Generator,
) -> int:
    """Run the chain on from `held`, filling `record`. Returns the number of accepted blocks."""
    written = acceptances = 0
    memory, probed = draw.memory, draw.probed
    power, excess, held_score, stale = schedule.first_power, -np.inf, 0.0, True
    growth = (schedule.last_power / power) ** (1 / max(schedule.samples - 1, 1))
    for sample in range(-1, schedule.samples):
        if sample > 0 and growth != 1:
            power, stale = power * growth, True
        # Before the first sample, an empty block finds the weights of the position as it is.
        for block in range(schedule.blocks if sample >= 0 else 1):
            if stale:
                for slot in range(len(factor.order)):
                    factor.order[slot] = slot
                _copy(held, factor.order, position)
                rebuild(model, prior, position, factor, power, UNITS)
            if sample >= 0:
                # In random order, steps and renewal together are reversible too.
                before = random.random() < 0.5
                for turn in range(2):
                    if before == (turn == 0):
                        _renew_jitter(position, factor.order, schedule.renewal, random)
                    else:
                        _take_steps(model, prior, position, factor, schedule, power, random)
            new = draw_network(model, prior, tape, position, factor, draw, schedule.exact)
            stale = not (excess == -np.inf or accepted(new - excess, random))
            if not stale:
                excess, acceptances = new, acceptances + (sample >= 0 and new > -np.inf)
                for place in range(position.used[0]):
                    position.units[factor.order[place], at.WEIGHT] = draw.weights[place]
                _copy(position, factor.order, held)
                for k in range(len(probed)):
                    probed[k] = memory[record.probes[k]]
                if sample < 0 or block == schedule.blocks - 1:
                    held_score = score(model, prior, position, factor, power, ROWS) + excess
                    held_score -= _occam_cost(model, position, factor)
        if sample >= 0:
            _write_down(record, sample, written, held, probed)
            record.scores[sample] = held_score
            written += held.used[0]
    return acceptances
