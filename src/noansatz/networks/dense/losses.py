"""How far an output is from its target."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.dense.activations import sigmoid


class Loss(NamedTuple):
    """The loss of each (output, target), and its slope in the output."""

    value: Callable[[Array, Array], Array]
    slope: Callable[[Array, Array], Array]


def _squared_probability_slope(logit: Array, target: Array) -> Array:
    probability = sigmoid(logit)
    return (probability - target) * probability * (1 - probability)


CROSS_ENTROPY = Loss(lambda f, y: np.logaddexp(0, f) - y * f, lambda f, y: sigmoid(f) - y)
SQUARED = Loss(lambda f, y: 0.5 * (f - y) ** 2, lambda f, y: f - y)
SQUARED_PROBABILITY = Loss(lambda f, y: 0.5 * (sigmoid(f) - y) ** 2, _squared_probability_slope)
