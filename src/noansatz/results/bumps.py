"""A search for narrow peaks and dips in what a curve leaves unexplained."""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array

_NARROWEST = 3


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


def beyond_chance(points: int, odds: float) -> float:
    """A significance that noise in so many points reaches less than once in `odds` data sets."""
    return float(np.sqrt(2 * np.log(points * odds / 2)))
