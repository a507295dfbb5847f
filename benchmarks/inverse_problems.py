"""Inverse problems with a known truth."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

import noansatz as na


class InverseProblem(NamedTuple):
    """`seen` is where the data have any sensitivity; `peak` indexes it."""

    observation: na.Observation
    truth: Callable
    seen: np.ndarray
    peak: int


def _observed(matrix, grid, truth, **errors):
    f = na.Function()
    return na.Observation(matrix @ f(grid), na.Data(y=matrix @ truth(grid), **errors))


def deconvolution():
    """A peak on a falling background, seen at a resolution as wide as the peak itself."""

    def truth(x):
        return np.exp(-1.5 * x) + 0.8 * np.exp(-(((x - 0.6) / 0.05) ** 2) / 2)

    grid, centres = np.linspace(0, 1, 101), np.linspace(0.02, 0.98, 40)
    matrix = np.exp(-(((centres[:, None] - grid) / 0.05) ** 2) / 2)
    matrix /= matrix.sum(axis=1, keepdims=True)
    seen = np.linspace(0.02, 0.98, 49)
    return InverseProblem(_observed(matrix, grid, truth, error=0.02), truth, seen, 29)


def laplace_transform():
    """A spectral function with a resonance and a continuum, from its correlator at 0.1%."""

    def truth(w):
        return np.exp(-(((w - 1.5) / 0.5) ** 2) / 2) + 0.4 / (1 + np.exp(-3 * (w - 3)))

    grid, times = np.linspace(0.04, 7.96, 100), np.linspace(0.25, 6, 24)
    matrix = 0.08 * np.exp(-times[:, None] * grid)
    observation = _observed(matrix, grid, truth, error=1e-3 * matrix @ truth(grid))
    return InverseProblem(observation, truth, np.linspace(0.1, 6, 60), 14)


def abel_projection():
    """A hollow plasma's emission by radius, from 30 lines of sight."""

    def truth(r):
        return 0.5 * np.exp(-3 * r**2) + 0.12**2 / ((r - 0.55) ** 2 + 0.12**2) * (1 - r**2)

    edges, sights = np.linspace(0, 1, 91), np.linspace(0, 0.95, 30)
    matrix = 2 * np.diff(np.sqrt(np.maximum(edges**2 - sights[:, None] ** 2, 0)))
    observation = _observed(matrix, (edges[1:] + edges[:-1]) / 2, truth, error=0.015)
    return InverseProblem(observation, truth, np.linspace(0.02, 0.98, 49), 27)


def falling_spectrum():
    """A power law over five decades with a shoulder, at a resolution of 15%."""

    def truth(e):
        return e**-3.0 * (1 + 0.8 * np.exp(-((np.log(e / 9) / 0.25) ** 2) / 2))

    grid, measured = np.geomspace(0.7, 70, 100), np.geomspace(1, 50, 30)
    matrix = np.exp(-((np.log(measured[:, None] / grid) / 0.15) ** 2) / 2)
    matrix /= matrix.sum(axis=1, keepdims=True)
    observation = _observed(matrix, grid, truth, error=0.03 * matrix @ truth(grid))
    return InverseProblem(observation, truth, np.geomspace(1, 50, 49), 27)


def bcdms_folder():
    default = Path(__file__).parents[2] / "shared" / "data"
    return Path(os.environ.get("NOANSATZ_DATA", default)) / "partons" / "fk" / "bcdms_t3"


def bcdms(folder):
    """x T3 from the real BCDMS data on F2p − F2d; the truth is NNPDF4.0's."""
    matrix, grid, y, covariance, reference = (
        np.load(folder / f"{name}.npy") for name in ("FK", "fk_grid", "data", "Cy", "f_bcdms")
    )
    used = matrix.any(axis=0)
    f = na.Function(domain=(0, 1))
    observation = na.Observation(
        matrix[:, used] @ f(grid[used]), na.Data(y=y, covariance=covariance)
    )
    seen = grid[(grid > 0.06) & (grid < 0.85)]
    truth = CubicSpline(grid, reference)
    return InverseProblem(observation, truth, seen, int(truth(seen).argmax()))
