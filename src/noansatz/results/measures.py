"""How the members of an ensemble stand for a probability distribution.

Every quantity is first computed for each member, as (members, n). A measure turns that into
means, covariances, samples and intervals.
"""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Protocol

import numpy as np

from noansatz.data.arrays import Array

ONE_SIGMA = 0.6826894921370859


class Measure(Protocol):
    def mean(self, members: Array) -> Array:
        """(n,)"""

    def deviations(self, members: Array) -> Array:
        """(any, n) rows D with covariance DᵀD; linear in the members."""

    def samples(self, members: Array) -> Array:
        """(samples, n), equally weighted; linear in the members."""

    def interval(self, members: Array, level: float) -> Array:
        """(2, n) ends of the central interval that holds `level` of the probability."""


def _central(samples: Array, level: float) -> Array:
    return np.quantile(samples, [(1 - level) / 2, (1 + level) / 2], axis=0)


@dataclass(frozen=True)
class Samples:
    """The members are equally weighted samples."""

    def mean(self, members: Array) -> Array:
        # A plain sum would lose the digits of a value that is far larger than its error.
        return members[0] + (members - members[0]).mean(axis=0)

    def deviations(self, members: Array) -> Array:
        return (members - self.mean(members)) / np.sqrt(max(len(members) - 1, 1))

    def samples(self, members: Array) -> Array:
        return members

    def interval(self, members: Array, level: float) -> Array:
        return _central(members, level)


@dataclass(frozen=True, eq=False)
class Gaussians:
    """One Gaussian, or a mixture, kept exact.

    Each component has a run of members: its centre, then the centre moved by one standard
    deviation along each independent direction.

    Attributes:
        sizes: The number of members of each component, with its centre.
        weights: Their probabilities.
        seed, count: Of the samples.
    """

    sizes: tuple[int, ...]
    weights: tuple[float, ...] = (1.0,)
    seed: int = 0
    count: int = 2000

    @cached_property
    def _centres(self) -> Array:
        return np.cumsum([0, *self.sizes[:-1]])

    @cached_property
    def _component(self) -> Array:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def _draws(self) -> tuple[Array, Array]:
        random = np.random.default_rng(self.seed)
        pairs = self.count // 2
        levels = (random.permutation(pairs) + 0.5) / pairs
        chosen = np.searchsorted(np.cumsum(self.weights)[:-1], levels)
        steps = random.standard_normal((pairs, sum(self.sizes)))
        steps *= self._component == chosen[:, None]
        # Mirrored pairs give each component's mean exactly.
        return np.tile(self._centres[chosen], 2), np.concatenate([steps, -steps])

    def _steps(self, members: Array) -> Array:
        return members - members[self._centres[self._component]]

    def mean(self, members: Array) -> Array:
        return np.array(self.weights) @ members[self._centres]

    def deviations(self, members: Array) -> Array:
        rows = self._steps(members)
        rows[self._centres] = members[self._centres] - self.mean(members)
        return rows * np.sqrt(self.weights)[self._component, None]

    def samples(self, members: Array) -> Array:
        centres, steps = self._draws
        return members[centres] + steps @ self._steps(members)

    def interval(self, members: Array, level: float) -> Array:
        if len(self.sizes) > 1:
            return _central(self.samples(members), level)
        reach = NormalDist().inv_cdf((1 + level) / 2) * standard_deviation(self, members)
        return self.mean(members) + np.array([-reach, reach])


def standard_deviation(measure: Measure, members: Array) -> Array:
    """(n,)"""
    deviations = measure.deviations(members)
    return np.sqrt(np.einsum("ij,ij->j", deviations, deviations))
