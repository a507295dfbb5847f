"""The residuals that replicas minimise: independent, and of unit variance.

Systematics and normalisations join the covariance. The size of a normalisation comes from a
fixed reference prediction, never from the data, which would bias the fit (the t0 method).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from noansatz.data.arrays import Array
from noansatz.methods.replicas.anchors import Anchor, anchors
from noansatz.methods.replicas.bounds import excesses, shortfall, without_bounds
from noansatz.methods.replicas.design import Design
from noansatz.methods.replicas.exact import ExactRows, exact_rows, typical_changes
from noansatz.methods.replicas.tape import is_affine, wire, wire_state, without_nuisances
from noansatz.model.evaluation import Slot
from noansatz.model.expressions import Expression, Matrix
from noansatz.model.problem import Problem, stacked
from noansatz.networks.deep.program import Builder, Program

_MOST_COMPRESSED_COLUMNS = 1500


class CommonErrors(NamedTuple):
    """The singular value decomposition of the residuals' slopes by the nuisances."""

    left: Array
    sizes: Array
    right: Array

    @property
    def shrinkage(self) -> Array:
        """1 − left @ diag(shrinkage) @ leftᵀ makes the residuals independent."""
        return 1 - 1 / np.hypot(1, self.sizes)

    def whitened(self, rows: Array) -> Array:
        return rows - (self.left * self.shrinkage) @ (self.left.T @ rows)

    def nuisances(self, residuals: Array, normal: Array) -> Array:
        """(replicas, nuisances) draws, given each replica's residuals at zero nuisances."""
        best = -(residuals @ self.left) * self.sizes / (1 + self.sizes**2)
        return normal + (best - (normal @ self.right.T) * self.shrinkage) @ self.right


@dataclass(frozen=True, eq=False)
class Objective:
    """The rows are the data, then the priors of the parameters, anchors, equalities and bounds.

    Attributes:
        gains: By function, the registers of gain × prefactor at its sites.
        sets: (rows,) the data set of each row; −1 for priors and constraints.
        points: The number of data. If there are fewer rows of data, they were compressed.
        leftover: The χ² that the compression set aside, as no curve can change it.
    """

    program: Program
    gains: dict[int, Array]
    sets: Array
    points: int
    leftover: float
    exact: ExactRows
    common: CommonErrors
    anchors: list[Anchor]


def objective(problem: Problem, design: Design, reference: Array, compress: bool) -> Objective:
    """`reference` is the state whose predictions give the size of the normalisations."""
    size = problem.layout.size - len(problem.nuisances)
    reference = np.r_[reference[:size], np.zeros(len(problem.nuisances))]
    tied, bounds, problem = anchors(problem), excesses(problem), without_bounds(problem)
    ends = np.cumsum([0, *(excess.size for excess in bounds)])
    every = [*(term.residuals for term in problem.terms), *problem.conditions, *bounds]
    slopes = stacked(every, reference)[1]
    by_nuisance = slopes[: problem.points, size:].toarray()
    common = CommonErrors(*np.linalg.svd(by_nuisance, full_matrices=False))
    moves = slopes[:, :size] @ typical_changes(design, problem.layout, reference)
    moves[: problem.points] = common.whitened(moves[: problem.points])
    exact = exact_rows(problem, reference, np.sqrt(np.mean(moves**2, axis=1)), ends[-1])

    builder = Builder()
    state, gains = wire_state(builder, design, problem.layout)
    residuals = [without_nuisances(term.residuals, size) for term in problem.terms]
    compress &= bool((exact.rows < 0).all())
    compressed = compressed_rows(residuals, size, common) if compress else None
    if compressed is None:
        data = np.concatenate([wire(builder, part, state) for part in residuals])
        data = _whitened(builder, data, common) if problem.nuisances else data
        sets = np.repeat(np.arange(len(residuals)), [part.size for part in residuals])
        leftover = 0.0
    else:
        matrix, offset, leftover = compressed
        data, sets = builder.affine(matrix, state, offset), np.zeros(len(offset), int)
    count = len(design.centres)
    means, deviations = (part[:count] for part in problem.layout.prior)
    priors = [(Slot(size - count, (count,)) - means) / deviations] if count else []
    priors += [problem.layout.lowered(one.prediction) for one in tied]
    margins = np.split(exact.margins, ends[1:-1])
    walls = [shortfall(excess - margin) for excess, margin in zip(bounds, margins, strict=False)]
    others = (wire(builder, part, state) for part in (*priors, *problem.conditions, *walls))
    rows = np.concatenate([data, *others])
    sets = np.r_[sets, np.full(len(rows) - len(data), -1)]
    program = builder.program(rows)
    return Objective(program, gains, sets, problem.points, leftover, exact, common, tied)


def _whitened(builder: Builder, rows: Array, common: CommonErrors) -> Array:
    along = builder.affine(common.left.T, rows)
    return builder.elementwise(
        "subtract", rows, builder.affine(common.left * common.shrinkage, along)
    )


def compressed_rows(
    residuals: list[Expression], size: int, common: CommonErrors
) -> tuple[Matrix, Array, float] | None:
    """A linear problem with many more data than unknowns, rotated onto as few rows as unknowns."""
    if not all(map(is_affine, residuals)):
        return None
    offset, matrix = stacked(residuals, np.zeros(size))
    used = np.unique(matrix.indices[matrix.data != 0])
    if not 0 < len(used) <= min(len(offset) // 2, _MOST_COMPRESSED_COLUMNS):
        return None
    rows = common.whitened(np.c_[matrix[:, used].toarray(), offset])
    triangle = np.asarray(np.linalg.qr(rows, mode="r"))
    small = sparse.csr_array(triangle[:-1, :-1]) @ sparse.eye_array(size, format="csr")[used]
    return small, triangle[:-1, -1], float(triangle[-1, -1] ** 2)
