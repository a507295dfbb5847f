"""A figure of merit with its statistical error."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit, ndtr, stdtrit

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.results.estimate import probability
from noansatz.results.measures import ONE_SIGMA
from noansatz.results.rounding import with_error


@dataclass(frozen=True, eq=False, repr=False)
class Measured:
    """A figure from a sample of events. The difference of two on the same events is paired.

    Attributes:
        influence: Each event's weight times the figure's slope in that weight. Events are
            independent, so the squares of these sum to the variance.
        sample: Tells samples of events apart.
        least_error: What one more event could change, where none was seen.
        is_share: Whether it lies between 0 and 1.
    """

    value: float
    influence: Array
    sample: int
    least_error: float = field(default=0.0, kw_only=True)
    is_share: bool = field(default=False, kw_only=True)

    @property
    def error(self) -> float:
        """One standard deviation."""
        return max(float(np.linalg.norm(self.influence)), self.least_error)

    @property
    def p_value(self) -> float:
        """The two-sided chance of a value so far from zero, were the truth zero."""
        return (
            float(2 * ndtr(-abs(self.value) / self.error)) if self.error else float(not self.value)
        )

    def interval(self, level: float = ONE_SIGMA) -> tuple[float, float]:
        """A central interval. It widens where a few events make the error itself uncertain."""
        squares = (self.influence / (self.error or 1)) ** 2
        freedom = 2 * squares.sum() ** 2 / (squares @ squares) if squares.any() else math.inf
        reach = float(stdtrit(freedom, (1 + probability(level)) / 2)) * self.error
        low, high = self.value - reach, self.value + reach
        if not self.is_share:
            return low, high
        if (room := self.value * (1 - self.value)) <= self.error / 2:
            return min(max(low, 0.0), 1.0), max(min(high, 1.0), 0.0)
        low, high = expit(logit(self.value) + np.array([-reach, reach]) / room).tolist()
        return low, high

    def __sub__(self, other: Measured) -> Measured:
        if self.sample != other.sample:
            raise InputError("a paired difference needs the same events and weights on both sides")
        return Measured(self.value - other.value, self.influence - other.influence, self.sample)

    def __rsub__(self, number: float) -> Measured:
        return Measured(
            number - self.value,
            -self.influence,
            self.sample,
            least_error=self.least_error,
            is_share=self.is_share and number == 1,
        )

    def __float__(self) -> float:
        return float(self.value)

    def __repr__(self) -> str:
        return with_error(self.value, self.error)
