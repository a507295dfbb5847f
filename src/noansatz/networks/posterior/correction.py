"""From weights of the linearised problem to the exact likelihood, with the stiff rows met."""

import math

import numpy as np

from noansatz.networks.compiling import inlined, piece
from noansatz.networks.lanes import load, spread, total
from noansatz.networks.padding import WIDTH
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior.arrays import Chain, Draw
from noansatz.networks.posterior.ridge import follow_ridge
from noansatz.networks.posterior.tape import run
from noansatz.networks.posterior.weights import draw_weights, fill_state, shift_stiff_rows

_MOST_CORRECTIONS = 10
_TOLERANCE = 1e-8
_NEAR = 1e-2
_PROBE = 1e-4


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
    shift_stiff_rows(chain.factor, chain.draw, chain.position.used[0])
    fill_state(chain)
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
def draw_network(chain: Chain, exact: bool, bent: bool, follower: int) -> float:
    """Set the weights and the state. If `exact`, returns ln(exact / linearised posterior)."""
    position, factor, draw = chain.position, chain.factor, chain.draw
    draw_weights(chain)
    fill_state(chain)
    if not exact:
        return 0.0
    squares = spread(0.0)
    for i in range(0, len(factor.target), WIDTH):
        residual = -load(factor.target, i)
        for place in range(position.used[0]):
            residual += draw.weights[place] * load(factor.columns, (factor.order[place], i))
        squares += residual * residual
    excess = 0.5 * total(squares)
    if bent:
        excess -= _log_weight_prior(chain)
        follow_ridge(chain, follower)
        excess += _log_weight_prior(chain)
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
