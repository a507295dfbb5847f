"""Samples with weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noansatz.data.arrays import Array
from noansatz.results.distribution import EVERY_MEMBER, Ensemble
from noansatz.results.measures import Measure


@dataclass(frozen=True, eq=False)
class Weighted:
    """The members are samples with these weights, which sum to one."""

    weights: Array

    @property
    def effective_samples(self) -> float:
        """The exponential of the weights' entropy."""
        weights = self.weights[self.weights > 0]
        return float(np.exp(-weights @ np.log(weights)))

    def copies(self, count: int) -> Array:
        """`count` indices, in which each member stands as often as its weight says."""
        return np.searchsorted(np.cumsum(self.weights)[:-1], (np.arange(count) + 0.5) / count)

    @cached_property
    def _copies(self) -> Array:
        return self.copies(len(self.weights))

    def mean(self, members: Array) -> Array:
        return self.weights @ members

    def deviations(self, members: Array) -> Array:
        scale = np.sqrt(self.weights / max(1 - self.weights @ self.weights, 1e-300))
        return (members - self.mean(members)) * scale[:, None]

    def samples(self, members: Array) -> Array:
        return members[self._copies]

    def interval(self, members: Array, level: float) -> Array:
        ends = [(1 - level) / 2, (1 + level) / 2]
        return np.quantile(members, ends, axis=0, weights=self.weights, method="inverted_cdf")


@dataclass(frozen=True, eq=False)
class Selection:
    """Members that are chosen samples of another ensemble, under its measure."""

    ensemble: Ensemble
    measure: Measure
    chosen: Array

    @property
    def columns(self) -> int:
        return self.ensemble.columns

    def __len__(self) -> int:
        return len(self.chosen)

    def evaluate(self, points: Array, order: int = 0, members: slice = EVERY_MEMBER) -> Array:
        return self.measure.samples(self.ensemble.evaluate(points, order))[self.chosen[members]]
