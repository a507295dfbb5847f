"""`fit`: from data to a result."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from importlib import import_module
from inspect import signature
from os import PathLike
from typing import Any

import numpy as np

from noansatz.api.result import Fit
from noansatz.api.steep import needs_logarithm, noting_the_logarithm
from noansatz.data.arrays import whole_number
from noansatz.data.errors import InputError, one_of, unknown_name
from noansatz.data.measurements import Data
from noansatz.data.paths import as_path
from noansatz.data.together import require_same_units
from noansatz.methods.base import Method
from noansatz.methods.blas import one_blas_thread
from noansatz.methods.checkpoints import Checkpoint
from noansatz.methods.running import Runner
from noansatz.model.expressions import Constant
from noansatz.model.observations import AtMeasuredX, Exactly, Observation
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Function

type Measured = Data | Observation | Sequence[Data] | Sequence[Observation]

METHODS = ("posterior", "evidence", "replicas", "gaussian")
_MOST_DECADES = 60
_LARGEST = 1e150


def fit(
    data: Measured,
    *,
    method: str | Method = "posterior",
    constraints: Exactly | Sequence[Exactly] = (),
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    checkpoint: str | PathLike[str] | None = None,
    **options: Any,
) -> Fit:
    """Find the curves that the data allow.

    Args:
        data: A `Data`, or several that measure one function; or `Observation`s.
        method: A name, or an object with options, such as `Posterior(samples=4000)`.
        constraints: `Exactly` conditions on the functions of the observations.
        seed: The same seed gives the same result, on any number of workers.
        workers: The threads to use; by default one for each core.
        executor: Runs the work instead, such as a process pool or a Dask client.
        checkpoint: A folder that keeps finished work. The same call then resumes from it.
        **options: Those of `Function`, such as `fix={0: 1}`, when `data` is `Data`.
    """
    chosen, seed = as_method(method), whole_number(seed, "seed", 0)
    is_steep = needs_logarithm(data, chosen, constraints, options)
    problem = as_problem(data, constraints, options, positive=is_steep)
    runner = as_runner(workers, executor, checkpoint, data=problem, method=chosen, seed=seed)
    found = solved(problem, chosen, seed, runner)
    return Fit(noting_the_logarithm(found.solution), chosen, seed) if is_steep else found


def solved(problem: Problem, method: Method, seed: int, runner: Runner) -> Fit:
    _require_within_floats(problem)
    moved, measured = zip(*map(_undiluted, problem.observations), strict=True)
    are_moved = moved != problem.observations
    with one_blas_thread():
        solution = method.solve(
            replace(problem, observations=moved) if are_moved else problem, seed, runner
        )
    if are_moved:
        solution = replace(
            solution,
            problem=Problem(measured, problem.constraints, solution.problem.added_variance),
        )
    return Fit(solution, method, seed)


def _undiluted(given: Observation) -> tuple[Observation, Observation]:
    """With x where the true ones are expected, for the method; and the same with the data kept."""
    if given.data.x_error is None:
        return given, given
    measured = AtMeasuredX(given.prediction, given.data)
    if measured.centres is given.data.x:
        return given, given
    return Observation(given.prediction, given.data.changed(x=measured.centres)), measured


def as_runner(
    workers: int | None,
    executor: Any,
    checkpoint: str | PathLike[str] | None = None,
    **inputs: Any,
) -> Runner:
    """The runner that the arguments of `fit` describe; a checkpoint is tied to `inputs`."""
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor(pure=False)
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(
            f"executor must be a concurrent.futures executor or a Dask client, not {executor!r}"
        )
    threads = None if workers is None else whole_number(workers, "workers")
    kept = Checkpoint(as_path(checkpoint), **inputs) if checkpoint else None
    return Runner(threads, executor, kept)


def as_method(method: str | Method) -> Method:
    """A method with default options for a name; any other method unchanged."""
    if isinstance(method, Method) and not isinstance(method, type):
        return method
    one_of("method", method, METHODS)
    return getattr(import_module(f"noansatz.methods.{method}"), str(method).capitalize())()


def as_problem(
    data: Measured,
    constraints: Exactly | Sequence[Exactly],
    options: dict[str, Any],
    positive: bool = False,
) -> Problem:
    """The problem that the arguments of `fit` describe; `positive` is the option's default."""
    given: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    known = signature(Function).parameters if options else ()
    for option in options.keys() - known:
        raise unknown_name("option", option, [*known, *list(signature(fit).parameters)[1:-1]])
    if given and all(isinstance(one, Data) for one in given):
        require_same_units(given)
        counted = any(one.counts is not None for one in given) and "baseline" not in options
        function = Function(**{"positive": positive or counted, **options})
        given = [Observation(function, one) for one in given]
    elif not given or not all(isinstance(one, Observation) for one in given):
        raise InputError(
            "fit takes a Data, a list of Data or a list of Observation: "
            "fit(Data(x, y, error=...)) or fit(read('table.csv'))"
        )
    elif options:
        raise InputError(f"with observations, give {next(iter(options))}= to the Function itself")
    conditions = tuple(constraints) if isinstance(constraints, list | tuple) else (constraints,)
    if not all(isinstance(condition, Exactly) for condition in conditions):
        raise InputError("constraints must be a list of Exactly(prediction, value)")
    return Problem(tuple(given), conditions)


def _require_within_floats(problem: Problem) -> None:
    """Every method works with variances, which would overflow or vanish."""
    sizes: dict[str, Any] = {}
    for name, observation in zip(problem.names, problem.observations, strict=True):
        y, error = observation.data.y, observation.data.point_error
        least = np.inf if error is None or observation.data.counts is not None else error.min()
        if least < 10.0**-_MOST_DECADES * abs(y).max():
            raise InputError(
                f"{name}: y and its errors span over {_MOST_DECADES} decades; "
                "fit the logarithm of y"
            )
        sizes[f"the values of {name}"] = y
        sizes[f"the errors of {name}"] = 0 if error is None else error
    for function in problem.functions:
        known = [node.value for node in function.whole.nodes if isinstance(node, Constant)]
        sizes[f"the numbers given for {function.name}"] = [*known, *(v for _, v in function.fix)]
    for what, values in sizes.items():
        size = np.max(np.abs(values), initial=0)
        if size and not 1 / _LARGEST < size < _LARGEST:
            raise InputError(
                f"{what} reach {size:.0e}, whose square does not fit in a float; change the units"
            )
