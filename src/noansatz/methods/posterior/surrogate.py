"""The problem as the chain sees it: linearised about a reference state."""

from collections.abc import Mapping, Sequence

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.posterior.recording import recorded
from noansatz.methods.posterior.runs import as_runs
from noansatz.methods.posterior.x_scales import SCALES, XScales
from noansatz.methods.posterior.y_scales import RUNGS, unwarped
from noansatz.model.evaluation import Slot, at_state
from noansatz.model.expressions import Expression, Linear, Matrix
from noansatz.model.problem import Problem, columns, stacked
from noansatz.networks.padding import WIDTH, aligned_zeros, padded, padded_size
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior.arrays import Model

_MOST_STIFF_DATA = 8
_STIFF_RATIO = 3e3
_ROWS_AT_ONCE = 5000
_LOST_IN_ROUNDING = 1e13
_FEW_EVENTS = 1.0
_KNEES_OF_A_TANGENT = 0.5


class Surrogate:
    """What stays the same while the reference moves.

    Attributes:
        rows: The residuals, then the violations of the constraints.
        stiff_rows: The constraints, and the data that are far more precise than all others.
        has_parameter_ridge: Whether there are parameters for the functions to follow.
        reduces_anew: Whether each model has fewer rows than the tape.
    """

    def __init__(
        self, problem: Problem, scales: Sequence[XScales], noise_rows: Array, state: Array
    ) -> None:
        self.problem, self.scales, self.noise_rows = problem, scales, noise_rows
        self.rows: list[Expression] = [term.residuals for term in problem.terms]
        values, jacobian = stacked(self.rows, state)
        precise = _precise_rows(jacobian) if len(noise_rows) == 0 else np.zeros(0, int)
        is_tall = len(values) > (1 if jacobian.nnz > 8 * len(values) else 2) * len(state) + 1
        can_reduce = is_tall and len(noise_rows) + len(precise) == 0
        if problem.is_linear and can_reduce:
            self.rows = [_reduced(self.rows, state)]
        data_rows = sum(part.size for part in self.rows)
        self.rows += problem.conditions
        conditions = np.arange(data_rows, sum(part.size for part in self.rows))
        self.stiff_rows = np.r_[precise, conditions]
        self._stiff_variance = np.r_[np.ones(len(precise)), np.full(len(conditions), 1e-200)]
        self._empty_bins = _empty_bins(problem)
        self.has_parameter_ridge = bool(problem.layout.parameters and problem.layout.functions)
        is_plain = len(conditions) + len(self._empty_bins) == 0 and not self.has_parameter_ridge
        self.reduces_anew = can_reduce and is_plain and not problem.is_linear
        self.tape = recorded(self.rows, len(state))
        self._operators: tuple[list[Matrix], list[tuple[Array, Array]], Array] | None = None

    def _linearised(
        self, rows: Sequence[Expression], state: Array
    ) -> tuple[Array, list[Matrix], list[tuple[Array, Array]], Array]:
        values = np.concatenate([at_state(part, state) for part in rows])
        if self._operators is None or not self.problem.is_linear:
            jacobian = tangent(rows, state)[1]
            blocks = [columns(jacobian, block) for block in self.problem.layout.blocks]
            by_parameter = jacobian[:, self.problem.layout.parameter_block].T.toarray()
            self._operators = blocks, [as_runs(block) for block in blocks], by_parameter
        return values, *self._operators

    def derivatives(self, function: int, states: Array, reference: Array) -> tuple[Array, Array]:
        """Of χ²/2 at one function's sites: (states, sites) slopes, and a bound on the curvature.

        Where the residuals scatter by more than one, the slopes are scaled down as much.
        """
        with np.errstate(all="ignore"):
            residuals = np.hstack([at_state(part, states) for part in self.rows])
        residuals[~np.isfinite(residuals)] = 0
        soft = np.delete(np.arange(residuals.shape[1]), self.stiff_rows)
        block = self._linearised(self.rows, reference)[1][function][soft]
        residuals = residuals[:, soft]
        residuals /= np.maximum(np.median(abs(residuals), axis=1, keepdims=True) / 0.675, 1)
        return residuals @ block, abs(block).sum(axis=1) @ abs(block)

    def model(
        self, state: Array, ladders: Sequence[Array], emphasis: Mapping[int, float] | None = None
    ) -> Model:
        """The arrays for the kernels, about `state`, with each function's `y_scales`.

        `emphasis` has factors on the residuals of some data sets of a nonlinear problem.
        """
        rows = list(self.rows)
        for index, factor in (emphasis or {}).items():
            rows[index] = factor * rows[index]
        layout = self.problem.layout
        rows = [_reduced(rows, state)] if self.reduces_anew else rows
        values, blocks, runs, by_parameter = self._linearised(rows, state)
        count, most_columns = len(blocks), max((s.shape[1] for s in layout.sites), default=1)
        firsts = np.cumsum([0, *(padded_size(len(sites)) for sites in layout.sites)])
        run_firsts = np.cumsum([0, *(len(table) for table, _ in runs)])
        means, deviations = layout.prior
        cells = max((scale.spacings.shape[2] for scale in self.scales), default=1)
        model = Model(
            functions=np.zeros((count, 6), int),
            coordinates=aligned_zeros(most_columns, SCALES, firsts[-1]),
            axes=np.zeros((count, most_columns, SCALES, 4)),
            spacings=np.ones((count, most_columns, SCALES, cells)),
            highest_log_frequency=np.log([scale.highest_frequency for scale in self.scales]),
            warps=np.zeros((count, RUNGS, at.WARP_FIELDS)),
            slopes=aligned_zeros(RUNGS, firsts[-1] + WIDTH),
            runs=np.concatenate([np.zeros((0, 5), int), *(table for table, _ in runs)]),
            run_weights=padded(np.concatenate([[], *(weights for _, weights in runs)])),
            base=padded(values - (state[layout.parameter_block] - means) @ by_parameter),
            shifts=aligned_zeros(count, RUNGS, padded_size(len(values))),
            parameter_columns=padded(by_parameter * deviations[:, None]),
            parameter_priors=np.column_stack([means, deviations]),
            stiff_rows=self.stiff_rows,
            stiff_variance=self._stiff_variance,
            noise_rows=self.noise_rows,
        )
        for k, (scale, ladder, block) in enumerate(zip(self.scales, ladders, blocks, strict=True)):
            own, sites = scale.coordinates.shape[0::2]
            entries = slice(firsts[k], firsts[k] + sites)
            model.functions[k] = firsts[k], sites, own, len(ladder), *run_firsts[k : k + 2]
            model.runs[run_firsts[k + 1] :, at.FIRST_WEIGHT] += len(runs[k][1])
            model.coordinates[:own, :, entries] = scale.coordinates
            cell = np.arange(cells) * scale.spacings.shape[2] // cells
            model.axes[k, :own], model.spacings[k, :own] = scale.axes, scale.spacings[..., cell]
            model.warps[k, : len(ladder)] = ladder
            is_void = self._is_void(values, block)
            for rung, warp in enumerate(ladder):
                outputs, slopes = unwarped(warp, state[layout.blocks[k]])
                slopes[is_void] *= min(np.sqrt(_KNEES_OF_A_TANGENT / warp[at.SPREAD]), 1)
                model.slopes[rung, entries] = slopes
                model.shifts[k, rung, : len(values)] = -(block @ (slopes * outputs))
            self._close_hopeless_rungs(
                model.warps[k, : len(ladder)], model.shifts[k, : len(ladder)]
            )
        return model

    def _is_void(self, residuals: Array, block: Matrix) -> Array:
        """For each site, whether only bins see it that have no events and expect hardly any.

        Those bound the network from above alone. A tangent would hold it from below as well,
        the more tightly the sharper the warp's knee, so it is flattened there.
        """
        if len(self._empty_bins) == 0:
            return np.zeros(block.shape[1], bool)
        is_telling = np.ones(len(residuals))
        is_telling[self._empty_bins] = residuals[self._empty_bins] ** 2 / 2 > _FEW_EVENTS
        return is_telling @ abs(block) == 0

    def _close_hopeless_rungs(self, warps: Array, shifts: Array) -> None:
        """On a scale whose χ² is lost in rounding, a chain would accept nonsense."""
        sizes = np.sum(np.delete(shifts, self.stiff_rows, axis=1) ** 2, axis=1)
        warps[sizes > max(_LOST_IN_ROUNDING, 1e4 * sizes.min()), at.LOG_RUNG_CHANCE] = -np.inf


def _empty_bins(problem: Problem) -> Array:
    sets = (observation.data for observation in problem.observations)
    counts = [np.ones(len(data)) if data.counts is None else data.counts for data in sets]
    return np.flatnonzero(np.concatenate(counts) == 0)


def _precise_rows(jacobian: Matrix) -> Array:
    sizes = abs(jacobian).sum(axis=1)
    largest = np.argsort(-sizes)[: _MOST_STIFF_DATA + 1]
    ranked = sizes[largest]
    gaps = np.flatnonzero((ranked[:-1] > _STIFF_RATIO * ranked[1:]) & (ranked[1:] > 0))
    return np.sort(largest[: gaps[-1] + 1 if len(gaps) else 0])


def tangent(rows: Sequence[Expression], state: Array) -> tuple[Array, Matrix]:
    values, jacobian = stacked(rows, state)
    jacobian.data[~np.isfinite(jacobian.data)] = 0
    return values, jacobian


def _reduced(rows: Sequence[Expression], state: Array) -> Expression:
    """As few residuals as there are unknowns, with the same sum of squares as the tangent's."""
    values, jacobian = tangent(rows, state)
    constant = values - jacobian @ state
    triangle = np.empty((0, jacobian.shape[1] + 1))
    for start in range(0, len(constant), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        more = np.column_stack([jacobian[part].toarray(), constant[part]])
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, more]), mode="r"))
    # Rounding must not fill a band matrix.
    triangle[abs(triangle) < 1e-14 * np.linalg.norm(triangle, axis=0)] = 0
    return Linear(triangle[:, :-1], Slot(0, (jacobian.shape[1],))) + triangle[:, -1]
