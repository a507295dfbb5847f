"""Training with early stopping, for any optimiser."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.deep import evolution, gradient_descent, marquardt, quasi_newton
from noansatz.networks.deep.loss import Loss
from noansatz.networks.padding import WIDTH

_PROGRESS = 0.05
_BREACH = 1e6
_OCCAM = 6.0


class Optimiser(NamedTuple):
    """The epochs between its yields, and the defaults of the most epochs and of the patience."""

    run: Callable[[Loss, Array, float | None], Iterator[Array]]
    stride: int
    epochs: int
    patience: int


OPTIMISERS = {
    "adam": Optimiser(gradient_descent.adam, gradient_descent.STRIDE, 30_000, 1000),
    "adadelta": Optimiser(gradient_descent.adadelta, gradient_descent.STRIDE, 30_000, 2000),
    "batch": Optimiser(gradient_descent.batch_descent, gradient_descent.STRIDE, 30_000, 2000),
    "stochastic": Optimiser(
        gradient_descent.stochastic_descent, gradient_descent.STRIDE, 20_000, 1000
    ),
    "levenberg-marquardt": Optimiser(marquardt.levenberg_marquardt, 1, 500, 20),
    "lbfgs": Optimiser(quasi_newton.lbfgs, quasi_newton.STRIDE, 20_000, 250),
    "genetic": Optimiser(evolution.genetic, evolution.STRIDE, 10_000, 1000),
    "cma": Optimiser(evolution.cma_es, evolution.STRIDE, 3000, 200),
}


class Trained(NamedTuple):
    """Each lane at its best score that keeps the inequalities.

    Attributes:
        curves: (checks, 2, lanes) training and validation χ²; NaN once a lane has stopped.
        best: (lanes,) the check that was kept.
        unfinished: (lanes,) whether it was still improving at the last epoch.
    """

    weights: Array
    curves: Array
    best: Array
    unfinished: Array


def _occam_penalty(weights: Array, first: Array) -> Array:
    """In χ². Without it, a lane whose validation is lucky grows spikes between the points."""
    growth = np.sum(weights**2, axis=0) / np.maximum(np.sum(first**2, axis=0), 1)
    return _OCCAM * np.log(np.maximum(growth, 1))


def train(
    loss: Loss, weights: Array, optimiser: Optimiser, rate: float | None, validated: float = 1.0
) -> Trained:
    """A lane stops for itself, so its result does not depend on the others.

    Its score is the validation χ² and a penalty on large weights, which counts as much as the
    part of the data that is `validated`.
    """
    kept, curves = weights.copy(), []
    lowest, milestone = np.full((2, WIDTH), np.inf)
    best, last_progress = np.zeros((2, WIDTH), int)
    running = np.ones(WIDTH, bool)
    checks = range(-(-optimiser.epochs // optimiser.stride))
    for check, current in zip(checks, optimiser.run(loss, weights, rate), strict=False):
        residuals = loss.residuals(current)
        chi2 = loss.training.chi2(residuals), loss.validation.chi2(residuals)
        curves.append(np.where(running, chi2, np.nan))
        score = chi2[1] + validated * _occam_penalty(current, weights)
        score = score + _BREACH * loss.breach(residuals) if loss.bounds else score
        if (better := running & (score < lowest)).any():
            kept[:, better], lowest[better], best[better] = current[:, better], score[better], check
            # Small gains are kept, but only a real one renews the patience.
            progress = better & (lowest < milestone - np.minimum(_PROGRESS, 1e-2 * lowest))
            milestone[progress], last_progress[progress] = lowest[progress], check
        running &= (check - last_progress) * optimiser.stride < optimiser.patience
        if not running.any():
            break
    return Trained(kept, np.array(curves), best, running)
