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
from noansatz.model.expressions import Expression, Linear
from noansatz.model.quadrature import panel_edges, refined
from noansatz.model.unknowns import Core, written_out
from noansatz.results.distribution import Distribution, landmarks_of
from noansatz.results.estimate import Estimate, probability, shaped
from noansatz.results.measures import ONE_SIGMA
from noansatz.results.propagation import propagate
from noansatz.results.tabulation import MANY_POINTS, interpolated

_POINTS_AT_ONCE = 128
_INTEGRAL_TOLERANCE = 1e-5
_NEGLIGIBLE = 2e-3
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
        return self._integrated(a, b)[0]

    def _integrated(self, a: float, b: float) -> tuple[Estimate, Array]:
        """The integral, and the edges of panels that are fine enough for it."""
        edges = panel_edges(a, b)
        ends = self.at(np.mean(edges))
        for core in self.cores:
            core.function.require_inside(edges)

        def tolerance(panels: Array) -> float:
            whole = replace(ends, members=panels.sum(axis=1, keepdims=True))
            return float(_INTEGRAL_TOLERANCE * whole.std + 1e-11 * abs(panels).mean(axis=0).sum())

        edges = np.union1d(edges, self.landmarks(edges[0], edges[-1]))
        found = refined(lambda x: self.at(x).members, edges, tolerance, finest=1e-30)
        integral = replace(ends, members=np.sign(b - a) * found.integrals[:, None])
        if found.doubt > 0.03 * integral.std + 1e-5 * abs(integral.value):
            where = found.edges[np.argmin(np.diff(found.edges))]
            raise InputError(
                f"the integral from {a:g} to {b:g} does not converge: near x = {where:.6g} the "
                "curve diverges or oscillates too fast. Narrow the limits, or integrate in parts"
            )
        return integral, found.edges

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


def with_fine_integrals(expression: Expression, distribution: Distribution) -> Expression:
    """The expression with its integrals on panels that follow the fitted curves."""
    new: dict[Expression, Expression] = {}
    for node in expression.nodes:
        parts = [new[part] for part in node.operands]
        new[node] = node if parts == list(node.operands) else node.with_operands(*parts)
        if isinstance(node, Linear) and node.integrand:
            curve, a, b = node.integrand
            curve = with_fine_integrals(curve, distribution)
            fine = curve.over_panels(Curve(distribution, curve)._integrated(a, b)[1], b - a)
            miss = abs(distribution.estimate(fine - new[node]).samples).mean()
            # Where it will do, the rule of the fit stays, by which constraints hold exactly.
            if miss > _NEGLIGIBLE * abs(node.matrix[0]) @ distribution.estimate(node.vector).std:
                new[node] = fine
    return new[expression]
