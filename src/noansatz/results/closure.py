"""How the fits of noisy copies stand to their truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.results.estimate import Estimate
from noansatz.results.measures import ONE_SIGMA

LEVELS = (ONE_SIGMA, 0.95)
_SIGNIFICANT = 3.0


class Figure(NamedTuple):
    """An average over trials, and its standard error."""

    value: float
    error: float


def summary(estimate: Estimate) -> Array:
    """(6, n): the mean, the standard deviation, and the ends of the 68% and 95% intervals."""
    ends = [end for level in LEVELS for end in estimate.interval(level)]
    return np.reshape([estimate.value, estimate.std, *ends], (6, -1))


@dataclass(frozen=True, eq=False)
class Calibration:
    """One quantity in every trial.

    Attributes:
        x: (n,) or (n, columns) points of a function; None for predictions and parameters.
        truth, mean, std: (trials, n).
        covered: (2, trials, n), whether the 68% and the 95% interval hold the truth.
    """

    x: Array | None
    truth: Array
    mean: Array
    std: Array
    covered: Array

    @classmethod
    def of(cls, x: Array | None, truths: Sequence[Array], fits: Sequence[Array]) -> Calibration:
        """From each trial's truth and `summary`."""
        truth, (mean, std, *ends) = np.array(truths), np.swapaxes(fits, 0, 1)
        covered = (np.array(ends[0::2]) <= truth) & (truth <= np.array(ends[1::2]))
        return cls(x, truth, mean, std, covered)

    def where_free(self) -> Calibration:
        """Without the points that constraints fix, which have no band to test."""
        least = 1e-12 * abs(self.truth) + 1e-7 * np.minimum(np.median(self.std), abs(self.truth))
        free = (self.std > least + 1e-12 * np.median(self.std)).all(axis=0)
        kept = (values[..., free] for values in (self.truth, self.mean, self.std, self.covered))
        return Calibration(None if self.x is None else self.x[free], *kept)

    @property
    def _width(self) -> Array:
        # Replicas without noise can agree to the last digit.
        return np.maximum(self.std, 1e-16 * (abs(self.truth) + abs(self.mean)) + 1e-150)

    @property
    def pulls(self) -> Array:
        """(trials, n) fit minus truth, in units of the fit's standard deviation."""
        return (self.mean - self.truth) / self._width

    @property
    def coverage68(self) -> Figure:
        return _average(self.covered[0])

    @property
    def coverage95(self) -> Figure:
        return _average(self.covered[1])

    @property
    def mean_pull(self) -> Figure:
        return _average(self.pulls)

    @property
    def pull_width(self) -> Figure:
        """The root of the mean squared pull."""
        return _root(_average(self.pulls**2))

    @property
    def bias_to_variance(self) -> Figure:
        """√(mean squared error ÷ the variance that the fits claim); one if they are right."""
        return _root(_average((self.mean - self.truth) ** 2 / np.mean(self._width**2, axis=0)))


def _average(values: Array) -> Figure:
    # The points of one trial are correlated, so the error comes from the scatter of trials.
    each = values.mean(axis=1)
    error = each.std(ddof=1) / np.sqrt(len(each)) if len(each) > 1 else np.nan
    return Figure(float(each.mean()), float(error))


def _root(square: Figure) -> Figure:
    root = square.value**0.5
    return Figure(root, square.error / (2 * root) if root else 0.0)


@dataclass(frozen=True, eq=False)
class ClosureFacts:
    """The outcome of a closure test.

    Attributes:
        quantities: Each function and parameter by name, then "predictions" for the data.
        chi2: (trials,) of each fit to its own data, without the penalties of nuisances.
        doubtful: The number of fits whose method warned about its own run.
    """

    method: str
    level: int
    points: int
    quantities: Mapping[str, Calibration]
    chi2: Array
    doubtful: int

    @property
    def trials(self) -> int:
        return len(self.chi2)

    @property
    def warnings(self) -> tuple[str, ...]:
        """Where the bands are wrong by more than the trials' own scatter explains."""
        found = [f"The method warned in {self.doubtful} of the fits."] if self.doubtful else []
        for name, one in self.quantities.items() if self.level == 2 else ():
            narrow, wide = one.coverage95, one.coverage68
            floor = 0.1 / self.trials**0.5
            if narrow.value < min(0.9, 0.95 - _SIGNIFICANT * max(narrow.error, floor / 2)):
                found.append(f"{name}: the band is too narrow; 95% covers {narrow.value:.0%}.")
            elif wide.value > max(0.8, ONE_SIGMA + _SIGNIFICANT * max(wide.error, floor)):
                found.append(f"{name}: the band is too wide; 68% covers {wide.value:.0%}.")
        return tuple(found)
