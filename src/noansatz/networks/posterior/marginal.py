"""The likelihood with the output weights integrated out.

With columns Φ, target t and prior precisions Λ, let L Lᵀ = ΦᵀΦ + Λ and z = L⁻¹ Φᵀ t. Then
ln p = −½ tᵀt + Σₖ (½ zₖ² − ½ ln(Lₖₖ² / Λₖ)), so the last unit costs one row of L. Stiff rows
would swamp ΦᵀΦ, and enter afterwards, as a Gaussian conditional.
"""

import math

import numpy as np

from noansatz.networks.compiling import inlined, piece
from noansatz.networks.lanes import Lanes, in_lanes, lane, spread
from noansatz.networks.padding import WIDTH
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior.arrays import Chain, Factor
from noansatz.networks.posterior.columns import fill_columns, fill_outputs, fill_target
from noansatz.networks.posterior.priors import fill_precisions

# A pivot that is a smaller part of its diagonal than this is mostly rounding.
_ROUNDING = 1e-14


@piece
def extend(chain: Chain, precision: Lanes, places: int) -> Lanes:
    """The row of L, and the gain in ln p, of each unit of the batch after the first `places`."""
    factor, batch = chain.factor, chain.batch
    overlaps, row = in_lanes(batch.overlaps), in_lanes(batch.row)
    products, solved = in_lanes(batch.products), in_lanes(batch.solved)
    pivot = diagonal = overlaps[places] + precision
    for i in range(places):
        entry = overlaps[i]
        for j in range(i):
            entry -= factor.lower[i, j] * row[j]
        row[i] = entry = entry * factor.reciprocals[i]
        pivot -= entry * entry
    pivot = np.maximum(pivot, precision) + _ROUNDING * diagonal
    row[places] = np.sqrt(pivot)
    for k in range(len(solved)):
        entry = products[k]
        for j in range(places):
            entry -= row[j] * factor.solved[j, k]
        solved[k] = entry / row[places]
    return 0.5 * (solved[0] * solved[0] - np.log(pivot / precision))


@inlined
def keep_products(chain: Chain, k: int, places: int) -> None:
    """Store what `fill_columns` found for the unit in lane k."""
    factor, batch, slot = chain.factor, chain.batch, chain.batch.slots[k]
    for place in range(places):
        other = factor.order[place]
        factor.gram[slot, other] = factor.gram[other, slot] = batch.overlaps[place, k]
    factor.gram[slot, slot] = batch.overlaps[places, k]
    for j in range(len(batch.products)):
        factor.products[slot, j] = batch.products[j, k]


@inlined
def keep_row(chain: Chain, k: int, place: int) -> None:
    """Store what `extend` found for the unit in lane k."""
    factor, batch = chain.factor, chain.batch
    for j in range(place + 1):
        factor.lower[place, j] = batch.row[j, k]
    factor.reciprocals[place] = 1 / batch.row[place, k]
    for j in range(len(batch.solved)):
        factor.solved[place, j] = batch.solved[j, k]


@piece
def _stiff_scores(chain: Chain, places: int, with_batch: bool) -> Lanes:
    solved, target = chain.factor.solved, chain.factor.stiff_target
    last, lower = in_lanes(chain.batch.solved), in_lanes(chain.batch.stiff_lower)
    count, score = len(target), spread(0.0)
    # Row `count` of `lower` becomes the whitened miss, as if it were one more row to factorise.
    for i in range(count + 1):
        k = i + 1 if i < count else 0
        for j in range(min(i + 1, count)):
            shared = 0.0
            for place in range(places):
                shared += solved[place, k] * solved[place, j + 1]
            entry = shared + (last[k] * last[j + 1] if with_batch else spread(0.0))
            floor = chain.model.stiff_variance[j] + _ROUNDING * entry
            entry = target[j] - entry if i == count else entry
            for m in range(j):
                entry -= lower[i, m] * lower[j, m]
            lower[i, j] = np.sqrt(np.maximum(entry, 0) + floor) if i == j else entry / lower[j, j]
            chain.factor.stiff_lower[i, j] = lane(lower[i, j], 0)
    for j in range(count):
        score -= 0.5 * lower[count, j] * lower[count, j] + np.log(lower[j, j])
    return score


@inlined
def stiff_scores(chain: Chain, places: int) -> Lanes:
    """The log density of the stiff rows, for the first `places` and each unit of the batch."""
    return _stiff_scores(chain, places, True) if len(chain.model.stiff_rows) else spread(0.0)


@inlined
def stiff_score(chain: Chain, places: int) -> float:
    """The same without the batch."""
    return lane(_stiff_scores(chain, places, False), 0) if len(chain.model.stiff_rows) else 0.0


@piece
def take_out(factor: Factor, place: int, count: int) -> float:
    """Give the unit in `place` the last place, and leave the factor of the others.

    Givens rotations close the gap. Returns the unit's z, given all others.
    """
    lower, solved, order, turns = factor.lower, factor.solved, factor.order, factor.turns
    slot = order[place]
    for i in range(place, count - 1):
        order[i] = order[i + 1]
        for j in range(place):
            lower[i, j] = lower[i + 1, j]
        a = lower[i + 1, place]
        for j in range(place, i):
            b, cos, sin = lower[i + 1, j + 1], turns[j, 0], turns[j, 1]
            lower[i, j], a = cos * a + sin * b, cos * b - sin * a
        b = lower[i + 1, i + 1]
        lower[i, i] = math.sqrt(a * a + b * b)
        factor.reciprocals[i] = 1 / lower[i, i]
        turns[i, 0], turns[i, 1] = a * factor.reciprocals[i], b * factor.reciprocals[i]
    order[count - 1] = slot
    for k in range(solved.shape[1]):
        a = solved[place, k]
        for i in range(place, count - 1):
            b, cos, sin = solved[i + 1, k], turns[i, 0], turns[i, 1]
            solved[i, k], a = cos * a + sin * b, cos * b - sin * a
        solved[count - 1, k] = a
    return float(solved[count - 1, 0])


@piece
def put_back(chain: Chain, place: int) -> float:
    """Extend the factor by the unit in `place`, from its stored products. Returns its gain."""
    factor, slot = chain.factor, chain.factor.order[place]
    overlaps, products = in_lanes(chain.batch.overlaps), in_lanes(chain.batch.products)
    for earlier in range(place + 1):
        overlaps[earlier] = factor.gram[slot, factor.order[earlier]]
    for k in range(len(products)):
        products[k] = factor.products[slot, k]
    gain = extend(chain, spread(chain.position.units[slot, at.PRECISION]), place)
    keep_row(chain, 0, place)
    return float(lane(gain, 0))


PRECISIONS, ROWS, UNITS = range(3)
"""What has changed: the prior of the weights; also the rows' weights or warps; also the units."""


@inlined
def _renew_units(chain: Chain, function: int, changed: int) -> None:
    """Bring a function's units up to date, a batch at a time."""
    units, order, batch = chain.position.units, chain.factor.order, chain.batch
    count, taken = chain.position.used[0], 0
    for place in range(count + 1):
        if place < count and units[order[place], at.FUNCTION] == function:
            batch.slots[taken] = order[place]
            for field in range(len(batch.units)):
                batch.units[field, taken] = units[order[place], field]
            taken += 1
        if taken == WIDTH or (taken and place == count):
            for k in range(taken, WIDTH):
                batch.slots[k] = order[count + k]
            if function != at.NO_FUNCTION:
                fill_precisions(chain, function)
                fill_outputs(chain, function, 0, taken * (changed == UNITS))
            if changed >= ROWS:
                fill_columns(chain, function, count)
            for k in range(taken):
                units[batch.slots[k], at.PRECISION] = batch.units[at.PRECISION, k]
                if changed >= ROWS:
                    keep_products(chain, k, count)
            taken = 0


@piece
def rebuild(chain: Chain, power: float, changed: int) -> float:
    """Make the factor anew. Returns ln p, without its first term if only `PRECISIONS` changed."""
    count = chain.position.used[0]
    result = fill_target(chain, power) if changed >= ROWS else 0.0
    for function in range(at.NO_FUNCTION, len(chain.model.functions)):
        _renew_units(chain, function, changed)
    for place in range(count):
        result += put_back(chain, place)
    return result + stiff_score(chain, count)


@piece
def score(chain: Chain, power: float, changed: int) -> float:
    """What `rebuild` would return, from a factor that is up to date."""
    factor, count = chain.factor, chain.position.used[0]
    result = fill_target(chain, power) if changed >= ROWS else 0.0
    for place in range(count):
        precision = chain.position.units[factor.order[place], at.PRECISION]
        result += 0.5 * factor.solved[place, 0] ** 2
        result -= 0.5 * math.log(factor.lower[place, place] ** 2 / precision)
    return result + stiff_score(chain, count)
