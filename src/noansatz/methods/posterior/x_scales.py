"""The scales of x that a function's units choose from."""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.support import Support
from noansatz.model.unknowns import Function
from noansatz.networks.posterior.arrays import HALF_RANGE
from noansatz.networks.posterior.shapes import coordinate

SCALES = 5
_CELLS, _MOST_CELLS = 128, 2**16
_LINEAR_CHANCE = 0.5
_LEAST_RATIO = 2.5


class XScales(NamedTuple):
    """Scale 0 is linear; the others are logarithmic above ever higher floors.

    Attributes:
        axes: (columns, scales, 4) floor, middle, width and prior probability.
        coordinates: (columns, scales, sites).
        spacings: (columns, scales, cells) from each place to the second nearest datum.
        highest_frequency: That the data can follow.
    """

    axes: Array
    coordinates: Array
    spacings: Array
    highest_frequency: float


def x_scales(function: Function, sites: Array, anchors: Array, support: Support) -> XScales:
    columns = sites.shape[1]
    axes, coordinates = np.empty((columns, SCALES, 4)), np.empty((columns, SCALES, len(sites)))
    spacings = np.empty((columns, SCALES, _cells(sites)))
    fixed = np.reshape([point for point, _ in function.fix], (-1, columns))
    for column in range(columns):
        places = _places(anchors[:, column], support.share, 1 / columns)
        ends = [support.low[column], support.high[column], *fixed[:, column]]
        low, high = min(ends), max(ends)
        if low == high:
            low, high = (low / 2, 3 * low / 2) if low > 0 else (low - 1 + low / 2, 1 + low / 2)
        # Evenly spread data that stop just short of zero are soon asked about zero itself.
        nearly = low < high / 20 < np.median(places) / 4
        reaches_zero = low <= 0 or nearly or (anchors[:, column] == 0).any()
        floors, chances = _floors(function, places, low, high, reaches_zero)
        for scale, floor in enumerate(floors):
            bottom, top = coordinate(np.array([low, high]), floor, 0, 1)
            axis = floor, bottom + (top - bottom) / 2, (top - bottom) / (2 * HALF_RANGE)
            axes[column, scale] = *axis, chances[scale]
            coordinates[column, scale] = coordinate(sites[:, column], *axis)
            spacings[column, scale] = _spacings(coordinate(places, *axis), spacings.shape[2])
    return XScales(axes, coordinates, spacings, max(0.5 * len(places), 2.0))


def _places(x: Array, share: Array, power: float) -> Array:
    """One x for each datum; repeats count once."""
    distinct, index = np.unique(x, return_inverse=True)
    below = np.cumsum(np.minimum(np.bincount(index, share), 1))
    count = max(min(round(below[-1]), round(share.sum() ** power)), 1)
    return np.unique(distinct[np.searchsorted(below, (np.arange(count) + 0.5) / count * below[-1])])


def _floors(
    function: Function, places: Array, low: float, high: float, reaches_zero: bool
) -> tuple[Array, Array]:
    linear = {"linear": 1.0, "log": 0.0, "auto": _LINEAR_CHANCE}[function.x_scale]
    if function.x_scale == "auto" and (low < 0 or high < _LEAST_RATIO * low):
        linear = 1.0
    if linear == 1:
        return np.zeros(SCALES), np.eye(SCALES)[0]
    least = places[places > 0].min(initial=high) if reaches_zero else low
    below = 1 if low <= 0 else 0.2 if reaches_zero else min(0.3 * (low / high) ** 0.3, 0.15)
    lowest = function.x_floor or below * least
    if function.x_scale == "log":
        return np.r_[0, np.full(SCALES - 1, lowest)], np.eye(SCALES)[1]
    floors = np.geomspace(lowest, max(high / 6, lowest), SCALES - 1)
    shares = np.ones(SCALES - 1)
    shares[0] = 1 if reaches_zero else SCALES - 2
    if reaches_zero and low > 0 and not function.x_floor:
        # A floor below the data leaves the intercept free, so the data must ask for it.
        floors[1:], shares[0] = np.geomspace(least, max(high / 6, least), SCALES - 2), 0.1
    return np.r_[0, floors], np.r_[linear, (1 - linear) * shares / shares.sum()]


def _cells(sites: Array) -> int:
    """Enough to follow the spacing of many sites, which crowd where there are narrow lines."""
    x = np.unique(sites[:, 0])
    if len(x) <= 2 * _CELLS or sites.shape[1] > 1:
        return _CELLS
    return int(np.clip(4 * (x[-1] - x[0]) / (x[8:] - x[:-8]).min(), _CELLS, _MOST_CELLS))


def _spacings(places: Array, count: int) -> Array:
    cells = HALF_RANGE * ((np.arange(count) + 0.5) / count * 2 - 1)
    padded, index = np.r_[-np.inf, -np.inf, places, np.inf, np.inf], np.searchsorted(places, cells)
    far_left, left, right, far_right = (abs(padded[index + k] - cells) for k in range(4))
    return np.minimum(np.minimum(np.maximum(left, right), 1.0), np.minimum(far_left, far_right))
