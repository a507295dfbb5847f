"""Checks on the arrays that are judged."""

import zlib
from typing import Any

import numpy as np

from noansatz.data.arrays import Array, finite
from noansatz.data.errors import InputError
from noansatz.events.weights import as_weights


def judged(found: Any, truth: Any, weights: Any, what: str) -> tuple[Array, Array, int]:
    """Scores or predictions, their weights, and a number that tells this sample from others."""
    found = finite(found, what)
    if found.ndim != 1 or found.shape != truth.shape:
        raise InputError(
            f"{what} have shape {found.shape}, but one for each of {len(truth)} events is needed"
        )
    weights = as_weights(weights, len(found))
    return found, weights, zlib.crc32(weights.tobytes(), zlib.crc32(truth.tobytes()))


def as_signal(labels: Any) -> Array:
    """Whether each event is signal: the greater of two labels, as in scikit-learn."""
    labels = np.asarray(labels)
    classes = np.unique(labels)
    if labels.ndim != 1 or len(classes) != 2 or classes[1] != classes[1]:
        raise InputError(f"the labels must be of two kinds, not {classes[:5].tolist()}")
    return labels == classes[1]


def share(value: float, what: str) -> float:
    if not 0 < value < 1:
        raise InputError(f"{what} lies between 0 and 1, such as 0.9, not {value!r}")
    return value
