"""Output weights for a position, and the state of the network that they make.

The weights solve the linearised problem with its data and its prior's centre moved by the
jitter, which draws them from their Gaussian. With the jitter held, the curve moves smoothly as
units change, so the exact likelihood can accept or reject the change.
"""

import math

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.lanes import load, spread, store, total
from noansatz.networks.padding import WIDTH
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Chain, Draw, Factor
from noansatz.networks.posterior.marginal import stiff_score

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
def solve_lower(lower: Array, values: Array, count: int) -> None:
    for i in range(count):
        value = values[i]
        for j in range(i):
            value -= lower[i, j] * values[j]
        values[i] = value / lower[i, i]


@piece
def shift_stiff_rows(factor: Factor, draw: Draw, count: int) -> None:
    """Move the weights the cheapest way that moves the stiff rows by `draw.multipliers`."""
    stiff = len(draw.multipliers)
    solve_lower(factor.stiff_lower, draw.multipliers, stiff)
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
def fill_deviates(chain: Chain, out: Array) -> None:
    """The jitter's part in the weights, as numbers that the linearised problem expects to be ±1."""
    position, factor = chain.position, chain.factor
    for place in range(position.used[0]):
        slot, product = factor.order[place], spread(0.0)
        for i in range(0, len(position.jitter), WIDTH):
            product += load(factor.columns, (slot, i)) * load(position.jitter, i)
        own = math.sqrt(position.units[slot, at.PRECISION]) * position.units[slot, at.JITTER]
        out[place] = total(product) + own
    solve_lower(factor.lower, out, position.used[0])


@piece
def strain(chain: Chain) -> float:
    """How much less likely than by chance the linearised problem finds the weights, as a logarithm.

    Where that problem is too strict, as in empty bins, this would pass for a gain in likelihood.
    """
    count, deviates, squares = chain.position.used[0], chain.draw.direction, 0.0
    fill_deviates(chain, deviates)
    for place in range(count):
        squares += deviates[place] ** 2
    return (squares - count) / 2 if squares > count + 3 * math.sqrt(2 * count) else 0.0


@inlined
def draw_weights(chain: Chain) -> None:
    model, position, factor, draw = chain.model, chain.position, chain.factor, chain.draw
    count, weights = position.used[0], draw.weights
    fill_deviates(chain, weights)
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
        shift_stiff_rows(factor, draw, count)


@piece
def fill_state(chain: Chain) -> None:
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
