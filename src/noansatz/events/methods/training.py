"""Events as every method gets them: shuffled, complete, scaled, and with positive weights."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from noansatz.data.arrays import Array
from noansatz.events.judging.measured import Measured
from noansatz.events.judging.regression import Residuals
from noansatz.events.judging.scores import Scores
from noansatz.events.weights import effective_count
from noansatz.methods.running import usable_cores
from noansatz.networks.dense.losses import CROSS_ENTROPY, SQUARED, Loss


@dataclass(frozen=True, eq=False)
class Training:
    """Events to learn from.

    Attributes:
        y: 0 or 1, or a standardised target.
        w: Their mean is 1, and two classes weigh the same.
    """

    x: Array
    y: Array
    w: Array
    is_binary: bool
    seed: int
    workers: int | None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def threads(self) -> int:
        return self.workers or usable_cores()

    @property
    def loss(self) -> Loss:
        return CROSS_ENTROPY if self.is_binary else SQUARED

    @property
    def groups(self) -> list[Array]:
        """The rows of each class; all rows for a regression."""
        if not self.is_binary:
            return [np.arange(len(self))]
        return [np.flatnonzero(self.y == label) for label in (0, 1)]

    @cached_property
    def counted_weights(self) -> Array:
        """Weights that sum to the effective number of events, as a likelihood needs them."""
        return self.w * (effective_count(self.w) / self.w.sum(dtype=float))

    def folds(self, count: int) -> Array:
        """Each event's fold. A class of one event has none, −1, and is always trained on."""
        folds = np.full(len(self), -1, np.int8)
        for rows in self.groups:
            if len(rows) > 1:
                folds[rows] = np.arange(len(rows)) * min(count, len(rows)) // len(rows)
        return folds

    def splits(self, count: int) -> Iterator[tuple[Array, Array]]:
        """The rows to train on and the rows to test on, for each fold."""
        folds = self.folds(count)
        for fold in range(folds.max() + 1):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

    def first(self, most: int) -> Array:
        """At most so many rows, shared as evenly as may be between the classes."""
        groups = sorted(self.groups, key=len)
        rare = groups[0][: most // len(groups)]
        return np.sort(np.concatenate([rare, *(rows[: most - len(rare)] for rows in groups[1:])]))

    def part(self, rows: Array) -> Training:
        if len(rows) == len(self):
            return self
        return replace(self, x=self.x[rows], y=self.y[rows], w=self.w[rows]).balanced()

    def balanced(self) -> Training:
        w = self.w.astype(float)
        for rows in (groups := self.groups):
            w[rows] *= len(w) / (len(groups) * w[rows].sum())
        return replace(self, w=w)

    def error(self, scores: Array) -> Measured:
        """One minus the AUC of these scores, or their root mean square error."""
        if self.is_binary:
            return 1 - Scores(scores, self.y, self.w).auc()
        return Residuals(scores, self.y, self.w).rmse()
