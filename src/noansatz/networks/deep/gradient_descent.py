"""Optimisers that follow the gradient. Each yields its weights after every stride of epochs."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.deep import kernels
from noansatz.networks.deep.loss import Loss
from noansatz.networks.padding import WIDTH, aligned_zeros, padded

STRIDE = 25
_MOMENTUM = 0.9
_BATCHES = 4
_STRIDES_BETWEEN_RATES = 8


def adam(loss: Loss, weights: Array, rate: float | None) -> Iterator[Array]:
    return _descent(loss, weights, kernels.ADAM, np.full(WIDTH, rate or 0.01))


def adadelta(loss: Loss, weights: Array, rate: float | None) -> Iterator[Array]:
    return _descent(loss, weights, kernels.ADADELTA, np.full(WIDTH, rate or 1.0))


def batch_descent(loss: Loss, weights: Array, rate: float | None) -> Iterator[Array]:
    return _descent(loss, weights, kernels.MOMENTUM, (rate or 1.0) / _curvature(loss, weights))


def stochastic_descent(loss: Loss, weights: Array, rate: float | None) -> Iterator[Array]:
    rates = (rate or 1.0) / _curvature(loss, weights)
    return _descent(loss, weights, kernels.MOMENTUM, rates, _BATCHES)


def _curvature(loss: Loss, weights: Array) -> Array:
    """The trace of the Gauss–Newton matrix: steps below its inverse are stable."""
    return np.sum(loss.jacobian(weights) ** 2 * loss.training.weights.T[:, None], axis=(1, 2))


def _descent(
    loss: Loss, start: Array, rule: int, rates: Array, batches: int = 1
) -> Iterator[Array]:
    memory = aligned_zeros(4, *start.shape)
    weights, kept = memory[0], start.copy()
    weights[:] = start
    weighting, targets = padded(loss.training.weights[None]), padded(loss.training.targets)
    before = np.full(WIDTH, np.inf)
    for stride in count():
        if batches > 1:
            member = loss.draw("permutation", len(loss.sets)) % batches
            weighting = loss.training.weights * (member == np.arange(batches)[:, None, None])
            weighting = padded(weighting)
        steps = STRIDE * batches
        arguments = (rule, rates, _MOMENTUM, stride * steps, steps)
        kernels.descend(loss.program, memory, weighting, targets, *arguments)
        # A replica that has blown up goes back, and on with shorter steps.
        failed = ~np.isfinite(memory[0].sum(axis=0))
        if rule == kernels.MOMENTUM:
            after = loss.training.chi2(loss.residuals(weights))
            failed |= ~(after < 1.5 * before)
            rates = rates * np.where(after < before, 1.05, 0.8)
            before = np.where(failed, before, after)
        elif rule == kernels.ADAM and stride % _STRIDES_BETWEEN_RATES == 0:
            # Once the loss only jitters, shorter steps get further.
            after = loss.training.chi2(loss.residuals(weights))
            rates, before = np.where(after < before, rates, 0.7 * rates), after
        if failed.any():
            weights[:, failed], memory[1:, :, failed] = kept[:, failed], 0
            rates = np.where(failed, rates / 2, rates)
        kept = weights.copy()
        yield kept
