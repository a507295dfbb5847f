"""A χ² that is quadratic in a network's values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from noansatz.data.arrays import Array
from noansatz.networks.evidence.activations import Linearised, linearised


class PackedMisfit(NamedTuple):
    """A `Misfit` and an activation as kernels read them; the matrix is in compressed rows.

    Attributes:
        x, scale: (nodes,). If the rows are pointwise, each is a node, and its coefficient is the
            scale. Otherwise the scale is 1.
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
    pointwise: bool
    gain: float


@dataclass(frozen=True)
class Misfit:
    """χ² = |matrix · network(nodes) − target|² + rest.

    Attributes:
        x: (nodes,) where the network is read.
        matrix: (rows, nodes), sparse.
        target: (rows,).
        rest: The part of χ² that no network changes.
    """

    x: Array
    matrix: sparse.csr_array
    target: Array
    rest: float = 0.0

    @classmethod
    def of_points(cls, x: Array, y: Array, error: Array) -> "Misfit":
        """Of measured values with independent errors."""
        matrix = sparse.diags_array(1 / error, format="csr")
        return cls(x, matrix, y / error)

    @cached_property
    def pointwise(self) -> bool:
        """Whether each row reads one value of the network."""
        return bool((np.diff(self.matrix.indptr) == 1).all())

    @property
    def precision(self) -> Array:
        """(rows,) how strongly each row responds to the network: 1/error, for a point."""
        # Slow waves stand in for networks, so that a difference or an average counts as it should.
        phase = (self.x - self.x.mean()) / (self.x.std() or 1)
        responses = self.matrix @ np.exp(1j * np.outer(phase, [0.5, 1, 2]))
        return np.sqrt(np.mean(np.abs(responses) ** 2, axis=1))

    def weighted(self, factors: Array) -> "Misfit":
        """With each row multiplied by its factor."""
        matrix = sparse.csr_array(sparse.diags_array(factors) @ self.matrix)
        return replace(self, matrix=matrix, target=self.target * factors)

    def residuals(self, weights: Array, gain: float) -> Linearised:
        """The rows' residuals for one network, and their gradient in its weights."""
        value, gradient = linearised(weights, gain, self.x)
        return Linearised(self.matrix @ value - self.target, self.matrix @ gradient)

    def packed(self, gain: float) -> PackedMisfit:
        """Fresh arrays of fixed types, so that one compiled kernel serves every problem."""
        matrix, pointwise = self.matrix, self.pointwise
        coefficient = np.array(matrix.data, dtype=np.float64)
        x = np.array(self.x[matrix.indices] if pointwise else self.x, dtype=np.float64)
        scale = coefficient if pointwise else np.ones(len(x))
        return PackedMisfit(
            x=x,
            scale=scale,
            row_start=np.array(matrix.indptr, dtype=np.int64),
            node=np.array(matrix.indices, dtype=np.int64),
            coefficient=coefficient,
            target=np.array(self.target, dtype=np.float64),
            response=coefficient if pointwise else matrix @ scale,
            nodes=len(x),
            rows=len(self.target),
            pointwise=pointwise,
            gain=float(gain),
        )
