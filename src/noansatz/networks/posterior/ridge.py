"""Weights moved from the tangent of a curved ridge onto the ridge.

Where precise data leave a parameter loose, the posterior is a thin ridge, and the linearised one is
its tangent. For the parameters that were drawn, Newton's method finds the weights on the ridge. The
draw moves by as much as they differ from those on the tangent. The move depends on the parameters
alone and leaves them as they are: it is a shear, which keeps volumes, so the chain stays exact.

Where two functions share a ridge, the weights of one play the part of the parameters.
"""

import math

from noansatz.data.arrays import Array
from noansatz.networks.compiling import piece
from noansatz.networks.lanes import load, spread, total
from noansatz.networks.padding import WIDTH
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior.arrays import Chain
from noansatz.networks.posterior.tape import run
from noansatz.networks.posterior.weights import (
    fill_deviates,
    fill_state,
    solve_lower,
    solve_transposed,
)

_MOST_STEPS = 8
_CLOSE = 0.05


@piece
def _remove_held(held: Array, rows: int, vector: Array, count: int) -> float:
    """Take out of a vector its parts along the first rows. Returns its squared length."""
    for k in range(rows):
        part = 0.0
        for place in range(count):
            part += held[k, place] * vector[place]
        for place in range(count):
            vector[place] -= part * held[k, place]
    square = 0.0
    for place in range(count):
        square += vector[place] ** 2
    return square


@piece
def _find_held(chain: Chain, follower: int) -> int:
    """Orthonormal directions of the whitened weights that move what is loose, or stiff rows."""
    factor, held, count = chain.factor, chain.draw.held, chain.position.used[0]
    k = 0
    for source in range(count + len(chain.model.stiff_rows)):
        if source < count:
            function = chain.position.units[factor.order[source], at.FUNCTION]
            if function != at.NO_FUNCTION and (follower == at.NO_FUNCTION or function == follower):
                continue
        row = held[k]
        for place in range(count):
            row[place] = (
                place == source if source < count else factor.solved[place, 1 + source - count]
            )
        if source < count:
            solve_lower(factor.lower, row, count)
        whole, own = _remove_held(held, 0, row, count), _remove_held(held, k, row, count)
        scale = 1 / math.sqrt(own) if own > 1e-20 * whole else 0.0
        for place in range(count):
            row[place] *= scale
        k += 1
    return k


@piece
def _take_away(chain: Chain, held: int, whitened: Array) -> float:
    """From the weights, that part of a whitened change which is free. Returns its square."""
    draw, count = chain.draw, chain.position.used[0]
    square = _remove_held(draw.held, held, whitened, count)
    solve_transposed(chain.factor.lower, whitened, 0, count)
    for place in range(count):
        draw.weights[place] -= whitened[place]
    return square


@piece
def _fill_gradient(chain: Chain, out: Array) -> None:
    """Of −ln(posterior), whitened: from the exact residuals, and the linearised slopes."""
    position, factor, draw = chain.position, chain.factor, chain.draw
    fill_state(chain)
    run(chain.tape, draw.memory)
    for row in range(len(chain.tape.results)):
        draw.residuals[row] = factor.row_weights[row] * draw.memory[chain.tape.results[row]]
    for place in range(position.used[0]):
        slot, product = factor.order[place], spread(0.0)
        for i in range(0, len(draw.residuals), WIDTH):
            product += load(factor.columns, (slot, i)) * load(draw.residuals, i)
        out[place] = total(product) + position.units[slot, at.PRECISION] * draw.weights[place]
    solve_lower(factor.lower, out, position.used[0])


@piece
def follow_ridge(chain: Chain, follower: int) -> None:
    """Move the weights and the state. The tape must have the rows of the linearised problem."""
    draw = chain.draw
    held = _find_held(chain, follower)
    fill_deviates(chain, draw.scatter)
    _take_away(chain, held, draw.scatter)
    for _ in range(_MOST_STEPS):
        _fill_gradient(chain, draw.direction)
        if not _take_away(chain, held, draw.direction) > _CLOSE:
            break
    for place in range(chain.position.used[0]):
        draw.weights[place] += draw.scatter[place]
    fill_state(chain)
