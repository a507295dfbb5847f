"""The maximum of the posterior for a given prior, by Gauss–Newton steps along the constraints."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr, solve_triangular

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.methods.constraints import UNMET, rounding_errors
from noansatz.methods.gaussian.fields import Chart

_MOST_STEPS = 200
_MOST_HALVINGS = 40
_SETTLED = 1e-7


class Maximum(NamedTuple):
    """The Gaussian about the maximum.

    Attributes:
        values: At the maximum.
        directions: (any, values) steps of one standard deviation, which keep the constraints.
        leverage: (points,) the part of each residual's variance that the fit takes up.
        log_evidence: Up to the normalisation of the errors.
    """

    values: Array
    directions: Array
    leverage: Array
    log_evidence: float
    converged: bool


class _Linear(NamedTuple):
    z: Array
    directions: Array
    leverage: Array
    log_volume: float


def maximum(chart: Chart, near: Array) -> Maximum:
    """The maximum, sought from the better of the prior's mean and a step from `near`."""
    linear = _linear_solution(chart, near)
    z, converged = linear.z, True
    if chart.is_linear:
        z = onto_constraints(chart, z)
    else:
        starts = [onto_constraints(chart, start) for start in (z, np.zeros_like(z))]
        z = min(starts, key=lambda start: _cost(chart, start))
    if not np.isfinite(_cost(chart, z)):
        raise InputError(
            UNMET if np.isnan(z).any() else "the predictions are not finite at the prior's mean"
        )
    for _ in range(0 if chart.is_linear else _MOST_STEPS):
        linear = _linear_solution(chart, chart.mean + chart.root @ z)
        z, gain = _line_search(chart, z, linear.z - z)
        if converged := gain < _SETTLED * (1 + _cost(chart, z)):
            break
    log_evidence = linear.log_volume - _cost(chart, z) / 2
    directions = linear.directions @ chart.root.T
    return Maximum(
        chart.mean + chart.root @ z, directions, linear.leverage, log_evidence, converged
    )


def _cost(chart: Chart, z: Array) -> float:
    """−2 ln(posterior)."""
    with np.errstate(over="ignore", invalid="ignore"):
        residuals = chart.problem.residuals(chart.state(chart.mean + chart.root @ z))
        cost = residuals @ residuals + z[chart.has_prior] @ z[chart.has_prior]
    return float(cost) if np.isfinite(cost) else np.inf


def _line_search(chart: Chart, z: Array, step: Array) -> tuple[Array, float]:
    before, best, lowest = _cost(chart, z), z, np.inf
    for halvings in range(_MOST_HALVINGS):
        trial = onto_constraints(chart, z + step / 2**halvings)
        cost = _cost(chart, trial)
        if cost >= lowest and lowest < before:
            break
        best, lowest = trial, cost
    return (best, before - lowest) if lowest < before else (z, 0.0)


def _linear_solution(chart: Chart, values: Array) -> _Linear:
    found, jacobian = chart.linearise(values)
    if not np.isfinite(jacobian).all():
        raise InputError("the predictions have no finite slope at the Gaussian method's estimate")
    points, size = chart.problem.points, chart.root.shape[1]
    matrix, target = jacobian @ chart.root, jacobian @ (values - chart.mean) - found
    start, free, log_volume = np.zeros(size), np.eye(size), 0.0
    if len(found) > points:
        norms = _row_norms(matrix[points:])
        left, singular, right = np.linalg.svd(matrix[points:] / norms[:, None])
        rank = np.count_nonzero(singular > 1e-10)
        start = right[:rank].T @ (left[:, :rank].T @ (target[points:] / norms) / singular[:rank])
        free, log_volume = right[rank:].T, -np.log(singular[:rank]).sum() - np.log(norms).sum()
    if not free.size:
        return _Linear(start, free.T, np.zeros(points), log_volume)
    system = np.vstack([matrix[:points], np.eye(size)[chart.has_prior]])
    wanted = np.r_[target[:points], np.zeros(chart.has_prior.sum())] - system @ start
    # With its heaviest rows first, QR stays accurate however precise some points are.
    order = np.argsort(-_row_norms(system), kind="stable")
    q, r, pivots = qr(system[order] @ free, mode="economic", pivoting=True)
    diagonal = abs(np.diag(r))
    if not chart.has_prior.all() and (len(r) < free.shape[1] or diagonal[-1] < 1e-13 * diagonal[0]):
        raise InputError(
            "with a flat prior the data must determine every value on the grid, and these do not. "
            "Use a kernel, or a coarser grid="
        )
    directions = solve_triangular(r, free[:, pivots].T, trans="T")
    leverage = np.sum(q**2, axis=1)[np.argsort(order)][:points]
    z = start + (q.T @ wanted[order]) @ directions
    return _Linear(z, directions, leverage, log_volume - np.log(diagonal).sum())


def _row_norms(matrix: Array) -> Array:
    norms = np.linalg.norm(matrix, axis=1)
    return np.where(norms > 0, norms, 1.0)


def onto_constraints(chart: Chart, z: Array, centre: Array | None = None) -> Array:
    """z, moved as little as Newton's method can until the constraints hold; NaN if it fails."""
    conditions = chart.problem.conditions
    centre = chart.mean if centre is None else centre
    for _ in range(_MOST_HALVINGS):
        if not conditions:
            return z
        values = centre + chart.root @ z
        missed, jacobian = chart.linearise(values, conditions)
        if not np.isfinite(missed).all() or not np.isfinite(jacobian).all():
            break
        matrix = jacobian @ chart.root
        norms = _row_norms(matrix)
        step = np.linalg.lstsq(matrix / norms[:, None], missed / norms, rcond=1e-10)[0]
        if (
            abs(missed) <= 1e-11 * norms + rounding_errors(chart.problem, chart.state(values))
        ).all():
            return z - step
        blocks = (
            block for f, block in zip(chart.fields, chart.blocks, strict=False) if f.logarithmic
        )
        reach = max((abs(chart.root[block] @ step).max() for block in blocks), default=0)
        z = z - step / max(1, reach / 2)
    return np.full_like(z, np.nan)
