"""The shapes of hidden units, and the scales of x and y.

Each formula serves NumPy arrays, the lanes of the kernels, and expressions, which
differentiate it. A unit sees u = slope × (x − centre). With several columns of x, `u` is the sum
over the columns and `square` the sum of their squares. `angle` is the phase of a wave.
"""

from typing import Any

import numpy as np

# Saved fits hold these numbers, so new kinds go at the end.
STEP, LINE, KNEE, GAUSSIAN, LORENTZIAN, DECAY, RINGING, WAVE, EDGE, BEND, ONSET, SECH = range(12)
BIAS, PARAMETER = -1, -2


def shape(kind: int, u: Any, square: Any, angle: Any) -> Any:
    if kind == STEP:
        return 1 / (1 + np.exp(-u)) - 0.5
    if kind == LINE:
        return u
    if kind == KNEE:
        return 0.5 * (u + np.sqrt(4 + u * u))
    if kind == GAUSSIAN:
        return np.exp(-0.25 * square)
    if kind == LORENTZIAN:
        return 1 / (1 + 0.5 * square)
    if kind == DECAY:  # An exponential from the end of the data. It levels off beyond them.
        return 1 / np.sqrt(np.sqrt(np.exp(-4 * u) + 1e-3))
    if kind == RINGING:
        return np.cos(angle) / np.sqrt(np.exp(-2 * u) + 0.03)
    if kind == WAVE:
        return np.cos(angle) / np.sqrt(1 + 0.5 * square)
    if kind == EDGE:  # Within 2e-4 of the normal distribution function.
        return 1 / (1 + np.exp(-u * (1 + 0.0173 * u * u))) - 0.5
    if kind == BEND:
        return np.logaddexp(0.0, u)
    if kind == ONSET:
        return 0.3 * np.sqrt(np.logaddexp(0.0, 4 * u) + 1e-12)
    if kind == SECH:
        return 4 / (2 + np.exp(u) + np.exp(-u))
    return 0 * u + 1  # The bias.


def is_wave(kind: Any) -> Any:
    return (kind == RINGING) | (kind == WAVE)


FREE_NUMBERS = (2, 0, 2, 2, 2, 1, 3, 4, 2, 2, 2, 2)
"""How many numbers, besides its weight, set the shape of each kind."""
KINDS = len(FREE_NUMBERS)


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
