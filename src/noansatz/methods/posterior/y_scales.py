"""The scales of y that a function chooses from: a ladder from linear to logarithmic."""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.unknowns import Function
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.results.chain_rule import chain_rule

RUNGS = 5
_CHANCES = np.array([0.4, 0.1, 0.1, 0.1, 0.3])
_LEAST_RATIO = 1.5
_SIGNIFICANT = 3.0
_HEADROOM = 5.0


class Sketch(NamedTuple):
    """A rough look at a function's core, at its sites.

    Attributes:
        share: The part of the data on each site.
        resolution: The change of the core that moves a datum there by its error.
        unexplained: The size of the change that the data still ask for.
    """

    values: Array
    share: Array
    resolution: Array
    unexplained: float = 0.0


def y_scales(function: Function, sketch: Sketch) -> Array:
    """(rungs, 6) rows of `Model.warps`, each standardised to the sketch."""
    seen = sketch.share > 0.01 * np.mean(sketch.share)
    values, share, resolution = sketch.values[seen], sketch.share[seen], sketch.resolution[seen]
    if function.positive:
        values = np.maximum(values, resolution / 3)
    size = abs(values)
    largest = max(size.max(), resolution.min(), sketch.unexplained)
    vague = size < _SIGNIFICANT * resolution
    # A knee below the errors would make the warp steep where the data say nothing.
    least = 2 * resolution[vague].min() if vague.any() else size.min() / 30
    knees = np.geomspace(largest / 2, min(max(least, size.min()), largest / 2), RUNGS - 1)[:-1]
    ceiling = _HEADROOM * largest * (largest / min(max(least, size.min()), largest)) ** 0.2

    if function.positive:
        rungs = [(shapes.SOFTPLUS, min(least / 4, knees[-1]))]
        rungs += [(shapes.SOFTPLUS, knee) for knee in knees[::-1]] + [(shapes.EXPONENTIAL, largest)]
    else:
        rungs = [(shapes.LINEAR, largest)] + [(shapes.SINH, knee) for knee in (*knees, least)]
    narrow = largest < _LEAST_RATIO * size.min() or (least > largest / 3 and not function.positive)
    if function.y_scale != "auto" or narrow:
        rungs = [rungs[-1 if function.y_scale == "log" else 0]]

    warps = np.zeros((len(rungs), 6))
    for warp, (kind, knee), chance in zip(warps, rungs, _CHANCES, strict=False):
        warp[:] = kind, knee, ceiling / knee, 0, 1, np.log(chance)
        u, slope = unwarped(warp, values)
        warp[at.OFFSET], spread = _level_and_spread(u, share, resolution / slope)
        warp[at.SPREAD] = np.hypot(spread, min(sketch.unexplained, largest) / np.max(slope))
    return warps


def unwarped(warp: Array, values: Array) -> tuple[Array, Array]:
    """The network's outputs that give `values`, and the warp's slopes there."""
    kind, knee, ceiling = int(warp[at.WARP]), warp[at.KNEE_OF_WARP], warp[at.CEILING]
    u = size = values / knee
    if kind in (shapes.SINH, shapes.EXPONENTIAL):
        size = size / np.maximum(1 - (size / ceiling) ** 4, 0.01) ** 0.25
    if kind in (shapes.EXPONENTIAL, shapes.SOFTPLUS):
        size = np.maximum(size, 1e-30)
        u = np.log(size) if kind == shapes.EXPONENTIAL else size + np.log(-np.expm1(-size))
    elif kind == shapes.SINH:
        u = np.arcsinh(size)
        value, slope = chain_rule(shapes.sinh, [u, 1.0], ceiling)
        u = u + np.clip((values / knee - value) / slope, -0.1, 0.1)
    slope = chain_rule(shapes.WARPS[kind], [u, 1.0], ceiling)[1]
    return (u - warp[at.OFFSET]) / warp[at.SPREAD], knee * warp[at.SPREAD] * slope


def _level_and_spread(values: Array, share: Array, errors: Array) -> tuple[float, float]:
    """A mean and a standard deviation in which vague values count for little."""
    order = np.argsort(errors)
    below = np.cumsum(share[order])
    usual = spread = errors[order[np.searchsorted(below, below[-1] / 2)]]
    for _ in range(4):
        weights = share / (1 + (errors / spread) ** 2)
        level = np.average(values, weights=weights)
        spread = np.hypot(np.sqrt(np.average((values - level) ** 2, weights=weights)), usual)
    return float(level), float(spread)
