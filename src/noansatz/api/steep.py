"""Steep spectra, which replicas and Gaussian regression can follow only by their logarithm."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from noansatz.data.measurements import Data
from noansatz.methods.base import Method
from noansatz.results.solution import Solution

_SPAN = 1e4
_BEAR_ON_THE_SIGN = {"positive", "y_scale", "factor", "baseline", "fix"}
_NOTE = (
    "The data and their errors span over four decades, so the curve was taken to be positive, "
    "and its logarithm fitted. positive=False turns that off."
)


def needs_logarithm(
    data: Any, method: Method, constraints: Any, options: Mapping[str, Any]
) -> bool:
    """For the arguments of `fit`; never if they say anything about the curve's sign or size."""
    sets = data if isinstance(data, list | tuple) else [data]
    if constraints or options.keys() & _BEAR_ON_THE_SIGN or not _has_one_scale(method):
        return False
    if not sets or not all(isinstance(one, Data) and one.counts is None for one in sets):
        return False
    errors: list[Any] = [one.point_error for one in sets]
    if any(error is None for error in errors):
        return False
    y, error = np.concatenate([one.y for one in sets]), np.concatenate(errors)
    clear = y > 2 * error
    if (y < -error).any() or not clear.any():
        return False
    return all(part[clear].max() > _SPAN * part[clear].min() for part in (y, error))


def noting_the_logarithm(solution: Solution) -> Solution:
    notes = (*solution.diagnostics.notes, _NOTE)
    return replace(solution, diagnostics=replace(solution.diagnostics, notes=notes))


def _has_one_scale(method: Any) -> bool:
    """Whether it takes y as linear, with no option in the units of y."""
    if method.name == "gaussian":
        sizes = method.amplitude, method.mean, method.covariance
        return method.kernel != "flat" and all(size is None for size in sizes)
    return method.name == "replicas" and method.size is None
