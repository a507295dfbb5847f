"""Formulas in text, as expressions. They are parsed, and never run as Python."""

import ast
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, one_of
from noansatz.model.expressions import Constant, Expression, Variable, as_expression, x
from noansatz.model.operations import COMPOSITES, OPERATIONS

LONGEST_FORMULA = 5000

_SIGNS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


@dataclass(frozen=True)
class Operator:
    """A (points, n) matrix. With an (n,) grid, `K @ f` means `matrix @ f(grid)`."""

    matrix: Array
    grid: Array | None = None

    def __call__(self, operand: Expression) -> Expression:
        if not operand.is_curve:
            return self.matrix @ operand
        if self.grid is None:
            raise InputError("an operator needs a grid in order to act on a curve")
        return self.matrix @ operand(self.grid)


def _known(value: Expression, what: str) -> Array:
    if not isinstance(value, Constant):
        raise InputError(f"{what} must be known numbers")
    return value.value


def _derivative(curve: Expression, order: Expression | None = None) -> Expression:
    count = 1.0 if order is None else float(_known(order, "the order of a derivative"))
    if count not in range(5):
        raise InputError(f"the order of a derivative is a whole number up to 4, not {count:g}")
    return curve.derivative(int(count))


def _integral(curve: Expression, a: Expression, b: Expression) -> Expression:
    return curve.integral(*(float(_known(end, "the limits of an integral")) for end in (a, b)))


def _elementary(function: np.ufunc) -> Callable[..., Expression]:
    def call(*operands: Expression) -> Expression:
        if len(operands) != function.nin:
            raise TypeError(function.__name__)
        return function(*operands)

    return call


BUILT_IN: dict[str, Any] = {
    **{n: _elementary(getattr(np, n)) for n in (*OPERATIONS, *COMPOSITES) if hasattr(np, n)},
    "abs": _elementary(np.absolute),
    "derivative": _derivative,
    "integral": _integral,
    "sum": lambda values: values.sum(),
    "pi": as_expression(np.pi),
    "x": x,
}


def parse_formula(text: str, names: Mapping[str, Any], points: Array | None = None) -> Expression:
    """The expression that `text` spells with `names`, x and the elementary functions.

    With `points`, x stands for those numbers, and the result is values rather than a curve.
    """
    if len(text) > LONGEST_FORMULA:
        raise InputError(f"a formula may have {LONGEST_FORMULA} characters, not {len(text)}")
    try:
        tree = ast.parse(" ".join(text.replace("^", "**").split()), mode="eval")
        formula = _Reader({**BUILT_IN, **names}, points).expression(tree.body)
    except InputError as problem:
        raise InputError(f"in {text!r:.200}: {problem}") from None
    except (SyntaxError, ValueError, OverflowError) as problem:
        raise InputError(f"{text!r:.200} is no formula: {problem.args[0]}") from None
    except RecursionError, MemoryError:
        raise InputError(f"the formula {text!r:.60} is nested too deeply") from None
    if any(isinstance(n, Constant) and not np.isfinite(n.value).all() for n in formula.nodes):
        raise InputError(f"a number in {text!r:.200} is not finite")
    return formula


@dataclass(frozen=True)
class _Reader:
    names: Mapping[str, Any]
    points: Array | None

    def expression(self, node: ast.expr) -> Expression:
        value = self._value(node)
        if not isinstance(value, Expression):
            raise InputError(f"{ast.unparse(node)} needs something to act on")
        if isinstance(value, Variable) and self.points is not None:
            return value(self.points)
        return value

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
                return as_expression(float(number))
            case ast.Name(id=name):
                return self.names[one_of("name", name, self.names)]
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _SIGNS:
                return _SIGNS[type(sign)](self.expression(operand))
            case ast.BinOp(left=left, op=ast.MatMult(), right=right):
                if not isinstance(matrix := self._value(left), Operator):
                    raise InputError("@ needs an operator on its left: write c * (K @ f)")
                return matrix(self.expression(right))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _SIGNS:
                return _SIGNS[type(sign)](self.expression(left), self.expression(right))
            case ast.List(elts=items):
                return as_expression([_known(self.expression(i), "a list's items") for i in items])
            case ast.Subscript(value=ast.Name(id="x"), slice=ast.Constant(value=column)):
                return x[column]
            case ast.Call(func=called, args=arguments, keywords=[]):
                return self._call(called, arguments)
        raise InputError(f"{ast.unparse(node)!r:.80} cannot be part of a formula")

    def _call(self, called: ast.expr, arguments: list[ast.expr]) -> Expression:
        function = self._value(called)
        if not isinstance(function, Expression):
            try:
                return function(*map(self.expression, arguments))
            except TypeError:
                raise InputError(f"wrong arguments for {ast.unparse(called)}") from None
        if not function.is_curve or isinstance(function, Variable) or not arguments:
            raise InputError(f"{ast.unparse(called)} cannot be called like this; is a * missing?")
        if len(arguments) == 1 and self._value(arguments[0]) is x:
            return function if self.points is None else function(self.points)
        columns = [_known(self.expression(one), "a curve's argument") for one in arguments]
        if len(columns) == 1:
            return function(columns[0])
        return function(np.column_stack(np.broadcast_arrays(*columns)))
