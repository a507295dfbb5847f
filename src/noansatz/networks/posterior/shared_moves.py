"""Moves of what all units of a function share, and of the noise."""

import math

from numpy.random import Generator

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Factor, Model, Position, Prior
from noansatz.networks.posterior.columns import fill_target
from noansatz.networks.posterior.marginal import PRECISIONS, ROWS, last_gain, rebuild, stiff_score
from noansatz.networks.posterior.priors import (
    below,
    even_frequency_density,
    frequency_density,
    log_noise_prior,
    log_normal,
    normal,
    place_density,
    weight_precision,
)
from noansatz.networks.posterior.unit_moves import accepted


@piece
def score(
    model: Model, prior: Prior, position: Position, factor: Factor, power: float, changed: int
) -> float:
    """What `rebuild` would return, from a factor that is up to date."""
    result = fill_target(model, position, factor, power) if changed >= ROWS else 0.0
    for place in range(position.used[0]):
        result += last_gain(
            factor, place, weight_precision(model, prior, position, factor.order[place])
        )
    return result + stiff_score(model, factor, position.used[0], -1)


@piece
def _log_habits(
    model: Model, prior: Prior, position: Position, order: Array, function: int
) -> float:
    """The log prior of a function's usual slope and pitch, and of its units given them."""
    units, settings = position.units, position.settings
    usual, mean = settings[function, at.USUAL_LOG_SLOPE], prior.usual_log_slope
    result = log_normal(usual, mean, prior.usual_log_slope_spread)
    result += math.log(
        even_frequency_density(model, prior, function, settings[function, at.LOG_PITCH])
    )
    for place in range(len(model.parameter_columns) + len(model.functions), position.used[0]):
        slot, density = order[place], 1.0
        if units[slot, at.FUNCTION] == function:
            for column in range(model.functions[function, at.COLUMNS]):
                density *= place_density(prior, units, slot, column * at.AXIS_FIELDS, usual)
            if units[slot, at.KIND] >= shapes.RINGING:
                density *= frequency_density(model, prior, position, slot)
            result += math.log(density)
    return result


@inlined
def _move_habits(
    model: Model, prior: Prior, position: Position, order: Array, function: int, random: Generator
) -> None:
    current = _log_habits(model, prior, position, order, function)
    for field in (at.USUAL_LOG_SLOPE, at.LOG_PITCH):
        old = position.settings[function, field]
        position.settings[function, field] += (0.15, 0.7, 1.5)[below(random, 3)] * normal(random)
        proposed = _log_habits(model, prior, position, order, function)
        if accepted(proposed - current, random):
            current = proposed
        else:
            position.settings[function, field] = old


@piece
def move_settings(
    model: Model,
    prior: Prior,
    position: Position,
    factor: Factor,
    power: float,
    hold_rungs: bool,
    random: Generator,
) -> None:
    """Change one function's habits, the size of its weights, or its warp."""
    function, choice, settings = (
        below(random, len(model.functions)),
        random.random(),
        position.settings,
    )
    if choice < 0.35:
        _move_habits(model, prior, position, factor.order, function, random)
        return
    rungs = model.functions[function, at.RUNGS]
    if choice < 0.7 or rungs == 1 or hold_rungs:
        field, changed, old = at.WEIGHT_VARIANCE, PRECISIONS, settings[function, at.WEIGHT_VARIANCE]
        new = old * math.exp(2 * normal(random))
        log_ratio = log_normal(math.log(new), prior.log_variance, prior.log_variance_spread)
        log_ratio -= log_normal(math.log(old), prior.log_variance, prior.log_variance_spread)
    else:
        field, changed, old = at.RUNG, ROWS, settings[function, at.RUNG]
        hop = 1 + below(random, rungs - 1) if choice < 0.85 else (1, rungs - 1)[below(random, 2)]
        new = (old + hop) % rungs
        log_ratio = model.warps[function, int(new), at.LOG_RUNG_CHANCE]
        log_ratio -= model.warps[function, int(old), at.LOG_RUNG_CHANCE]
    log_ratio -= score(model, prior, position, factor, power, changed)
    settings[function, field] = new
    if not accepted(log_ratio + rebuild(model, prior, position, factor, power, changed), random):
        settings[function, field] = old
        rebuild(model, prior, position, factor, power, changed)


@piece
def move_noise(
    model: Model, prior: Prior, position: Position, factor: Factor, power: float, random: Generator
) -> None:
    """Shift a run of one data set's noise knots, or stretch them all about their level."""
    noise, first = (
        position.noise,
        at.NOISE_KNOTS * below(random, len(position.noise) // at.NOISE_KNOTS),
    )
    last, choice = first + at.NOISE_KNOTS, random.random()
    shift, stretch, level = math.exp(-3.5 * random.random()) * normal(random), 1.0, 0.0
    log_ratio = -log_noise_prior(prior, noise, first)
    log_ratio -= score(model, prior, position, factor, power, ROWS)
    start, stop = first, last
    if choice < 0.2:
        shift, stretch = 0.0, math.exp(0.6 * normal(random))
        log_ratio += (at.NOISE_KNOTS - 1) * math.log(stretch)
        for knot in range(first, last):
            level += noise[knot] / at.NOISE_KNOTS
    elif choice < 0.8:
        start = first + below(random, at.NOISE_KNOTS)
        stop = start + 1 + below(random, last - start)
    for knot in range(start, stop):
        noise[knot] = level + (noise[knot] - level) * stretch + shift
    log_ratio += log_noise_prior(prior, noise, first)
    if not accepted(log_ratio + rebuild(model, prior, position, factor, power, ROWS), random):
        for knot in range(start, stop):
            noise[knot] = level + (noise[knot] - shift - level) / stretch
        rebuild(model, prior, position, factor, power, ROWS)
