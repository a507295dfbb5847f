"""Members that are known on a grid."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.results import series
from noansatz.results.distribution import EVERY_MEMBER


@dataclass(frozen=True, eq=False)
class Grid:
    """A cubic spline through nodes, which stays level from one cell past each end.

    Attributes:
        nodes: Increasing, on the axis.
        floor: Of a logarithmic axis; None for x itself.
    """

    nodes: Array
    floor: float | None

    def weights(self, points: Array, order: int = 0) -> series.Series:
        """The series of the (nodes, n) weights of the nodes' values at (n,) points."""
        from scipy.interpolate import make_interp_spline

        nodes, place = self.nodes, series.axis(points, self.floor, order)
        if len(nodes) == 1:
            return [np.full((1, len(points)), float(k == 0)) for k in range(order + 1)]
        held = np.clip(place[0], 2 * nodes[0] - nodes[1], 2 * nodes[-1] - nodes[-2])
        spline = make_interp_spline(nodes, np.eye(len(nodes)), k=min(3, len(nodes) - 1))
        slopes = [spline(held, k).T * (held == place[0]) for k in range(1, order + 1)]
        return series.chained([spline(held).T, *slopes], place)


@dataclass(frozen=True, eq=False)
class GridMembers:
    """(members, nodes) values of a core, or of its logarithm."""

    grid: Grid
    values: Array
    logarithmic: bool

    @property
    def columns(self) -> int:
        return 1

    def __len__(self) -> int:
        return len(self.values)

    def evaluate(self, points: Array, order: int = 0, members: slice = EVERY_MEMBER) -> Array:
        terms: Any = [self.values[members] @ w for w in self.grid.weights(points[:, 0], order)]
        if self.logarithmic:
            terms = series.chained([np.exp(terms[0])] * (order + 1), terms)
        return series.last_derivative(terms)


@dataclass(frozen=True, eq=False)
class JoinedMembers:
    """The members on several grids, one grid after another."""

    parts: tuple[GridMembers, ...]

    @property
    def columns(self) -> int:
        return 1

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def evaluate(self, points: Array, order: int = 0, members: slice = EVERY_MEMBER) -> Array:
        wanted, values = np.arange(len(self))[members], []
        for part in self.parts:
            if len(own := wanted[(wanted >= 0) & (wanted < len(part))]):
                values.append(replace(part, values=part.values[own]).evaluate(points, order))
            wanted = wanted - len(part)
        return np.concatenate(values)
