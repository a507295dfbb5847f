"""The amplitudes and lengths with the highest evidence, for the linearised problem."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from noansatz.data.arrays import Array
from noansatz.methods.gaussian.fields import Chart, Field

_STEP = 1e-6
# Only while the scales are sought: it keeps exact constraints and precise points factorisable.
_RELATIVE_NOISE = 1e-11


class _Evidence:
    """−ln N(target; 0, A K Aᵀ + noise), and its gradient by the logarithms of the free scales."""

    def __init__(self, chart: Chart, values: Array) -> None:
        found, jacobian = chart.linearise(values)
        points = chart.problem.points
        rows = np.column_stack([jacobian, jacobian @ (values - chart.mean) - found])
        data = np.linalg.qr(rows[:points], mode="r") if points > rows.shape[1] else rows[:points]
        rows = np.vstack([data, rows[points:][rows[points:, :-1].any(axis=1)]])
        self._fields, self._target = chart.fields, rows[:, -1]
        *self._matrices, by_parameter = (rows[:, block] for block in chart.blocks)
        by_parameter = by_parameter * chart.problem.layout.prior[1]
        self._known = np.diag(1.0 * (np.arange(len(rows)) < len(data)))
        self._known += by_parameter @ by_parameter.T
        self.free = np.array([field.free for field in chart.fields])
        self.scales = np.log([(field.amplitude, field.length) for field in chart.fields])

    def fields(self, free_scales: Array) -> tuple[Field, ...]:
        scales = self.scales.copy()
        scales[self.free] = free_scales
        pairs = zip(self._fields, np.exp(scales), strict=True)
        return tuple(replace(f, amplitude=a, length=length) for f, (a, length) in pairs)

    def __call__(self, free_scales: Array, gradient: bool = True) -> tuple[float, Array]:
        fields = self.fields(free_scales)
        priors = [field.covariance for field in fields]
        total = self._known + sum(a @ k @ a.T for a, k in zip(self._matrices, priors, strict=True))
        factor = cho_factor(total + np.diag(_RELATIVE_NOISE * np.diag(total)), check_finite=False)
        pull = cho_solve(factor, self._target)
        slopes = []
        for field, matrix, prior in zip(fields, self._matrices, priors, strict=True):
            if gradient and any(field.free):
                drive = matrix.T @ pull
                response = matrix.T @ cho_solve(factor, matrix) - np.outer(drive, drive)
                for scale in np.array(["amplitude", "length"])[list(field.free)]:
                    moved = replace(field, **{scale: getattr(field, scale) * np.exp(_STEP)})
                    slopes.append(np.vdot(response, moved.covariance - prior) / (2 * _STEP))
        return self._target @ pull / 2 + np.log(np.diag(factor[0])).sum(), np.array(slopes)


def with_best_scales(chart: Chart, values: Array, limits: Array, scan: bool) -> Chart:
    """The chart with its free scales chosen, within (fields, 2, 2) limits of their logarithms.

    With `scan`, the search starts from the best of a coarse table.
    """
    if not any(any(field.free) for field in chart.fields):
        return chart
    evidence = _Evidence(chart, values)
    bounds = limits[evidence.free]
    shifts = product((0, -2, 2), (0, -2.2, -1.1, 1.1)) if scan else [(0, 0)]
    starts = [np.clip((evidence.scales + shift)[evidence.free], *bounds.T) for shift in shifts]
    start = min(starts, key=lambda scales: evidence(scales, gradient=False)[0])
    best = minimize(evidence, start, jac=True, bounds=bounds, options={"gtol": 1e-3, "maxiter": 60})
    return Chart(chart.problem, evidence.fields(best.x))
