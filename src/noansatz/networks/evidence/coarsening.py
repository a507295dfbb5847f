"""A smaller χ² that agrees with a large one for every smooth network.

The range of x is cut into panels. Within each, a network is taken to be the polynomial through its
values at a few nodes. These are the Gauss nodes of the data's own weights, for which independent
points stay independent.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from noansatz.data.arrays import Array
from noansatz.networks.evidence.misfit import Misfit

_NODES_PER_PANEL = 6


class _Interpolation(NamedTuple):
    """Each point's value is the sum of (points, 6) `shares` of the values at its `nodes`, in x."""

    x: Array
    nodes: Array
    shares: Array


def coarsened(misfit: Misfit, panels: int, anchors: Array) -> Misfit:
    """The same χ² on about six nodes a panel; `misfit` itself where that would save little.

    A node belongs to the panel of its anchor, which keeps the nodes of a difference together.
    """
    if not (misfit.pointwise and misfit.matrix.data.all()):
        smaller = _of_combinations(misfit, panels, anchors)
    elif len(misfit.target) > _NODES_PER_PANEL * panels:
        smaller = _of_points(misfit, panels, anchors)
    else:
        return misfit
    return smaller if _cost(smaller) < 0.75 * _cost(misfit) else misfit


def _cost(misfit: Misfit) -> int:
    rows, nodes = misfit.matrix.shape
    plain = misfit.pointwise and misfit.by_parameter is None
    return 12 * rows if plain else 12 * nodes + 4 * rows + misfit.staged.nnz


def _sides(misfit: Misfit) -> Array:
    """(rows, parameters + 1) the columns that no network changes."""
    slopes = () if misfit.by_parameter is None else (misfit.by_parameter,)
    return np.column_stack([*slopes, misfit.target])


def _of_points(misfit: Misfit, panels: int, anchors: Array) -> Misfit:
    read, strength, sides = misfit.matrix.indices, misfit.matrix.data, _sides(misfit)
    x, nodes, shares = _interpolation(misfit.x[read], strength, anchors[read], panels)
    # The columns of the interpolated matrix are orthogonal.
    entries = strength[:, None] * shares
    lengths = np.sqrt(np.bincount(nodes.ravel(), entries.ravel() ** 2))
    entries /= lengths[nodes]
    inside = np.transpose(
        [np.bincount(nodes.ravel(), (entries * side[:, None]).ravel()) for side in sides.T]
    )
    outside = sides - np.einsum("pn,pnk->pk", entries, inside[nodes])
    return _with_sides(Misfit.of_points(x, 0 * x, 1 / lengths, misfit.rest), inside, outside)


def _of_combinations(misfit: Misfit, panels: int, anchors: Array) -> Misfit:
    read, sides = np.flatnonzero(abs(misfit.matrix).sum(axis=0)), _sides(misfit)
    x, nodes, shares = _interpolation(misfit.x[read], np.ones(len(read)), anchors[read], panels)
    places = np.repeat(read, _NODES_PER_PANEL), nodes.ravel()
    matrix = misfit.matrix @ sparse.csr_array((shares.ravel(), places), (len(misfit.x), len(x)))
    if matrix.shape[0] <= len(x):
        return replace(misfit, x=x, matrix=matrix)
    triangle = np.asarray(np.linalg.qr(np.column_stack([matrix.toarray(), sides]), mode="r"))
    rows, sides = triangle[: len(x), : len(x)], triangle[:, len(x) :]
    rows[np.abs(rows) < 1e-14 * np.abs(rows).max(axis=0)] = 0
    smaller = Misfit(x, sparse.csr_array(rows), 0 * x, misfit.rest)
    return _with_sides(smaller, sides[: len(x)], sides[len(x) :])


def _with_sides(misfit: Misfit, inside: Array, outside: Array) -> Misfit:
    """With `_sides` in its own rows, and in further rows that no network reaches."""
    count = inside.shape[1] - 1
    if not count:
        return replace(misfit, target=inside[:, 0], rest=misfit.rest + np.sum(outside**2))
    # Those rows narrow and move the parameters' prior.
    prior = np.eye(count + 1) * (np.arange(count + 1) < count)
    triangle = np.asarray(np.linalg.qr(np.vstack([outside, prior]), mode="r"))
    slopes = np.linalg.solve(triangle[:count, :count].T, inside[:, :count].T).T
    target = inside[:, count] - slopes @ triangle[:count, count]
    rest = misfit.rest + triangle[count, count] ** 2
    return replace(misfit, target=target, rest=rest, by_parameter=slopes)


def _panels(x: Array, panels: int) -> Array:
    """The panel of each x. None is wide, and none holds a large part of the points."""
    rising = np.sort(x)
    width = rising[-1] - rising[0] or 1
    progress = (np.searchsorted(rising, x) / len(x) + (x - rising[0]) / width) / 2
    panel = (progress * panels).astype(int)
    return (np.cumsum(np.bincount(panel) > 0) - 1)[panel]


def _interpolation(x: Array, strength: Array, anchors: Array, panels: int) -> _Interpolation:
    """From the Gauss nodes for the weights strength²; in a panel with few x, from those x."""
    panel = _panels(anchors, panels)
    order = np.lexsort((x, panel))
    x, strength, panel = x[order], strength[order], panel[order]
    sizes = np.bincount(panel)
    first = np.cumsum(sizes) - sizes
    # The rank of each x among the distinct ones of its panel.
    rank = np.cumsum(np.concatenate([[False], x[1:] != x[:-1]]))
    rank -= rank[first][panel]
    last = first + sizes - 1
    counts = np.minimum(rank[last] + 1, _NODES_PER_PANEL)
    few = (rank[last] < _NODES_PER_PANEL)[panel]

    centre, half_width = (x[last] + x[first]) / 2, (x[last] - x[first]) / 2
    t = (x - centre[panel]) / np.where(few, 1, half_width[panel])
    places, shares = _gauss_nodes(t, strength, panel, np.arange(len(x)) - first[panel])
    places = centre[:, None] + half_width[:, None] * places
    own = np.arange(_NODES_PER_PANEL)
    places[panel[few], rank[few]], shares[few] = x[few], rank[few, None] == own
    nodes = (np.cumsum(counts) - counts)[:, None] + np.minimum(own, counts[:, None] - 1)
    back = np.argsort(order)
    return _Interpolation(places[own < counts[:, None]], nodes[panel[back]], shares[back])


def _gauss_nodes(t: Array, strength: Array, panel: Array, place: Array) -> tuple[Array, Array]:
    """(panels, 6) nodes and (points, 6) shares, for points at t in [−1, 1] of their panels."""
    # All panels at once, each filled up with points that have no strength.
    table = np.zeros((2, panel[-1] + 1, max(place.max() + 1, _NODES_PER_PANEL), 1))
    table[:, panel, place, 0] = t, strength
    powers = np.polynomial.legendre.legvander(table[0, ..., 0], _NODES_PER_PANEL - 1)
    orthonormal = np.linalg.qr(table[1] * powers).Q
    nodes, rotation = np.linalg.eigh(orthonormal.swapaxes(1, 2) @ (table[0] * orthonormal))
    cardinal = orthonormal @ rotation
    cardinal *= table[1].swapaxes(1, 2) @ cardinal
    return nodes, cardinal[panel, place] / strength[:, None]
