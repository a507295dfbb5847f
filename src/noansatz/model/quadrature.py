"""Integrals, bin averages and derivatives as weighted sums of a curve's values."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array, finite
from noansatz.data.errors import InputError

_NODES_IN_PANEL = 8
_PANELS = 32
_NODES_OVER_BINS = 128
_MOST_HALVED_AT_ONCE = 256
_KNOWN_TOLERANCE, _FINEST_FOR_KNOWN = 1e-6, 1e-7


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
    # Half of a panel between neighbouring floats has no width.
    return nodes, weights * (high - low) / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)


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


class Refined(NamedTuple):
    """Integrals of several curves.

    Attributes:
        edges: Of panels that are fine enough.
        doubt: The change at the last halving of those that are not.
    """

    integrals: Array
    edges: Array
    doubt: float


def refined(
    curves: Callable[[Array], Array],
    edges: Array,
    tolerance: Callable[[Array], Array | float],
    finest: float,
) -> Refined:
    """Halve panels until that hardly changes the integrals, or they are `finest` of the range.

    `curves` gives (curves, n) values. `tolerance` takes (curves, parts) of their integrals.
    """

    def integrals(low: Array, high: Array) -> Array:
        nodes, weights = panel_rule(low, high)
        values = curves(nodes.ravel())
        return np.einsum("mpn,pn->mp", values.reshape(len(values), *nodes.shape), weights)

    low, high, most = edges[:-1], edges[1:], _MOST_HALVED_AT_ONCE + len(edges)
    least = finest * (edges[-1] - edges[0])
    coarse = integrals(low, high)
    total, doubt = np.zeros(len(coarse)), 0.0
    while len(low):
        middle = (low + high) / 2
        left, right = integrals(low, middle), integrals(middle, high)
        change = abs(left + right - coarse)
        allowed = np.reshape(tolerance(np.column_stack([total, left, right])), (-1, 1))
        is_rough = np.mean(change / (allowed + 1e-300), axis=0) > 1
        again = is_rough & (high - low > np.maximum(least, 1e-12 * abs(middle)))
        again &= 2 * again.sum() <= most
        doubt += change[:, is_rough & ~again].mean(axis=0).sum()
        total += (left + right)[:, ~again].sum(axis=1)
        coarse, edges = (
            np.hstack([left[:, again], right[:, again]]),
            np.union1d(edges, middle[again]),
        )
        low, high = np.r_[low[again], middle[again]], np.r_[middle[again], high[again]]
    return Refined(total, edges, doubt)


def edges_for_known(factors: Callable[[Array], Array], a: float, b: float) -> Array:
    """Edges that resolve the known factors of an integrand, such as a narrow kernel."""
    edges = panel_edges(a, b)
    if len(edges) == 1 or not len(factors(edges[:2])):
        return edges

    def tolerance(integrals: Array) -> Array:
        return _KNOWN_TOLERANCE * abs(integrals).sum(axis=1)

    with np.errstate(all="ignore"):
        return refined(factors, edges, tolerance, _FINEST_FOR_KNOWN).edges


def integration_rule(edges: Array) -> tuple[Array, Array]:
    """Nodes and weights of the integral over these panels."""
    if len(edges) == 1:
        return edges, np.zeros(1)
    nodes, weights = panel_rule(edges[:-1], edges[1:])
    return nodes.ravel(), weights.ravel()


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
