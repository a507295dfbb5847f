"""The truths of a closure test, from what the user gives."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from noansatz.api.result import Fit, name_among
from noansatz.data.arrays import Array, finite, number, numbers
from noansatz.data.errors import InputError
from noansatz.model.evaluation import evaluate
from noansatz.model.expressions import Expression, Variable
from noansatz.model.problem import Problem, stacked
from noansatz.model.pseudodata import Truth
from noansatz.model.unknowns import Function, Parameter
from noansatz.results.states import spread_indices

_CONSTRAINT_TOLERANCE = 1e-4


def drawn_truths(fit: Fit, count: int) -> list[Truth]:
    """Samples of a fit, one for each trial."""
    distribution = fit.distribution
    chosen = spread_indices(distribution.sample_count, count)
    kept: dict[tuple[str, bytes], Array] = {}

    def core(trial: int, function: Function, points: Array) -> Array:
        key = (function.name, points.tobytes())
        if key not in kept:
            members = distribution.cores[function.name].evaluate(points)
            kept[key] = distribution.measure.samples(members)[chosen]
        return kept[key][trial]

    values = {p.name: fit[p].samples[chosen] for p in fit.solution.problem.own_parameters}
    return [Truth(partial(core, k), {n: v[k] for n, v in values.items()}) for k in range(count)]


def given_truth(problem: Problem, truth: Any) -> Truth:
    """From a callable, a fit's mean, or callables and numbers by name."""
    functions = [function.name for function in problem.functions]
    parameters = [parameter.name for parameter in problem.own_parameters]
    names = functions + parameters
    if isinstance(truth, Fit):
        truth = {n: truth[n] if n in functions else truth[n].value for n in names}
    elif not isinstance(truth, Mapping):
        truth = {names[0]: truth}
    given = {name_among(key, names): value for key, value in truth.items()}
    for name in names:
        if name not in given or callable(given[name]) != (name in functions):
            raise InputError(
                f"the truth needs a {'callable' if name in functions else 'number'} for {name!r}: "
                "write truth={name: callable or number} for all functions and parameters"
            )
    values = {name: number(given[name], f"the truth of {name!r}") for name in parameters}
    known = Truth(partial(_core, given, values), values)
    _require_constraints(problem, known)
    return known


def curve_values(curve: Expression, points: Array, truth: Truth) -> Array:
    """(n,) true values of a curve in x, parameters and cores."""

    def leaf(node: Any) -> Array:
        if isinstance(node, Parameter):
            return np.array([truth.parameters[node.name]])
        return node.of(points) if isinstance(node, Variable) else truth.core(node.function, points)

    return np.broadcast_to(evaluate(curve, leaf), len(points))


def _core(
    curves: Mapping[str, Callable[[Array], Any]],
    parameters: Mapping[str, float],
    function: Function,
    points: Array,
) -> Array:
    curve, what = curves[function.name], f"the truth of {function.name!r}"
    known = Truth(partial(_core, curves, parameters), parameters)
    if isinstance(curve, Expression):
        values = curve_values(curve, points, known)
    else:
        values = numbers(curve(points[:, 0] if points.shape[1] == 1 else points), what)
    if values.shape not in ((), (len(points),)):
        raise InputError(f"{what} must give one value for each x, not shape {values.shape}")
    excess = finite(values, what) - curve_values(function.baseline, points, known)
    factor = curve_values(function.factor, points, known)
    return np.divide(excess, factor, out=np.ones(len(points)), where=factor != 0)


def _require_constraints(problem: Problem, truth: Truth) -> None:
    if not problem.conditions:
        return
    state = truth.state(problem.layout)
    missed, slopes = stacked(problem.conditions, state)
    size = abs(slopes) @ np.full(len(state), np.median(abs(state))) + abs(slopes) @ abs(state)
    if (wrong := abs(missed) > _CONSTRAINT_TOLERANCE * size).any():
        raise InputError(f"the truth misses a constraint or fix= by {missed[wrong][0]:.3g}")
