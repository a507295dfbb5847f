"""The residuals of eight networks, and better linear weights for them (variable projection)."""

import math

from noansatz.networks.compiling import inlined, piece
from noansatz.networks.evidence.algebra import is_number, solve
from noansatz.networks.evidence.logistic import logistic_in_halvings
from noansatz.networks.evidence.misfit import PackedMisfit
from noansatz.networks.evidence.pointers import Pointer, at
from noansatz.networks.evidence.tiles import Triple, products, three
from noansatz.networks.evidence.workspace import DAMPING, Batch, Scratch
from noansatz.networks.lanes import Lanes, spread, where


@piece
def mix(
    misfit: PackedMisfit,
    at_nodes: Pointer,
    columns: int,
    first: int,
    count: int,
    rows: Pointer,
    stride: int,
) -> None:
    """Some rows of columns that are `stride` apart, from the same columns at the nodes."""
    height = misfit.nodes + misfit.sums
    for column in range(0, columns, 3):
        given = three(at(at_nodes, column * height), height)
        mixed = three(at(rows, column * stride), stride)
        for row in range(count):
            a = b = c = spread(0.0)
            for entry in range(misfit.row_start[first + row], misfit.row_start[first + row + 1]):
                node, share = misfit.node[entry], spread(misfit.coefficient[entry])
                a += share * given[0][node]
                b += share * given[1][node]
                c += share * given[2][node]
            mixed[0][row], mixed[1][row], mixed[2][row] = a, b, c


@inlined
def append_sums(misfit: PackedMisfit, at_nodes: Pointer, columns: int) -> None:
    """Complete columns at the nodes, for `mix`."""
    sums, height = at(at_nodes, misfit.nodes), misfit.nodes + misfit.sums
    mix(misfit, at_nodes, columns, misfit.rows, misfit.sums, sums, height)


@inlined
def _read_units(misfit: PackedMisfit, weights: Pointer, units: int, scratch: Scratch) -> None:
    gain, nodes, rows = misfit.gain, misfit.nodes, misfit.rows
    columns = scratch.linear if misfit.pointwise else scratch.at_nodes
    for unit in range(units):
        slope = weights[3 * unit] * (-gain / math.log(2))
        offset = weights[3 * unit + 1] * (-gain / math.log(2))
        logistic, column = (
            at(scratch.logistic, unit * nodes),
            at(columns, unit * (nodes + misfit.sums)),
        )
        for node in range(nodes):
            value = logistic[node] = logistic_in_halvings(slope * misfit.x[node] + offset)
            column[node] = (gain * value + (1.0 - gain)) * misfit.scale[node]
    if not misfit.pointwise:
        append_sums(misfit, columns, units)
        mix(misfit, columns, units, 0, rows, scratch.linear, rows)
    for row in range(rows):
        scratch.linear[units * rows + row] = spread(misfit.response[row])
        scratch.linear[(units + 1) * rows + row] = -spread(misfit.target[row])


@inlined
def _linear_weight(k: int, units: int) -> int:
    return min(3 * k + 2, 3 * units)


@inlined
def _move_residuals(rows: int, units: int, scratch: Scratch) -> None:
    """Add the linear columns, each times its element of `solution`."""
    change, residuals = scratch.solution, at(scratch.linear, (units + 1) * rows)
    for k in range(0, units + 1, 3):
        # Past the bias, the first column is taken again, times zero.
        second, third = k + 1 <= units, k + 2 <= units
        a, first = change[k], at(scratch.linear, k * rows)
        b, c = change[k + 1] if second else spread(0.0), change[k + 2] if third else spread(0.0)
        middle, last = at(first, second * rows), at(first, third * 2 * rows)
        for row in range(rows):
            residuals[row] = residuals[row] + a * first[row] + b * middle[row] + c * last[row]


@inlined
def _put(row: Pointer, values: Triple) -> None:
    row[0], row[1], row[2] = values


@inlined
def _project(rows: int, batch: Batch, units: int, scratch: Scratch) -> None:
    """Move the linear weights of the trial towards their best values; `solution` is the change.

    This is damped like any step, or the decrease of S would not be the one that was predicted.
    """
    damping = batch.facts[DAMPING]
    system, count, side = scratch.factor, units + 1, 3 * units + 3
    for i in range(0, count + 1, 3):
        left = three(at(scratch.linear, i * rows), rows)
        top, middle, bottom = three(at(system, i * side), side)
        for j in range(0, i, 3):
            right = three(at(scratch.linear, j * rows), rows)
            if i == count:
                _put(at(top, j), products(left, right, rows)[0])
                continue
            tile = products(left, right, rows)
            _put(at(top, j), tile[0])
            _put(at(middle, j), tile[1])
            _put(at(bottom, j), tile[2])
        if i < count:
            tile = products(left, left, rows)
            top[i], middle[i], middle[i + 1] = tile[0][0], tile[1][0], tile[1][1]
            _put(at(bottom, i), tile[2])
    for k in range(count + 1):
        _put(at(scratch.added, 3 * k), (spread(0.0), spread(0.0), spread(0.0)))
    for k in range(count):
        i = _linear_weight(k, units)
        scratch.added[3 * k + k % 3] = batch.alphas[i] + damping
        system[count * side + k] += batch.alphas[i] * batch.trial[i]
    solve(system, count, side, scratch)
    # Rounding can spoil the system of nearly equal units; their weights then stay as they are.
    solved = is_number(scratch.solution[0])
    for k in range(count):
        change = scratch.solution[k] = where(solved, -scratch.solution[k], 0.0)
        batch.trial[_linear_weight(k, units)] += change


@piece
def chi2_at_trial(
    misfit: PackedMisfit, batch: Batch, units: int, projected: bool, scratch: Scratch
) -> Lanes:
    """Fill `logistic` and `linear`. If `projected`, the trial's linear weights move first."""
    rows = misfit.rows
    _read_units(misfit, batch.trial, units, scratch)
    for k in range(units + 1):
        scratch.solution[k] = batch.trial[_linear_weight(k, units)]
    for again in range(1 + projected):
        if again:
            _project(rows, batch, units, scratch)
        _move_residuals(rows, units, scratch)
    residuals, chi2 = at(scratch.linear, (units + 1) * rows), spread(0.0)
    for row in range(rows):
        chi2 += residuals[row] * residuals[row]
    return chi2
