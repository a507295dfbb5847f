"""A problem, reduced to a χ² in the values of one standardised network."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.model.problem import Problem, columns, stacked
from noansatz.model.support import generic_state
from noansatz.networks.evidence.misfit import Misfit
from noansatz.results.laplace import Standardisation

SOFT, HARD = 3.0, 30.0
"""How many times more precise than all the data together a constraint is made for training."""

# So many rows can be far more precise than the rest, and be handled like constraints.
_FEW = 3


@dataclass(frozen=True, eq=False)
class Reduction:
    """The residuals as a linear function of the network and of the parameters.

    Attributes:
        given: The rows of the data and then of the constraints, with parameters at their prior
            means.
        anchors: (nodes,) see `Layout.anchors`.
        by_parameter: (points, parameters) slopes of the data's rows, for one prior deviation.
    """

    given: Misfit
    anchors: Array
    by_parameter: Array

    @property
    def points(self) -> int:
        return len(self.by_parameter)

    @cached_property
    def misfit(self) -> Misfit:
        """`given` with the parameters integrated out, which correlates the data's rows."""
        if not self.by_parameter.any():
            return self.given
        constraints = len(self.given.target) - self.points
        return replace(
            self.given, by_parameter=np.pad(self.by_parameter, [(0, constraints), (0, 0)])
        )

    @cached_property
    def _relative_precision(self) -> Array:
        precision = self.misfit.precision
        ordinary = np.sort(precision[: self.points])[: max(self.points - _FEW, 1)]
        return precision / (np.linalg.norm(ordinary) or 1)

    @cached_property
    def stiff(self) -> Array:
        """The rows too precise to train on: constraints, and points with almost no error."""
        relative = self._relative_precision
        constraint = np.arange(len(relative)) >= self.points
        return np.flatnonzero((relative > HARD) | (constraint & (relative > 0)))

    def softening(self, stiffness: float) -> Array:
        """(rows,) factors that bring the stiff rows to this stiffness."""
        factors = np.ones(len(self.misfit.target))
        factors[self.stiff] = stiffness / self._relative_precision[self.stiff]
        return factors

    def softened(self, stiffness: float) -> Misfit:
        return self.misfit.weighted(self.softening(stiffness)) if len(self.stiff) else self.misfit


def _state(problem: Problem, core: Array | float) -> Array:
    state = np.empty(problem.layout.size)
    state[problem.layout.blocks[0]] = core
    state[problem.layout.parameter_block] = problem.layout.prior[0]
    return state


def _shares(matrix: sparse.csr_array, points: int) -> Array:
    """The part of the first rows that falls on each column, if all rows count alike."""
    row = np.repeat(np.arange(points), np.diff(matrix.indptr[: points + 1]))
    size = np.abs(matrix.data[: len(row)])
    size /= np.maximum(np.bincount(row, size), 1e-300)[row]
    return np.bincount(matrix.indices[: len(row)], size, matrix.shape[1]) / size.sum()


def standardisation(problem: Problem) -> Standardisation:
    """The mean and the spread of x and y; under an operator, those that the data suggest."""
    layout = problem.layout
    rows = [*(term.pulls for term in problem.terms), *problem.conditions]
    values, jacobian = stacked(rows, _state(problem, 0.0))
    if not (np.isfinite(values).all() and np.isfinite(jacobian.data).all()):
        generic_state(problem)  # This names the row.
    raw = Misfit(layout.sites[0][:, 0], columns(jacobian, layout.blocks[0]), -values)
    precision = raw.precision
    seen = np.flatnonzero(precision)
    if not (seen < problem.points).any():
        raise InputError(f"no prediction depends on function {layout.functions[0].name!r}")

    x, share = layout.anchors[0][:, 0], _shares(raw.matrix, problem.points)
    x_centre = share @ x
    x_scale = np.sqrt(share @ (x - x_centre) ** 2)
    if x_scale <= 1e-14 * abs(x_centre):
        x_scale = np.ptp(x) or abs(x_centre) or 1.0
    # For a plain point, these are its y and 1.
    level, response = (part[seen] / precision[seen] for part in (-values, raw.matrix.sum(axis=1)))
    y_centre = level @ response / max(response @ response, 1)
    scatter = np.sqrt(np.mean((level - y_centre * response) ** 2))
    y_scale = max(scatter, np.median(1 / precision[seen[seen < problem.points]]))
    return Standardisation(*map(float, (x_centre, x_scale, y_centre, y_scale)))


def reduced(problem: Problem, units: Standardisation, core: Array | float) -> Reduction:
    """The problem about these values of the core, which matter only to normalisations."""
    layout = problem.layout
    block = layout.blocks[0]
    state = _state(problem, core)
    values, jacobian = problem.linearise(state)
    by_core = columns(jacobian, block)
    target = by_core @ (state[block] - units.y_centre) - values
    by_parameter = np.empty((problem.points, 0))
    if layout.parameters:
        by_parameter = jacobian[: problem.points, layout.parameter_block].toarray()
    return Reduction(
        Misfit(units.inputs(layout.sites[0][:, 0]), by_core * units.y_scale, target),
        units.inputs(layout.anchors[0][:, 0]),
        by_parameter * layout.prior[1],
    )
