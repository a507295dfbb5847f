"""Integrals, bin averages and derivatives as weighted sums of a curve's values."""

import math
from functools import cache

import numpy as np

from noansatz.data.arrays import Array, finite
from noansatz.data.errors import InputError

_NODES_IN_PANEL = 8
_PANELS = 32
_NODES_OVER_BINS = 128


@cache
def _legendre(count: int) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def panel_rule(low: Array, high: Array, count: int = _NODES_IN_PANEL) -> tuple[Array, Array]:
    """(panels, count) Gauss–Legendre nodes and weights; logarithmic in panels that span decades."""
    unit_nodes, unit_weights = _legendre(count)
    low, high = low[:, None], high[:, None]
    wide = (low > 0) & (high > 3 * low)
    span = np.log(np.divide(high, low, out=np.ones_like(low), where=wide))
    nodes = np.where(wide, low * np.exp(span * unit_nodes), low + (high - low) * unit_nodes)
    weights = np.where(wide, nodes * span, high - low) * unit_weights
    return nodes, weights * (high - low) / weights.sum(axis=1, keepdims=True)


def panel_edges(a: float, b: float) -> Array:
    """Edges from the lower to the higher limit, closer together where x nears zero."""
    limits = finite([a, b], "the limits of an integral")
    if limits.shape != (2,):
        raise InputError("the limits of an integral must be two numbers")
    low, high = sorted(limits)
    edges = np.linspace(low, high, _PANELS + 1)
    if 0 <= low < edges[1] / 3:
        graded = edges[1] * 2.0 ** -np.r_[1, 2, 4, 6, 9, 12 : 33 if low == 0 else 1000 : 4]
        return np.unique([*edges, *graded[graded > 2 * low]])
    return edges if high > low else edges[:1]


def integration_rule(a: float, b: float) -> tuple[Array, Array]:
    """Nodes and weights of the integral from a to b."""
    edges = panel_edges(a, b)
    if len(edges) == 1:
        return edges, np.zeros(1)
    nodes, weights = panel_rule(edges[:-1], edges[1:])
    return nodes.ravel(), math.copysign(1, b - a) * weights.ravel()


def averaging_rule(bins: Array) -> tuple[Array, Array]:
    """(bins, nodes) points and weights of the average over each bin."""
    count = int(np.clip(_NODES_OVER_BINS // len(bins), 2, 16))
    widths = bins[:, 1] - bins[:, 0]
    # One wide bin among narrow ones still needs its share of nodes.
    widest = widths.max() / (bins.max() - bins.min())
    count = max(count, min(math.ceil(64 * widest), 8))
    nodes, weights = panel_rule(bins[:, 0], bins[:, 1], count)
    return nodes, weights / widths[:, None]


def difference_rule(points: Array, order: int, scale: Array) -> tuple[Array, Array]:
    """(points, nodes) central differences for a curve that is smooth over `scale`."""
    reach = (order + 1) // 2 + 1
    offsets = np.arange(-reach, reach + 1.0)
    # A power of two adds to x without rounding.
    step = 2.0 ** np.round(np.log2(scale * 10.0 ** -(2 + 2 / order**1.5)))[:, None]
    moments = np.eye(len(offsets))[order] * math.factorial(order)
    weights = np.linalg.solve(np.vander(offsets, increasing=True).T, moments)
    return points[:, None] + step * offsets, weights / step**order
