"""The options of Gaussian regression."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple

import numpy as np

from noansatz.data.arrays import Array, column, finite
from noansatz.data.covariance import require_positive, symmetric_matrix
from noansatz.data.errors import InputError, unknown_name
from noansatz.methods.gaussian.kernels import FLAT, KERNELS
from noansatz.methods.per_function import for_function, require_known_functions
from noansatz.methods.running import Runner
from noansatz.model.problem import Problem
from noansatz.results.solution import Solution

_WHERE = "Gaussian"


class Prior(NamedTuple):
    """The options for one function."""

    kernel: str
    amplitude: float | None
    length: float | None
    grid: Array | None
    mean: Array | None
    covariance: Array | None


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A Gaussian prior on each function's core; on its logarithm if it is positive.

    Each option is one value for all functions, or a dictionary by their names.

    Args:
        kernel: "matern52", "matern32" or "rbf"; or "flat", for no prior at all.
        amplitude, length: The kernel's scales; by default those with the highest evidence.
        grid: Increasing x. By default the x that the predictions use, filled in and extended.
        mean: A number, values on `grid`, or a callable. By default an unknown constant.
        covariance: In place of a kernel: a matrix on `grid`, or a callable k(x, x′).
    """

    name: ClassVar[str] = "gaussian"

    kernel: Any = "matern52"
    amplitude: Any = None
    length: Any = None
    grid: Any = None
    mean: Any = None
    covariance: Any = None

    def __post_init__(self) -> None:
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        names = [name for value in given.values() if isinstance(value, Mapping) for name in value]
        # Callables are tabulated here, so that a saved fit needs none of the user's code.
        priors = {name: _checked(self.prior(name)) for name in [*names, ""]}
        for option in given:
            values = {name: getattr(prior, option) for name, prior in priors.items()}
            object.__setattr__(self, option, values if names else values[""])

    def prior(self, function: str) -> Prior:
        """The options that hold for a function."""
        return Prior(*(for_function(getattr(self, option), function) for option in Prior._fields))

    def solve(self, problem: Problem, seed: int, runner: Runner) -> Solution:
        from noansatz.methods.gaussian.solving import solve

        require_known_functions(self.kernel, problem)
        return solve(problem, [self.prior(f.name) for f in problem.functions], seed, runner)


def _checked(prior: Prior) -> Prior:
    kernel, amplitude, length, grid, mean, covariance = prior
    kernel = "matern52" if kernel is None else kernel
    if callable(kernel):
        raise InputError("Gaussian: give a kernel of your own as covariance=, with grid=")
    if not isinstance(kernel, str) or kernel not in (*KERNELS, FLAT):
        raise unknown_name("kernel", kernel, [*KERNELS, FLAT])
    scaled = amplitude is not None or length is not None
    if covariance is not None and (scaled or kernel != "matern52"):
        raise InputError("Gaussian: covariance= replaces kernel=, amplitude= and length=")
    if kernel == FLAT and (scaled or mean is not None):
        raise InputError("Gaussian: a flat prior has no amplitude, length or mean")
    if grid is not None:
        grid = finite(grid, "Gaussian: grid")
        if grid.ndim != 1 or not grid.size or (np.diff(grid) <= 0).any():
            raise InputError("Gaussian: grid must be a list of increasing x")
    elif covariance is not None or callable(mean) or np.iterable(mean):
        raise InputError("Gaussian: a covariance, or a mean that varies, needs grid= as well")
    if mean is not None:
        mean = mean(grid) if callable(mean) else mean
        mean = finite(mean, "mean") if grid is None else column(mean, len(grid), "mean", _WHERE)
    if covariance is not None and grid is not None:
        matrix = covariance(grid[:, None], grid[None]) if callable(covariance) else covariance
        covariance = symmetric_matrix(matrix, len(grid), "covariance", _WHERE)
        require_positive(covariance, "covariance", _WHERE, definite=False)
    scales = _scale(amplitude, "amplitude"), _scale(length, "length")
    return Prior(kernel, *scales, grid, mean, covariance)


def _scale(value: Any, what: str) -> float | None:
    if value is None:
        return None
    number = finite(value, f"Gaussian: {what}")
    if number.ndim or number <= 0:
        raise InputError(f"Gaussian: {what} must be a number above zero, not {value!r}")
    return float(number)
