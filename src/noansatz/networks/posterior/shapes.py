"""The shapes of hidden units, and the scales of x and y.

Each formula serves NumPy arrays, the lanes of the kernels, and expressions, which
differentiate it. A unit sees u = slope × (x − centre). With several columns of x, `u` is the sum
over the columns and `square` the sum of their squares. `angle` is the phase of a wave.
"""

from typing import Any

import numpy as np

STEP, LINE, KNEE, GAUSSIAN, LORENTZIAN, DECAY, RINGING, WAVE = range(8)
BIAS, PARAMETER = -1, -2


def step(u: Any, square: Any, angle: Any) -> Any:
    return 1 / (1 + np.exp(-u)) - 0.5


def gaussian(u: Any, square: Any, angle: Any) -> Any:
    return np.exp(-0.25 * square)


def lorentzian(u: Any, square: Any, angle: Any) -> Any:
    return 1 / (1 + 0.5 * square)


def line(u: Any, square: Any, angle: Any) -> Any:
    return u


def wave(u: Any, square: Any, angle: Any) -> Any:
    return np.cos(angle) / np.sqrt(1 + 0.5 * square)


def knee(u: Any, square: Any, angle: Any) -> Any:
    return 0.5 * (u + np.sqrt(4 + u * u))


def decay(u: Any, square: Any, angle: Any) -> Any:
    """An exponential from the end of the data. It levels off beyond them."""
    return 1 / np.sqrt(np.sqrt(np.exp(-4 * u) + 1e-3))


def ringing(u: Any, square: Any, angle: Any) -> Any:
    return np.cos(angle) / np.sqrt(np.exp(-2 * u) + 0.03)


SHAPES = (step, line, knee, gaussian, lorentzian, decay, ringing, wave)
FREE_NUMBERS = (2, 0, 2, 2, 2, 1, 3, 4)
"""How many numbers, besides its weight, set the shape of each kind."""


# Warps turn a network's output u into the function, in units of the warp's knee.
LINEAR, SINH, EXPONENTIAL, SOFTPLUS = range(4)


def linear(u: Any, ceiling: Any, depth: Any) -> Any:
    return u


def sinh(u: Any, ceiling: Any, depth: Any) -> Any:
    """Logarithmic in size above the knee, from −depth to the ceiling."""
    rising, falling = 16 * np.exp(-4 * u) + ceiling**-4.0, 16 * np.exp(4 * u) + depth**-4.0
    return 1 / np.sqrt(np.sqrt(rising)) - 1 / np.sqrt(np.sqrt(falling))


def exponential(u: Any, ceiling: Any, depth: Any) -> Any:
    """Logarithmic. Without a ceiling, one wild sample would set the mean beyond the data."""
    return 1 / np.sqrt(np.sqrt(np.exp(-4 * u) + ceiling**-4.0))


def softplus(u: Any, ceiling: Any, depth: Any) -> Any:
    """Positive, and linear above the knee."""
    return np.logaddexp(0.0, u)


WARPS = (linear, sinh, exponential, softplus)


def coordinate(x: Any, floor: Any, middle: Any, width: Any) -> Any:
    """x on a standardised scale: logarithmic above `floor`, or linear if that is zero."""
    return ((np.arcsinh(x / floor) if floor > 0 else x) - middle) / width
