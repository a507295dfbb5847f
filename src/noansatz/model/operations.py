"""The elementwise operations of expressions, with their derivatives."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from noansatz.data.arrays import Array


class Operation(NamedTuple):
    """A function, and its partial derivative by each operand as `f(*operands, result)`.

    The derivatives take arrays or expressions alike.
    """

    value: Callable[..., Any]
    partials: tuple[Callable[..., Any], ...]


def deviance(expected: Array, counts: Array) -> Array:
    """The signed root of the Poisson deviance, so that its square is −2 ln(likelihood ratio)."""
    seen = np.maximum(counts, 1)
    excess = expected / seen - 1
    series = excess**2 * (1 - excess * (2 / 3 - excess / 2))
    exact = 2 * (excess - np.log(expected / seen + (counts == 0)))
    square = np.where(counts > 0, seen * np.where(abs(excess) < 1e-4, series, exact), 2 * expected)
    return np.where(expected < counts, -1, 1) * np.sqrt(square)


def _deviance_slope(expected: Array, counts: Array, result: Array) -> Array:
    slope = (1 - counts / expected) / result
    return np.where(abs(expected - counts) < 1e-8 * counts, counts**-0.5, slope)


def _zero(*_: Any) -> float:
    return 0.0


OPERATIONS = {
    "add": Operation(np.add, (lambda a, b, r: 1.0, lambda a, b, r: 1.0)),
    "subtract": Operation(np.subtract, (lambda a, b, r: 1.0, lambda a, b, r: -1.0)),
    "multiply": Operation(np.multiply, (lambda a, b, r: b, lambda a, b, r: a)),
    "divide": Operation(np.divide, (lambda a, b, r: 1 / b, lambda a, b, r: -r / b)),
    "power": Operation(np.power, (lambda a, b, r: b * a ** (b - 1), lambda a, b, r: r * np.log(a))),
    "logaddexp": Operation(
        np.logaddexp, (lambda a, b, r: np.exp(a - r), lambda a, b, r: np.exp(b - r))
    ),
    "deviance": Operation(deviance, (_deviance_slope, _zero)),
    "exp": Operation(np.exp, (lambda a, r: r,)),
    "expm1": Operation(np.expm1, (lambda a, r: r + 1,)),
    "log": Operation(np.log, (lambda a, r: 1 / a,)),
    "log1p": Operation(np.log1p, (lambda a, r: 1 / (1 + a),)),
    "sin": Operation(np.sin, (lambda a, r: np.cos(a),)),
    "cos": Operation(np.cos, (lambda a, r: -np.sin(a),)),
    "tanh": Operation(np.tanh, (lambda a, r: 1 - r * r,)),
    "arctan": Operation(np.arctan, (lambda a, r: 1 / (1 + a * a),)),
    "arcsinh": Operation(np.arcsinh, (lambda a, r: 1 / np.sqrt(1 + a * a),)),
    "sign": Operation(np.sign, (_zero,)),
}

COMPOSITES: dict[str, Callable[..., Any]] = {
    "positive": lambda a: a,
    "negative": lambda a: -1.0 * a,
    "reciprocal": lambda a: 1 / a,
    "square": lambda a: a * a,
    "sqrt": lambda a: a**0.5,
    "absolute": lambda a: a * np.sign(a),
    "hypot": lambda a, b: np.sqrt(a * a + b * b),
    "log10": lambda a: np.log(a) / math.log(10),
    "log2": lambda a: np.log(a) / math.log(2),
    "tan": lambda a: np.sin(a) / np.cos(a),
    "sinh": lambda a: (np.expm1(a) - np.expm1(-a)) / 2,
    "cosh": lambda a: (np.exp(a) + np.exp(-a)) / 2,
}
"""NumPy functions that expressions take by writing them with the operations above."""
