"""Stages that rework columns."""

from dataclasses import dataclass
from functools import singledispatch
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.events.stages.base import Stage


@dataclass(frozen=True, eq=False)
class MarkMissing(Stage):
    """NaN in place of a marker such as −999, even if it was stored in single precision."""

    marker: float

    def __call__(self, x: Any) -> Any:
        return np.where(abs(x - self.marker) > 1e-7 * abs(self.marker), x, np.nan)


@dataclass(frozen=True, eq=False)
class Fill(Stage):
    """A usual value in place of NaN, and a new column of 0 or 1 for each flagged one."""

    usual: Array
    flagged: Array

    def __call__(self, x: Any) -> Any:
        filled = np.where(np.isnan(x), self.usual, x)
        if not len(self.flagged):
            return filled
        flags = np.where(np.isnan(np.take(x, self.flagged, axis=1)), 1.0, 0.0)
        return np.concatenate([filled, flags], axis=1)


@dataclass(frozen=True, eq=False)
class Rescale(Stage):
    centre: Array
    factor: Array

    def __call__(self, x: Any) -> Any:
        return (x - self.centre) * self.factor


@dataclass(frozen=True, eq=False)
class Affine(Stage):
    matrix: Array
    bias: Array

    def __call__(self, x: Any) -> Any:
        return x @ self.matrix + self.bias


@dataclass(frozen=True, eq=False)
class Harmonics(Stage):
    """Appends the amplitudes of the discrete Fourier transform along each row."""

    cosines: Array
    sines: Array

    def __call__(self, x: Any) -> Any:
        real, imaginary = x @ self.cosines, x @ self.sines
        return np.concatenate([x, np.sqrt(real * real + imaginary * imaginary)], axis=1)


@dataclass(frozen=True, eq=False)
class Logit(Stage):
    """The log odds of a share, which is first drawn a little towards a half."""

    def __call__(self, x: Any) -> Any:
        return np.log((x + 0.002) / (1.002 - x))


@dataclass(frozen=True, eq=False)
class Interpolate(Stage):
    """A broken line for each column, level beyond its ends."""

    knots: tuple[Array, ...]
    values: tuple[Array, ...]

    def __call__(self, x: Any) -> Any:
        return np.where(np.isnan(x), x, interpolated(x, self))


@singledispatch
def interpolated(x: Any, lines: Interpolate) -> Any:
    return np.array(list(map(np.interp, x.T, lines.knots, lines.values, strict=True))).T


@dataclass(frozen=True, eq=False)
class Boxes(Stage):
    """How many of the nested (boxes, columns) windows low < x ≤ high hold the event."""

    low: Array
    high: Array

    def __call__(self, x: Any) -> Any:
        x = np.expand_dims(x, 1)
        inside = np.where(x > self.high, 0.0, np.where(x > self.low, 1.0, 0.0))
        return np.sum(np.min(inside, axis=2), axis=1, keepdims=True)
