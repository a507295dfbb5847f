"""From a unit to its effect on the residuals."""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined
from noansatz.networks.lanes import Lanes, load, spread, store, total
from noansatz.networks.padding import WIDTH
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Factor, Model, Position

_step, _line, _knee, _gaussian, _lorentzian, _decay, _ringing, _wave = map(inlined, shapes.SHAPES)


@inlined
def _shape(kind: int, u: Lanes, square: Lanes, angle: Lanes) -> Lanes:
    if kind == shapes.STEP:
        return _step(u, square, angle)
    if kind == shapes.GAUSSIAN:
        return _gaussian(u, square, angle)
    if kind == shapes.LORENTZIAN:
        return _lorentzian(u, square, angle)
    if kind == shapes.LINE:
        return _line(u, square, angle)
    if kind == shapes.WAVE:
        return _wave(u, square, angle)
    if kind == shapes.KNEE:
        return _knee(u, square, angle)
    if kind == shapes.DECAY:
        return _decay(u, square, angle)
    if kind == shapes.RINGING:
        return _ringing(u, square, angle)
    return spread(1.0)


@inlined
def dot(a: Array, row_a: int, b: Array, row_b: int) -> float:
    """The product of two padded rows."""
    even, odd, size = spread(0.0), spread(0.0), a.shape[1]
    for i in range(0, size - WIDTH, 2 * WIDTH):
        even += load(a, (row_a, i)) * load(b, (row_b, i))
        odd += load(a, (row_a, i + WIDTH)) * load(b, (row_b, i + WIDTH))
    if size % (2 * WIDTH):
        even += load(a, (row_a, size - WIDTH)) * load(b, (row_b, size - WIDTH))
    return total(even + odd)


@inlined
def _argument(model: Model, units: Array, slot: int, column: int, site: int) -> Lanes:
    field = column * at.AXIS_FIELDS
    x = load(model.coordinates, (column, int(units[slot, field + at.SCALE]), site))
    slope = units[slot, field + at.SIGN] * units[slot, field + at.SLOPE]
    return slope * (x - units[slot, field + at.PLACE])


@inlined
def fill_outputs(model: Model, units: Array, outputs: Array, slot: int) -> None:
    """A unit's output at the sites of its function."""
    function, kind = int(units[slot, at.FUNCTION]), int(units[slot, at.KIND])
    if kind == shapes.PARAMETER:
        return
    first, columns = model.functions[function, at.FIRST_SITE], model.functions[function, at.COLUMNS]
    frequency, phase = units[slot, at.FREQUENCY] / units[slot, at.SLOPE], units[slot, at.PHASE]
    for i in range(0, model.functions[function, at.SITES], WIDTH):
        u = _argument(model, units, slot, 0, first + i)
        square = u * u
        for column in range(1, columns):
            more = _argument(model, units, slot, column, first + i)
            u, square = u + more, square + more * more
        store(outputs, (slot, i), _shape(kind, u, square, frequency * u + phase))


@inlined
def _add_runs(model: Model, function: int, sloped: Array, columns: Array, slot: int) -> None:
    runs, weights = model.runs, model.run_weights
    for run in range(
        model.functions[function, at.FIRST_RUN], model.functions[function, at.LAST_RUN]
    ):
        row, site, first = runs[run, at.ROW], runs[run, at.SITE], runs[run, at.FIRST_WEIGHT]
        if runs[run, at.ALONG_ROW]:
            running = spread(0.0)
            for i in range(0, runs[run, at.LENGTH], WIDTH):
                running += load(weights, first + i) * load(sloped, site + i)
            columns[slot, row] += total(running)
        else:
            for i in range(0, runs[run, at.LENGTH], WIDTH):
                term = load(weights, first + i) * load(sloped, site + i)
                store(columns, (slot, row + i), load(columns, (slot, row + i)) + term)


@inlined
def fill_column(model: Model, position: Position, factor: Factor, slot: int) -> None:
    """A unit's column, and its products with the target and the stiff rows."""
    columns, function = factor.columns, int(position.units[slot, at.FUNCTION])
    is_parameter = position.units[slot, at.KIND] == shapes.PARAMETER
    for i in range(0, columns.shape[1], WIDTH):
        start = load(model.parameter_columns, (function, i)) if is_parameter else spread(0.0)
        store(columns, (slot, i), start)
    if not is_parameter:
        rung = int(position.settings[function, at.RUNG])
        first = model.functions[function, at.FIRST_SITE]
        for i in range(0, model.functions[function, at.SITES], WIDTH):
            slope = load(model.slopes, (rung, first + i))
            store(factor.sloped, i, slope * load(factor.outputs, (slot, i)))
        _add_runs(model, function, factor.sloped, columns, slot)
    for k in range(len(model.stiff_rows)):
        factor.products[slot, 1 + k] = columns[slot, model.stiff_rows[k]]
    product = spread(0.0)
    for i in range(0, columns.shape[1], WIDTH):
        weighted = load(columns, (slot, i)) * load(factor.row_weights, i)
        store(columns, (slot, i), weighted)
        product += weighted * load(factor.target, i)
    factor.products[slot, 0] = total(product)


@inlined
def fill_target(model: Model, position: Position, factor: Factor, power: float) -> float:
    """The rows' weights and the target. Returns the log likelihood of a network of zeros."""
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
