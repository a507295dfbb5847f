"""From a problem and its priors to a Gaussian solution."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.methods.constraints import UNMET, rounding_errors
from noansatz.methods.gaussian.fields import Chart, Field
from noansatz.methods.gaussian.grids import field_on, grid_for, x_floor
from noansatz.methods.gaussian.kernels import FLAT
from noansatz.methods.gaussian.maximum import Maximum, onto_constraints
from noansatz.methods.gaussian.options import Prior
from noansatz.methods.gaussian.regression import constant_levels, regress, with_first_noise
from noansatz.methods.running import Runner
from noansatz.model.evaluation import Slot, is_linear
from noansatz.model.problem import Problem
from noansatz.model.support import supports
from noansatz.results.distribution import Distribution
from noansatz.results.gridded import Grid, GridMembers
from noansatz.results.measures import Gaussians, Measure, Samples
from noansatz.results.solution import Diagnostics, Solution


class _Outcome(NamedTuple):
    fields: tuple[Field, ...]
    added_variance: tuple[Array | None, ...]
    maximum: Maximum
    log_evidence: float


def solve(problem: Problem, priors: Sequence[Prior], seed: int, runner: Runner) -> Solution:
    """Solve on linear and on logarithmic axes, and keep what has the higher evidence."""
    problem = with_first_noise(problem)
    layout, levels = problem.layout, constant_levels(problem)
    choices = [
        list(map(grid_for, layout.functions, priors, layout.anchors, floors))
        for floors in _axes(problem, priors)
    ]
    tasks = [
        (problem, tuple(map(field_on, grids, layout.functions, priors, layout.sites, levels)))
        for grids in choices
    ]
    outcomes = zip(choices, runner.map(_regress, tasks), strict=True)
    grids, best = max(outcomes, key=lambda pair: pair[1].log_evidence)
    chart = Chart(problem.with_added_variance(best.added_variance), best.fields)
    members, measure = _members(chart, best.maximum, seed)
    cores = {
        function.name: GridMembers(grid, members[:, block], function.positive)
        for function, grid, block in zip(layout.functions, grids, chart.blocks, strict=False)
    }
    names = (parameter.name for parameter in layout.parameters)
    parameters = dict(zip(names, members[:, chart.blocks[-1]].T, strict=True))
    distribution = Distribution(cores, parameters, measure)
    return Solution(chart.problem, distribution, _account(chart, grids, priors, best))


def _regress(task: tuple[Problem, tuple[Field, ...]]) -> _Outcome:
    chart, found, evidence = regress(*task)
    return _Outcome(chart.fields, chart.problem.added_variance, found, evidence)


def _axes(problem: Problem, priors: Sequence[Prior]) -> list[tuple[float | None, ...]]:
    """For each choice, the floor of each function's axis."""
    linear, logarithmic = [], []
    described = zip(
        problem.functions, priors, problem.layout.anchors, supports(problem), strict=True
    )
    for function, prior, anchors, seen in described:
        floor = x_floor(function, anchors, seen)
        chosen = prior.length is None and prior.covariance is None and prior.kernel != FLAT
        linear.append(floor if function.x_scale == "log" else None)
        wide = floor is not None and anchors.max() > 9 * floor
        logarithmic.append(floor if chosen and wide else linear[-1])
    return list(dict.fromkeys([tuple(linear), tuple(logarithmic)]))


def _members(chart: Chart, found: Maximum, seed: int) -> tuple[Array, Measure]:
    """The Gaussian itself; or its samples, where a logarithm or a constraint bends it."""
    members = found.values + np.vstack([np.zeros(len(found.values)), found.directions])
    measure = Gaussians((len(members),), seed=seed)
    conditions = chart.problem.conditions
    straight = all(is_linear(c, lambda leaf: isinstance(leaf, Slot)) for c in conditions)
    if straight and not any(field.logarithmic for field in chart.fields):
        return members, measure
    samples = measure.samples(members)
    return (_constrained(chart, found.values, samples) if conditions else samples), Samples()


def _constrained(chart: Chart, centre: Array, samples: Array) -> Array:
    slopes = chart.linearise(centre, chart.problem.conditions)[1] @ chart.root
    norms = np.linalg.norm(slopes, axis=1) + 1e-300
    correction = chart.root @ np.linalg.pinv(slopes / norms[:, None], rcond=1e-10)
    tolerance = 1e-11 + rounding_errors(chart.problem, chart.state(centre)) / norms
    # The slopes at the maximum serve most samples, all at once; the rest get their own.
    moved, waiting = samples.copy(), np.arange(len(samples))
    with np.errstate(all="ignore"):
        for _ in range(30):
            missed = chart.problem.violations(chart.state(moved[waiting])) / norms
            moved[waiting] -= missed @ correction.T
            waiting = waiting[~(abs(missed) < tolerance).all(axis=1)]
    for index in waiting:
        step = onto_constraints(chart, np.zeros(slopes.shape[1]), samples[index])
        moved[index] = samples[index] + chart.root @ step
    if not np.isfinite(moved).all():
        raise InputError(f"in the Gaussian method's samples, {UNMET}")
    return moved


def _account(
    chart: Chart, grids: Sequence[Grid], priors: Sequence[Prior], best: _Outcome
) -> Diagnostics:
    notes, figures = [], {}
    if not any(field.is_flat for field in chart.fields):
        figures["log_evidence"] = best.log_evidence - chart.problem.points * np.log(2 * np.pi) / 2
    described = zip(chart.problem.functions, chart.fields, grids, priors, strict=True)
    for function, field, grid, prior in described:
        what = f"ln {function.name}" if field.logarithmic else function.name
        text = "the given covariance" if prior.covariance is not None else "a flat prior"
        if prior.covariance is None and not field.is_flat:
            figures[f"amplitude of {function.name}"] = float(field.amplitude)
            figures[f"length of {function.name}"] = float(field.length)
            text = (
                f"a {prior.kernel} kernel of amplitude {field.amplitude:.3g} and length "
                f"{field.length:.3g} in {'x' if grid.floor is None else 'ln x'}"
                f"{', chosen by the evidence' * any(field.free)}"
            )
        ends = ", beyond which it is held level" * (prior.grid is not None or field.is_flat)
        notes.append(f"{what} has {text}, on a grid of {len(grid.nodes)} points{ends}.")
    if not chart.is_linear:
        notes.append("The problem is not linear, so the band is the Gaussian about the maximum.")
    warnings = () if best.maximum.converged else ("The search for the maximum did not converge.",)
    return Diagnostics("gaussian", notes=tuple(notes), warnings=warnings, figures=figures)
