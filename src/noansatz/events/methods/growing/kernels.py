"""The loops over events and nodes. A node's children come after it, the right after the left."""

import numpy as np
from numpy.random import Generator

from noansatz.data.arrays import Array
from noansatz.events.methods.growing.rules import Rules
from noansatz.networks.compiling import inlined, kernel, piece

_BINS = 32
_COUNT, _WEIGHT, _SUM = range(3)


@inlined
def _merit(total: float, weight: float, by_entropy: bool) -> float:
    """The log likelihood of one mean, but for a constant and the variance."""
    if not by_entropy:
        return total * total / (2 * weight)
    share = min(max(total / weight, 1e-12), 1 - 1e-12)
    return weight * (share * np.log(share) + (1 - share) * np.log(1 - share))


@piece
def _fill(bins: Array, codes: Array, y: Array, w: Array, first: int, step: int) -> None:
    """Bin 0 has the codes up to `first`, and each further bin the next `step`."""
    for empty in range(len(bins)):
        bins[empty, _COUNT] = bins[empty, _WEIGHT] = bins[empty, _SUM] = 0.0
    start, scale = step - first - 0.5, 1 / step
    for i in range(len(codes)):
        place = np.uint32((codes[i] + start) * scale)
        bins[place, _COUNT] += 1
        bins[place, _WEIGHT] += w[i]
        bins[place, _SUM] += w[i] * y[i]


@piece
def _best_cut(
    bins: Array, whole: tuple[int, float, float], rules: Rules, unit: float, merits: Array
) -> tuple[float, int]:
    """The merit of an input, and the last bin that goes left; −1 if no cut is allowed."""
    count, weight, total = 0.0, 0.0, 0.0
    least, best, last = max(rules.leaf_weight, 1e-12 * whole[_WEIGHT]), -np.inf, -1
    for place in range(len(bins) - 1):
        count += bins[place, _COUNT]
        weight += bins[place, _WEIGHT]
        total += bins[place, _SUM]
        rest, merits[place] = whole[_WEIGHT] - weight, -np.inf
        if min(count, whole[_COUNT] - count) >= rules.leaf_size and min(weight, rest) >= least:
            merits[place] = _merit(total, weight, rules.by_entropy)
            merits[place] += _merit(whole[_SUM] - total, rest, rules.by_entropy)
            if merits[place] > best:
                best, last = merits[place], place
    if last < 0 or not unit > 0:
        return best, last
    mass = 0.0
    for place in range(len(bins) - 1):
        below = (best - merits[place]) / unit
        mass += np.exp(-below) if below < 10 else 0.0
        merits[place] = mass
    last = 0
    while merits[last] < mass / 2:
        last += 1
    return best + unit * np.log(mass / len(bins)), last


@piece
def _gathered(column: Array, rows: Array, codes: Array) -> tuple[int, int]:
    """Copies the codes of some rows, and gives the least and the greatest."""
    low = high = column[rows[0]]
    for i in range(len(rows)):
        codes[i] = code = column[rows[i]]
        low, high = min(low, code), max(high, code)
    return low, high


@piece
def _divided(column: Array, cut: int, rows: Array, spare: Array) -> tuple[int, int, int]:
    """Puts the left rows first. Gives their number, and the two rows next to the cut."""
    left = right = 0
    low, high, below, above = -1, 2**31, rows[0], rows[0]
    for row in rows:
        code = column[row]
        rows[left] = spare[right] = row
        left, right = left + (code <= cut), right + (code > cut)
        if (low < code) & (code <= cut):
            low, below = code, row
        if (cut < code) & (code < high):
            high, above = code, row
    for i in range(right):
        rows[left + i] = spare[i]
    return left, below, above


@kernel
def grow(
    all_codes: Array, rows: Array, all_y: Array, all_w: Array, rules: Rules, random: Generator
) -> tuple[Array, Array, Array, Array, Array]:
    """A tree on some rows of (inputs, events) codes, which are reordered.

    Returns:
        Each node's input, the two rows next to its cut, its left child or −1, its weight and mean.
    """
    most = 2 * (len(rows) // rules.leaf_size) + 1
    column, left = np.zeros(most, np.int32), np.full(most, -1, np.int32)
    beside, ends = np.zeros((most, 2), np.int32), np.zeros((most, 2), np.int32)
    weights, means = np.empty(most), np.empty(most)
    order, spare = np.arange(len(all_codes)), np.empty(len(rows), np.uint32)
    codes, y, w = np.empty(len(rows), np.int32), np.empty(len(rows)), np.empty(len(rows))
    bins, merits = np.empty((_BINS, 3)), np.empty(_BINS)
    ends[0, 1], nodes = len(rows), 1
    for node in range(most):
        if node == nodes:
            break
        start, end = ends[node, 0], ends[node, 1]
        own, size = rows[start:end], end - start
        weight = total = squares = scatter = 0.0
        for i in range(size):
            y[i], w[i] = all_y[own[i]], all_w[own[i]]
            weight, total, squares = weight + w[i], total + w[i] * y[i], squares + w[i] * w[i]
        weights[node], means[node] = weight, total / weight
        for i in range(size):
            scatter += w[i] * (y[i] - means[node]) ** 2
        if size < 2 * rules.leaf_size or scatter < 1e-20 * weight:
            continue
        unit = rules.softness * squares / weight * (1 if rules.by_entropy else scatter / weight)
        best, cut, tried = -np.inf, -1, 0
        for turn in range(len(order)):
            if tried >= rules.inputs and cut >= 0:
                break
            other = turn + int(random.random() * (len(order) - turn))
            order[turn], order[other] = order[other], order[turn]
            low, high = _gathered(all_codes[order[turn]], own, codes)
            if low == high:
                continue
            tried += 1
            step = (high - low) // min(_BINS, size) + 1
            first = low + step - 1
            if rules.is_random:
                first, step = low + int(random.random() * (high - low)), high - low
            used = bins[: (high - first - 1) // step + 2]
            _fill(used, codes[:size], y, w, first, step)
            merit, last = _best_cut(used, (size, weight, total), rules, unit, merits)
            if merit > best:
                best, cut, column[node] = merit, first + last * step, order[turn]
        if cut >= 0:
            count, below, above = _divided(all_codes[column[node]], cut, own, spare)
            beside[node, 0], beside[node, 1], left[node] = below, above, nodes
            ends[nodes, 0], ends[nodes + 1, 1] = start, end
            ends[nodes, 1] = ends[nodes + 1, 0] = start + count
            nodes += 2
    return column[:nodes], beside[:nodes], left[:nodes], weights[:nodes], means[:nodes]


@kernel
def prune(left: Array, costs: Array) -> None:
    """Makes a leaf of each node whose branches lower none of its (nodes, kinds) costs."""
    for node in range(len(left) - 1, -1, -1):
        child, helps = left[node], False
        for kind in range(costs.shape[1] if child >= 0 else 0):
            below = costs[child, kind] + costs[child + 1, kind]
            helps |= below < costs[node, kind]
            costs[node, kind] = min(below, costs[node, kind])
        left[node] = child if helps else -1


@kernel
def shrink(left: Array, weights: Array, means: Array, shrinkages: Array) -> Array:
    """(nodes, shrinkages) values, with each step to a child divided by 1 + λ / weight."""
    values = np.full((len(left), len(shrinkages)), means[0])
    for node in range(len(left)):
        if left[node] >= 0:
            for kind in range(len(shrinkages)):
                trust = weights[node] / (weights[node] + shrinkages[kind])
                for child in range(left[node], left[node] + 2):
                    values[child, kind] = values[node, kind] + trust * (means[child] - means[node])
    return values
