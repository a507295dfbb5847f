"""The gradient and the exact Hessian of χ²/2 (Eq. 30), for eight networks."""

from noansatz.networks.compiling import inlined, piece
from noansatz.networks.evidence.misfit import PackedMisfit
from noansatz.networks.evidence.pointers import Pointer, at
from noansatz.networks.evidence.residuals import append_sums, mix
from noansatz.networks.evidence.tiles import Columns, Triple, products, three
from noansatz.networks.evidence.workspace import BLOCK, Batch, Scratch
from noansatz.networks.lanes import Lanes, spread, where

_LEAST_OUTPUT = 1e-50


@inlined
def _output(batch: Batch, unit: int) -> Lanes:
    """A unit's output weight, such that one can divide by it."""
    output = batch.trial[3 * unit + 2]
    return where(abs(output) > _LEAST_OUTPUT, output, _LEAST_OUTPUT)


@inlined
def _add(sums: Pointer, value: Lanes, chosen: Lanes, first: int) -> None:
    """Add the part of one block, which begins at row `first`, in the chosen lanes."""
    sums[0] = where(chosen, sums[0] + value if first else value, sums[0])


@inlined
def _add_three(sums: Pointer, values: Triple, chosen: Lanes, first: int) -> None:
    _add(sums, values[0], chosen, first)
    _add(at(sums, 1), values[1], chosen, first)
    _add(at(sums, 2), values[2], chosen, first)


@inlined
def _hidden_columns(
    misfit: PackedMisfit,
    batch: Batch,
    units: int,
    chosen: Lanes,
    first: int,
    count: int,
    scratch: Scratch,
) -> None:
    """Derivatives by the slopes and offsets at some nodes, and their part of the bending."""
    gain, x, scale = misfit.gain, misfit.x, misfit.scale
    columns, stride, pulls = scratch.at_nodes, misfit.nodes + misfit.sums, scratch.pulls
    if misfit.pointwise:
        columns, stride = scratch.hidden, BLOCK
        pulls = at(scratch.linear, (units + 1) * misfit.rows + first)
    for unit in range(units):
        logistic = at(scratch.logistic, unit * misfit.nodes + first)
        by_slope, by_offset, _ = three(at(columns, 2 * unit * stride), stride)
        output = _output(batch, unit) * (gain * gain)
        slopes = both = offsets = spread(0.0)
        for node in range(count):
            value, place = logistic[node], spread(x[first + node])
            rise = (value - value * value) * (output * scale[first + node])
            moment, bend = rise * place, (0.5 - value) * pulls[node]
            by_slope[node], by_offset[node] = moment, rise
            slopes, both = slopes + bend * place * moment, both + bend * moment
            offsets += bend * rise
        tile = at(batch.bending, 9 * unit)
        _add(tile, slopes * (2 * gain), chosen, first)
        _add(at(tile, 3), both * (2 * gain), chosen, first)
        _add(at(tile, 4), offsets * (2 * gain), chosen, first)


@inlined
def _pull_on_nodes(misfit: PackedMisfit, residuals: Pointer, pulls: Pointer) -> None:
    for node in range(misfit.nodes + misfit.sums):
        pulls[node] = spread(0.0)
    for row in range(misfit.rows + misfit.sums):
        residual = residuals[row] if row < misfit.rows else pulls[misfit.nodes + row - misfit.rows]
        for entry in range(misfit.row_start[row], misfit.row_start[row + 1]):
            pulls[misfit.node[entry]] += misfit.coefficient[entry] * residual


@inlined
def _unit_columns(unit: int, hidden: Pointer, linear: Pointer, rows: int) -> Columns:
    by_slope = at(hidden, 2 * unit * BLOCK)
    return by_slope, at(by_slope, BLOCK), at(linear, unit * rows)


@piece
def differentiate(
    misfit: PackedMisfit, batch: Batch, units: int, chosen: Lanes, curvature: bool, scratch: Scratch
) -> None:
    """After `chi2_at_trial`, renew `gram` and `bending` in the chosen lanes.

    Without `curvature`, only the gradient is complete.
    """
    rows, side, hidden = misfit.rows, 3 * units + 3, scratch.hidden
    if not misfit.pointwise:
        _pull_on_nodes(misfit, at(scratch.linear, (units + 1) * rows), scratch.pulls)
    for first in range(0, rows, BLOCK):
        count, linear = min(BLOCK, rows - first), at(scratch.linear, first)
        if misfit.pointwise or first == 0:
            nodes = count if misfit.pointwise else misfit.nodes
            _hidden_columns(misfit, batch, units, chosen, first, nodes, scratch)
        if not misfit.pointwise:
            if first == 0:
                append_sums(misfit, scratch.at_nodes, 2 * units)
            mix(misfit, scratch.at_nodes, 2 * units, first, count, hidden, BLOCK)
        for i in range(units if curvature else 0):
            left = _unit_columns(i, hidden, linear, rows)
            top, middle, bottom = three(at(batch.gram, 3 * i * side), side)
            for j in range(i):
                tile = products(left, _unit_columns(j, hidden, linear, rows), count)
                _add_three(at(top, 3 * j), tile[0], chosen, first)
                _add_three(at(middle, 3 * j), tile[1], chosen, first)
                _add_three(at(bottom, 3 * j), tile[2], chosen, first)
            tile = products(left, left, count)
            _add(at(top, 3 * i), tile[0][0], chosen, first)
            _add(at(middle, 3 * i), tile[1][0], chosen, first)
            _add(at(middle, 3 * i + 1), tile[1][1], chosen, first)
            _add_three(at(bottom, 3 * i), tile[2], chosen, first)
        # The bias and the residuals make the last two rows.
        left = three(at(linear, units * rows), rows)
        top, middle, _ = three(at(batch.gram, 3 * units * side), side)
        for j in range(units):
            tile = products(left, _unit_columns(j, hidden, linear, rows), count)
            _add_three(at(top, 3 * j), tile[0], chosen, first)
            _add_three(at(middle, 3 * j), tile[1], chosen, first)
        tile = products(left, left, count)
        _add(at(top, 3 * units), tile[0][0], chosen, first)
        _add(at(middle, 3 * units), tile[1][0], chosen, first)
    gradient = at(batch.gram, (3 * units + 1) * side)
    for unit in range(units):
        inverse, crossed = 1.0 / _output(batch, unit), at(batch.bending, 9 * unit + 6)
        for k in range(2):
            crossed[k] = where(chosen, gradient[3 * unit + k] * inverse, crossed[k])
