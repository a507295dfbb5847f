"""One function in two fits."""

from dataclasses import dataclass

import numpy as np

from noansatz.data.arrays import Array


@dataclass(frozen=True, eq=False)
class Difference:
    """(2, n) means and standard deviations, at (n,) or (n, columns) x; None for a parameter."""

    x: Array | None
    mean: Array
    std: Array

    @property
    def _rounding(self) -> Array:
        return 1e-12 * abs(self.mean).max(axis=0) + 1e-6 * np.quantile(self.std, 0.25)

    @property
    def _is_free(self) -> Array:
        return np.hypot(*self.std) > self._rounding

    @property
    def distance(self) -> Array:
        """(n,) first minus second, over their deviations in quadrature; 0 where both are fixed."""
        change = self.mean[0] - self.mean[1]
        agree = ~self._is_free & (abs(change) <= 10 * self._rounding)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(agree, 0, change / np.hypot(*self.std))

    @property
    def width_ratio(self) -> float:
        """The median of the first standard deviation over the second."""
        free = self._is_free & (self.std[1] > 0)
        return float(np.median(self.std[0, free] / self.std[1, free])) if free.any() else np.nan
