"""How well scores separate signal from background."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.events.judging.measured import Measured
from noansatz.events.judging.samples import as_signal, judged, share
from noansatz.events.weights import effective_count, positive_total

BACKGROUND, SIGNAL = 0, 1


class Roc(NamedTuple):
    """The share of each class at or above each cut, from the tightest cut down."""

    cuts: Array
    background: Array
    signal: Array


class Scores:
    """The scores of test events, their labels and their weights, whose signs are kept.

    The greater label is signal. Rejection is one minus the efficiency for background.
    """

    def __init__(self, scores: Any, labels: Any, weights: Any = None) -> None:
        self.is_signal = as_signal(labels)
        self.scores, self.weights, self.sample = judged(scores, self.is_signal, weights, "scores")
        self._classes = ~self.is_signal, self.is_signal
        names = "the background", "the signal"
        totals = list(
            map(positive_total, (self.weights[c] for c in self._classes), names, strict=True)
        )
        self._shares = self.weights / np.where(self.is_signal, totals[SIGNAL], totals[BACKGROUND])

    @cached_property
    def _ranked(self) -> tuple[Array, Array]:
        values, ranks = np.unique(-self.scores, return_inverse=True)
        return -values, ranks

    @cached_property
    def roc(self) -> Roc:
        """With negative weights the shares need not always rise."""
        cuts, ranks = self._ranked
        sums = (np.bincount(ranks[c], self._shares[c], len(cuts)) for c in self._classes)
        return Roc(np.r_[np.inf, cuts], *(np.r_[0, np.cumsum(one)] for one in sums))

    def _count(self, kind: int) -> float:
        return effective_count(self.weights[self._classes[kind]])

    def _mean(self, kind: int, values: Array) -> tuple[float, Array]:
        """The mean of some values over one class, and each event's influence on it."""
        shares = self._shares * self._classes[kind]
        mean = float(shares @ values)
        return mean, shares * (values - mean)

    def _share(self, value: float, influence: Array, count: float) -> Measured:
        return Measured(value, influence, self.sample, least_error=1 / (count + 1), is_share=True)

    def auc(self) -> Measured:
        """The area under the ROC curve, with DeLong's error for weighted events."""
        ranks = self._ranked[1]
        background, signal = ((above[ranks] + above[ranks + 1]) / 2 for above in self.roc[1:])
        value, influence = self._mean(SIGNAL, 1 - background)
        influence += self._mean(BACKGROUND, signal)[1]
        return self._share(value, influence, self._count(SIGNAL) * self._count(BACKGROUND))

    def passing(self, cut: float) -> tuple[Measured, Measured]:
        """The efficiencies for signal and for background of score ≥ cut."""
        signal, background = (
            self._share(*self._mean(kind, self.scores >= cut), self._count(kind))
            for kind in (SIGNAL, BACKGROUND)
        )
        return signal, background

    def _place(self, kind: int, efficiency: float) -> float:
        """Where along the curve a class has this efficiency, in steps and parts of one."""
        curve = self.roc[1 + kind]
        # Where negative weights make it waver, take the middle of its first and last crossing.
        rising = np.maximum.accumulate(curve), np.minimum.accumulate(curve[::-1])[::-1]
        return float(np.mean([np.interp(efficiency, c, np.arange(len(c))) for c in rising]))

    def _passes(self, place: float) -> Array:
        """Whether each event passes; in part, where the cut falls within a tie."""
        return np.clip(place - self._ranked[1], 0, 1)

    def _other_efficiency(self, fixed: int, efficiency: float) -> Measured:
        other = 1 - fixed
        passes = self._passes(self._place(fixed, efficiency))
        value, influence = self._mean(other, passes)
        wander = self._mean(fixed, passes)[1]
        # The cut is itself uncertain, and moves the result along the curve.
        reach = 2 * max(float(np.linalg.norm(wander)), 1 / self._count(fixed))
        ends = np.clip([efficiency - reach, efficiency + reach], 0, 1)
        low, high = (self._mean(other, self._passes(self._place(fixed, end)))[0] for end in ends)
        influence -= (high - low) / np.ptp(ends) * wander
        return self._share(value, influence, self._count(other))

    def efficiency(self, rejection: float) -> Measured:
        """The efficiency for signal where this share of the background is rejected."""
        return self._other_efficiency(BACKGROUND, 1 - share(rejection, "a rejection"))

    def rejection(self, efficiency: float) -> Measured:
        """The share of the background that is rejected at this efficiency for signal."""
        return 1 - self._other_efficiency(SIGNAL, share(efficiency, "an efficiency"))

    def cut(self, rejection: float) -> float:
        """The loosest cut, score ≥ cut, that rejects at least this share of the background."""
        place = self._place(BACKGROUND, 1 - share(rejection, "a rejection"))
        return float(self.roc.cuts[int(place + 1e-9)])

    def misclassification(self, cut: float | None = None, balanced: bool = False) -> Measured:
        """The weighted share of events on the wrong side of a cut on a probability.

        By default the cut is ½. With `balanced` the classes count equally, and the default cut
        is the share of signal, where the two are then equally likely.
        """
        if cut is None:
            cut = self.weights[self.is_signal].sum() / self.weights.sum() if balanced else 0.5
        is_wrong = (self.scores >= cut) != self.is_signal
        if balanced:
            parts = [self._mean(kind, is_wrong / 2) for kind in (BACKGROUND, SIGNAL)]
            value, influence = (first + second for first, second in zip(*parts, strict=True))
        else:
            shares = self.weights / self.weights.sum()
            value = float(shares @ is_wrong)
            influence = shares * (is_wrong - value)
        return self._share(value, influence, effective_count(self.weights))

    def significance(self, **options: Any) -> Any:
        """The expected significance of counting above a cut; see `expected_significance`."""
        from noansatz.events.judging.significance import expected_significance

        return expected_significance(self, **options)
