"""Exact derivatives of composed functions, by Taylor series.

A series is a list of arrays: entry k is the k-th derivative by x, over k!.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.evaluation import evaluate
from noansatz.model.expressions import Expression, apply, x

Series = list[Any]


def identity(points: Array, order: int) -> Series:
    """The series of x itself."""
    return [points, np.ones_like(points), *[np.zeros_like(points)] * order][: order + 1]


def product(a: Series, b: Series) -> Series:
    return [sum(a[j] * b[k - j] for j in range(k + 1)) for k in range(len(a))]


def chained(outer: Sequence[Array], inner: Series) -> Series:
    """f(inner), given f and its derivatives at inner[0]."""
    step: Series = [0.0, *inner[1:]]
    result: Series = [outer[0], *[0.0] * (len(inner) - 1)]
    power = step
    for k in range(1, len(inner)):
        terms = zip(result[k:], power[k:], strict=True)
        result[k:] = [total + outer[k] / math.factorial(k) * term for total, term in terms]
        power = product(power, step)
    return result


def composed(formula: Expression, inner: Series) -> Series:
    """formula(inner), for a formula in x."""
    outer = [evaluate(formula.derivative(k), lambda _: inner[0]) for k in range(len(inner))]
    return chained([np.broadcast_to(part, inner[0].shape) for part in outer], inner)


def last_derivative(series: Series) -> Array:
    return series[-1] * math.factorial(len(series) - 1)


def axis(points: Array, floor: float | None, order: int = 0) -> Series:
    """x, or with a floor arcsinh(x / floor): a logarithm that turns linear below the floor."""
    series = identity(points, order)
    return series if floor is None else composed(apply("arcsinh", x / floor), series)
