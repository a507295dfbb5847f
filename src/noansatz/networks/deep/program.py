"""What the kernels run: networks, then a tape of steps from their outputs to residuals."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.padding import WIDTH, aligned_zeros, padded, padded_size

ACTIVATIONS = ("linear", "tanh", "sigmoid", "arctan", "relu")
LINEAR, TANH, SIGMOID, ARCTAN, RELU = range(5)

STEPS = (
    *("dense", "sparse", "add", "subtract", "multiply", "divide", "exp"),
    *("power", "logaddexp", "deviance", "expm1", "log", "log1p"),
    *("sin", "cos", "tanh", "arctan", "arcsinh", "sign"),
)
DENSE, SPARSE, ADD, SUBTRACT, MULTIPLY, DIVIDE, EXP = range(7)
POWER, LOGADDEXP, DEVIANCE, EXPM1, LOG, LOG1P = range(7, 13)
SIN, COS, TANH_STEP, ARCTAN_STEP, ARCSINH, SIGN = range(13, 19)

SITES_AT_ONCE = 8
ROWS_AT_ONCE = 8


class Program(NamedTuple):
    """Registers hold every unit's value at every site, and every result of a step.

    Attributes:
        layers: A row each: inputs, outputs, groups of sites, activation, whether it is the
            first of its network, and where its weights, inputs and outputs start. A layer's
            registers are ordered by group of sites, then unit, then site.
        steps, reverse_steps: A row each: the kind, the number of results and of columns, where
            the registers of its results and of two operands stand in `indices`, and where its
            matrix stands in `entries`. A sparse step's second operand is its row pointers.
        residuals: Their registers.
        values, adjoints: (registers, lanes); the second holds derivatives of the loss.
        partials: (registers, 2, lanes) derivatives of elementwise results by their operands.
    """

    layers: Array
    steps: Array
    reverse_steps: Array
    indices: Array
    entries: Array
    residuals: Array
    values: Array
    adjoints: Array
    partials: Array


class Builder:
    """Writes a program. Each call gives the registers of what it adds."""

    def __init__(self) -> None:
        self.weight_count = 0
        self._size = WIDTH  # The first registers take the results of padding.
        self._constants: list[tuple[Array, Array]] = []
        self._layers: list[list[int]] = []
        self._steps: list[list[int]] = []
        self._reverse_steps: list[list[int]] = []
        self._indices: list[Array] = []
        self._entries: list[Array] = []

    def registers(self, count: int) -> Array:
        self._size += count
        return np.arange(self._size - count, self._size)

    def constant(self, values: Array) -> Array:
        registers = self.registers(len(values))
        self._constants.append((registers, values))
        return registers

    def network(self, inputs: Array, widths: Sequence[int], activation: str) -> Array:
        """(outputs, sites) registers, for (inputs, sites) values and the later layers' widths.

        Each unit's weights are followed by its bias. The last layer is linear.
        """
        sites = inputs.shape[1]
        groups = padded_size(sites) // SITES_AT_ONCE
        source = self._size
        self.constant(padded(inputs).reshape(-1, groups, SITES_AT_ONCE).swapaxes(0, 1).ravel())
        for depth, (fan_in, fan_out) in enumerate(pairwise([len(inputs), *widths])):
            outputs = self.registers(groups * fan_out * SITES_AT_ONCE)
            kind = ACTIVATIONS.index(activation) if depth < len(widths) - 1 else LINEAR
            starts = [self.weight_count, source, outputs[0]]
            self._layers.append([fan_in, fan_out, groups, kind, depth == 0, *starts])
            self.weight_count += (fan_in + 1) * fan_out
            source = outputs[0]
        by_output = outputs.reshape(groups, -1, SITES_AT_ONCE).swapaxes(0, 1)
        return by_output.reshape(widths[-1], -1)[:, :sites]

    def affine(self, matrix: Any, operand: Array, offset: Array | float = 0.0) -> Array:
        """matrix @ operand + offset, for a dense matrix or a sparse one."""
        from scipy import sparse

        matrix = sparse.csr_array(matrix, copy=True)
        matrix.eliminate_zeros()
        used = np.unique(matrix.indices)
        matrix, operand = matrix[:, used], operand[used]
        results = self.registers(matrix.shape[0])
        is_dense = matrix.nnz > 0.2 * padded_size(matrix.shape[0]) * len(used)
        step = self._dense if is_dense else self._sparse
        offset = np.broadcast_to(offset, len(results))
        self._steps.append(step(matrix, results, operand, offset))
        self._reverse_steps.append(step(matrix.T.tocsr(), operand, results, np.zeros(len(used))))
        return results

    def elementwise(self, name: str, *operands: Array) -> Array:
        first, second = np.broadcast_arrays(operands[0], operands[-1])
        results = self.registers(len(first))
        starts = [_append(self._indices, part) for part in (results, first, second)]
        self._steps.append([STEPS.index(name), len(results), 0, *starts, 0])
        self._reverse_steps.append(self._steps[-1])
        return results

    def _dense(self, matrix: Any, results: Array, operand: Array, offset: Array) -> list[int]:
        # Panels of rows, column by column; the first column is the offset.
        columns = padded(np.vstack([offset, matrix.T.toarray()]))
        panels = columns.reshape(len(columns), -1, ROWS_AT_ONCE).swapaxes(0, 1)
        starts = [_append(self._indices, part) for part in (padded(results), operand)]
        return [DENSE, len(results), len(operand), *starts, 0, _append(self._entries, panels)]

    def _sparse(self, matrix: Any, results: Array, operand: Array, offset: Array) -> list[int]:
        parts = (results, operand[matrix.indices], matrix.indptr)
        starts = [_append(self._indices, part) for part in parts]
        return [
            SPARSE,
            len(results),
            0,
            *starts,
            _append(self._entries, np.r_[offset, matrix.data]),
        ]

    def program(self, residuals: Array) -> Program:
        """With one row of `values`, which `with_lanes` makes ready to run."""
        values = np.zeros(self._size)
        for registers, numbers in self._constants:
            values[registers] = numbers
        return Program(
            np.array(self._layers, np.int64),
            np.array(self._steps, np.int64),
            np.array(self._reverse_steps[::-1], np.int64),
            np.concatenate(self._indices).astype(np.int32),
            np.concatenate(self._entries),
            residuals.astype(np.int32),
            *(values, np.empty(0), np.empty(0)),
        )


def with_lanes(program: Program) -> Program:
    """The program with working memory of its own."""
    size = len(program.values)
    values = aligned_zeros(size, WIDTH)
    values[:] = program.values[:, None]
    # Arrays that come from another process may be read-only, which would compile anew.
    fixed: Any = [part if part.flags.writeable else part.copy() for part in program[:6]]
    return Program._make(
        [*fixed, values, aligned_zeros(size, WIDTH), aligned_zeros(size, 2, WIDTH)]
    )


def _append(parts: list[Array], part: Array) -> int:
    parts.append(part.ravel())
    return sum(map(len, parts[:-1]))
