"""Values and exact derivatives of expressions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.expressions import Apply, Constant, Expression, Linear, Matrix, is_sparse
from noansatz.model.operations import OPERATIONS


@dataclass(frozen=True, eq=False)
class Slot(Expression):
    """The entries from `start` on of a state: one vector of all that is unknown."""

    start: int
    result_shape: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.result_shape

    @property
    def entries(self) -> slice:
        return slice(self.start, self.start + self.size)


def node_values(
    expression: Expression, leaf: Callable[[Expression], Array]
) -> dict[Expression, Array]:
    """The values of every node. Unknowns come from `leaf`, as (size,) or (samples, size)."""
    values: dict[Expression, Array] = {}
    with np.errstate(all="ignore"):
        for node in expression.nodes:
            if isinstance(node, Constant):
                values[node] = np.atleast_1d(node.value)
            elif isinstance(node, Apply):
                values[node] = OPERATIONS[node.name].value(*(values[a] for a in node.operands))
            elif isinstance(node, Linear):
                values[node] = (node.matrix @ values[node.vector].T).T
            else:
                values[node] = leaf(node)
    return values


def evaluate(expression: Expression, leaf: Callable[[Expression], Array]) -> Array:
    """The expression's values, with the size as the last axis."""
    return node_values(expression, leaf)[expression]


def _reader(state: Array) -> Callable[[Expression], Array]:
    def read(slot: Expression) -> Array:
        assert isinstance(slot, Slot)
        return state[..., slot.entries]

    return read


def at_state(expression: Expression, state: Array) -> Array:
    """The values of an expression in slots, for a state (unknowns,) or (samples, unknowns)."""
    values = evaluate(expression, _reader(state))
    return np.broadcast_to(values, (*state.shape[:-1], expression.size))


def linearised(expression: Expression, state: Array) -> tuple[Array, Matrix]:
    """The values at one state, and their sparse (size, unknowns) Jacobian."""
    from scipy import sparse

    values = node_values(expression, _reader(state))
    jacobians: dict[Expression, Matrix] = {}
    for node in expression.nodes:
        if isinstance(node, Slot):
            columns, starts = np.arange(node.size) + node.start, np.arange(node.size + 1)
            layout = (np.ones(node.size), columns, starts)
            jacobians[node] = sparse.csr_array(layout, shape=(node.size, len(state)))
        elif isinstance(node, Linear) and node.vector in jacobians:
            jacobians[node] = _product(node.matrix, jacobians[node.vector])
        elif isinstance(node, Apply):
            arguments = [*(values[part] for part in node.operands), values[node]]
            with np.errstate(all="ignore"):
                terms = [
                    _rows_scaled(jacobians[part], partial(*arguments), node.size)
                    for part, partial in zip(
                        node.operands, OPERATIONS[node.name].partials, strict=True
                    )
                    if part in jacobians
                ]
            if terms:
                jacobians[node] = sum(terms[1:], terms[0])
    if expression not in jacobians:
        return values[expression], sparse.csr_array((expression.size, len(state)))
    return values[expression], jacobians[expression]


def _product(matrix: Matrix, jacobian: Matrix) -> Matrix:
    from scipy import sparse

    if is_sparse(matrix):
        return matrix @ jacobian
    used = np.unique(jacobian.indices)
    block = jacobian[:, used]
    is_full = block.nnz > 0.05 * block.shape[0] * block.shape[1]
    product = matrix @ (block.toarray() if is_full else block)
    layout = (product.ravel(), np.tile(used, len(matrix)), np.arange(len(matrix) + 1) * len(used))
    return sparse.csr_array(layout, shape=(len(matrix), jacobian.shape[1]))


def _rows_scaled(jacobian: Matrix, factors: Array | float, rows: int) -> Matrix:
    if jacobian.shape[0] != rows:
        jacobian = jacobian[np.zeros(rows, int)]
    if isinstance(factors, float) and factors == 1:
        return jacobian
    entries = jacobian.data * np.repeat(np.broadcast_to(factors, rows), np.diff(jacobian.indptr))
    return type(jacobian)((entries, jacobian.indices, jacobian.indptr), shape=jacobian.shape)


def is_linear(expression: Expression, unknown: Callable[[Expression], bool]) -> bool:
    """Whether the expression is linear, plus a constant, in the leaves that are `unknown`."""
    varying: set[Expression] = set()
    for node in expression.nodes:
        moving = [part in varying for part in node.operands]
        if isinstance(node, Apply) and any(moving):
            scales = (node.name == "multiply" and not all(moving)) or (
                node.name == "divide" and not moving[1]
            )
            if not (scales or node.name in ("add", "subtract")):
                return False
        if any(moving) or (not moving and unknown(node)):
            varying.add(node)
    return True
