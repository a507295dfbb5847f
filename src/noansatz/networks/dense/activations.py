"""What a hidden unit does with its net input."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Activation(NamedTuple):
    """A function of the net input u, and its slope from u and the function's value."""

    value: Callable[[Any], Any]
    slope: Callable[[Any, Any], Any]


def sigmoid(u: Any) -> Any:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * u)


def _silu_slope(u: Any, value: Any) -> Any:
    return value + sigmoid(u) * (1 - value)


def _ramp_slope(u: Any, _: Any) -> Any:
    return abs(u) < 0.5


ACTIVATIONS = {
    "silu": Activation(lambda u: u * sigmoid(u), _silu_slope),
    "relu": Activation(lambda u: np.maximum(u, 0.0), lambda u, _: u > 0),
    "tanh": Activation(np.tanh, lambda _, value: 1 - value * value),
    "sigmoid": Activation(sigmoid, lambda _, value: value * (1 - value)),
    "linear": Activation(lambda u: u, lambda *_: 1.0),
    "piecewise": Activation(lambda u: np.minimum(np.maximum(u + 0.5, 0.0), 1.0), _ramp_slope),
    # A jump has no slope to follow, so these two train with that of the ramp.
    "step": Activation(lambda u: 0.5 + 0.5 * np.sign(u), _ramp_slope),
    "sign": Activation(np.sign, lambda u, value: _ramp_slope(u, value) * np.float32(2)),
}
