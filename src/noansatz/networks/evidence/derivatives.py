"""χ² of eight networks, with its gradient and Hessian.

Derivatives by a unit's slope and offset are proportional to its output weight. `sum_over_rows`
leaves that factor out, so that the output weights can still change before `apply_outputs`.
"""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.evidence.algebra import add
from noansatz.networks.evidence.misfit import PackedMisfit
from noansatz.networks.evidence.workspace import BLOCK, Workspace
from noansatz.networks.lanes import Lanes, load, spread, store

Triple = tuple[Lanes, Lanes, Lanes]
Shape = tuple[int, int, int]


@inlined
def _unit_weights(weights: Array, unit: int) -> Triple:
    return load(weights, 3 * unit), load(weights, 3 * unit + 1), load(weights, 3 * unit + 2)


@inlined
def _load_triple(rows: Array, triple: int, row: int) -> Triple:
    return load(rows, (triple, row, 0)), load(rows, (triple, row, 1)), load(rows, (triple, row, 2))


@inlined
def _store_triple(rows: Array, triple: int, row: int, values: Triple) -> None:
    store(rows, (triple, row, 0), values[0])
    store(rows, (triple, row, 1), values[1])
    store(rows, (triple, row, 2), values[2])


@inlined
def _plus_scaled(sums: Triple, factor: Lanes, values: Triple) -> Triple:
    return sums[0] + factor * values[0], sums[1] + factor * values[1], sums[2] + factor * values[2]


@inlined
def _activation(gain: float, u: Lanes) -> Triple:
    """g σ(g u) − (g − 1), and its first two derivatives."""
    logistic = 1.0 / (1.0 + np.exp(-gain * u))
    first = gain * gain * logistic * (1.0 - logistic)
    return gain * logistic - (gain - 1.0), first, gain * first * (1.0 - 2.0 * logistic)


@inlined
def _node_x(misfit: PackedMisfit, index: int) -> float:
    """The x of a row if the rows are pointwise, and else of a node."""
    return misfit.x[misfit.node[index] if misfit.pointwise else index]


@inlined
def _read_network(
    misfit: PackedMisfit, weights: Array, rows: Array, first: int, count: int
) -> None:
    """The network's gradient and value at some nodes; if pointwise, scaled as some rows are."""
    units, pointwise = len(rows) - 1, misfit.pointwise
    bias = load(weights, 3 * units)
    for row in range(count):
        scale = misfit.coefficient[first + row] if pointwise else 1.0
        _store_triple(rows, units, row, (spread(scale), scale * bias, spread(0.0)))
    for unit in range(units):
        slope, offset, output = _unit_weights(weights, unit)
        for row in range(count):
            x = _node_x(misfit, first + row)
            scale = misfit.coefficient[first + row] if pointwise else 1.0
            value, once, twice = _activation(misfit.gain, slope * x + offset)
            _store_triple(rows, unit, row, (x * scale * once, scale * once, scale * value))
            store(rows, (unit, row, 3), scale * twice)
            add(rows, (units, row, 1), output * (scale * value))


@piece
def _mixed_rows(misfit: PackedMisfit, at_nodes: Array, rows: Array, first: int, count: int) -> None:
    """The Jacobian's rows, and the predictions, as combinations of the nodes'."""
    for triple in range(len(rows)):
        for row in range(count):
            sums = (spread(0.0), spread(0.0), spread(0.0))
            for entry in range(misfit.row_start[first + row], misfit.row_start[first + row + 1]):
                values = _load_triple(at_nodes, triple, misfit.node[entry])
                sums = _plus_scaled(sums, spread(misfit.coefficient[entry]), values)
            _store_triple(rows, triple, row, sums)


@inlined
def _add_to_row(gram: Array, row: int, triple: int, values: Triple, count: int) -> None:
    for j in range(3):
        if j < count:
            add(gram, (row, 3 * triple + j), values[j])


@inlined
def _add_tile(gram: Array, rows: Array, count: int, left: int, right: int, shape: Shape) -> None:
    """One 3 × 3 tile of rowsᵀ rows, summed in registers. Sums outside `shape` are compiled away."""
    top = middle = bottom = (spread(0.0), spread(0.0), spread(0.0))
    for row in range(count):
        factors, values = _load_triple(rows, left, row), _load_triple(rows, right, row)
        top = _plus_scaled(top, factors[0], values)
        middle = _plus_scaled(middle, factors[1], values)
        bottom = _plus_scaled(bottom, factors[2], values)
    _add_to_row(gram, 3 * left, right, top, shape[0])
    _add_to_row(gram, 3 * left + 1, right, middle, shape[1])
    _add_to_row(gram, 3 * left + 2, right, bottom, shape[2])


@inlined
def _accumulate(gram: Array, rows: Array, count: int, curvature: bool | np.bool_) -> None:
    """gram += the lower triangle of rowsᵀ rows; without `curvature`, its last two rows alone."""
    units = len(rows) - 1
    for left in range(units if curvature else 0):
        for right in range(left):
            _add_tile(gram, rows, count, left, right, (3, 3, 3))
        _add_tile(gram, rows, count, left, left, (1, 2, 3))
    for right in range(units):
        _add_tile(gram, rows, count, units, right, (3, 3, 0))
    _add_tile(gram, rows, count, units, units, (1, 2, 0))


@inlined
def _accumulate_bending(
    misfit: PackedMisfit, bending: Array, rows: Array, first: int, count: int
) -> None:
    """bending += Σ r ∇∇r between each unit's slope and offset; the rest of it is in Jᵀr."""
    units = len(rows) - 1
    for unit in range(units):
        twice = (spread(0.0), spread(0.0), spread(0.0))
        for row in range(count):
            x, residual = _node_x(misfit, first + row), load(rows, (units, row, 1))
            powers = (spread(x * x), spread(x), spread(1.0))
            twice = _plus_scaled(twice, residual * load(rows, (unit, row, 3)), powers)
        add(bending, (3 * unit, 0), twice[0])
        add(bending, (3 * unit + 1, 0), twice[1])
        add(bending, (3 * unit + 1, 1), twice[2])


@inlined
def add_bending(matrix: Array, bending: Array, size: int, share: Lanes) -> None:
    """Turn JᵀJ into the exact Hessian, in the lanes whose share is 1."""
    for i in range(size):
        for j in range(min(i % 3 + 1, 2)):
            add(matrix, (i, i - i % 3 + j), share * load(bending, (i, j)))


@inlined
def _pull_on_nodes(misfit: PackedMisfit, residuals: Array, at_nodes: Array) -> None:
    """Put ∂(χ²/2)/∂(network) in the place of the network's value at each node."""
    units = len(at_nodes) - 1
    for node in range(len(misfit.x)):
        store(at_nodes, (units, node, 1), 0.0)
    for row in range(len(misfit.target)):
        for entry in range(misfit.row_start[row], misfit.row_start[row + 1]):
            pull = misfit.coefficient[entry] * load(residuals, row)
            add(at_nodes, (units, misfit.node[entry], 1), pull)


@piece
def sum_over_rows(misfit: PackedMisfit, work: Workspace, curvature: bool | np.bool_) -> None:
    """χ² and Jᵀr at `work.trial`; with `curvature`, both terms of the Hessian (Eq. 30) too.

    Pass a constant as `np.bool_`: Numba would compile this again for a literal one.
    """
    gram, rows, pointwise = work.gram, work.rows, misfit.pointwise
    units, nodes = len(rows) - 1, len(misfit.x)
    for i in range(len(gram)):
        for j in range(i + 1):
            store(gram, (i, j), 0.0)
        for j in range(2):
            store(work.bending, (i, j), 0.0)
    if not pointwise:
        _read_network(misfit, work.trial, work.at_nodes, 0, nodes)
    for first in range(0, len(misfit.target), BLOCK):
        count = min(BLOCK, len(misfit.target) - first)
        if pointwise:
            _read_network(misfit, work.trial, rows, first, count)
        else:
            _mixed_rows(misfit, work.at_nodes, rows, first, count)
        for row in range(count):
            residual = load(rows, (units, row, 1)) - misfit.target[first + row]
            store(rows, (units, row, 1), residual)
            store(work.residuals, first + row, residual)
        _accumulate(gram, rows, count, curvature)
        if curvature and pointwise:
            _accumulate_bending(misfit, work.bending, rows, first, count)
    if curvature and not pointwise:
        _pull_on_nodes(misfit, work.residuals, work.at_nodes)
        _accumulate_bending(misfit, work.bending, work.at_nodes, 0, nodes)


@inlined
def is_hidden_weight(i: int, size: int) -> bool:
    """Whether weight i of `size` is a slope or an offset."""
    return i % 3 < 2 and i < size - 1


@piece
def apply_outputs(work: Workspace) -> None:
    """Turn the sums of `sum_over_rows` into derivatives, by the factors that it left out."""
    gram, bending, size = work.gram, work.bending, len(work.trial)
    for i in range(size):
        hidden = is_hidden_weight(i, size)
        factor = load(work.trial, i - i % 3 + 2) if hidden else spread(1.0)
        store(work.scratch, i, factor)
        for j in range(i + 1):
            store(gram, (i, j), load(gram, (i, j)) * factor * load(work.scratch, j))
        if hidden:
            store(bending, (i - i % 3 + 2, i % 3), load(gram, (size, i)))
            for j in range(2):
                store(bending, (i, j), load(bending, (i, j)) * factor)
        store(gram, (size, i), load(gram, (size, i)) * factor)
