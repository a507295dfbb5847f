"""Output weights for a position, and the exact likelihood of the network that they make.

The weights solve the linearised problem with its data and its prior's centre moved by the
jitter, which draws them from their Gaussian. With the jitter held, the curve moves smoothly as
units change, so the exact likelihood can accept or reject the change.
"""

import math

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.lanes import load, spread, store, total
from noansatz.networks.padding import WIDTH
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Chain, Draw, Factor
from noansatz.networks.posterior.marginal import stiff_score
from noansatz.networks.posterior.tape import run

_MOST_CORRECTIONS = 10
_TOLERANCE = 1e-8
_NEAR = 1e-2
_PROBE = 1e-4

_sinh, _exponential, _softplus = map(inlined, shapes.WARPS[1:])


@piece
def solve_transposed(lower: Array, values: Array, first: int, count: int) -> None:
    """Back substitution, from the end down to `first`."""
    for i in range(count - 1, first - 1, -1):
        value = values[i]
        for j in range(count - 1, i, -1):
            value -= lower[j, i] * values[j]
        values[i] = value / lower[i, i]


@piece
def _solve(lower: Array, values: Array, count: int) -> None:
    for i in range(count):
        value = values[i]
        for j in range(i):
            value -= lower[i, j] * values[j]
        values[i] = value / lower[i, i]


@piece
def _shift_stiff_rows(factor: Factor, draw: Draw, count: int) -> None:
    """Move the weights the cheapest way that moves the stiff rows by `draw.multipliers`."""
    stiff = len(draw.multipliers)
    _solve(factor.stiff_lower, draw.multipliers, stiff)
    solve_transposed(factor.stiff_lower, draw.multipliers, 0, stiff)
    for place in range(count):
        draw.direction[place] = 0.0
        for k in range(stiff):
            draw.direction[place] += factor.solved[place, 1 + k] * draw.multipliers[k]
    solve_transposed(factor.lower, draw.direction, 0, count)
    for place in range(count):
        draw.weights[place] += draw.direction[place]


@inlined
def _stiff_residual(factor: Factor, weights: Array, count: int, k: int) -> float:
    residual = -factor.stiff_target[k]
    for place in range(count):
        residual += factor.products[factor.order[place], 1 + k] * weights[place]
    return residual


@inlined
def _deviates(chain: Chain, out: Array) -> None:
    """The jitter's part in the weights, as numbers that the linearised problem expects to be ±1."""
    position, factor = chain.position, chain.factor
    for place in range(position.used[0]):
        slot, product = factor.order[place], spread(0.0)
        for i in range(0, len(position.jitter), WIDTH):
            product += load(factor.columns, (slot, i)) * load(position.jitter, i)
        own = math.sqrt(position.units[slot, at.PRECISION]) * position.units[slot, at.JITTER]
        out[place] = total(product) + own
    _solve(factor.lower, out, position.used[0])


@piece
def strain(chain: Chain) -> float:
    """How much less likely than by chance the linearised problem finds the weights, as a logarithm.

    Where that problem is too strict, as in empty bins, this would pass for a gain in likelihood.
    """
    count, deviates, squares = chain.position.used[0], chain.draw.direction, 0.0
    _deviates(chain, deviates)
    for place in range(count):
        squares += deviates[place] ** 2
    return (squares - count) / 2 if squares > count + 3 * math.sqrt(2 * count) else 0.0


@inlined
def _draw_weights(chain: Chain) -> None:
    model, position, factor, draw = chain.model, chain.position, chain.factor, chain.draw
    count, weights = position.used[0], draw.weights
    _deviates(chain, weights)
    for place in range(count):
        weights[place] += factor.solved[place, 0]
    solve_transposed(factor.lower, weights, 0, count)
    if len(model.stiff_rows):
        stiff_score(chain, count)
        for k in range(len(model.stiff_rows)):
            draw.wanted[k] = (
                math.sqrt(model.stiff_variance[k]) * position.jitter[model.stiff_rows[k]]
            )
            draw.multipliers[k] = draw.wanted[k] - _stiff_residual(factor, weights, count, k)
        _shift_stiff_rows(factor, draw, count)


@piece
def _fill_state(chain: Chain) -> None:
    model, position, factor, draw = chain.model, chain.position, chain.factor, chain.draw
    parameters, network, entry = len(model.parameter_columns), draw.network, 0
    for function in range(len(model.functions)):
        sites = model.functions[function, at.SITES]
        for i in range(0, sites, WIDTH):
            store(network, i, 0.0)
        for place in range(parameters, position.used[0]):
            slot = factor.order[place]
            if position.units[slot, at.FUNCTION] == function:
                for i in range(0, sites, WIDTH):
                    term = draw.weights[place] * load(factor.outputs, (slot, i))
                    store(network, i, load(network, i) + term)
        row = model.warps[function, int(position.settings[function, at.RUNG])]
        warp, knee, ceiling, depth = (
            row[at.WARP],
            row[at.KNEE_OF_WARP],
            row[at.CEILING],
            row[at.DEPTH],
        )
        for i in range(0, sites, WIDTH):
            u = row[at.OFFSET] + row[at.SPREAD] * load(network, i)
            if warp == shapes.SINH:
                u = _sinh(u, ceiling, depth)
            elif warp == shapes.EXPONENTIAL:
                u = _exponential(u, ceiling, depth)
            elif warp == shapes.SOFTPLUS:
                u = _softplus(u, ceiling, depth)
            store(draw.memory, entry + i, knee * u)
        entry += sites
    for k in range(parameters):
        draw.memory[entry + k] = (
            model.parameter_priors[k, 0] + model.parameter_priors[k, 1] * draw.weights[k]
        )


@inlined
def _misses(chain: Chain) -> float:
    """Put in `draw.missed` how far the stiff rows are off. Returns the sum, in σ of the curve."""
    model, factor, draw = chain.model, chain.factor, chain.draw
    miss = 0.0
    for k in range(len(model.stiff_rows)):
        draw.missed[k] = draw.wanted[k] - draw.memory[chain.tape.results[model.stiff_rows[k]]]
        size = factor.stiff_lower[k, k] + 1e-2 * abs(factor.stiff_target[k])
        if model.stiff_variance[k] == 1:  # A datum must be met well within its error.
            size = min(size, 1e6 + 1e-6 * abs(factor.stiff_target[k]))
        miss += abs(draw.missed[k]) / size
    return miss


@piece
def _try_shift(chain: Chain) -> float:
    _shift_stiff_rows(chain.factor, chain.draw, chain.position.used[0])
    _fill_state(chain)
    run(chain.tape, chain.draw.memory)
    return _misses(chain)


@piece
def _measure_response(chain: Chain) -> float:
    """Factorise how the exact stiff rows move with the linearised ones. Returns ln |det|."""
    model, position, factor, draw = chain.model, chain.position, chain.factor, chain.draw
    stiff, response, log_determinant = len(model.stiff_rows), draw.response, 0.0
    for j in range(stiff):
        response[stiff, j] = draw.missed[j]
    for k in range(stiff):
        probe = _PROBE * factor.stiff_lower[k, k]
        for j in range(stiff):
            draw.multipliers[j] = probe * (j == k)
        _try_shift(chain)
        for j in range(stiff):
            response[j, k] = (response[stiff, j] - draw.missed[j]) / probe
        for place in range(position.used[0]):
            draw.weights[place] -= draw.direction[place]
    # The matrix is near the identity, so it needs no pivoting.
    for k in range(stiff):
        draw.missed[k] = response[stiff, k]
        if abs(response[k, k]) < 1e-4:  # A row that repeats others has no response of its own.
            response[k, k] = 1.0
        log_determinant += math.log(abs(response[k, k]))
        for row in range(k + 1, stiff):
            response[row, k] /= response[k, k]
            for j in range(k + 1, stiff):
                response[row, j] -= response[row, k] * response[k, j]
    return log_determinant


@inlined
def _solve_response(draw: Draw) -> None:
    response, solution = draw.response, draw.multipliers
    for k in range(len(solution)):
        solution[k] = draw.missed[k]
        for j in range(k):
            solution[k] -= response[k, j] * solution[j]
    for k in range(len(solution) - 1, -1, -1):
        for j in range(k + 1, len(solution)):
            solution[k] -= response[k, j] * solution[j]
        solution[k] /= response[k, k]


@piece
def _meet_stiff_rows(chain: Chain) -> float:
    """Newton's method for weights that meet the exact stiff rows. Returns the map's ln Jacobian.

    The first step takes the linearised response; later ones measure it when the miss is large.
    """
    draw = chain.draw
    for k in range(len(draw.missed)):
        draw.multipliers[k] = draw.missed[k]
    miss, measured_at, log_determinant = _try_shift(chain), np.inf, 0.0
    for _ in range(_MOST_CORRECTIONS):
        if not miss < np.inf:
            break
        if measured_at > _NEAR:
            measured_at = miss
            log_determinant = _measure_response(chain)
        _solve_response(draw)
        miss = _try_shift(chain)
        if miss < _TOLERANCE and measured_at <= _NEAR:
            return -log_determinant
    return -np.inf


@piece
def _log_weight_prior(chain: Chain) -> float:
    result = 0.0
    for place in range(chain.position.used[0]):
        precision = chain.position.units[chain.factor.order[place], at.PRECISION]
        result -= 0.5 * precision * chain.draw.weights[place] ** 2
    return result


@piece
def draw_network(chain: Chain, exact: bool) -> float:
    """Set the weights and the state. If `exact`, returns ln(exact / linearised posterior)."""
    position, factor, draw = chain.position, chain.factor, chain.draw
    _draw_weights(chain)
    _fill_state(chain)
    if not exact:
        return 0.0
    squares = spread(0.0)
    for i in range(0, len(factor.target), WIDTH):
        residual = -load(factor.target, i)
        for place in range(position.used[0]):
            residual += draw.weights[place] * load(factor.columns, (factor.order[place], i))
        squares += residual * residual
    excess = 0.5 * total(squares)
    run(chain.tape, draw.memory)
    if len(chain.model.stiff_rows) and not _misses(chain) < _TOLERANCE:
        excess -= _log_weight_prior(chain)
        excess += _meet_stiff_rows(chain)
        excess += _log_weight_prior(chain)
    for row in range(len(chain.tape.results)):
        # The tape can have more rows than the linearised problem, and then all weigh the same.
        weight = factor.row_weights[min(row, len(factor.row_weights) - 1)]
        excess -= 0.5 * (weight * draw.memory[chain.tape.results[row]]) ** 2
    return excess if excess < np.inf else -np.inf
