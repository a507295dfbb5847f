"""A χ² that is quadratic in a network's values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from noansatz.data.arrays import Array
from noansatz.networks.evidence.activations import Linearised, linearised


class PackedMisfit(NamedTuple):
    """A `Misfit` and an activation as kernels read them.

    Attributes:
        x, scale: (nodes,). If the rows are pointwise, each is a node, and its coefficient is the
            scale. Otherwise the scale is 1.
        row_start, node, coefficient: The matrix, in compressed rows. After its `rows` come `sums`
            more, whose values the rows read as further nodes.
        response: (rows,) to a constant network.
    """

    x: Array
    scale: Array
    row_start: Array
    node: Array
    coefficient: Array
    target: Array
    response: Array
    nodes: int
    rows: int
    sums: int
    pointwise: bool
    gain: float


@dataclass(frozen=True)
class Misfit:
    """χ² = |matrix · network(nodes) + by_parameter · θ − target|² + |θ|² + rest, at the best θ.

    Attributes:
        x: (nodes,) where the network is read.
        matrix: (rows, nodes), sparse.
        target: (rows,).
        rest: The part of χ² that no network changes.
        by_parameter: (rows, parameters), if there are any.
    """

    x: Array
    matrix: sparse.csr_array
    target: Array
    rest: float = 0.0
    by_parameter: Array | None = None

    @classmethod
    def of_points(cls, x: Array, y: Array, error: Array, rest: float = 0.0) -> Misfit:
        """Of measured values with independent errors."""
        index = np.arange(len(x) + 1)
        matrix = sparse.csr_array((1 / error, index[:-1], index), shape=(len(x), len(x)))
        return cls(x, matrix, y / error, rest)

    @cached_property
    def pointwise(self) -> bool:
        """Whether each row of the matrix reads one value of the network."""
        return bool((np.diff(self.matrix.indptr) == 1).all())

    @cached_property
    def _shrinkage(self) -> tuple[Array, Array]:
        """U and V, both (rows, parameters), such that the best θ leave |(1 − V Uᵀ) rows|²."""
        assert self.by_parameter is not None
        directions, sizes, _ = np.linalg.svd(self.by_parameter, full_matrices=False)
        return directions, directions * (1 - 1 / np.hypot(1, sizes))

    def _integrated(self, rows: Array) -> Array:
        if self.by_parameter is None:
            return rows
        directions, shrunk = self._shrinkage
        return rows - shrunk @ (directions.T @ rows)

    def flattened(self) -> Misfit:
        """The same χ² without parameters, which takes a dense matrix."""
        if self.by_parameter is None:
            return self
        matrix = sparse.csr_array(self._integrated(self.matrix.toarray()))
        return Misfit(self.x, matrix, self._integrated(self.target), self.rest)

    @property
    def precision(self) -> Array:
        """(rows,) how strongly each row responds to the network: 1/error, for a point."""
        if self.pointwise and self.by_parameter is None:
            return np.abs(self.matrix.data)
        # Slow waves stand in for networks, so that a difference or an average counts as it should.
        phase = (self.x - self.x.mean()) / (self.x.std() or 1)
        responses = self._integrated(self.matrix @ np.exp(1j * np.outer(phase, [0.5, 1, 2])))
        return np.sqrt(np.mean(np.abs(responses) ** 2, axis=1))

    def weighted(self, factors: Array) -> Misfit:
        """With each of `residuals` multiplied by its factor."""
        if self.by_parameter is not None and self.by_parameter[factors != 1].any():
            return self.flattened().weighted(factors)
        matrix = sparse.csr_array(sparse.diags_array(factors) @ self.matrix)
        return replace(self, matrix=matrix, target=self.target * factors)

    def residuals(self, weights: Array, gain: float) -> Linearised:
        """Residuals whose squares sum to one network's χ² − rest, and their gradient."""
        value, gradient = linearised(weights, gain, self.x)
        parts = self.matrix @ value - self.target, self.matrix @ gradient
        return Linearised(*map(self._integrated, parts))

    @cached_property
    def staged(self) -> sparse.csr_array:
        """The matrix of `PackedMisfit`: a few sums over the nodes, or a dense one if smaller."""
        if self.by_parameter is None:
            return self.matrix
        (directions, shrunk), (rows, nodes) = self._shrinkage, self.matrix.shape
        if self.matrix.nnz + directions.shape[1] * (rows + nodes) > rows * nodes:
            return self.flattened().matrix
        blocks = [[self.matrix, -shrunk], [directions.T @ self.matrix, None]]
        return sparse.block_array(blocks, format="csr")

    def packed(self, gain: float) -> PackedMisfit:
        """In arrays of fixed types, so that one compiled kernel serves every problem."""
        return PackedMisfit(*self._packed[:-1], float(gain))

    @cached_property
    def _packed(self) -> PackedMisfit:
        matrix, pointwise = self.staged, self.pointwise and self.by_parameter is None
        coefficient = np.array(matrix.data, dtype=np.float64)
        x = np.array(self.x[matrix.indices] if pointwise else self.x, dtype=np.float64)
        scale = coefficient if pointwise else np.ones(len(x))
        return PackedMisfit(
            x=x,
            scale=scale,
            row_start=np.array(matrix.indptr, dtype=np.int64),
            node=np.array(matrix.indices, dtype=np.int64),
            coefficient=coefficient,
            target=np.array(self._integrated(self.target), dtype=np.float64),
            response=coefficient if pointwise else self._integrated(self.matrix @ scale),
            nodes=len(x),
            rows=len(self.target),
            sums=matrix.shape[0] - len(self.target),
            pointwise=pointwise,
            gain=1.0,
        )
