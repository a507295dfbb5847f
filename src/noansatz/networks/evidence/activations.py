"""The hidden units, and a network's gradient in plain NumPy."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from noansatz.data.arrays import Array

GAINS = {"sigmoid": 1.0, "tanh": 2.0}
"""Both are g σ(g u) − (g − 1), with the logistic function σ and this gain g."""

_SATURATION = 4.0  # Here σ is within 2% of its limit.


@cache
def _derivative(gain: float, order: int) -> Array:
    """The activation's derivative as a polynomial in σ, lowest power first."""
    terms: Array = np.array([1 - gain, gain])
    for _ in range(order):
        terms = np.convolve(polynomial.polyder(terms), [0, gain, -gain])
    return terms


class Linearised(NamedTuple):
    """A network's (points,) values and their (points, weights) gradient."""

    value: Array
    gradient: Array


def linearised(weights: Array, gain: float, x: Array, order: int = 0) -> Linearised:
    """The network's derivative of this order in x, and its gradient in the weights."""
    slope, offset, output = weights[:-1].reshape(-1, 3).T
    x = x[:, None]
    logistic = (1 + np.tanh(gain * (slope * x + offset) / 2)) / 2
    own, following = (polynomial.polyval(logistic, _derivative(gain, order + k)) for k in (0, 1))
    unit, by_offset = slope**order * own, slope**order * following
    by_slope = x * by_offset + order * slope ** max(order - 1, 0) * own
    hidden = np.stack([output * by_slope, output * by_offset, unit], axis=-1)
    bias = np.full(len(x), float(order == 0))
    gradient = np.column_stack([hidden.reshape(len(x), len(weights) - 1), bias])
    return Linearised(unit @ output + bias * weights[-1], gradient)


def initial_range(hidden_units: int, gain: float, x: Array) -> Array:
    """How far from zero each weight starts, by footnote 1 of Graczyk et al.

    That is the input that saturates a unit, over the sum of its mean inputs, bias included.
    """
    saturation = _SATURATION / gain
    hidden = saturation / (np.abs(x).sum() / len(x) + 1)
    linear = saturation / (hidden_units / 2 + 1)
    return np.array([hidden, hidden, linear] * hidden_units + [linear])
