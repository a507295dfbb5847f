"""Where the true x lie, if x was measured with errors.

Noise spreads the measured x, so a curve through them is too flat (regression dilution). By
Tweedie's formula, a true x lies on average σ² d ln(density)/dx from its measured one (Efron, 2011).
"""

from dataclasses import replace

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.measurements import Data
from noansatz.model.problem import Problem

_BINS = 256
_MOST_GAIN, _MOST_SIGMAS = 2.0, 2.0


def undiluted(problem: Problem) -> Problem:
    """The problem with `expected_x` in place of x; the same object if none has errors."""
    observations = tuple(
        one
        if one.data.x_error is None
        else replace(one, data=one.data.changed(x=expected_x(one.data)))
        for one in problem.observations
    )
    return (
        problem
        if observations == problem.observations
        else replace(problem, observations=observations)
    )


def expected_x(data: Data) -> Array:
    """Of data with errors in x. Those on an even grid were set, not measured, and stay."""
    x, errors = data.x, data.x_error
    assert x is not None and errors is not None
    if _is_grid(x):
        return x
    quartiles = np.quantile(x, [0.25, 0.75])
    spread = min(x.std(), np.ptp(quartiles) / 1.35 or np.inf)
    width = max(1.06 * spread * len(x) ** -0.2, np.median(errors))
    ranks = np.linspace(0, 1, min(len(x), _BINS))
    places = np.quantile(x, ranks)
    distances = (places - places[:, None]) / width
    near = np.exp(-0.5 * distances**2)
    slopes = np.interp(x, places, np.sum(near * distances, axis=1) / (width * near.sum(axis=1)))
    # Smoothing flattens the density. For the true one this mean is one, which makes lines unbiased.
    slopes /= max(np.mean((x.mean() - x) * slopes), 1 / _MOST_GAIN)
    shifts = errors * np.clip(errors * slopes, -_MOST_SIGMAS, _MOST_SIGMAS)
    return np.clip(x + shifts, x.min(), x.max())


def _is_grid(x: Array) -> bool:
    values, repeats = np.unique(x, return_counts=True)
    steps = [np.diff(values), *([np.diff(np.log(values))] if values[0] > 0 else [])]
    return len(values) < 3 or (
        not np.ptp(repeats) and any(np.ptp(s) < 0.2 * s.min() for s in steps)
    )
