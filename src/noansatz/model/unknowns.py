"""What a fit determines: functions and parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from noansatz.data.arrays import Array, finite, flag, number, numbers
from noansatz.data.errors import InputError, unknown_name
from noansatz.model.expressions import Expression, as_expression, x

Scale = Literal["auto", "linear", "log"]


@dataclass(frozen=True, eq=False)
class Parameter(Expression):
    """An unknown number.

    Args:
        name: Unique in a fit.
        prior: The mean and the standard deviation of its Gaussian prior.
    """

    name: str
    prior: tuple[float, float] = (np.nan, np.nan)

    def __post_init__(self) -> None:
        _require_name(self.name, "parameter")
        prior = numbers(self.prior, f"the prior of parameter {self.name!r}")
        if prior.shape != (2,) or not np.isfinite(prior).all() or prior[1] <= 0:
            raise InputError(
                f"parameter {self.name!r} needs prior=(mean, standard deviation), "
                "the second above zero; make it wide if you know little"
            )
        object.__setattr__(self, "prior", tuple(prior.tolist()))


@dataclass(frozen=True, eq=False, init=False)
class Function(Expression):
    """An unknown function: baseline(x) + factor(x) × core(x), where networks give the core.

    Args:
        name: Unique in a fit.
        positive: The core is above zero in every sample.
        domain: (low, high), outside which x is refused.
        fix: {x: value} that hold in every sample.
        factor, baseline: Expressions in `x` and parameters, or callables that build one.
        x_scale: "linear" or "log"; by default the data weigh both, unit by unit.
        y_scale: "linear" or "log", which implies `positive`; by default the data weigh both.
        x_floor: Below this x, logarithmic scales turn linear. By default the lowest x above zero
            that the data see if they, or a constraint, come close to zero; else a fraction of it.
    """

    name: str
    positive: bool
    domain: tuple[float, float]
    fix: tuple[tuple[Array, float], ...]
    factor: Expression
    baseline: Expression
    x_scale: Scale
    y_scale: Scale
    x_floor: float | None

    def __init__(
        self,
        name: str = "f",
        *,
        positive: bool = False,
        domain: tuple[float, float] | None = None,
        fix: Mapping[Any, float] | None = None,
        factor: Expression | Callable[[Any], Any] | float | None = None,
        baseline: Expression | Callable[[Any], Any] | float | None = None,
        x_scale: Scale | None = None,
        y_scale: Scale | None = None,
        x_floor: float | None = None,
    ) -> None:
        _require_name(name, "function")
        where = f"function {name!r}"
        if flag(positive, f"{where}: positive") and baseline is not None:
            raise InputError(
                f"{where}: positive= with baseline= is ambiguous. "
                "For a positive excess over a baseline, add the two in the prediction"
            )
        if x_floor is not None and not number(x_floor, f"{where}: x_floor") > 0:
            raise InputError(f"{where}: x_floor must be above zero, not {x_floor}")
        vars(self).update(
            name=name,
            positive=bool(positive) or y_scale == "log",
            domain=_domain(domain, where),
            fix=_fixed_values(fix, where),
            factor=_known_curve(1.0 if factor is None else factor, f"{where}: factor"),
            baseline=_known_curve(0.0 if baseline is None else baseline, f"{where}: baseline"),
            x_scale=_scale(x_scale, "x_scale"),
            y_scale=_scale(y_scale, "y_scale"),
            x_floor=None if x_floor is None else float(x_floor),
        )

    def __repr__(self) -> str:
        return f"<Function {self.name!r}>"

    @property
    def is_curve(self) -> bool:
        return True

    @property
    def whole(self) -> Expression:
        """This function, written out in terms of its core."""
        return self.baseline + self.factor * Core(self)

    def at(self, points: Array, shape: tuple[int, ...]) -> Expression:
        return self.whole.rewritten(lambda leaf: leaf.at(points, shape))

    def slope(self) -> Expression:
        return self.whole.derivative()

    def require_inside(self, points: Array) -> None:
        """Refuse points outside the domain."""
        low, high = self.domain
        if (outside := (points < low) | (points > high)).any():
            raise InputError(
                f"x = {points[outside][0]:g} is outside the domain of function {self.name!r}, "
                f"{low:g} to {high:g}"
            )
        if self.x_scale == "log" and (points < 0).any():
            raise InputError(
                f"x = {points.min():g} is negative, but function {self.name!r} has x_scale='log'"
            )


@dataclass(frozen=True, eq=False)
class Core(Expression):
    """The part of a function that networks give, or a derivative of it.

    It is a curve until it is taken at (n, columns) `points`.
    """

    function: Function
    order: int = 0
    points: Array | None = None
    result_shape: tuple[int, ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.result_shape

    @property
    def is_curve(self) -> bool:
        return self.points is None

    def at(self, points: Array, shape: tuple[int, ...]) -> Expression:
        if not self.is_curve:
            return self
        self.function.require_inside(points)
        if self.order and points.shape[1] > 1:
            raise InputError("derivatives need x in one column")
        return replace(self, points=points, result_shape=shape)

    def slope(self) -> Expression:
        return replace(self, order=self.order + 1)


def written_out(expression: Expression) -> Expression:
    """The expression with each function written in terms of its core."""
    return expression.rewritten(lambda leaf: leaf.whole if isinstance(leaf, Function) else leaf)


def _require_name(name: object, kind: str) -> None:
    if not isinstance(name, str) or not name:
        raise InputError(f"a {kind} needs a name as its first argument, not {name!r}")


def _scale(scale: Scale | None, what: str) -> Scale:
    if scale not in (None, "auto", "linear", "log"):
        raise unknown_name(what, scale, ["auto", "linear", "log"])
    return scale or "auto"


def _domain(domain: tuple[float, float] | None, where: str) -> tuple[float, float]:
    ends = numbers((-np.inf, np.inf) if domain is None else domain, f"{where}: domain")
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise InputError(f"{where}: domain must be (low, high), not {domain!r}")
    return float(ends[0]), float(ends[1])


def _fixed_values(fix: Mapping[Any, float] | None, where: str) -> tuple[tuple[Array, float], ...]:
    if fix is not None and not (isinstance(fix, Mapping) and all(map(np.isscalar, fix.values()))):
        raise InputError(f"{where}: write fix as {{x: value}}, for example fix={{0: 1}}")
    what = f"{where}: the numbers in fix"
    return tuple(
        (finite(point, what).reshape(1, -1), float(finite(value, what)))
        for point, value in (fix or {}).items()
    )


def _known_curve(given: Any, what: str) -> Expression:
    if callable(given) and not isinstance(given, Expression):
        # Calling it on x records its formula, so that a saved fit needs none of the user's code.
        try:
            given = given(x)
        except (TypeError, ValueError, AttributeError) as problem:
            raise InputError(
                f"{what} must be made of arithmetic and NumPy's elementary functions: {problem}"
            ) from None
    curve = as_expression(given)
    if curve.shape or any(isinstance(node, Function | Core) for node in curve.nodes):
        raise InputError(f"{what} must be an expression in x and parameters alone")
    return curve
