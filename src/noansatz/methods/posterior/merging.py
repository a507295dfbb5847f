"""Many counts, summed into fewer wherever the curve is smooth.

A sum of Poisson counts is one itself, so the likelihood stays exact. Only the shape within a group
is given up, and each of the `panels` keeps as many groups as a cubic has coefficients.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.posterior.compression import (
    FEWEST_POINTS,
    has_even_sources,
    is_dense,
    with_fewer_points,
)
from noansatz.methods.posterior.panels import NODES, panels
from noansatz.model.expressions import Expression
from noansatz.model.observations import Observation, counts_per_y, weighted_sum


def can_merge(observation: Observation) -> bool:
    data = observation.data
    is_counted = data.counts is not None and has_even_sources(data)
    return is_counted and is_dense(observation, FEWEST_POINTS)


@dataclass(frozen=True, eq=False)
class Merged(Observation):
    """Groups of counts, each predicted from the curve at (groups, 2) nodes with these weights."""

    nodes: Array
    weights: Array

    @cached_property
    def values(self) -> Expression:
        return weighted_sum(self.prediction(self.nodes.T.ravel()), self.weights)


def merged_counts(observation: Observation) -> Merged:
    data = observation.data
    assert data.x is not None and data.counts is not None
    order = np.argsort(data.x, kind="stable")
    x, counts, per_y = data.x[order], data.counts[order], counts_per_y(data)[order]
    edges = np.column_stack([x, x]) if data.bins is None else data.bins[order]
    # The root of a count has nearly the same error whatever its mean.
    cut = panels(x, 2 * np.sqrt(counts / per_y), per_y**-0.5, known_noise=True)
    ends = np.cumsum([0, *(panel.points for panel in cut)])
    firsts = np.unique(np.linspace(ends[:-1], ends[1:], NODES, endpoint=False).astype(int))
    summed, total = np.add.reduceat(counts, firsts), np.add.reduceat(per_y, firsts)
    bins = np.column_stack(
        [np.minimum.reduceat(edges[:, 0], firsts), np.maximum.reduceat(edges[:, 1], firsts)]
    )
    nodes, weights = _gauss_pairs(x, np.diff(edges)[:, 0], per_y, firsts)
    few = with_fewer_points(
        data,
        np.sum(nodes * weights, axis=1),
        bins=None if data.bins is None else bins,
        counts=summed,
        exposure=total if data.bins is None else total / np.diff(bins)[:, 0],
        y=summed / total,
        point_error=np.sqrt(np.maximum(summed, 1)) / total,
    )
    return Merged(observation.prediction, few, np.clip(nodes, *np.hsplit(bins, 2)), weights)


def _gauss_pairs(x: Array, widths: Array, weights: Array, firsts: Array) -> tuple[Array, Array]:
    """For each group of bins, two nodes and weights that average any cubic as the bins do."""
    sizes = np.diff(firsts, append=len(x))

    def mean(values: Array) -> Array:
        return np.add.reduceat(weights * values, firsts) / np.add.reduceat(weights, firsts)

    centre = mean(x)
    offsets = x - np.repeat(centre, sizes)
    variance = mean(offsets**2 + widths**2 / 12)
    lean = mean(offsets**3 + offsets * widths**2 / 4) / (2 * np.where(variance > 0, variance, 1))
    half = np.sqrt(variance + lean**2)
    share = (1 + lean / np.where(half > 0, half, 1)) / 2
    nodes = (centre + lean)[:, None] + half[:, None] * [-1, 1]
    return nodes, np.column_stack([share, 1 - share])
