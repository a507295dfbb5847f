"""Prior correlations, as functions of the distance in units of the length scale."""

import numpy as np

from noansatz.data.arrays import Array


def _matern32(distance: Array) -> Array:
    reach = np.sqrt(3) * distance
    return (1 + reach) * np.exp(-reach)


def _matern52(distance: Array) -> Array:
    reach = np.sqrt(5) * distance
    return (1 + reach + reach**2 / 3) * np.exp(-reach)


def _rbf(distance: Array) -> Array:
    return np.exp(-(distance**2) / 2)


KERNELS = {"matern52": _matern52, "matern32": _matern32, "rbf": _rbf}
FLAT = "flat"
