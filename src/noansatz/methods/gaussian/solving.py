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
from noansatz.methods.normalising import Sizes, common_factor, normalised
from noansatz.methods.running import Runner
from noansatz.model.evaluation import Slot, is_linear
from noansatz.model.problem import Problem
from noansatz.model.support import supports
from noansatz.results.distribution import Distribution, Ensemble
from noansatz.results.gridded import Grid, GridMembers, JoinedMembers
from noansatz.results.measures import Gaussians, Measure, Samples
from noansatz.results.solution import Diagnostics, Solution

_LEAST_ODDS = 0.005


class _Outcome(NamedTuple):
    fields: tuple[Field, ...]
    added_variance: tuple[Array | None, ...]
    maximum: Maximum
    log_evidence: float


class _Component(NamedTuple):
    """The solution on one choice of axes, and its probability."""

    grids: list[Grid]
    chart: Chart
    maximum: Maximum
    log_evidence: float
    share: float


def solve(problem: Problem, priors: Sequence[Prior], seed: int, runner: Runner) -> Solution:
    """Solve on linear and on logarithmic axes, and mix the two by their evidence.

    To pick one would hide their difference from the band, and a few more points often tip it.
    """
    given = problem = with_first_noise(problem)
    sizes: Sizes = {}
    if all(prior.amplitude is prior.mean is prior.covariance is None for prior in priors):
        problem, sizes = normalised(problem)
    layout, levels = problem.layout, constant_levels(problem)
    choices = [
        list(map(grid_for, layout.functions, priors, layout.anchors, floors, strict=True))
        for floors in _axes(problem, priors)
    ]
    tasks = [
        (
            problem,
            tuple(
                map(field_on, grids, layout.functions, priors, layout.sites, levels, strict=True)
            ),
        )
        for grids in choices
    ]
    components = _components(problem, choices, runner.map(_regress, tasks))
    members, measure = _members(components, seed)
    for one, values in zip(components, members, strict=True) if sizes else ():
        _divide(values, one.chart, sizes, are_samples=isinstance(measure, Samples))
    cores: dict[str, Ensemble] = {}
    for k, function in enumerate(layout.functions):
        parts = tuple(
            GridMembers(one.grids[k], values[:, one.chart.blocks[k]], function.positive)
            for one, values in zip(components, members, strict=True)
        )
        cores[function.name] = parts[0] if len(parts) == 1 else JoinedMembers(parts)
    pairs = zip(components, members, strict=True)
    numbers = np.vstack([values[:, one.chart.blocks[-1]] for one, values in pairs])
    parameters = dict(zip((p.name for p in layout.parameters), numbers.T, strict=True))
    distribution = Distribution(cores, parameters, measure)
    solved = given.with_added_variance(components[0].chart.problem.added_variance)
    return Solution(solved, distribution, _account(components, priors))


def _divide(members: Array, chart: Chart, sizes: Sizes, are_samples: bool) -> None:
    """By the common normalisation, in place. A Gaussian's members are divided to first order."""
    names = (parameter.name for parameter in chart.problem.layout.parameters)
    factors = common_factor(sizes, dict(zip(names, members[:, chart.blocks[-1]].T, strict=True)))
    for field, block in zip(chart.fields, chart.blocks, strict=False):
        if field.logarithmic:
            members[:, block] -= np.log(factors)[:, None]
        elif are_samples:
            members[:, block] /= factors[:, None]
        else:
            members[:, block] -= np.outer(factors / factors[0] - 1, members[0, block])
            members[:, block] /= factors[0]


def _components(
    problem: Problem, choices: list[list[Grid]], outcomes: list[_Outcome]
) -> list[_Component]:
    """The choices of axes that the evidence leaves open, the most probable first."""
    evidences = np.array([outcome.log_evidence for outcome in outcomes])
    odds = np.exp(evidences - evidences.max())
    odds[odds < _LEAST_ODDS] = 0
    components = []
    for k in np.argsort(-odds, kind="stable")[: np.count_nonzero(odds)]:
        fields, added_variance, found, evidence = outcomes[k]
        chart = Chart(problem.with_added_variance(added_variance), fields)
        components.append(
            _Component(choices[k], chart, found, evidence, float(odds[k] / odds.sum()))
        )
    return components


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


def _members(components: list[_Component], seed: int) -> tuple[list[Array], Measure]:
    """The Gaussians themselves; or their samples, where a logarithm or a constraint bends them."""
    members = [
        np.vstack([one.maximum.values, one.maximum.values + one.maximum.directions])
        for one in components
    ]
    shares, chart = tuple(one.share for one in components), components[0].chart
    mixture, conditions = (
        Gaussians(tuple(map(len, members)), shares, seed),
        chart.problem.conditions,
    )
    straight = all(is_linear(c, lambda leaf: isinstance(leaf, Slot)) for c in conditions)
    if straight and not any(field.logarithmic for field in chart.fields):
        return members, mixture
    pairs = np.diff(np.round(np.cumsum([0, *shares]) * mixture.count / 2))
    drawn = []
    for number, (one, own) in enumerate(zip(components, members, strict=True)):
        samples = Gaussians((len(own),), seed=seed + number, count=2 * int(pairs[number])).samples(
            own
        )
        drawn.append(_constrained(one.chart, own[0], samples) if conditions else samples)
    return drawn, Samples()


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


def _account(components: list[_Component], priors: Sequence[Prior]) -> Diagnostics:
    """The figures are those of the most probable component."""
    best = components[0]
    problem, notes, figures = best.chart.problem, [], {}
    if not any(field.is_flat for field in best.chart.fields):
        figures["log_evidence"] = best.log_evidence - problem.points * np.log(2 * np.pi) / 2
    for k, (function, prior) in enumerate(zip(problem.functions, priors, strict=True)):
        field = best.chart.fields[k]
        what = f"ln {function.name}" if field.logarithmic else function.name
        text = "the given covariance" if prior.covariance is not None else "a flat prior"
        if prior.covariance is None and not field.is_flat:
            figures[f"amplitude of {function.name}"] = float(field.amplitude)
            figures[f"length of {function.name}"] = float(field.length)
            scales = ", or ".join(_scales(one, k) for one in components)
            text = f"a {prior.kernel} kernel {scales}{', chosen by the evidence' * any(field.free)}"
        ends = ", beyond which it is held level" * (prior.grid is not None or field.is_flat)
        notes.append(f"{what} has {text}, on a grid of {len(field.nodes)} points{ends}.")
    if not best.chart.is_linear:
        notes.append("The problem is not linear, so the band is the Gaussian about the maximum.")
    converged = all(one.maximum.converged for one in components)
    warnings = () if converged else ("The search for the maximum did not converge.",)
    return Diagnostics("gaussian", notes=tuple(notes), warnings=warnings, figures=figures)


def _scales(component: _Component, k: int) -> str:
    field, axis = component.chart.fields[k], "x" if component.grids[k].floor is None else "ln x"
    weight = f" (weight {component.share:.0%})" * (component.share < 1)
    return f"of amplitude {field.amplitude:.3g} and length {field.length:.3g} in {axis}{weight}"
