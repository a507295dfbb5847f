"""The likelihood with the output weights integrated out.

With columns Φ, target t and prior precisions Λ, let L Lᵀ = ΦᵀΦ + Λ and z = L⁻¹ Φᵀ t. Then
ln p = −½ tᵀt + Σₖ (½ zₖ² − ½ ln(Lₖₖ² / Λₖ)), so the last unit costs one row of L. Stiff rows
would swamp ΦᵀΦ, and enter afterwards, as a Gaussian conditional.
"""

import math

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.posterior.arrays import Factor, Model, Position, Prior
from noansatz.networks.posterior.columns import dot, fill_column, fill_outputs, fill_target
from noansatz.networks.posterior.priors import weight_precision

# A pivot that is a smaller part of its diagonal than this is mostly rounding.
_ROUNDING = 1e-14


@inlined
def fill_gram(factor: Factor, slot: int, places: int) -> None:
    """A unit's products with itself and with the units in the first `places`."""
    for place in range(places):
        other = factor.order[place]
        product = dot(factor.columns, slot, factor.columns, other)
        factor.gram[slot, other] = factor.gram[other, slot] = product
    factor.gram[slot, slot] = dot(factor.columns, slot, factor.columns, slot)


@inlined
def append(factor: Factor, slot: int, precision: float, places: int, row: int) -> float:
    """Put into `row` of the factor a unit that follows the first `places`. Returns its gain."""
    lower, solved = factor.lower, factor.solved
    diagonal = factor.gram[slot, slot] + precision
    pivot = diagonal
    for i in range(places):
        entry = factor.gram[slot, factor.order[i]]
        for j in range(i):
            entry -= lower[i, j] * lower[row, j]
        lower[row, i] = entry = entry * factor.reciprocals[i]
        pivot -= entry * entry
    pivot = max(pivot, precision) + _ROUNDING * diagonal
    lower[row, places] = math.sqrt(pivot)
    factor.reciprocals[row] = reciprocal = 1 / lower[row, places]
    for k in range(solved.shape[1]):
        entry = factor.products[slot, k]
        for j in range(places):
            entry -= lower[row, j] * solved[j, k]
        solved[row, k] = entry * reciprocal
    return 0.5 * (solved[row, 0] ** 2 - math.log(pivot / precision))


@inlined
def last_gain(factor: Factor, place: int, precision: float) -> float:
    """What `append` would return for the unit in the last place."""
    return 0.5 * (
        factor.solved[place, 0] ** 2 - math.log(factor.lower[place, place] ** 2 / precision)
    )


@piece
def _stiff_score(
    solved: Array, target: Array, variance: Array, lower: Array, places: int, row: int
) -> float:
    count, score = len(target), 0.0
    # Row `count` of `lower` becomes the whitened miss, as if it were one more row to factorise.
    for i in range(count + 1):
        k = (i + 1) % (count + 1)
        for j in range(min(i + 1, count)):
            entry = solved[row, k] * solved[row, j + 1] if row >= 0 else 0.0
            for place in range(places):
                entry += solved[place, k] * solved[place, j + 1]
            floor = variance[j] + _ROUNDING * entry
            entry = target[j] - entry if i == count else entry
            for m in range(j):
                entry -= lower[i, m] * lower[j, m]
            lower[i, j] = math.sqrt(max(entry, 0) + floor) if i == j else entry / lower[j, j]
    for j in range(count):
        score -= 0.5 * lower[count, j] ** 2 + math.log(lower[j, j])
    return score


@inlined
def stiff_score(model: Model, factor: Factor, places: int, row: int) -> float:
    """The log density of the stiff rows, for the first `places` and `row` (−1 for none)."""
    if len(model.stiff_rows) == 0:
        return 0.0
    return _stiff_score(
        factor.solved, factor.stiff_target, model.stiff_variance, factor.stiff_lower, places, row
    )


@inlined
def move_last(factor: Factor, place: int, count: int) -> None:
    """Give the unit in `place` the last place, by Givens rotations."""
    lower, solved, order, last = factor.lower, factor.solved, factor.order, count - 1
    slot = order[place]
    for j in range(count):
        lower[count, j] = lower[place, j] if j <= place else 0.0
    for i in range(place, last):
        order[i] = order[i + 1]
        for j in range(i + 2):
            lower[i, j] = lower[i + 1, j]
    order[last] = slot
    for j in range(count):
        lower[last, j] = lower[count, j]
    for i in range(place, last):
        a, b = lower[i, i], lower[i, i + 1]
        factor.reciprocals[i] = reciprocal = 1 / math.sqrt(a * a + b * b)
        cos, sin = a * reciprocal, b * reciprocal
        for row in range(i, count):
            a, b = lower[row, i], lower[row, i + 1]
            lower[row, i], lower[row, i + 1] = cos * a + sin * b, cos * b - sin * a
        for k in range(solved.shape[1]):
            a, b = solved[i, k], solved[i + 1, k]
            solved[i, k], solved[i + 1, k] = cos * a + sin * b, cos * b - sin * a
    factor.reciprocals[last] = 1 / lower[last, last]


@inlined
def replace_last(factor: Factor, count: int) -> None:
    """Put the unit that was appended in row `count` in the place of the last one."""
    last = count - 1
    factor.order[last], factor.order[count] = factor.order[count], factor.order[last]
    factor.reciprocals[last] = factor.reciprocals[count]
    for j in range(count):
        factor.lower[last, j] = factor.lower[count, j]
    for k in range(factor.solved.shape[1]):
        factor.solved[last, k] = factor.solved[count, k]


PRECISIONS, ROWS, UNITS = range(3)
"""What has changed: the prior of the weights; also the rows' weights or warps; also the units."""


@piece
def rebuild(
    model: Model, prior: Prior, position: Position, factor: Factor, power: float, changed: int
) -> float:
    """Make the factor anew. Returns ln p, without its first term if only `PRECISIONS` changed."""
    score = fill_target(model, position, factor, power) if changed >= ROWS else 0.0
    for place in range(position.used[0]):
        slot = factor.order[place]
        if changed == UNITS:
            fill_outputs(model, position.units, factor.outputs, slot)
        if changed >= ROWS:
            fill_column(model, position, factor, slot)
            fill_gram(factor, slot, place)
        score += append(factor, slot, weight_precision(model, prior, position, slot), place, place)
    return score + stiff_score(model, factor, position.used[0], -1)
