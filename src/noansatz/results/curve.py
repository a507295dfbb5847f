"""A fitted curve with its uncertainty."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array, finite
from noansatz.data.errors import InputError
from noansatz.model.expressions import Expression
from noansatz.model.quadrature import panel_edges, panel_rule
from noansatz.model.unknowns import Core, written_out
from noansatz.results.distribution import Distribution, landmarks_of
from noansatz.results.estimate import Estimate, probability, shaped
from noansatz.results.measures import ONE_SIGMA
from noansatz.results.propagation import propagate
from noansatz.results.tabulation import MANY_POINTS, interpolated

_POINTS_AT_ONCE = 128
_INTEGRAL_TOLERANCE = 1e-5
_MOST_PANELS = 256
_MOST_IN_COVARIANCE = 20_000


class Curve:
    """A function of x with its uncertainty. A number in gives a number out."""

    _latest: tuple[Array, list[Any]] | None = None

    def __init__(self, distribution: Distribution, expression: Expression) -> None:
        self._distribution = distribution
        self._given = expression

    @property
    def distribution(self) -> Distribution:
        return self._distribution

    @cached_property
    def expression(self) -> Expression:
        """This curve in terms of x, parameters and the cores of functions."""
        return written_out(self._given)

    def _sibling(self, expression: Expression) -> Curve:
        return Curve(self.distribution, expression)

    def __call__(self, x: ArrayLike) -> Any:
        """The mean."""
        return self._mean_and_std(x, 0)

    def std(self, x: ArrayLike) -> Any:
        """The standard deviation."""
        return abs(self._mean_and_std(x, 1))

    def interval(self, x: ArrayLike, level: float = ONE_SIGMA) -> tuple[Any, Any]:
        """The ends of the central band that holds `level` of the probability at each x."""
        probability(level)
        low, high = self._summary(x, lambda estimate: estimate.interval(level), smooth=False)
        return low, high

    def covariance(self, x: ArrayLike) -> Any:
        """(n, n) between the points."""
        if (count := len(self.points(x)[0])) > _MOST_IN_COVARIANCE:
            raise InputError(
                f"a covariance takes at most {_MOST_IN_COVARIANCE:,} points, not {count:,}; "
                "for their errors alone, use std"
            )
        return self.at(x).covariance

    def samples(self, x: ArrayLike) -> Array:
        """(samples, n) equally weighted curves."""
        return self.at(x).samples

    def at(self, x: ArrayLike) -> Estimate:
        """The values at x, with their joint distribution."""
        points, shape = self.points(x)
        return replace(self.distribution.estimate(self.expression, points), shape=shape)

    def to_gvar(self, x: ArrayLike) -> Any:
        """The values at x as correlated gvars; see `Estimate.to_gvar`."""
        return self.at(x).to_gvar()

    def derivative(self, order: int = 1) -> Curve:
        """The exact derivative by x."""
        return self._sibling(self.expression.derivative(order))

    def integral(self, a: float, b: float) -> Estimate:
        """The integral from a to b."""
        edges = panel_edges(a, b)
        ends = self.at(np.mean(edges))
        for core in self.cores:
            core.function.require_inside(edges)
        total = np.zeros(len(ends.members))
        edges = np.union1d(edges, self.landmarks(edges[0], edges[-1]))
        low, high = edges[:-1], edges[1:]
        coarse = self._panel_integrals(low, high)
        whole = replace(ends, members=coarse.sum(axis=1, keepdims=True))
        tolerance = _INTEGRAL_TOLERANCE * whole.std + 1e-11 * abs(coarse).mean(axis=0).sum()
        # Panels are halved until that changes the members by nothing that matters.
        while 0 < len(low) <= _MOST_PANELS + len(edges):
            middle = (low + high) / 2
            left, right = self._panel_integrals(low, middle), self._panel_integrals(middle, high)
            again = abs(left + right - coarse).mean(axis=0) > tolerance
            again &= high - low > 1e-30 * (edges[-1] - edges[0])
            total += (left + right)[:, ~again].sum(axis=1)
            coarse = np.hstack([left[:, again], right[:, again]])
            low, high = np.r_[low[again], middle[again]], np.r_[middle[again], high[again]]
        total += coarse.sum(axis=1)
        return replace(ends, members=np.sign(b - a) * total[:, None])

    def propagate(self, quantity: Callable[..., ArrayLike]) -> Estimate:
        """The distribution of `quantity(f)`, which is called with each sample f of the curve."""
        return propagate(quantity, [self])

    @property
    def cores(self) -> list[Core]:
        """The parts of the expression that networks give as curves."""
        return [node for node in self.expression.nodes if isinstance(node, Core) and node.is_curve]

    @cached_property
    def columns(self) -> int:
        """The number of columns of x."""
        known = self.distribution.cores
        names = [core.function.name for core in self.cores]
        return max((known[name].columns for name in names if name in known), default=1)

    def landmarks(self, low: float = -np.inf, high: float = np.inf) -> Array:
        """Sorted x that outline the curve's narrow features. Add them to a grid of your own."""
        known, names = self.distribution.cores, {core.function.name for core in self.cores}
        x = np.concatenate([[], *(landmarks_of(known[name]) for name in names & known.keys())])
        return np.unique(x[(x > low) & (x < high)])

    def points(self, x: ArrayLike) -> tuple[Array, tuple[int, ...]]:
        """x as (n, columns), and the shape of the values that belong to it."""
        given = finite(x, "x")
        if self.columns == 1:
            return given.reshape(-1, 1), given.shape
        if given.shape[-1:] != (self.columns,):
            raise InputError(f"x needs {self.columns} columns here, but has shape {given.shape}")
        return given.reshape(-1, self.columns), given.shape[:-1]

    def _panel_integrals(self, low: Array, high: Array) -> Array:
        nodes, weights = panel_rule(low, high)
        members = self.at(nodes.ravel()).members
        return np.einsum("mpn,pn->mp", members.reshape(len(members), *nodes.shape), weights)

    def _mean_and_std(self, x: ArrayLike, row: int) -> Any:
        """One of the two. Both come from one pass, as the other is mostly asked for next."""
        given, latest = finite(x, "x"), self._latest
        if latest is None or not np.array_equal(given, latest[0]):
            latest = given, self._summary(given, lambda estimate: [estimate.value, estimate.std])
            self._latest = latest
        return copy(latest[1][row])

    def _summary(
        self, x: ArrayLike, rows: Callable[[Estimate], Any], smooth: bool = True
    ) -> list[Any]:
        points, shape = self.points(x)

        def summarise(chosen: Array, with_scale: bool = True) -> tuple[Array, Array]:
            chosen = chosen.reshape(-1, self.columns)
            values, scales = [], [np.empty(0)]
            for start in range(0, max(len(chosen), 1), _POINTS_AT_ONCE):
                part = self.distribution.estimate(self.expression, chosen[start:][:_POINTS_AT_ONCE])
                values.append(np.array(rows(part)))
                # Quantiles of samples jitter from point to point, so they are held less tightly.
                scales += [part.std * (1 if smooth else 100)] if with_scale else []
            return np.hstack(values), np.concatenate(scales)

        if len(points) >= MANY_POINTS and self.columns == 1:
            values = interpolated(summarise, points[:, 0], self.landmarks())
        else:
            values = summarise(points, False)[0]
        return [shaped(row, shape) for row in values]
