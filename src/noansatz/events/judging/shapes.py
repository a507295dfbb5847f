"""Whether two weighted samples have one distribution."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import rel_entr

from noansatz.data.arrays import Array, numbers
from noansatz.data.errors import InputError
from noansatz.events.judging.measured import Measured
from noansatz.events.judging.scores import Scores
from noansatz.events.weights import as_weights, positive_total

_BINS = 100
_DRAWS = 1999


class Weighted(NamedTuple):
    """Values of one quantity, of which NaN are missing, and their weights."""

    values: Array
    weights: Array

    @classmethod
    def of(cls, values: Any, weights: Any = None) -> Weighted:
        values = numbers(values, "the values")
        if values.ndim != 1:
            raise InputError(f"one value for each event is needed, not the shape {values.shape}")
        return cls(values, as_weights(weights, len(values)))

    def part(self, rows: Array) -> Weighted:
        return Weighted(self.values[rows], self.weights[rows])

    def binned(self, edges: Array) -> tuple[Array, Array]:
        """The share of the sample below, between and above the edges, and its variance."""
        shares = self.weights / positive_total(self.weights, "a sample")
        place = np.searchsorted(edges, self.values)
        first, second = (np.bincount(place, w, len(edges) + 1) for w in (shares, shares**2))
        return first, second


@dataclass(frozen=True, eq=False)
class Agreement:
    """A Kolmogorov–Smirnov test for weighted events.

    Attributes:
        distance: The largest gap between the two cumulative distributions: the effect's size.
        p_value: The chance of such a gap between samples of one distribution; at least 0.0005.
    """

    first: Weighted
    second: Weighted
    distance: float
    p_value: float


def _edges(first: Weighted, second: Weighted, bins: int) -> Array:
    values = np.r_[first.values, second.values]
    if not (known := ~np.isnan(values)).any():
        return np.array([np.inf])
    sizes = [abs(one.weights) / positive_total(one.weights, "a sample") for one in (first, second)]
    levels, weights = np.arange(1, bins) / bins, np.concatenate(sizes)[known] + 1e-300
    edges = np.quantile(values[known], levels, weights=weights, method="inverted_cdf")
    return np.unique(np.r_[edges, np.inf])  # Missing values sort above infinity.


def agreement(
    first: Any, second: Any, first_weights: Any = None, second_weights: Any = None
) -> Agreement:
    """Compare two independent samples of one quantity, such as data and simulation.

    The gaps that chance gives are simulated from the effective count of each percentile. One
    effective count for the whole sample would do only if weights did not depend on the value.
    """
    samples = Weighted.of(first, first_weights), Weighted.of(second, second_weights)
    edges, random = _edges(*samples, _BINS), np.random.default_rng(0)
    gap, chance = np.zeros(len(edges) + 1), np.zeros((_DRAWS, len(edges) + 1))
    for sign, sample in zip((1, -1), samples, strict=True):
        shares, variances = sample.binned(edges)
        noise = np.cumsum(random.standard_normal(chance.shape) * np.sqrt(variances), axis=1)
        gap += sign * np.cumsum(shares)
        chance += noise - noise[:, -1:] * np.cumsum(shares)
    distance = float(abs(gap).max())
    exceeding = np.sum(abs(chance).max(axis=1) >= distance - 1e-9)
    return Agreement(*samples, distance, float((1 + exceeding) / (1 + _DRAWS)))


@dataclass(frozen=True, eq=False)
class Overtraining:
    """One model's scores on its training events against those on others.

    Attributes:
        auc_gap: The AUC in training less that in the test, and its error.
    """

    signal: Agreement
    background: Agreement
    auc_gap: Measured

    @property
    def p_value(self) -> float:
        """Of both classes together, so that p < 0.05 is a false alarm one time in twenty."""
        return 1 - (1 - min(self.signal.p_value, self.background.p_value)) ** 2


def overtraining(training: Scores, test: Scores) -> Overtraining:
    """Whether, and by how much, a model does better on the events that it was trained on."""
    signal, background = (
        agreement(training.scores[a], test.scores[b], training.weights[a], test.weights[b])
        for a, b in [(training.is_signal, test.is_signal), (~training.is_signal, ~test.is_signal)]
    )
    seen, unseen = training.auc(), test.auc()
    influence = np.r_[seen.influence, unseen.influence]
    gap = Measured(seen.value - unseen.value, influence, hash((seen.sample, unseen.sample)))
    return Overtraining(signal, background, gap)


@dataclass(frozen=True, eq=False)
class Sculpting:
    """A spectator in the background, before and after a cut on the score.

    Attributes:
        distance: The largest gap between the cumulative distributions before and after.
        divergence: Their Jensen–Shannon divergence, in bits, over ten bins.
        p_value: The chance of this, were the score independent of the spectator.
    """

    cut: float
    before: Weighted
    after: Weighted
    distance: float
    divergence: float
    p_value: float

    def shares(self, low: float, high: float) -> tuple[float, float]:
        """The share of the background with low < spectator ≤ high, before and after."""
        before, after = (
            one.binned(np.array([low, high]))[0][1] for one in (self.before, self.after)
        )
        return float(before), float(after)


def sculpting(events: Scores, spectator: Any, rejection: float = 0.9) -> Sculpting:
    """Whether a cut at this rejection shapes the background, and so could fake a peak."""
    if np.shape(spectator) != events.scores.shape:
        raise InputError(f"the spectator needs one value for each of {len(events.scores)} events")
    cut, is_background = events.cut(rejection), ~events.is_signal
    before = Weighted.of(spectator, events.weights).part(is_background)
    passes = events.scores[is_background] >= cut
    after, rest = before.part(passes), before.part(~passes)
    if min(after.weights.sum(), rest.weights.sum()) <= 0:
        raise InputError(
            f"no cut on these scores splits the background at a rejection of {rejection:g}"
        )
    test = agreement(after.values, rest.values, after.weights, rest.weights)
    edges = _edges(before, after, 10)
    shapes = np.array([one.binned(edges)[0].clip(0) for one in (before, after)])
    divergence = float(rel_entr(shapes, shapes.mean(axis=0)).sum() / (2 * np.log(2)))
    distance = test.distance * float(rest.weights.sum() / before.weights.sum())
    return Sculpting(cut, before, after, distance, divergence, test.p_value)
