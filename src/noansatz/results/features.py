"""A search for narrow peaks, dips and fast waves in what a curve leaves unexplained."""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array

_NARROWEST = 3
_MOST_CELLS, _PADDING = 2**15, 4


class Bump(NamedTuple):
    """A run of places, and by how many standard deviations it asks to be moved."""

    significance: float
    start: int
    stop: int


def strongest_bump(slopes: Array, curvatures: Array) -> Bump:
    """From the derivatives of χ²/2 in the curve's value at each place, in the order of x."""
    slope, curvature = (np.concatenate([[0], np.cumsum(part)]) for part in (slopes, curvatures))
    # Behind a very precise point, the sums of the others are lost in rounding.
    floor, best, width = 1e-13 * curvature[-1] + 1e-300, Bump(0.0, 0, 0), _NARROWEST
    while width <= len(slopes) // 2:
        step = max(width // 6, 1)
        low, high = slice(0, -width, step), slice(width, None, step)
        squares = (slope[high] - slope[low]) ** 2 / (curvature[high] - curvature[low] + floor)
        start = step * int(np.argmax(squares))
        best = max(best, Bump(float(squares.max()) ** 0.5, start, start + width))
        width *= 2
    return best


class Wave(NamedTuple):
    """A multiple of cos(2π cycles t + phase), where t runs from 0 to 1 over the places."""

    significance: float
    cycles: float
    phase: float


def strongest_wave(x: Array, slopes: Array, curvatures: Array) -> Wave:
    """The highest peak of the periodogram, with the arguments of `strongest_bump` at sorted x."""
    cells = min(2 ** len(x).bit_length(), _MOST_CELLS)
    cell = np.rint((x - x[0]) / (x[-1] - x[0] or 1) * cells).astype(int)
    spectrum = np.fft.rfft(np.bincount(cell, slopes), _PADDING * cells)
    best = int(np.argmax(abs(spectrum[: _PADDING * len(x) // 2 + 1])))
    significance = abs(spectrum[best]) / np.sqrt(curvatures.sum() / 2 + 1e-300)
    return Wave(float(significance), best / _PADDING, float(np.angle(spectrum[best])))


def beyond_chance(points: int, odds: float) -> float:
    """A significance that noise in so many points reaches less than once in `odds` data sets."""
    return float(np.sqrt(2 * np.log(points * odds / 2)))
