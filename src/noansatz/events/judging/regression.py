"""How close predictions come to the truth."""

from typing import Any, NamedTuple

import numpy as np

from noansatz.data.arrays import Array, finite, whole_number
from noansatz.data.errors import InputError
from noansatz.events.judging.measured import Measured
from noansatz.events.judging.samples import judged
from noansatz.events.weights import effective_count, positive_total


class Bin(NamedTuple):
    """A range of the truth, with its mean."""

    low: float
    high: float
    truth: float
    bias: Measured
    resolution: Measured


class Residuals:
    """Prediction minus truth on weighted test events; with `relative`, over the truth's size."""

    def __init__(
        self, predictions: Any, truth: Any, weights: Any = None, *, relative: bool = False
    ) -> None:
        self.truth = finite(truth, "the truth")
        self.predictions, self.weights, self.sample = judged(
            predictions, self.truth, weights, "predictions"
        )
        if relative and not self.truth.all():
            raise InputError("a relative residual needs a truth that is never zero")
        self.relative = relative
        self.residuals = (self.predictions - self.truth) / (abs(self.truth) if relative else 1)
        self._shares = self.weights / positive_total(self.weights, "the events")

    def _mean(self, values: Array) -> Measured:
        mean = float(self._shares @ values)
        return Measured(mean, self._shares * (values - mean), self.sample)

    def _root_mean(self, squares: Array) -> Measured:
        mean = self._mean(squares)
        root = max(mean.value, 0) ** 0.5
        return Measured(root, mean.influence / (2 * root or 1), self.sample)

    def bias(self) -> Measured:
        """The mean residual."""
        return self._mean(self.residuals)

    def resolution(self) -> Measured:
        """The standard deviation of the residuals."""
        return self._root_mean((self.residuals - self.bias().value) ** 2)

    def rmse(self) -> Measured:
        """The root of the mean squared residual."""
        return self._root_mean(self.residuals**2)

    def binned(self, bins: Any = 8) -> list[Bin]:
        """In bins of the truth: their edges, or so many of equal population.

        Bins with fewer than five effective events are left out.
        """
        if np.ndim(bins) == 0:
            levels = np.linspace(0, 1, whole_number(bins, "bins") + 1)
            bins = np.quantile(self.truth, levels, weights=abs(self.weights), method="inverted_cdf")
        edges = np.unique(finite(bins, "the edges of the bins"))
        place = np.searchsorted(edges, self.truth, side="right") - 1 - (self.truth == edges[-1])
        found = []
        for index in range(len(edges) - 1):
            rows = np.flatnonzero(place == index)
            truth, w = self.truth[rows], self.weights[rows]
            if w.sum() > 0 and effective_count(w) >= 5:
                part = Residuals(self.predictions[rows], truth, w, relative=self.relative)
                low, high, mean = map(float, (edges[index], edges[index + 1], w @ truth / w.sum()))
                found.append(Bin(low, high, mean, part.bias(), part.resolution()))
        return found
