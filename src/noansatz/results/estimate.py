"""A number or a vector with its uncertainty."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.results.gvars import Ledger
from noansatz.results.measures import ONE_SIGMA, Measure, standard_deviation
from noansatz.results.rounding import with_error


def shaped(values: Array, shape: tuple[int, ...]) -> Any:
    """Flat values in the shape that was asked for; a float for a single number."""
    return values.reshape(shape) if shape else float(values[0])


def probability(level: float) -> float:
    """The level of an interval, checked."""
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise InputError(f"an interval's level is between 0 and 1, such as 0.95, not {level!r}")
    return float(level)


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A number or an array, with its distribution.

    Estimates from one fit share their samples: row k of each belongs to the same curves.
    """

    members: Array
    measure: Measure
    shape: tuple[int, ...]
    ledger: Ledger = field(default_factory=Ledger, kw_only=True)

    @property
    def value(self) -> Any:
        """The mean."""
        return shaped(self.measure.mean(self.members), self.shape)

    @property
    def std(self) -> Any:
        """The standard deviation."""
        return shaped(standard_deviation(self.measure, self.members), self.shape)

    @property
    def covariance(self) -> Any:
        """(n, n) between the entries; the variance for a single number."""
        deviations = self.measure.deviations(self.members)
        return shaped((deviations.T @ deviations).ravel(), self.shape * 2)

    @property
    def samples(self) -> Array:
        """(samples, *shape), equally weighted."""
        samples = self.measure.samples(self.members)
        return samples.reshape(len(samples), *self.shape).copy()

    def interval(self, level: float = ONE_SIGMA) -> tuple[Any, Any]:
        """The ends of the central interval that holds `level` of the probability."""
        low, high = self.measure.interval(self.members, probability(level))
        return shaped(low, self.shape), shaped(high, self.shape)

    def to_gvar(self, *others: Estimate) -> Any:
        """Gvars, correlated with all others from this fit. With other estimates, a tuple."""
        if any(getattr(other, "ledger", None) is not self.ledger for other in others):
            raise InputError("these estimates come from different fits")
        converted = self.ledger.gvars([self, *others])
        return tuple(converted) if others else converted[0]

    def __repr__(self) -> str:
        if not self.shape:
            return with_error(self.value, self.std)
        texts = np.vectorize(with_error, otypes=[object])(self.value, self.std)
        return np.array2string(texts, separator=", ", formatter={"all": str}, threshold=12)
