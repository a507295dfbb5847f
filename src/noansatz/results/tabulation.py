"""Many points of a curve from few: a spline through nodes that are added until it is right."""

from collections.abc import Callable

import numpy as np

from noansatz.data.arrays import Array

MANY_POINTS = 4000
"""From this many points on, in one column, summaries of a curve are interpolated."""

_FIRST_NODES = 97
_TOLERANCE = 1e-4


def interpolated(
    summary: Callable[[Array], tuple[Array, Array]],
    points: Array,
    landmarks: Array,
    checked: slice = slice(None),
) -> Array:
    """(rows, n) summaries of a curve at (n,) points.

    Args:
        summary: Gives (rows, m) values at (m,) points, and the (m,) scale of their errors.
        landmarks: Where the curve has narrow features.
        checked: The rows that must come out right to a small part of that scale.
    """
    from scipy.interpolate import CubicSpline

    wanted, position = np.unique(points, return_inverse=True)
    by_rank = np.linspace(0, len(wanted) - 1, _FIRST_NODES).astype(int)
    places = np.r_[np.linspace(wanted[0], wanted[-1], _FIRST_NODES), landmarks]
    by_value = np.searchsorted(wanted[:-1], places)
    nodes = np.union1d(by_rank, by_value)
    values = summary(wanted[nodes])[0]
    doubtful = np.diff(nodes) > 1
    while doubtful.any() and np.isfinite(values).all():
        middles = (nodes[:-1] + nodes[1:])[doubtful] // 2
        exact, scale = summary(wanted[middles])
        miss = abs(
            CubicSpline(wanted[nodes], values[checked], axis=1)(wanted[middles]) - exact[checked]
        )
        wrong = middles[(miss > _TOLERANCE * scale + 1e-13 * abs(exact[checked])).any(axis=0)]
        order = np.argsort(np.concatenate([nodes, middles]))
        nodes, values = (
            np.concatenate([nodes, middles])[order],
            np.hstack([values, exact])[:, order],
        )
        beside_wrong = np.isin(nodes, wrong)
        doubtful = (beside_wrong[:-1] | beside_wrong[1:]) & (np.diff(nodes) > 1)
    if len(nodes) == len(wanted):
        return values[:, position]
    if not np.isfinite(values).all():
        return summary(points)[0]
    return CubicSpline(wanted[nodes], values, axis=1)(wanted)[:, position]
