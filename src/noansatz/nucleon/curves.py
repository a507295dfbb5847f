"""Form factors as curves in Q², fast enough for event generators."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.model.evaluation import evaluate
from noansatz.model.expressions import Expression, x
from noansatz.model.unknowns import Core, Parameter
from noansatz.nucleon.model import conformal
from noansatz.output.exports.tabulating import interpolate
from noansatz.results import series
from noansatz.results.curve import Curve
from noansatz.results.distribution import EVERY_MEMBER, Distribution, Ensemble
from noansatz.results.estimate import shaped

_MANY_POINTS = 1000
_POINTS_AT_ONCE = 16_384
# The leading bits of a float are a logarithm that costs nothing: 512 cells to each octave.
_DROPPED_BITS = 52 - 9
_OFFSET = 2.0**-7
_FIRST_CELL = int(np.float64(_OFFSET).view(np.int64)) >> _DROPPED_BITS
_EDGES = ((np.arange(28 * 512 + 1) + _FIRST_CELL) << _DROPPED_BITS).view(np.float64) - _OFFSET
_NODES = _EDGES[::32]


@dataclass(frozen=True, eq=False)
class InQ2:
    """The members of a function of z, as functions of Q²."""

    in_z: Ensemble
    threshold: float
    columns = 1

    def __len__(self) -> int:
        return len(self.in_z)

    def evaluate(self, points: Array, order: int = 0, members: slice = EVERY_MEMBER) -> Array:
        z = series.composed(conformal(x, self.threshold), series.identity(points[:, 0], order))
        outer = [self.in_z.evaluate(z[0][:, None], k, members) for k in range(order + 1)]
        return series.last_derivative(series.chained(outer, z))


class FormFactor(Curve):
    """A `Curve` in Q², in GeV². For many points, the mean and the error come from a table.

    Args:
        outline: What `outline` gave for this curve before.
    """

    def __init__(
        self, distribution: Distribution, expression: Expression, outline: Array | None = None
    ) -> None:
        super().__init__(distribution, expression)
        self._outline = outline

    def __call__(self, x: ArrayLike) -> Any:
        if self._is_exact:
            points, shape = self.points(x)
            values = evaluate(self.expression, self.distribution.reader(points))
            return shaped(values + np.zeros(len(points)), shape)
        return self._looked_up(x, 0) if _is_tabulated(x) else super().__call__(x)

    def std(self, x: ArrayLike) -> Any:
        if self._is_exact:
            points, shape = self.points(x)
            return shaped(np.zeros(len(points)), shape)
        return self._looked_up(x, 1) if _is_tabulated(x) else super().std(x)

    def points(self, x: ArrayLike) -> tuple[Array, tuple[int, ...]]:
        points, shape = super().points(x)
        require_spacelike(points)
        return points, shape

    def outline(self) -> Array:
        """(2, nodes) the mean and the error, from which the table follows."""
        if self._outline is None:
            self._outline = self._moments(_NODES)
        return self._outline

    def _sibling(self, expression: Expression) -> FormFactor:
        return FormFactor(self.distribution, expression)

    def _moments(self, q2: Array) -> Array:
        parts = map(self.at, np.array_split(q2, len(q2) // 128))
        return np.hstack([[part.value, part.std] for part in parts])

    @cached_property
    def _is_exact(self) -> bool:
        return not any(isinstance(node, Core | Parameter) for node in self.expression.nodes)

    @cached_property
    def _lines(self) -> Array:
        """(2, 2, cells) the intercept and the slope in each cell, of the mean and of the error."""
        # Formulas are cheap, and some have kinks that a cubic would not follow.
        if self.cores:
            values = interpolate(np.log(_NODES + _OFFSET), self.outline(), np.log(_EDGES + _OFFSET))
        else:
            values = self._moments(_EDGES)
        slopes = np.diff(values) / np.diff(_EDGES)
        return np.stack([values[:, :-1] - slopes * _EDGES[:-1], slopes], axis=1)

    def _looked_up(self, x: Any, row: int) -> Array:
        q2, (intercepts, slopes) = np.asarray(x, float).ravel(), self._lines[row]
        found = np.empty_like(q2)
        for start in range(0, len(q2), _POINTS_AT_ONCE):
            part = slice(start, start + _POINTS_AT_ONCE)
            cells = ((q2[part] + _OFFSET).view(np.int64) >> _DROPPED_BITS) - _FIRST_CELL
            found[part] = intercepts.take(cells) + slopes.take(cells) * q2[part]
        return found.reshape(x.shape)


def require_spacelike(q2: Array) -> None:
    if (q2 < 0).any():
        raise InputError(f"Q² = −q² is at least zero, in GeV², not {q2.min():g}")


def _is_tabulated(x: Any) -> bool:
    if type(x) is not np.ndarray or x.dtype.kind != "f":
        return False
    return x.size >= _MANY_POINTS and x.min() >= 0 and x.max() <= _EDGES[-2]
