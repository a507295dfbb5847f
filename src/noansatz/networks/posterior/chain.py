"""The Markov chain.

A block of steps samples the linearised problem, with the output weights integrated out. It visits
the units in turn, and is undone by visiting them in the opposite order. So one test against the
exact likelihood makes the block exact, if a rejection reverses the order (Turitsyn et al., 2011).
"""

import math

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import kernel, piece
from noansatz.networks.lanes import load, store
from noansatz.networks.padding import WIDTH
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Chain, Position, Record, Schedule
from noansatz.networks.posterior.correction import draw_network
from noansatz.networks.posterior.marginal import ROWS, UNITS, put_back, rebuild, score, take_out
from noansatz.networks.posterior.priors import first_hidden
from noansatz.networks.posterior.randomness import accepted, normal, normals, uniform
from noansatz.networks.posterior.shared_moves import move_noise, move_settings
from noansatz.networks.posterior.unit_moves import move_unit
from noansatz.networks.posterior.weights import strain
from noansatz.networks.views import viewed

_SETTINGS, _NOISE = 0.07, 0.08
_SAMPLES_A_SCORE = 8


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
def _return_to(chain: Chain, held: Position) -> None:
    """Go back to `held`, and from there visit its units in the opposite order."""
    order, first, count = chain.factor.order, first_hidden(chain), held.used[0]
    for slot in range(len(order)):
        order[slot] = slot
    _copy(held, order, chain.position)
    for place in range(first, count):
        order[place] = count - 1 - (place - first)
    _copy(chain.position, order, held)


@piece
def _take_steps(chain: Chain, steps: int, power: float, hold_rungs: bool) -> None:
    for _ in range(steps):
        choice = uniform(chain.dice)
        if choice > 1 - _NOISE and len(chain.position.noise) and power == 1:
            move_noise(chain, power)
        elif len(chain.model.functions) == 0:
            continue
        elif choice < _SETTINGS:
            move_settings(chain, power, hold_rungs)
        else:
            move_unit(chain)


@piece
def _renew_jitter(chain: Chain, renewal: float) -> None:
    position, dice, kept = chain.position, chain.dice, math.sqrt(1 - renewal * renewal)
    for i in range(0, len(position.jitter), WIDTH):
        store(position.jitter, i, kept * load(position.jitter, i) + renewal * normals(dice))
    for place in range(position.used[0]):
        unit = position.units[chain.factor.order[place]]
        unit[at.JITTER] = kept * unit[at.JITTER] + renewal * normal(dice)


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
def _occam_cost(chain: Chain) -> float:
    """Roughly, ln(prior volume / posterior volume) of the units' shapes and the scales of y."""
    position, factor = chain.position, chain.factor
    first, count, cost = first_hidden(chain), position.used[0], 0.0
    for function in range(len(position.settings)):
        rung = int(position.settings[function, at.RUNG])
        cost -= chain.model.warps[function, rung, at.LOG_RUNG_CHANCE]
    for _ in range(first, count):
        significance = take_out(factor, first, count) ** 2
        put_back(chain, count - 1)
        free = shapes.FREE_NUMBERS[int(position.units[factor.order[count - 1], at.KIND])]
        cost += 0.4 * free * math.log(1 + significance) + 2 * significance / (4 + significance)
    return cost


@kernel
def advance(whole: Chain, schedule: Schedule, start: Position, room: Record) -> int:
    """Run the chain on from `start`, filling `room`. Returns the number of accepted blocks."""
    chain, held, record = viewed(whole), viewed(start), viewed(room)
    position, factor, draw = chain.position, chain.factor, chain.draw
    written = acceptances = next_score = 0
    memory, probed = draw.memory, draw.probed
    power, excess, held_score, stale = schedule.first_power, -np.inf, 0.0, True
    growth = (schedule.last_power / power) ** (1 / max(schedule.samples - 1, 1))
    for sample in range(-1, schedule.samples):
        if sample > 0 and growth != 1:
            power, stale = power * growth, True
        # Before the first sample, an empty block finds the weights of the position as it is.
        for _ in range(schedule.blocks if sample >= 0 else 1):
            if stale:
                _return_to(chain, held)
                rebuild(chain, power, UNITS)
            if sample >= 0:
                # In random order, steps and renewal together can be undone too.
                before = uniform(chain.dice) < 0.5
                for turn in range(2):
                    if before == (turn == 0):
                        _renew_jitter(chain, schedule.renewal)
                    else:
                        _take_steps(chain, schedule.steps, power, schedule.hold_rungs)
            new = draw_network(chain, schedule.exact, schedule.bent, schedule.follower)
            stale = not (excess == -np.inf or accepted(chain.dice, new - excess))
            if not stale:
                excess, acceptances = new, acceptances + (sample >= 0 and new > -np.inf)
                for place in range(position.used[0]):
                    position.units[factor.order[place], at.WEIGHT] = draw.weights[place]
                _copy(position, factor.order, held)
                for k in range(len(probed)):
                    probed[k] = memory[record.probes[k]]
                if sample + 1 >= next_score:
                    held_score = score(chain, power, ROWS) + excess - _occam_cost(chain)
                    held_score -= strain(chain) if schedule.exact else 0.0
                    next_score += _SAMPLES_A_SCORE
        if sample >= 0:
            _write_down(record, sample, written, held, probed)
            record.scores[sample] = held_score
            written += held.used[0]
    return acceptances
