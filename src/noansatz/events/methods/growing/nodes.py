"""A tree while it is being made. Numba is imported only when one is."""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.events.methods.growing.rules import Rules
from noansatz.events.stages.trees import Grown, Trees


class Nodes(NamedTuple):
    """Leaves have a negative `left`, and a right child follows the left one."""

    column: Array
    threshold: Array
    left: Array
    weight: Array
    mean: Array

    def pruned(self, costs: Array) -> Nodes:
        """Without the branches that lower none of the (nodes, kinds) costs of being a leaf."""
        from noansatz.events.methods.growing.kernels import prune

        left = self.left.copy()
        prune(left, costs.copy())
        return self._replace(left=left)

    def values(self, shrinkages: Array) -> Array:
        from noansatz.events.methods.growing.kernels import shrink

        return shrink(self.left, self.weight, self.mean, shrinkages)

    def reached(self, x: Array) -> Array:
        """The leaf of each event."""
        nodes, is_leaf = np.arange(len(self.left), dtype=np.uint32), self.left < 0
        numbering = Trees(
            nodes[:1],
            self.column.astype(np.uint32),
            np.where(is_leaf, np.inf, self.threshold),
            np.where(is_leaf, nodes, self.left).astype(np.uint32),
            nodes.astype(float),
        )
        return numbering(np.asarray(x, float)).ravel().astype(int)

    def shrunk(self, shrinkage: float) -> Grown:
        values = self.values(np.array([shrinkage]))[:, 0]
        return Grown(self.column, self.threshold, self.left, self.left + 1, values)


class Grower:
    """Grows trees on (events, inputs) and their targets.

    A node tries thresholds that are evenly spaced in the ranks of an input, so neither outliers
    nor the scale of the input matter.
    """

    def __init__(self, x: Array, y: Array) -> None:
        self._x, self._y = x, y.astype(float)
        self._codes = np.empty(x.shape[::-1], np.int32)
        for codes, values in zip(self._codes, x.T, strict=True):
            _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
            codes[:] = (2 * np.cumsum(counts) - counts)[place]

    def grow(self, rows: Array, w: Array, rules: Rules, random: np.random.Generator) -> Nodes:
        """A tree on some rows; `w` has a weight for every event."""
        from noansatz.events.methods.growing.kernels import grow

        column, beside, left, weight, mean = grow(
            self._codes, rows.astype(np.uint32), self._y, w, rules, random
        )
        below, above = self._x[beside.T, column].astype(float)
        middle = below / 2 + above / 2
        threshold = np.where(middle < above, middle, below)
        # Copies, since the kernel's arrays have room for the largest tree that could be.
        return Nodes(column.copy(), threshold, left.copy(), weight.copy(), mean.copy())
