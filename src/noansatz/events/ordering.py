"""An order of events that depends on nothing but their contents and a seed."""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.events.stages.base import Stage

MOST_COPIES = 8
_WITNESSES = 100_000


def _mixed(keys: Array) -> Array:
    """The finaliser of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))


def fingerprints(x: Array, marking: Stage, seed: int = 0, precision: type = np.float64) -> Array:
    """A 64-bit hash of each row's values, in which all missing ones are alike."""
    keys = np.empty(len(x), np.uint64)
    for start in range(0, len(x), 2**14):
        with np.errstate(over="ignore"):
            block = marking.run(x[start : start + 2**14]).astype(precision).astype(float) + 0.0
        block[np.isnan(block)] = np.nan
        some = np.full(len(block), seed + 1, np.uint64)
        for column in block.T:
            some = _mixed(_mixed(some) + column.view(np.uint64))
        keys[start : start + 2**14] = some
    return keys


class Witnesses(NamedTuple):
    """Some training events, which show later whether events still have their numbers.

    Attributes:
        keys: The fingerprints of their inputs.
        pairs: Hashes of each fingerprint with its number.
    """

    keys: Array
    pairs: Array

    @classmethod
    def among(cls, keys: Array, numbers: Array) -> Witnesses:
        """Those with the least fingerprints, so that like events are kept together."""
        rows = keys <= np.sort(keys)[:_WITNESSES][-1]
        return cls(np.unique(keys[rows]), np.unique(_paired(keys[rows], numbers[rows])))

    def are_renumbered(self, keys: Array, numbers: Array) -> bool:
        """Whether an event looks like a witness, but has another number."""
        rows = np.isin(keys, self.keys)
        return not np.isin(_paired(keys[rows], numbers[rows]), self.pairs).all()


def _paired(keys: Array, numbers: Array) -> Array:
    return _mixed(keys) + numbers.astype(np.uint64)


def shuffled(keys: Array, y: Array, w: Array) -> tuple[Array, Array]:
    """The rows to train on, and their weights, from the fingerprints of their inputs.

    Copies of an event become one, with their summed weight: otherwise one copy would vouch for
    another in cross-validation. Many copies are no duplicates but a value of discrete inputs,
    and stay apart.
    """
    rows = np.flatnonzero(w)
    rows = rows[np.argsort(keys[rows])]
    if (np.diff(keys[rows]) != 0).all():
        return rows, w[rows]
    rows = rows[np.lexsort((w[rows], y[rows], keys[rows]))]
    keys, y, w = keys[rows], y[rows], w[rows]
    is_new = np.r_[True, keys[1:] != keys[:-1]]
    point = np.cumsum(is_new) - 1
    is_common = np.bincount(point)[point] > MOST_COPIES
    starts = np.flatnonzero(is_new | is_common | np.r_[True, y[1:] != y[:-1]])
    keys = np.where(is_common, _mixed(keys + np.arange(len(keys), dtype=np.uint64)), keys)
    sums = np.add.reduceat(w, starts)
    order = np.argsort(keys[starts], kind="stable")
    order = order[sums[order] != 0]
    return rows[starts[order]], sums[order]
