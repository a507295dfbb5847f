"""Moves that add, remove or change one hidden unit."""

import math

from numpy.random import Generator

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Factor, Model, Position, Prior
from noansatz.networks.posterior.columns import fill_column, fill_outputs
from noansatz.networks.posterior.marginal import (
    append,
    fill_gram,
    last_gain,
    move_last,
    replace_last,
    stiff_score,
)
from noansatz.networks.posterior.priors import (
    below,
    draw_kind,
    draw_scale,
    draw_unit,
    frequency_density,
    log_odds_of_one_more,
    normal,
    place_density,
    settle,
    weight_precision,
)

_BIRTH, _DEATH = 0.33, 0.66
_REDRAW, _RESHAPE, _RESCALE = 0.15, 0.3, 0.38
_TRIES = 2

_coordinate = inlined(shapes.coordinate)


@inlined
def accepted(log_ratio: float, random: Generator) -> bool:
    """The Metropolis–Hastings test; NaN fails it."""
    return log_ratio > 0 or (log_ratio > -30 and random.random() < math.exp(log_ratio))


@inlined
def _rescale(model: Model, units: Array, slot: int, column: int, scale: int) -> float:
    """Put a unit on another scale of x, at the same place and width. Returns ln Jacobian."""
    field, function = column * at.AXIS_FIELDS, int(units[slot, at.FUNCTION])
    axes, old = model.axes, int(units[slot, field + at.SCALE])
    floor, width = (
        axes[function, column, old, at.FLOOR],
        axes[function, column, old, at.WIDTH_OF_SCALE],
    )
    x = axes[function, column, old, at.MIDDLE] + width * units[slot, field + at.CENTRE]
    x = floor * math.sinh(x) if floor > 0 else x
    stretch = width * (math.sqrt(floor * floor + x * x) if floor > 0 else 1.0)
    floor, width = (
        axes[function, column, scale, at.FLOOR],
        axes[function, column, scale, at.WIDTH_OF_SCALE],
    )
    stretch /= width * (math.sqrt(floor * floor + x * x) if floor > 0 else 1.0)
    middle = axes[function, column, scale, at.MIDDLE]
    units[slot, field + at.SCALE] = scale
    units[slot, field + at.CENTRE] = _coordinate(x, floor, middle, width)
    units[slot, field + at.LOG_SLOPE] -= math.log(stretch)
    return math.log(stretch)


@inlined
def _step_size(factor: Factor, row: int) -> float:
    """The more significant a unit is, the less it can move."""
    return 1 / math.sqrt(4 + factor.solved[row, 0] ** 2)


@inlined
def _retune(model: Model, prior: Prior, position: Position, slot: int, random: Generator) -> float:
    """Nudge a wave's phase and frequency. Returns the log prior ratio."""
    size, before = math.exp(-5 * random.random()), frequency_density(model, prior, position, slot)
    position.units[slot, at.PHASE] += size * normal(random)
    position.units[slot, at.FREQUENCY] *= math.exp(0.2 * size * normal(random))
    return math.log(frequency_density(model, prior, position, slot) / before)


@inlined
def move_unit(
    model: Model, prior: Prior, position: Position, factor: Factor, random: Generator
) -> None:
    """One reversible move of the hidden units of one function."""
    units, order, count = position.units, factor.order, position.used[0]
    functions, others = len(model.functions), factor.others
    function = below(random, functions) if functions > 1 else 0
    kin = 0
    for place in range(len(model.parameter_columns) + functions, count):
        others[kin] = place
        kin += units[order[place], at.FUNCTION] == function

    choice = random.random()
    birth = choice < _BIRTH
    if (birth and count + 1 >= len(order)) or (not birth and kin == 0):
        return
    chosen = 0 if birth else below(random, kin)
    place = others[chosen]
    for k in range(kin):
        others[k] = order[others[k]]
    if birth:
        places = count
        current = stiff_score(model, factor, count, -1) - log_odds_of_one_more(prior, kin)
    else:
        places, kin = count - 1, kin - 1
        others[chosen] = others[kin]
        move_last(factor, place, count)
        current = last_gain(factor, places, weight_precision(model, prior, position, order[places]))
        current += stiff_score(model, factor, count, -1)
        if choice < _DEATH:
            without = stiff_score(model, factor, places, -1) - log_odds_of_one_more(prior, kin)
            if accepted(without - current, random):
                position.used[0] = places
            return

    columns = model.functions[function, at.COLUMNS]
    usual = position.settings[function, at.USUAL_LOG_SLOPE]
    for _ in range(1 if birth else _TRIES):
        old, new = order[count - 1], order[count]
        choice = 0.0 if birth else random.random()
        column = below(random, columns) if columns > 1 else 0
        field, log_ratio, size, along, across = column * at.AXIS_FIELDS, 0.0, 0.0, 0.0, 0.0
        for k in range(units.shape[1]):
            units[new, k] = units[old, k]
        if choice < _REDRAW:
            draw_unit(model, prior, position, new, function, others, kin, random)
        elif choice < _RESHAPE:
            draw_kind(model, prior, position, new, others, kin, random)
            units[new, field + at.SIGN] *= 1 - 2 * below(random, 2)
            units[new, at.GAIN] = math.exp(prior.log_gain_spread * normal(random))
        elif choice < _RESCALE:
            scale = draw_scale(model, prior, units, function, column, others, kin, random)
            if scale == units[old, field + at.SCALE]:
                continue
            log_ratio = _rescale(model, units, new, column, scale)
        elif units[old, at.KIND] >= shapes.RINGING and random.random() < 0.5:
            log_ratio = _retune(model, prior, position, new, random)
        else:
            size = _step_size(factor, places) * (1.0, 3.0, 6.0)[below(random, 3)]
            along, across = normal(random), normal(random)
            shift = 1.5 * size * along / units[old, field + at.SLOPE]
            units[new, field + at.CENTRE] += shift
            units[new, field + at.LOG_SLOPE] += size * across
            if column == 0 and units[old, at.KIND] == shapes.WAVE:
                # The crests stay where they are as the envelope moves.
                units[new, at.PHASE] += shift * units[old, at.SIGN] * units[old, at.FREQUENCY]
        if choice >= _RESHAPE:
            after = place_density(prior, units, new, field, usual)
            before = place_density(prior, units, old, field, usual)
            log_ratio += math.log(after / before)
        for k in range(columns):
            settle(model, prior, units, new, k)

        fill_outputs(model, units, factor.outputs, new)
        fill_column(model, position, factor, new)
        fill_gram(factor, new, places)
        proposed = append(factor, new, weight_precision(model, prior, position, new), places, count)
        proposed += stiff_score(model, factor, places, count)
        if size > 0 and proposed - current + log_ratio > -30:
            # The step back would be drawn with the new unit's sizes.
            narrower = _step_size(factor, places) / _step_size(factor, count)
            steeper = narrower * units[new, field + at.SLOPE] / units[old, field + at.SLOPE]
            log_ratio += math.log(narrower * steeper)
            log_ratio += 0.5 * (across**2 * (1 - narrower**2) + along**2 * (1 - steeper**2))
        if accepted(proposed - current + log_ratio, random):
            current = proposed
            if birth:
                position.used[0] = count + 1
            else:
                replace_last(factor, count)
