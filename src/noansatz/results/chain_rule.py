"""Exact derivatives of a formula whose argument depends on x."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.evaluation import evaluate
from noansatz.model.expressions import Expression


@dataclass(frozen=True, eq=False)
class _Argument(Expression):
    """The formula's argument number `index`; only the first depends on x."""

    index: int
    order: int = 0

    @property
    def is_curve(self) -> bool:
        return self.index == 0

    def slope(self) -> Expression:
        return _Argument(self.index, self.order + 1)


@cache
def _derivative(formula: Callable[..., Any], arguments: int, order: int) -> Expression:
    return formula(*map(_Argument, range(arguments))).derivative(order)


def chain_rule(formula: Callable[..., Any], inner: Sequence[Any], *constants: Any) -> list[Array]:
    """The value and derivatives of formula(u, *constants), given as many of u in `inner`."""

    def read(leaf: Expression) -> Array:
        assert isinstance(leaf, _Argument)
        return constants[leaf.index - 1] if leaf.index else inner[leaf.order]

    with np.errstate(over="ignore"):
        found = [formula(inner[0], *constants)]
    for order in range(1, len(inner)):
        slope = evaluate(_derivative(formula, 1 + len(constants), order), read)
        # Far out on a flat tail, an exponential overflows and leaves 0 × ∞.
        found.append(np.where(np.isfinite(slope), slope, np.zeros_like(found[0])))
    return found
