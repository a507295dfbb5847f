"""Moves of what all units of a function share, and of the noise."""

import math

from numpy.random import Generator

from noansatz.networks.compiling import inlined, piece
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior.arrays import Factor, Model, Position, Prior
from noansatz.networks.posterior.columns import fill_target
from noansatz.networks.posterior.marginal import (
    PRECISIONS,
    ROWS,
    last_gain,
    rebuild,
    stiff_score,
)
from noansatz.networks.posterior.priors import (
    below,
    log_noise_prior,
    log_normal,
    normal,
    slope_density,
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


@inlined
def _move_usual_slope(
    model: Model, prior: Prior, position: Position, factor: Factor, function: int, random: Generator
) -> None:
    old = position.settings[function, at.USUAL_LOG_SLOPE]
    new = old + 0.7 * normal(random)
    mean, spread = prior.usual_log_slope, prior.usual_log_slope_spread
    log_ratio = log_normal(new, mean, spread) - log_normal(old, mean, spread)
    for place in range(len(model.parameter_columns) + len(model.functions), position.used[0]):
        slot = factor.order[place]
        if position.units[slot, at.FUNCTION] == function:
            for column in range(model.functions[function, at.COLUMNS]):
                value = position.units[slot, column * at.AXIS_FIELDS + at.LOG_SLOPE]
                ratio = slope_density(prior, value, new) / slope_density(prior, value, old)
                log_ratio += math.log(ratio)
    if accepted(log_ratio, random):
        position.settings[function, at.USUAL_LOG_SLOPE] = new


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
    """Change one function's usual slope, the size of its weights, or its warp."""
    function, choice, settings = (
        below(random, len(model.functions)),
        random.random(),
        position.settings,
    )
    if choice < 0.35:
        _move_usual_slope(model, prior, position, factor, function, random)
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
