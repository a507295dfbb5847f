"""Alternates between the maximum, the prior's scales and the errors that depend on the fit."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.gaussian.fields import Chart, Field
from noansatz.methods.gaussian.maximum import Maximum, maximum
from noansatz.methods.gaussian.scales import with_best_scales
from noansatz.methods.rounded import half_step
from noansatz.methods.scanning import better_starts
from noansatz.model.evaluation import at_state
from noansatz.model.observations import point_errors
from noansatz.model.problem import Problem
from noansatz.model.support import generic_state

_SETTLED = 0.02
_LOGARITHMIC_AMPLITUDE = 2.0


class Regression(NamedTuple):
    chart: Chart
    maximum: Maximum
    log_evidence: float


def with_first_noise(problem: Problem) -> Problem:
    """The problem, with a guess of the noise of data that have no errors."""
    added = [
        np.full(len(o.data), (0.3 * np.std(o.data.y) or 0.3 * abs(o.data.y[0]) or 1) ** 2)
        if o.data.point_error is None
        else None
        for o in problem.observations
    ]
    return problem.with_added_variance(added)


def constant_levels(problem: Problem) -> Array:
    """For each function, the constant core that fits best, in whatever units."""
    layout, state = problem.layout, generic_state(problem)
    shapes = np.zeros((layout.size, len(layout.functions)))
    for number, block in enumerate(layout.blocks):
        shapes[block, number] = state[block] / state[block].mean()
    levels = np.array([state[block].mean() for block in layout.blocks])
    rest = np.where(shapes.any(axis=1), 0, state)
    positive = np.array([function.positive for function in layout.functions], bool)

    def cost(trial: Array) -> float:
        residuals = problem.residuals(rest + shapes @ trial)
        return np.inf if (trial[positive] <= 0).any() else np.hypot.reduce(residuals)

    levels = np.where(positive, abs(levels), levels)
    for _ in range(200 if len(levels) else 0):
        found, jacobian = (
            part[: problem.points] for part in problem.linearise(rest + shapes @ levels)
        )
        units = np.hypot.reduce(abs(jacobian) @ shapes) + 1e-300
        slopes = jacobian @ shapes / units
        if not np.isfinite(slopes).all():
            break
        # The faint ridge leaves alone a level that the data do not see.
        normal = slopes.T @ slopes + 1e-9 * np.eye(len(levels))
        step, before = np.linalg.solve(normal, slopes.T @ found) / units, cost(levels)
        trials = (levels - step * 0.6**k for k in range(20))
        levels = next((trial for trial in trials if cost(trial) < before), levels)
        if not before**2 - cost(levels) ** 2 > 1e-3 * (before**2 + 1):
            break
    return levels


def regress(problem: Problem, fields: tuple[Field, ...], most_rounds: int = 12) -> Regression:
    """The solution, from fields whose amplitude is NaN where the data should set it."""
    chart, limits = _with_first_scales(Chart(problem, fields))
    found = [_alternated(chart, limits, chart.mean, most_rounds)]
    for state in better_starts(found[0].chart.problem, chart.state(found[0].maximum.values)):
        found.append(_alternated(chart, limits, chart.values_near(state), most_rounds))
    return max(found, key=lambda one: one.log_evidence)


def _alternated(chart: Chart, limits: Array, start: Array, most_rounds: int) -> Regression:
    sets = [observation.data for observation in chart.problem.observations]
    fixed_errors = all(data.point_error is not None and data.x_error is None for data in sets)
    values = start if chart.is_linear else maximum(chart, start).values
    before = -np.inf
    for number in range(most_rounds):
        chart = with_best_scales(chart, values, limits, scan=number < 2)
        found = maximum(chart, values)
        errors = zip(sets, chart.problem.added_variance, strict=True)
        evidence = found.log_evidence - sum(np.log(point_errors(*pair)).sum() for pair in errors)
        result = Regression(chart, found, evidence)
        if (chart.is_linear and fixed_errors) or abs(evidence - before) < _SETTLED:
            break
        values, before = found.values, evidence
        if not fixed_errors:
            states = chart.state(values[None])
            chart = Chart(with_fitted_errors(chart.problem, states, found.leverage), chart.fields)
    return result


def with_fitted_errors(problem: Problem, states: Array, leverage: Array) -> Problem:
    """The problem with the effect of errors in x, and the noise of data without errors."""
    added = problem.x_error_variance(states)
    for index, (observation, term) in enumerate(
        zip(problem.observations, problem.terms, strict=True)
    ):
        data = observation.data
        if data.point_error is None:
            scatter = at_state(term.prediction, states).mean(axis=0) - data.y
            freedom = max(len(data) - leverage[problem.rows[index]].sum(), 0.5)
            least = max(1e-6 * (np.ptp(data.y) or abs(data.y[0]) or 1), half_step(data.y))
            # A prior that is flat in the noise. The likelihood alone can be highest at none.
            squares = scatter @ scatter + problem.errors[problem.rows[index]][0] ** 2
            added[index] = np.full(len(data), max(squares / freedom, least**2))
    return problem.with_added_variance(added)


def _with_first_scales(chart: Chart) -> tuple[Chart, Array]:
    """Amplitudes that could explain the residuals, and the limits of the scales' logarithms."""
    found, jacobian = (part[: chart.problem.points] for part in chart.linearise(chart.mean))
    fields, limits = [], []
    for field, block in zip(chart.fields, chart.blocks, strict=False):
        span = np.ptp(field.nodes) or 1.0
        # A wave tells how the data respond to a smooth change, whatever the grid.
        phase = 6 * (field.nodes - field.nodes[0]) / span
        response = abs(jacobian[:, block] @ np.exp(1j * phase))
        seen = response > 0
        needed = resolved = float(abs(field.mean).max()) or 1.0
        if seen.any():
            needed = float(np.quantile(np.hypot(found[seen], 1) / response[seen], 0.75))
            resolved = np.median(1 / response[seen]) / np.sqrt(seen.sum())
        least, most = resolved, 1e4 * needed
        if field.logarithmic:
            needed, least, most = _LOGARITHMIC_AMPLITUDE, min(resolved, 0.3), 100.0
        amplitude = needed if np.isnan(field.amplitude) else field.amplitude
        offset = None if field.offset is None else 10 * least
        fields.append(replace(field, amplitude=amplitude, offset=offset))
        limits.append([(least, most), (field.length / 30, field.length * 30)])
    return Chart(chart.problem, tuple(fields)), np.log(limits)
