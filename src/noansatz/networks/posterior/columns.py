"""From a batch of units to their effect on the residuals."""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.lanes import (
    Lanes,
    eight_sums,
    in_lanes,
    lane,
    load,
    spread,
    store,
    total,
    totals,
)
from noansatz.networks.padding import WIDTH
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Chain

_shape = inlined(shapes.shape)


@piece
def fill_outputs(chain: Chain, function: int, first_lane: int, last_lane: int) -> None:
    """The outputs of the batch's units at the sites of their function."""
    model, units = chain.model, chain.batch.units
    first, columns = model.functions[function, at.FIRST_SITE], model.functions[function, at.COLUMNS]
    sites, squares = model.functions[function, at.SITES], chain.batch.squares
    for k in range(first_lane, last_lane):
        outputs, kind = chain.factor.outputs[chain.batch.slots[k]], int(units[at.KIND, k])
        frequency, phase = units[at.FREQUENCY, k] / units[at.SLOPE, k], units[at.PHASE, k]
        for column in range(columns):
            field, is_last = column * at.AXIS_FIELDS, column == columns - 1
            x = model.coordinates[column, int(units[field + at.SCALE, k])]
            slope = units[field + at.SIGN, k] * units[field + at.SLOPE, k]
            centre = units[field + at.PLACE, k]
            for i in range(0, sites, WIDTH):
                u = slope * (load(x, first + i) - centre)
                square = u * u
                if column:
                    u, square = u + load(outputs, i), square + load(squares, i)
                store(squares, i, square)
                store(outputs, i, _shape(kind, u, square, frequency * u + phase) if is_last else u)


@inlined
def _dots(vector: Array, length: int, rows: Array, slots: Array, first: int) -> Lanes:
    """The products of `vector` with the stretches from `first` on of eight of the `rows`."""
    sums = eight_sums()
    for i in range(0, length, WIDTH):
        entries = load(vector, i)
        for k in range(WIDTH):
            sums[k] += entries * load(rows, (slots[k], first + i))
    return totals(sums)


@inlined
def _add_runs(chain: Chain, function: int) -> None:
    model, slots, sloped = chain.model, chain.batch.slots, chain.batch.sloped
    outputs, columns, own = chain.factor.outputs, chain.factor.columns, model.functions[function]
    slopes = model.slopes[int(chain.position.settings[function, at.RUNG])]
    for index in range(own[at.FIRST_RUN], own[at.LAST_RUN]):
        run = model.runs[index]
        row, site, first, length = run[at.ROW], run[at.SITE], run[at.FIRST_WEIGHT], run[at.LENGTH]
        for i in range(0, length, WIDTH):
            slope = load(slopes, own[at.FIRST_SITE] + site + i)
            store(sloped, i, slope * load(model.run_weights, first + i))
        if run[at.ALONG_ROW]:
            sums = _dots(sloped, length, outputs, slots, site)
            for k in range(WIDTH):
                columns[slots[k], row] += lane(sums, k)
        else:
            for k in range(WIDTH):
                column, output = columns[slots[k]], outputs[slots[k]]
                for i in range(0, length, WIDTH):
                    term = load(sloped, i) * load(output, site + i)
                    store(column, row + i, load(column, row + i) + term)


@piece
def fill_columns(chain: Chain, function: int, places: int) -> None:
    """The batch's columns, with their products with the target and the first `places`."""
    model, factor, batch = chain.model, chain.factor, chain.batch
    columns, slots, rows = factor.columns, batch.slots, len(factor.target)
    for i in range(0, rows, WIDTH):
        for k in range(WIDTH):
            store(columns, (slots[k], i), 0.0)
    if function == at.NO_FUNCTION:
        for k in range(WIDTH):
            for i in range(0, rows * (slots[k] < len(model.parameter_columns)), WIDTH):
                store(columns, (slots[k], i), load(model.parameter_columns, (slots[k], i)))
    else:
        _add_runs(chain, function)
    for stiff in range(len(model.stiff_rows)):
        for k in range(WIDTH):
            batch.products[1 + stiff, k] = columns[slots[k], model.stiff_rows[stiff]]
    squares = eight_sums()
    for i in range(0, rows, WIDTH):
        for k in range(WIDTH):
            weighted = load(columns, (slots[k], i)) * load(factor.row_weights, i)
            store(columns, (slots[k], i), weighted)
            squares[k] += weighted * weighted
    overlaps = in_lanes(batch.overlaps)
    overlaps[places] = totals(squares)
    store(batch.products, 0, _dots(factor.target, rows, columns, slots, 0))
    for place in range(places):
        overlaps[place] = _dots(columns[factor.order[place]], rows, columns, slots, 0)


@piece
def fill_target(chain: Chain, power: float) -> float:
    """The rows' weights and the target. Returns the log likelihood of a network of zeros."""
    model, position, factor = chain.model, chain.position, chain.factor
    weights, target, result = factor.row_weights, factor.target, 0.0
    for i in range(0, len(weights), WIDTH):
        store(weights, i, np.sqrt(power))
    for k in range(len(model.noise_rows)):
        row, place = int(model.noise_rows[k, 0]), model.noise_rows[k, 1]
        knot = int(place)
        level = position.noise[knot] + (place - knot) * (
            position.noise[knot + 1] - position.noise[knot]
        )
        weights[row] *= np.exp(-level)
        result -= power * model.noise_rows[k, 2] * level
        result -= 0.5 * model.noise_rows[k, 3] * weights[row] ** 2
        if level < model.noise_rows[k, 4]:
            result = -np.inf
    for i in range(0, len(target), WIDTH):
        residual = load(model.base, i)
        for function in range(len(model.functions)):
            residual += load(model.shifts, (function, int(position.settings[function, at.RUNG]), i))
        store(target, i, -residual)
    for k in range(len(model.stiff_rows)):
        factor.stiff_target[k], weights[model.stiff_rows[k]] = target[model.stiff_rows[k]], 0.0
    squares = spread(0.0)
    for i in range(0, len(target), WIDTH):
        weighted = load(target, i) * load(weights, i)
        store(target, i, weighted)
        squares += weighted * weighted
    return result - 0.5 * total(squares)
