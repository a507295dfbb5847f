"""Predictions, held as data.

An expression is either a *curve*, which still depends on x, or *values*: a number or a vector.
Calling a curve on points gives values.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array, finite, whole_number
from noansatz.data.errors import InputError, unknown_name
from noansatz.model.operations import COMPOSITES, OPERATIONS
from noansatz.model.quadrature import edges_for_known, integration_rule

type Matrix = Any
"""A two-dimensional NumPy array, or a SciPy sparse array."""


def _operator(name: str, reflected: bool = False) -> Callable[..., Expression]:
    return lambda a, b: apply(name, b, a) if reflected else apply(name, a, b)


MOST_DERIVATIVES = 6
"""Each further order would take four times as long."""


class Expression:
    """Something made of functions, parameters, x and numbers.

    Expressions take arithmetic, `matrix @`, indexing and NumPy's elementary functions.
    """

    @property
    def operands(self) -> tuple[Expression, ...]:
        return ()

    @property
    def shape(self) -> tuple[int, ...]:
        """() for a curve or a number, (n,) for a vector."""
        return ()

    @property
    def is_curve(self) -> bool:
        """Whether this still depends on x."""
        return False

    @property
    def size(self) -> int:
        return self.shape[0] if self.shape else 1

    @cached_property
    def nodes(self) -> list[Expression]:
        """Each part once, after its operands."""
        ordered: dict[Expression, None] = {}
        pending = [(self, False)]
        while pending:
            node, ready = pending.pop()
            if ready:
                ordered[node] = None
            elif node not in ordered:
                pending += [(node, True), *((part, False) for part in node.operands[::-1])]
        return list(ordered)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "nodes"}

    def with_operands(self, *operands: Expression) -> Expression:
        """The same operation on other operands."""
        return self

    def rewritten(self, leaf: Callable[[Expression], Expression]) -> Expression:
        """This expression with each leaf replaced by `leaf` of it."""
        new: dict[Expression, Expression] = {}
        for node in self.nodes:
            parts = [new[part] for part in node.operands]
            new[node] = node.with_operands(*parts) if parts else leaf(node)
        return new[self]

    def at(self, points: Array, shape: tuple[int, ...]) -> Expression:
        """A leaf's values at (n, columns) points."""
        return self

    def slope(self) -> Expression:
        """A leaf's derivative by x."""
        return Constant(np.zeros(()))

    def __call__(self, x: ArrayLike) -> Expression:
        """The values of a curve at x: a number, (n,) or (n, columns)."""
        if isinstance(x, Expression):
            raise InputError(
                "a curve is taken at known numbers, not at an expression. "
                "For a small shift c of x, write f + c * f.derivative()"
            )
        given = finite(x, "the x at which a curve is taken")
        if self.shape:
            raise InputError("this expression is already a vector of values, not a curve in x")
        if given.ndim > 2 or given.size == 0:
            raise InputError(f"x must be a number, (n,) or (n, columns), not shape {given.shape}")
        points, shape = given.reshape(len(np.atleast_1d(given)), -1), given.shape[:1]
        values = self.rewritten(lambda leaf: leaf.at(points, shape))
        return values if values.shape == shape else values + np.zeros(shape)

    def derivative(self, order: int = 1) -> Expression:
        """The curve's derivative by x."""
        if self.shape:
            raise InputError("take the derivative of a curve before its values: f.derivative()(x)")
        curve = self
        if whole_number(order, "the order of a derivative", 0) > MOST_DERIVATIVES:
            raise InputError(
                f"the order of a derivative is at most {MOST_DERIVATIVES}, not {order}"
            )
        for _ in range(order):
            curve = _differentiated(curve)
        return curve

    def integral(self, a: float, b: float) -> Expression:
        """The curve's integral from a to b."""

        def known_factors(points: Array) -> Array:
            made = (node for node in self(points).nodes if node not in self.nodes and node.shape)
            return np.array([node.value for node in made if isinstance(node, Constant)])

        integral = self.over_panels(edges_for_known(known_factors, a, b), b - a)
        vars(integral)["integrand"] = self, a, b
        return integral

    def over_panels(self, edges: Array, direction: float) -> Expression:
        """The curve's integral over panels with rising edges, with the sign of `direction`."""
        nodes, weights = integration_rule(edges)
        return np.sign(direction) * weights @ self(nodes)

    def sum(self, axis: None = None, out: None = None) -> Expression:
        """The sum of a vector's values."""
        return np.ones(self.size) @ self

    def __getitem__(self, index: Any) -> Expression:
        from scipy import sparse

        if not self.shape:
            raise InputError("only a vector of values, such as f(x), can be indexed")
        chosen = np.arange(self.size)[index]
        rows = sparse.eye_array(self.size, format="csr")[chosen.reshape(-1)]
        return Linear(rows, self, chosen.ndim == 0)

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("an expression cannot be iterated; use .sum(), indexing or a matrix")

    def __rmatmul__(self, matrix: Matrix) -> Expression:
        if is_sparse(matrix):
            from scipy import sparse

            matrix = sparse.csr_array(matrix, dtype=float, copy=True)
            finite(matrix.data, "a matrix")
        else:
            matrix = finite(matrix, "a matrix")
        if matrix.ndim not in (1, 2) or matrix.shape[-1:] != self.shape:
            raise InputError(
                f"a matrix of shape {matrix.shape} cannot act on "
                + (f"{self.size} values" if self.shape else "a curve or number: write A @ f(grid)")
            )
        return Linear(matrix.reshape(-1, self.size), self, matrix.ndim == 1)

    def __matmul__(self, matrix: Matrix) -> Expression:
        if isinstance(matrix, Expression):
            return (self * matrix).sum()
        return self.__rmatmul__(matrix.T if is_sparse(matrix) else np.transpose(matrix))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        if ufunc is np.matmul:
            return self @ inputs[1] if inputs[0] is self else self.__rmatmul__(inputs[0])
        if ufunc.__name__ in COMPOSITES:
            return COMPOSITES[ufunc.__name__](*inputs)
        if ufunc.__name__ not in OPERATIONS:
            raise unknown_name("function", ufunc.__name__, sorted({*OPERATIONS, *COMPOSITES}))
        return apply(ufunc.__name__, *inputs)

    def __neg__(self) -> Expression:
        return -1.0 * self

    def __pos__(self) -> Expression:
        return self

    def __abs__(self) -> Expression:
        return COMPOSITES["absolute"](self)

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)


@dataclass(frozen=True, eq=False)
class Constant(Expression):
    """A known number or vector."""

    value: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape


@dataclass(frozen=True, eq=False)
class Variable(Expression):
    """x, or with several columns `x[column]`."""

    column: int | None = None

    @property
    def is_curve(self) -> bool:
        return True

    def __getitem__(self, index: Any) -> Variable:
        return Variable(whole_number(index, "a column of x", 0))

    def of(self, points: Array) -> Array:
        """This column of (n, columns) points."""
        columns = points.shape[1]
        if columns > 1 if self.column is None else self.column >= columns:
            raise InputError(f"x has {columns} columns here: write x[0] to x[{columns - 1}]")
        return points[:, self.column or 0]

    def at(self, points: Array, shape: tuple[int, ...]) -> Expression:
        return Constant(self.of(points).reshape(shape))

    def slope(self) -> Expression:
        return Constant(np.ones(()))


x = Variable()


@dataclass(frozen=True, eq=False)
class Apply(Expression):
    """One of `OPERATIONS`, element by element."""

    name: str
    arguments: tuple[Expression, ...]
    result_shape: tuple[int, ...]
    depends_on_x: bool

    @property
    def operands(self) -> tuple[Expression, ...]:
        return self.arguments

    @property
    def shape(self) -> tuple[int, ...]:
        return self.result_shape

    @property
    def is_curve(self) -> bool:
        return self.depends_on_x

    def with_operands(self, *operands: Expression) -> Expression:
        return apply(self.name, *operands)


@dataclass(frozen=True, eq=False)
class Linear(Expression):
    """A matrix acting on a vector.

    Attributes:
        integrand: If this is an integral, its curve and limits, so that a result can integrate
            more finely. It is not saved.
    """

    matrix: Matrix
    vector: Expression
    gives_number: bool = False
    integrand: ClassVar[tuple[Expression, float, float] | None] = None

    @property
    def operands(self) -> tuple[Expression, ...]:
        return (self.vector,)

    @property
    def shape(self) -> tuple[int, ...]:
        return () if self.gives_number else self.matrix.shape[:1]

    def with_operands(self, *operands: Expression) -> Expression:
        changed = Linear(self.matrix, operands[0], self.gives_number)
        vars(changed)["integrand"] = self.integrand
        return changed


def is_sparse(matrix: Matrix) -> bool:
    return hasattr(matrix, "tocsr")


def as_expression(value: Any) -> Expression:
    """An expression unchanged, or numbers as a constant."""
    if isinstance(value, Expression):
        return value
    number = finite(value, "the numbers in an expression")
    if number.ndim > 1:
        raise InputError(f"an array of shape {number.shape} acts on values by @, not elementwise")
    return Constant(number)


def apply(name: str, *operands: Any) -> Expression:
    """An operation on expressions or numbers, with what is known worked out."""
    parts = tuple(map(as_expression, operands))
    shapes = {part.shape for part in parts} - {()}
    is_curve = any(part.is_curve for part in parts)
    if len(shapes - {(1,)}) > 1:
        sizes = " and ".join(str(part.size) for part in parts)
        raise InputError(f"cannot {name} vectors of {sizes} values")
    if shapes and is_curve:
        raise InputError(f"cannot {name} a curve and a vector: take the curve's values, f(x)")
    known = [part.value for part in parts if isinstance(part, Constant)]
    if len(known) == len(parts):
        with np.errstate(all="ignore"):
            return Constant(np.asarray(OPERATIONS[name].value(*known)))
    return _simplified(name, parts) or Apply(name, parts, max(shapes, default=()), is_curve)


def _equals(part: Expression, number: float) -> bool:
    return isinstance(part, Constant) and not part.shape and bool(part.value == number)


def _simplified(name: str, parts: tuple[Expression, ...]) -> Expression | None:
    neutral = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1, "power": 1}.get(name)
    if neutral is None:
        return None
    a, b = parts
    if _equals(b, neutral):
        return a
    if name in ("add", "multiply") and _equals(a, neutral):
        return b
    if name == "power" and _equals(b, 0) and not a.shape:
        return as_expression(1)
    return None


def _differentiated(curve: Expression) -> Expression:
    zero = as_expression(0)
    slopes: dict[Expression, Expression] = {}
    for node in curve.nodes:
        slope = zero
        if node.is_curve and isinstance(node, Apply):
            for part, partial in zip(node.operands, OPERATIONS[node.name].partials, strict=True):
                if not _equals(slopes[part], 0):
                    slope = slope + partial(*node.operands, node) * slopes[part]
        elif node.is_curve:
            slope = slopes[node.operands[0]] if node.operands else node.slope()
        slopes[node] = slope
    return slopes[curve]
