"""Stages that compare an event with stored ones."""

from dataclasses import dataclass
from functools import cached_property, singledispatch
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.events.stages.base import Stage


@dataclass(frozen=True, eq=False)
class GaussianSums(Stage):
    """Σ amounts × exp(−distance² / 2 width²), over the points."""

    points: Array
    amounts: Array
    width: float

    def __call__(self, x: Any) -> Any:
        x, points = x / self.width, self.points / self.width
        own, total = 0.5 * np.sum(x * x, axis=1, keepdims=True), 0.0
        for start in range(0, len(points), 2048):
            some = points[start : start + 2048]
            exponent = x @ some.T - own - 0.5 * np.sum(some * some, axis=1)
            # The floor keeps clear of subnormal numbers, which are slow.
            kernel = np.exp(np.maximum(exponent, -600.0))
            total = total + kernel @ self.amounts[start : start + 2048]
        return total


@dataclass(frozen=True, eq=False)
class NearestSums(Stage):
    """Σ amounts over the nearest points, fading to zero at the next one.

    So it does not matter which of two equally distant points is taken.
    """

    points: Array
    amounts: Array
    count: int

    @cached_property
    def index(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points, leafsize=48)

    def __call__(self, x: Any) -> Any:
        rows = nearest(x, self)
        steps = looked_up(rows, self.points) - np.expand_dims(x, 1)
        squares = np.sum(steps * steps, axis=2, keepdims=True)
        fading = 1.0 - squares / (np.max(squares, axis=1, keepdims=True) + 1e-30)
        return np.sum(fading * looked_up(rows, self.amounts), axis=1)


@singledispatch
def looked_up(rows: Any, table: Array) -> Any:
    return table[rows]


@singledispatch
def nearest(x: Any, sums: NearestSums) -> Any:
    """The rows of the count + 1 nearest points."""
    return sums.index.query(x, np.arange(sums.count + 1) + 1)[1]


@dataclass(frozen=True, eq=False)
class Ratio(Stage):
    """The mean target from (Σ weight × target, Σ weight), with a prior for empty places."""

    prior: float
    strength: float

    def __call__(self, x: Any) -> Any:
        above, below = (np.take(x, np.array([column]), axis=1) for column in (0, 1))
        return (above + self.prior * self.strength) / (below + self.strength)
