"""A sum of decision trees, whichever library grew them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.events.stages.base import Stage


class Grown(NamedTuple):
    """One tree, with node 0 its root. Leaves have a negative `left`; x ≤ threshold goes left."""

    column: Array
    threshold: Array
    left: Array
    right: Array
    value: Array


@dataclass(frozen=True, eq=False)
class Trees(Stage):
    """The nodes of each tree follow its root, and a right child follows the left one.

    A leaf is its own left child, with an infinite threshold.
    """

    roots: Array
    column: Array
    threshold: Array
    left: Array
    value: Array

    def __post_init__(self) -> None:
        # The walk checks no bounds, and the arrays may come from a damaged file.
        count = len(self.left)
        nodes = np.arange(count)
        is_inner = (self.left > nodes) & (self.left < count - 1)
        is_leaf = (self.left == nodes) & (self.threshold == np.inf)
        if not (
            all(array.dtype == np.uint32 for array in (self.roots, self.column, self.left))
            and self.column.shape == self.threshold.shape == self.value.shape == (count,)
            and (is_inner | is_leaf).all()
            and (self.roots < count).all()
        ):
            raise ValueError("its trees are broken")

    @classmethod
    def of(cls, trees: Sequence[Grown], factor: float = 1.0) -> Trees:
        """The sum of the trees, times a factor. Nodes that cannot be reached are left out."""
        sizes = [len(tree.left) for tree in trees]
        starts = np.cumsum([0, *sizes[:-1]])
        whole = Grown(*map(np.concatenate, zip(*trees, strict=True)))
        owner = np.repeat(starts, sizes)
        children = np.column_stack([whole.left, whole.right]) + owner[:, None]
        levels = [starts]
        while len(inner := levels[-1][whole.left[levels[-1]] >= 0]):
            levels.append(children[inner].ravel())
        order = np.concatenate(levels)
        order = order[np.argsort(owner[order], kind="stable")]
        place = np.zeros(len(owner), np.uint32)
        place[order] = np.arange(len(order))
        is_leaf = whole.left[order] < 0
        return cls(
            place[starts],
            np.where(is_leaf, 0, whole.column[order]).astype(np.uint32),
            np.where(is_leaf, np.inf, whole.threshold[order]),
            place[np.where(is_leaf, order, children[order, 0])],
            factor * whole.value[order],
        )

    def __call__(self, x: Any) -> Any:
        return walked(x, self)


@singledispatch
def walked(x: Any, trees: Trees) -> Any:
    from noansatz.events.stages.walking import add_leaves

    if trees.column.max() >= x.shape[1]:
        raise ValueError("the trees need more inputs")
    totals = np.zeros(len(x))
    arrays = [np.ascontiguousarray(x), trees.roots, trees.column, trees.threshold, trees.left]
    views = [array.view() for array in (*arrays, trees.value)]
    for view in views:
        view.flags.writeable = False  # Loaded arrays are, and one compiled version serves all.
    add_leaves(*[*views, totals])
    return totals[:, None]
