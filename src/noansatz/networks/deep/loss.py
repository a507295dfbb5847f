"""What eight replicas minimise, and what decides when they stop."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.deep.kernels import find_residuals, find_slopes
from noansatz.networks.deep.program import Program
from noansatz.networks.padding import WIDTH

_DIFFERENCE_STEP = 2.0**-25
_MOST_NUMBERS = 1 << 16


class Part(NamedTuple):
    """χ² = Σ weights × (residuals − targets)² + rest, with (rows, lanes) arrays."""

    weights: Array
    targets: Array
    rest: Array

    def chi2(self, residuals: Array, emphasis: Array | float = 1.0) -> Array:
        """(..., lanes), for (..., rows, lanes); infinite where it is undefined."""
        terms = self.weights * emphasis * (residuals - self.targets) ** 2
        total = terms.sum(axis=-2) + self.rest
        return np.where(np.isnan(total), np.inf, total)


@dataclass(frozen=True, eq=False)
class Loss:
    """The training and the validation part of the same residuals.

    Attributes:
        sets: (rows,) the data set of each row; −1 for priors and constraints.
        streams: Each lane's own random numbers.
        bounds: The number of last rows that are inequalities. Each holds while its χ² is below one.
    """

    program: Program
    training: Part
    validation: Part
    sets: Array
    streams: list[np.random.Generator]
    bounds: int = 0

    def breach(self, residuals: Array) -> Array:
        """(lanes,) how far the inequalities are from holding."""
        last = slice(len(residuals) - self.bounds, None)
        return np.maximum(self.training.weights[last] * residuals[last] ** 2 - 1, 0).sum(axis=0)

    def residuals(self, weights: Array) -> Array:
        """(..., rows, lanes) for (..., weights, lanes)."""
        population = np.ascontiguousarray(weights).reshape(-1, *weights.shape[-2:])
        out = np.empty((len(population), len(self.sets), WIDTH))
        find_residuals(self.program, population, out)
        return out.reshape(*weights.shape[:-2], -1, WIDTH)

    def jacobian(self, weights: Array) -> Array:
        """(lanes, weights, rows) slopes: a pass for each row, or a difference for each weight."""
        size, rows = len(weights), len(self.sets)
        jacobian = np.empty((WIDTH, size, rows))
        if 2 * rows < size:
            slopes = np.empty((rows, size, WIDTH))
            find_slopes(self.program, np.ascontiguousarray(weights), slopes)
            jacobian[:] = slopes.T
        else:
            here, at_once = self.residuals(weights), max(1, _MOST_NUMBERS // (WIDTH * rows))
            for start in range(0, size, at_once):
                moves = _DIFFERENCE_STEP * np.eye(min(at_once, size - start), size, start)
                change = self.residuals(weights + moves[:, :, None]) - here
                jacobian[:, start : start + at_once] = np.moveaxis(change, -1, 0) / _DIFFERENCE_STEP
        jacobian[~np.isfinite(jacobian)] = 0
        return jacobian

    def only(self, rows: Array) -> Loss:
        """The training loss of some rows."""
        part = Part(self.training.weights[rows], self.training.targets[rows], np.zeros(WIDTH))
        program = self.program._replace(residuals=self.program.residuals[rows])
        return Loss(program, part, part, self.sets[rows], self.streams)

    def draw(self, method: str, *arguments: object) -> Array:
        """A call of each lane's generator, with the lane as the last axis."""
        return np.stack([getattr(one, method)(*arguments) for one in self.streams], axis=-1)
