"""Curves as small tables: the mean, and the leading joint variations, on adaptive grids."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.output.extent import Extent, rounded, spaced
from noansatz.results.joint import joint_deviations

# In units of the local standard deviation.
_MEAN_TOLERANCE = 0.003
_OVERLAP_TOLERANCE = 0.005
_VARIATION_TOLERANCE = 0.025
_CORRELATION_TOLERANCE = 0.011
# Beside a closed band at an end, a cubic magnifies by three on any grid.
_MOST_MAGNIFICATION = 4

_ROUNDING = 5e-16
_FIRST_NODES = 13
_MOST_MEAN_NODES = 2000
_MOST_VARIATION_NODES = 1000
_STEPS_IN_BAND = 400
_CHECKED_COLUMNS = 400


@dataclass(frozen=True, eq=False)
class CurveTable:
    """A curve, to be read by `interpolate`.

    Attributes:
        mean_nodes, means: (m,) the mean.
        nodes, scales, steps: (n,), (n,) and (n, variations); a variation is scale × step.
        miss: The largest error of the mean or the standard deviation between the nodes, in
            units of the standard deviation.
    """

    mean_nodes: Array
    means: Array
    nodes: Array
    scales: Array
    steps: Array
    miss: float


def interpolate(nodes: Array, rows: Array, x: Array) -> Array:
    """(..., len(x)) values of the cubic through the four nodes around each x."""
    near = np.clip(np.searchsorted(nodes, x, "right") - 2, 0, len(nodes) - 4) + np.c_[:4]
    total = np.zeros((*rows.shape[:-1], len(x)))
    for own in range(4):
        others = nodes[np.delete(near, own, axis=0)]
        total += rows[..., near[own]] * np.prod((x - others) / (nodes[near[own]] - others), axis=0)
    return total


def tabulate(extents: Sequence[Extent], ranges: Sequence[tuple[float, float]]) -> list[CurveTable]:
    """Tables of curves of one fit, whose variations belong together."""
    grids = [_Grid(extent, *ends) for extent, ends in zip(extents, ranges, strict=True)]
    chosen = [grid.refined(grid.variation_miss, _MOST_VARIATION_NODES) for grid in grids]
    # Nodes come first, then the points between them at which the table is checked.
    points = [np.r_[nodes, grid.probes(nodes)] for grid, nodes in zip(grids, chosen, strict=True)]
    estimates = [extent.curve.at(x) for extent, x in zip(extents, points, strict=True)]
    deviations = joint_deviations(estimates)
    bands = [grid.band(x) for grid, x in zip(grids, points, strict=True)]
    units = [rows / band for rows, band in zip(deviations, bands, strict=True)]
    spanning = [unit[:, : len(nodes)] for unit, nodes in zip(units, chosen, strict=True)]
    directions = _leading_directions(np.hstack(spanning), np.hstack(units))
    return [
        grid.table(nodes, directions.T @ rows[:, : len(nodes)])
        for grid, nodes, rows in zip(grids, chosen, deviations, strict=True)
    ]


def _leading_directions(spanning: Array, checked: Array) -> Array:
    """The fewest principal directions that keep the correlations of the checked columns."""
    directions = np.linalg.svd(spanning, full_matrices=False)[0]
    parts = directions.T @ checked
    # Where a constraint closes the band, there is no correlation to keep.
    open_band = parts[:, np.linalg.norm(parts, axis=0) > 0.5]

    def is_enough(count: int) -> bool:
        worst = np.argsort(-np.linalg.norm(open_band[count:], axis=0))[:_CHECKED_COLUMNS]
        whole, kept = _unit(open_band), _unit(open_band[:count])
        miss = whole[:, worst].T @ whole - kept[:, worst].T @ kept
        return bool(abs(miss).max(initial=0) < _CORRELATION_TOLERANCE)

    count = 1 + bisect_left(range(1, len(parts)), True, key=is_enough)
    return (directions * np.where(parts.sum(axis=1) < 0, -1, 1))[:, :count]


def _unit(columns: Array) -> Array:
    sizes = np.hypot.reduce(columns, axis=0, initial=0)
    return columns / np.where(sizes > 0, sizes, 1)


class _Grid:
    """One curve over a range, computed once at each point that is asked for."""

    def __init__(self, extent: Extent, low: float, high: float) -> None:
        self._curve = extent.curve
        self._known: dict[float, Array] = {}
        self._pinned = extent.pinned[(extent.pinned >= low) & (extent.pinned <= high)]
        first = spaced(low, high, _FIRST_NODES, extent.is_logarithmic)
        crowded = (abs(first[1:-1, None] - self._pinned) < np.diff(first)[1:, None] / 4).any(axis=1)
        self._first = np.unique([low, high, *first[1:-1][~crowded], *self._pinned])
        sites = extent.sites[(extent.sites > low) & (extent.sites < high)]
        self._sites = np.r_[sites, extent.curve.landmarks(low, high)]

    def _columns(self, x: Array) -> Array:
        """The mean, the standard deviation and then the deviations, as rows."""
        if new := [point for point in dict.fromkeys(x.tolist()) if point not in self._known]:
            estimate = self._curve.at(new)
            if (bad := ~np.isfinite(estimate.members).all(axis=0)).any():
                raise InputError(
                    f"the curve is not finite at x = {new[bad.argmax()]:g}; choose a narrower range"
                )
            rows = [estimate.value, estimate.std, estimate.measure.deviations(estimate.members)]
            self._known.update(zip(new, np.vstack(rows).T, strict=True))
        return np.array([self._known[point] for point in x.tolist()]).T

    def band(self, x: Array) -> Array:
        """The standard deviation, but not less than can be told from rounding."""
        mean, std = self._columns(x)[:2]
        order = np.argsort(x)
        padded = np.pad(std[order], 2, "edge")
        nearby = np.lib.stride_tricks.sliding_window_view(padded, 5).max(axis=1)
        band = np.maximum(std, 1e-3 * nearby[np.argsort(order)])
        return band + 1e-11 * abs(mean) * (band < _ROUNDING * abs(mean)) + 1e-300

    def probes(self, nodes: Array) -> Array:
        """Points between the nodes: in each interval, at the data, and close to constraints."""
        middles = _middles(nodes[:-1], nodes[1:])
        quarters = _middles(np.r_[nodes[:-1], middles], np.r_[middles, nodes[1:]])
        close = [
            (nodes[:-1] + np.diff(nodes) / 64)[np.isin(nodes[:-1], self._pinned)],
            (nodes[1:] - np.diff(nodes) / 64)[np.isin(nodes[1:], self._pinned)],
        ]
        return np.setdiff1d(np.concatenate([middles, quarters, self._sites, *close]), nodes)

    def mean_miss(self, nodes: Array, x: Array) -> Array:
        found = interpolate(nodes, self._columns(nodes)[0], x)
        return abs(found - self._columns(x)[0]) / self.band(x) / _MEAN_TOLERANCE

    def variation_miss(self, nodes: Array, x: Array) -> Array:
        """Errors and correlations feel only the part of a miss that overlaps other variations."""
        known, band = self._columns(nodes)[2:], self.band(x)
        exact = self._columns(x)[2:] / band
        miss = interpolate(nodes, known, x) / band - exact
        with_nodes = abs((known / self.band(nodes)).T @ miss).max(axis=0)
        overlap = np.maximum(with_nodes, abs(np.sum(exact * miss, axis=0)))
        size = np.linalg.norm(miss, axis=0)
        # A node with a far wider band would spread its rounding over its neighbours.
        magnified = abs(interpolate(nodes, np.diag(self._columns(nodes)[1]), x)).max(axis=0) / band
        limits = [[_OVERLAP_TOLERANCE], [_VARIATION_TOLERANCE], [_MOST_MAGNIFICATION]]
        return np.max(np.array([overlap, size, magnified]) / limits, axis=0)

    def refined(self, miss: Callable[[Array, Array], Array], most: int) -> Array:
        """Nodes between which the miss stays below one; intervals are halved, the worst first."""
        nodes = self._first
        while len(nodes) < most:
            probes, worst = self.probes(nodes), np.zeros(len(nodes) - 1)
            np.maximum.at(worst, np.searchsorted(nodes, probes) - 1, miss(nodes, probes))
            split = np.argsort(-worst)[: min(np.count_nonzero(worst > 1), most - len(nodes))]
            finer = np.union1d(nodes, _middles(nodes[split], nodes[split + 1]))
            if len(finer) == len(nodes):
                break
            nodes = finer
        return nodes

    def table(self, nodes: Array, variations: Array) -> CurveTable:
        """The table with (variations, n) values at the nodes, rounded and checked."""
        steps = np.round(_STEPS_IN_BAND * _unit(variations))
        # The variations that are kept take up the variance of those left out.
        scales = self._columns(nodes)[1] / np.maximum(np.linalg.norm(steps, axis=0), 1)
        scales = rounded(scales, 2e-4 * scales)
        mean_nodes = self.refined(self.mean_miss, _MOST_MEAN_NODES)
        means = rounded(self._columns(mean_nodes)[0], 1e-4 * self.band(mean_nodes))
        x = np.union1d(self.probes(nodes), self.probes(mean_nodes))
        error = np.hypot.reduce(interpolate(nodes, steps * scales, x), axis=0, initial=0)
        found = np.array([interpolate(mean_nodes, means, x), error])
        miss = np.max(abs(found - self._columns(x)[:2]) / self.band(x))
        return CurveTable(mean_nodes, means, nodes, scales, steps.T.astype(int), float(miss))


def _middles(low: Array, high: Array) -> Array:
    """Halfway, on a logarithmic scale where an interval spans a large factor."""
    wide = (low > 0) & (high > 3 * low)
    middles = np.where(wide, np.sqrt(abs(low)) * np.sqrt(abs(high)), (low + high) / 2)
    return rounded(middles, (middles - low) / 10)
