"""Event weights."""

from typing import Any

import numpy as np

from noansatz.data.arrays import Array, finite
from noansatz.data.errors import InputError


def as_weights(weights: Any, count: int) -> Array:
    """One finite weight for each event; ones for None."""
    if weights is None:
        return np.ones(count)
    checked = finite(np.asarray(weights), "the weights")
    if checked.shape not in ((), (count,)):
        raise InputError(f"the weights have shape {checked.shape}, but there are {count} events")
    return np.broadcast_to(checked, count)


def positive_total(weights: Array, whose: str) -> float:
    """The sum of the weights, without which no distribution can be made of them."""
    total = float(weights.sum())
    if not total > 0:
        raise InputError(f"the weights of {whose} sum to {total:g}; that must be above zero")
    return total


def effective_count(weights: Array) -> float:
    """The number of unweighted events with the same relative error."""
    if not weights.any():
        return 0.0
    scaled = weights.astype(float) / abs(weights).max()
    return float(scaled.sum() ** 2 / (scaled @ scaled))
