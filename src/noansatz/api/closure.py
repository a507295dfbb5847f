"""`closure`: are the bands right for data like these?"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from noansatz.api.fitting import Measured, as_method, as_problem, as_runner, solved
from noansatz.api.result import Fit, name_among
from noansatz.api.steep import needs_logarithm
from noansatz.api.truths import curve_values, drawn_truths, given_truth
from noansatz.data.arrays import Array, whole_number
from noansatz.data.errors import InputError
from noansatz.data.paths import as_path
from noansatz.methods.base import Method
from noansatz.methods.running import Runner, stream
from noansatz.model.evaluation import at_state
from noansatz.model.observations import Exactly
from noansatz.model.problem import Problem
from noansatz.model.pseudodata import Truth, pseudo_problem
from noansatz.output.closure import closure_text
from noansatz.results.closure import Calibration, ClosureFacts, summary
from noansatz.results.places import given_places, seen_points
from noansatz.results.states import central_state, mean_and_samples

PREDICTIONS = "predictions"
_TESTED_POINTS = 50
_MOST_TRIALS = 100_000
_LARGEST_STATE_PREDICTED = 5000


class Closure(ClosureFacts):
    """Coverage, pulls, and bias against variance. `closure[name]` is one `Calibration`."""

    def __getitem__(self, unknown: Any) -> Calibration:
        return self.quantities[name_among(unknown, self.quantities)]

    def __repr__(self) -> str:
        return closure_text(self)

    def plot(self, path: str | PathLike[str] | None = None) -> Any:
        """A figure of the errors, the coverage and the pulls, saved if a path is given."""
        from noansatz.output.closure_plot import plot_closure

        return plot_closure(self, path)


def closure(
    data: Measured | Fit,
    truth: Any = None,
    *,
    trials: int = 50,
    level: int = 2,
    at: ArrayLike | None = None,
    method: str | Method | None = None,
    constraints: Exactly | Sequence[Exactly] = (),
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    checkpoint: str | PathLike[str] | None = None,
    **options: Any,
) -> Closure:
    """Fit noisy copies of a truth at the data's own points and errors.

    Args:
        data: As for `fit`; or a `Fit`, whose model and method are then tested.
        truth: A callable; callables and numbers by name; or a `Fit`, for its mean. By default
            each trial takes another sample of a fit to the data.
        level: 0: the data are exact. 1: they are noisy, but replicas add no noise of their own.
            2: all is as in a real fit.
        at: Where the functions are tested; by default across the range that the data see.

    The other arguments are those of `fit`.
    """
    trials, seed = whole_number(trials, "trials", 1, _MOST_TRIALS), whole_number(seed, "seed", 0)
    if not np.isscalar(level) or level not in (0, 1, 2):
        raise InputError(f"the level of a closure test is 0, 1 or 2, not {level!r}")
    fit = data if isinstance(data, Fit) else None
    if fit is not None and (options or constraints):
        raise InputError("a fit brings its own model: give no constraints or options with it")
    chosen = as_method(method or (fit.method if fit else "posterior"))
    if isinstance(data, Fit):
        problem = data.solution.problem
    else:
        is_steep = needs_logarithm(data, chosen, constraints, options)
        problem = as_problem(data, constraints, options, positive=is_steep)
    places = _places(problem, at)
    known = None if truth is None else given_truth(problem, truth)

    def runner(part: str, **inputs: Any) -> Runner:
        folder = checkpoint and as_path(checkpoint) / part
        return as_runner(workers, executor, folder, method=chosen, seed=seed, **inputs)

    noise_unknown = any(o.data.point_error is None for o in problem.observations)
    if fit is None and (known is None or noise_unknown):
        fit = solved(problem, chosen, seed, runner("fit", data=problem))
        problem = fit.solution.problem
    truths = [known] * trials if known else drawn_truths(fit, trials)  # type: ignore[arg-type]

    tested = _at_level(chosen, level)
    tasks = []
    for trial, one in enumerate(truths):
        random = stream(seed, 2**31, trial)
        copy = pseudo_problem(problem, one, random if level else None)
        tasks.append(_Trial(copy, tested, int(random.integers(2**31)), places))
    copies = [[o.data.y for o in task.problem.observations] for task in tasks]
    inputs = {"data": problem, "truth or trials": copies, "level": level, "at": places}
    summaries, chi2, doubtful = zip(
        *runner("trials", **inputs).map(_run, tasks, "closure trials"), strict=True
    )
    expected = [_true_values(problem, places, one) for one in truths]
    quantities: dict[str, Calibration] = {}
    for name in summaries[0]:
        x = places[name].squeeze(1) if _one_column(places, name) else places.get(name)
        found = Calibration.of(x, [e[name] for e in expected], [s[name] for s in summaries])
        found = found.where_free() if level == 2 or found.where_free().truth.size else found
        quantities |= {name: found} if found.truth.size else {}
    return Closure(chosen.name, level, problem.points, quantities, np.array(chi2), sum(doubtful))


def _one_column(places: Mapping[str, Array], name: str) -> bool:
    return name in places and places[name].shape[1] == 1


def _places(problem: Problem, at: ArrayLike | None) -> dict[str, Array]:
    if at is None:
        return seen_points(problem, _TESTED_POINTS)
    points = given_places(at)
    for function in problem.functions:
        function.require_inside(points)
    return {function.name: points.reshape(len(points), -1) for function in problem.functions}


def _at_level(method: Any, level: int) -> Method:
    if level == 2 or not hasattr(method, "fluctuate"):
        return method
    return replace(method, fluctuate=False, validation=method.validation if level else 0)


class _Trial(NamedTuple):
    problem: Problem
    method: Method
    seed: int
    places: Mapping[str, Array]


def _run(trial: _Trial) -> tuple[dict[str, Array], float, bool]:
    solution = solved(trial.problem, trial.method, trial.seed, Runner(1)).solution
    problem, distribution = solution.problem, solution.distribution
    found = {
        f.name: summary(distribution.estimate(f.whole, trial.places[f.name]))
        for f in problem.functions
    }
    found |= {p.name: summary(distribution.estimate(p)) for p in problem.own_parameters}
    if problem.layout.size <= _LARGEST_STATE_PREDICTED:
        parts = [summary(distribution.estimate(o.values)) for o in problem.observations]
        found[PREDICTIONS] = np.hstack(parts)
    best = central_state(problem, *mean_and_samples(problem.layout, distribution))
    return found, float(np.sum(problem.residuals(best) ** 2)), bool(solution.diagnostics.warnings)


def _true_values(problem: Problem, places: Mapping[str, Array], truth: Truth) -> dict[str, Array]:
    values = {f.name: curve_values(f.whole, places[f.name], truth) for f in problem.functions}
    values |= {name: np.array([value]) for name, value in truth.parameters.items()}
    state = truth.state(problem.layout)
    predictions = [at_state(term.prediction, state) for term in problem.terms]
    return values | {PREDICTIONS: np.concatenate(predictions)}
