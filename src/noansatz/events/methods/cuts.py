"""Rectangular cuts."""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.events.methods.base import Learnt, Method, count, method
from noansatz.events.methods.training import Training
from noansatz.events.stages.columns import Boxes

_PRICES = np.geomspace(0.02, 50, 61)
_SWEEPS = 6


@method
class Cuts(Method):
    """Windows on the inputs, nested so that every cut on the score is one set of windows.

    Each box has the most signal, less background at some price, that the box around it allows.

    Attributes:
        steps: The places at which each input may be cut.
    """

    steps: int = count(100)

    scaling = "none"
    complexity = "steps", (3, 6, 12, 25, 50, 100, 200)
    regresses = False
    flags_missing = False
    most_events = 200_000

    def learn(self, events: Training) -> Learnt:
        levels = np.arange(1, self.steps + 1) / (self.steps + 1)
        edges = [np.unique(np.quantile(x, levels, method="lower")) for x in events.x.T]
        bins = np.array(list(map(np.searchsorted, edges, events.x.T, strict=True)))
        widest = np.array([[0, len(own)] for own in edges])

        def best(price: float, outer: Array, inner: Array | None) -> Array:
            return _best_box(bins, events.w * np.where(events.y, 1, -price), outer, inner)

        # The box at even odds matters most, so it is free, and the others fit in or around it.
        middle = len(_PRICES) // 2
        boxes = [best(_PRICES[middle], widest, None)]
        for price in _PRICES[middle + 1 :]:
            boxes.append(best(price, boxes[-1], None))
        for price in _PRICES[middle - 1 :: -1]:
            boxes.insert(0, best(price, widest, boxes[0]))
        ends = [np.r_[-np.inf, own, np.inf] for own in edges]
        low, high = (
            np.array([list(map(np.take, ends, box[:, side] + side, strict=True)) for box in boxes])
            for side in (0, 1)
        )
        return Learnt(Boxes(low, high))


def _best_box(bins: Array, gains: Array, outer: Array, inner: Array | None) -> Array:
    """The first and last bin of each column, improved one column at a time."""
    is_within = ((bins >= outer[:, :1]) & (bins <= outer[:, 1:])).all(axis=0)
    bins, gains = bins[:, is_within], gains[is_within]
    box = (outer if inner is None else inner).copy()
    fails = (bins < box[:, :1]) | (bins > box[:, 1:])
    failures = fails.sum(axis=0)

    def proposal(column: int) -> tuple[float, int, int, int]:
        rows = np.flatnonzero(failures == fails[column])
        first, last = outer[column]
        sums = np.r_[0, np.cumsum(np.bincount(bins[column, rows], gains[rows], last + 1))]
        lows = np.arange(first, (last if inner is None else inner[column, 0]) + 1)[:, None]
        highs = np.arange(last, (first if inner is None else inner[column, 1]) - 1, -1)
        totals = np.where(highs >= lows, sums[highs + 1] - sums[lows], -np.inf)
        i, j = np.unravel_index(totals.argmax(), totals.shape)
        now = sums[box[column, 1] + 1] - sums[box[column, 0]]
        return totals[i, j] - now, column, lows[i, 0], highs[j]

    for _ in range(_SWEEPS):
        useful = [one for one in map(proposal, range(len(box))) if one[0] > 1e-9]
        for _, column, _, _ in sorted(useful, reverse=True):
            box[column] = proposal(column)[2:]
            failures -= fails[column]
            fails[column] = (bins[column] < box[column, 0]) | (bins[column] > box[column, 1])
            failures += fails[column]
        if not useful:
            break
    return box
