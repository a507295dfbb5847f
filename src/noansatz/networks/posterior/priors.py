"""The prior over hidden units: its density, and draws from it."""

import math

import numpy as np
from numpy.random import Generator

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Model, Position, Prior

_INSISTENCE = 5.0


@inlined
def below(random: Generator, count: int) -> int:
    """A whole number from 0 to count − 1."""
    return int(random.random() * count)


@inlined
def log_normal(value: float, mean: float, spread: float) -> float:
    """Up to a constant that does not depend on the value or the mean."""
    return -0.5 * ((value - mean) / spread) ** 2


@inlined
def log_odds_of_one_more(prior: Prior, units: int) -> float:
    """ln P(units + 1) / P(units)."""
    odds = prior.one_more_unit * (units + 1) / (units + 1 + prior.thrift)
    return math.log(odds) + _INSISTENCE * (units < prior.fewest_units)


@inlined
def weight_precision(model: Model, prior: Prior, position: Position, slot: int) -> float:
    """One over the prior variance of a unit's output weight."""
    units = position.units
    kind = units[slot, at.KIND]
    if kind < 0:
        return 1 / prior.bias_variance if kind == shapes.BIAS else 1.0
    function, square = int(units[slot, at.FUNCTION]), units[slot, at.SLOPE] ** 2
    variance = position.settings[function, at.WEIGHT_VARIANCE] * units[slot, at.GAIN]
    # Only the data can vouch for a large unit, and they do not see one that lies beyond them.
    hidden = square * max(abs(units[slot, at.PLACE]) - at.HALF_RANGE, 0.0) ** 2
    most = (prior.most_variance + hidden * prior.most_unseen_variance) / (1 + hidden)
    variance = min(variance, most)
    if kind in (shapes.LINE, shapes.KNEE):
        precision = square / variance
    else:
        # A broad unit needs a large weight to bend the curve at all.
        precision = square / (variance * (prior.broad_gain + square))
    rung = int(position.settings[function, at.RUNG])
    if kind != shapes.LINE and model.warps[function, rung, at.WARP] in (
        shapes.SINH,
        shapes.EXPONENTIAL,
    ):
        # On a logarithmic scale, one rare leap between two points would set the mean.
        spacing = units[slot, at.SPACING]
        change = square * spacing**2 if kind == shapes.KNEE else min(square * spacing**2 / 4, 1.0)
        jump = max(prior.most_jump / model.warps[function, rung, at.SPREAD], 0.3 * spacing)
        precision = max(precision, change / jump**2)
    return precision


@inlined
def _slope_density(prior: Prior, log_slope: float, usual: float) -> float:
    """Most slopes are near the function's usual one; a few are not."""
    near, far = prior.log_slope_spread, prior.unusual_log_slope_spread
    density = (1 - prior.unusual_slopes) / near * math.exp(log_normal(log_slope, usual, near))
    rare = math.exp(log_normal(log_slope, prior.unusual_log_slope, far))
    return density + prior.unusual_slopes / far * rare


@piece
def place_density(prior: Prior, units: Array, slot: int, field: int, usual: float) -> float:
    """Of a unit's slope and centre in one column."""
    centre = math.exp(log_normal(units[slot, field + at.CENTRE], 0.0, prior.centre))
    return centre * _slope_density(prior, units[slot, field + at.LOG_SLOPE], usual)


@inlined
def _any_log_frequency(model: Model, prior: Prior, function: int, random: Generator) -> float:
    lowest, highest = math.log(prior.lowest_frequency), math.log(model.highest_frequency[function])
    return lowest + (highest - lowest) * random.random()


@inlined
def even_frequency_density(
    model: Model, prior: Prior, function: int, log_frequency: float
) -> float:
    lowest, highest = math.log(prior.lowest_frequency), math.log(model.highest_frequency[function])
    return (lowest <= log_frequency <= highest) / (highest - lowest)


@piece
def frequency_density(model: Model, prior: Prior, position: Position, slot: int) -> float:
    """Of a wave's log frequency. Waves of one pitch add up to any envelope."""
    function, value = (
        int(position.units[slot, at.FUNCTION]),
        math.log(position.units[slot, at.FREQUENCY]),
    )
    near = math.exp(
        log_normal(value, position.settings[function, at.LOG_PITCH], prior.pitch_spread)
    )
    density = prior.pitched * near / (prior.pitch_spread * math.sqrt(2 * np.pi))
    return density + (1 - prior.pitched) * even_frequency_density(model, prior, function, value)


@inlined
def settle(model: Model, prior: Prior, units: Array, slot: int, column: int) -> None:
    """The centre and slope that a unit acts with; none is sharper than the data can see."""
    field = column * at.AXIS_FIELDS
    slope = math.exp(units[slot, field + at.LOG_SLOPE])
    kind, centre = units[slot, at.KIND], units[slot, field + at.CENTRE]
    if kind in (shapes.DECAY, shapes.RINGING):
        centre = units[slot, field + at.SIGN] * at.HALF_RANGE
    elif kind == shapes.LINE:
        centre = 0.0
    units[slot, field + at.PLACE] = centre
    cells = model.spacings.shape[3]
    cell = int(min(max((centre / at.HALF_RANGE + 1) * 0.5 * cells, 0), cells - 1))
    function, scale = int(units[slot, at.FUNCTION]), int(units[slot, field + at.SCALE])
    units[slot, field + at.SPACING] = spacing = model.spacings[function, column, scale, cell]
    steepness = prior.peak_steepness if kind >= shapes.GAUSSIAN else prior.step_steepness
    units[slot, field + at.SLOPE] = min(slope, steepness / spacing)


@inlined
def _relative(prior: Prior, units: Array, others: Array, kin: int, random: Generator) -> int:
    """A unit to take after, or −1: kinds and scales that a function has are likely to recur."""
    chosen = random.random() * (kin + prior.independence)
    return others[int(chosen)] if chosen < kin else -1


@inlined
def draw_kind(
    model: Model,
    prior: Prior,
    position: Position,
    slot: int,
    others: Array,
    kin: int,
    random: Generator,
) -> None:
    """A kind and what goes with it, given the function's first `kin` of `others`."""
    units, function = position.units, int(position.units[slot, at.FUNCTION])
    relative = _relative(prior, units, others, kin, random)
    if relative >= 0:
        kind = int(units[relative, at.KIND])
    else:
        kind, left = 0, random.random() - prior.kinds[0]
        while left > 0 and kind + 1 < len(prior.kinds):
            kind += 1
            left -= prior.kinds[kind]
    units[slot, at.KIND] = kind
    if kind >= shapes.RINGING:
        if random.random() < prior.pitched:
            value = position.settings[function, at.LOG_PITCH] + prior.pitch_spread * normal(random)
        else:
            value = _any_log_frequency(model, prior, function, random)
        units[slot, at.FREQUENCY] = math.exp(value)
        units[slot, at.PHASE] = 2 * np.pi * random.random()


@inlined
def draw_scale(
    model: Model,
    prior: Prior,
    units: Array,
    function: int,
    column: int,
    others: Array,
    kin: int,
    random: Generator,
) -> int:
    """A scale for one column of x, given the function's first `kin` of `others`."""
    relative = _relative(prior, units, others, kin, random)
    if relative >= 0:
        return int(units[relative, column * at.AXIS_FIELDS + at.SCALE])
    scale, left = 0, random.random() - model.axes[function, column, 0, at.SCALE_CHANCE]
    while left > 1e-12:
        scale += 1
        left -= model.axes[function, column, scale, at.SCALE_CHANCE]
    return scale


@inlined
def draw_unit(
    model: Model,
    prior: Prior,
    position: Position,
    slot: int,
    function: int,
    others: Array,
    kin: int,
    random: Generator,
) -> None:
    """A new unit from the prior, given the function's first `kin` of `others`."""
    units, columns = position.units, model.functions[function, at.COLUMNS]
    units[slot, at.FUNCTION] = function
    units[slot, at.JITTER] = normal(random)
    units[slot, at.GAIN] = math.exp(prior.log_gain_spread * normal(random))
    draw_kind(model, prior, position, slot, others, kin, random)
    for column in range(columns):
        field = column * at.AXIS_FIELDS
        scale = draw_scale(model, prior, units, function, column, others, kin, random)
        units[slot, field + at.SCALE] = scale
        mean, spread = position.settings[function, at.USUAL_LOG_SLOPE], prior.log_slope_spread
        if random.random() < prior.unusual_slopes:
            mean, spread = prior.unusual_log_slope, prior.unusual_log_slope_spread
        units[slot, field + at.LOG_SLOPE] = mean + spread * normal(random)
        units[slot, field + at.CENTRE] = prior.centre * normal(random)
        # With several columns, a unit may ignore some.
        units[slot, field + at.SIGN] = (-1.0, 1.0, 0.0)[below(random, 2 if columns == 1 else 3)]


@piece
def normal(random: Generator) -> float:
    return random.standard_normal()


@inlined
def log_noise_prior(prior: Prior, noise: Array, first: int) -> float:
    """A level, and a random walk about it whose step size is integrated out."""
    level = steps = 0.0
    for knot in range(first, first + at.NOISE_KNOTS):
        level += noise[knot] / at.NOISE_KNOTS
        if knot > first:
            steps += (noise[knot] - noise[knot - 1]) ** 2
    roughness = -0.5 * at.NOISE_KNOTS * math.log(prior.noise_roughness**2 + steps)
    return log_normal(level, 0.0, prior.noise_level_spread) + roughness
