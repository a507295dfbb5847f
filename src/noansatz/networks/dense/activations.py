"""What a hidden unit does with its net input."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Activation(NamedTuple):
    """A function of the net input; and that with its slope, which may overwrite the input."""

    value: Callable[[Any], Any]
    with_slope: Callable[[Any], tuple[Any, Any]]


def sigmoid(u: Any) -> Any:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * u)


def _silu_with_slope(u: Any) -> tuple[Any, Any]:
    """In place, since this is a good part of the default method's time."""
    gate = np.multiply(u, 0.5)
    np.tanh(gate, out=gate)
    gate *= 0.5
    gate += 0.5
    u *= gate
    gate *= 1 - u
    gate += u
    return u, gate


def _activation(value: Callable[[Any], Any], slope: Callable[[Any, Any], Any]) -> Activation:
    """The slope follows from the net input and the value."""
    return Activation(value, lambda u: (found := value(u), slope(u, found)))


def _ramp_slope(u: Any, _: Any) -> Any:
    return abs(u) < 0.5


ACTIVATIONS = {
    "silu": Activation(lambda u: u * sigmoid(u), _silu_with_slope),
    "relu": _activation(lambda u: np.maximum(u, 0.0), lambda u, _: u > 0),
    "tanh": _activation(np.tanh, lambda _, value: 1 - value * value),
    "sigmoid": _activation(sigmoid, lambda _, value: value * (1 - value)),
    "linear": _activation(lambda u: u, lambda *_: 1.0),
    "piecewise": _activation(lambda u: np.minimum(np.maximum(u + 0.5, 0.0), 1.0), _ramp_slope),
    # A jump has no slope to follow, so these two train with that of the ramp.
    "step": _activation(lambda u: 0.5 + 0.5 * np.sign(u), _ramp_slope),
    "sign": _activation(np.sign, lambda u, value: _ramp_slope(u, value) * np.float32(2)),
}
