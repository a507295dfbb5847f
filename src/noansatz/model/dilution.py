"""Where the true x lie, if x was measured with errors.

Noise spreads the measured x, so a curve through them is too flat (regression dilution). By
Tweedie's formula, a true x lies on average σ² d ln(σ² density)/dx from its measured one
(Efron, 2011).
"""

import numpy as np

from noansatz.data.arrays import Array

_MOST_CELLS, _WIDTHS = 512, 12
_MOST_GAIN, _MOST_SIGMAS = 2.0, 2.0
_LEAST_SIZE = 0.3
_MOSTLY, _ALIKE = 0.7, 0.2


def expected_x(x: Array, errors: Array) -> Array:
    """Those on an even grid were set, not measured, and stay."""
    if not errors.any() or _is_grid(x):
        return x
    usual = np.median(errors[errors > 0])
    step = usual / 4
    while len(np.unique((x - x.min()) // step)) > _MOST_CELLS:
        step *= 2
    cells = np.unique((x - x.min()) // step, return_inverse=True)[1]
    counts, variances = np.bincount(cells), np.bincount(cells, (errors / usual) ** 2)
    places = np.bincount(cells, x) / counts
    # The larger the errors at a place, the smoother the density there.
    sizes = np.maximum(np.sqrt(variances / counts), _LEAST_SIZE)
    apart = (places - places[:, None]) / sizes[:, None]
    width = _likeliest_width(apart, counts, 2 * step, max(x.std() / 2, 2 * step))
    near = variances * np.exp(-0.5 * (apart / width) ** 2)
    slopes = np.sum(near * apart, axis=1) / (sizes * width**2 * near.sum(axis=1) + 1e-300)
    # Smoothing flattens the density. For the true one this mean is one, which makes lines unbiased.
    mean = np.average((np.average(places, weights=variances) - places) * slopes, weights=variances)
    slopes = np.interp(x, places, slopes) / np.clip(mean, 1 / _MOST_GAIN, 1)
    shifts = errors * np.clip(errors * slopes, -_MOST_SIGMAS, _MOST_SIGMAS)
    return np.clip(x + shifts, x.min(), x.max())


def _likeliest_width(apart: Array, counts: Array, least: float, most: float) -> float:
    """Of the kernel with which the other cells best predict each one."""

    def score(width: float) -> float:
        near = np.exp(-0.5 * (apart / width) ** 2) * (apart != 0)
        return float(counts @ np.log(near @ counts / width + 1e-3 / most))

    return float(max(np.geomspace(least, most, _WIDTHS), key=score))


def _is_grid(x: Array) -> bool:
    """Linear or logarithmic; some points may be missing."""
    values, repeats = np.unique(x, return_counts=True)
    if len(values) < 3:
        return True
    steps = [np.diff(values), *([np.diff(np.log(values))] if values[0] > 0 else [])]
    return _are_even(repeats) and any(map(_are_even, steps))


def _are_even(sizes: Array) -> bool:
    return bool(np.mean(abs(sizes / np.median(sizes) - 1) <= _ALIKE) > _MOSTLY)
