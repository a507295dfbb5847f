"""A network of one tanh layer, with its evidence and the Gaussian around its best weights.

After D. MacKay, Neural Computation 4 (1992) 448 and 720. The hidden and the output layer each
have a prior precision, which the evidence sets, as it does the noise of a regression.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from noansatz.data.arrays import Array
from noansatz.networks.dense.activations import ACTIVATIONS, sigmoid
from noansatz.networks.dense.descent import Schedule, descend
from noansatz.networks.dense.losses import CROSS_ENTROPY, SQUARED
from noansatz.networks.dense.stack import Stack

_ROUNDS, _STEPS_PER_ROUND = 8, 5
_START = Schedule(steps=600, batch=128, rate=0.02, decay=0.01)
_BLOCK = 4096


class Laplace(NamedTuple):
    """Parameters in the order of `Stack`, and R with R Rᵀ their covariance."""

    parameters: Array
    root: Array
    log_evidence: float


def layers(parameters: Array, inputs: int) -> list[Array]:
    """The hidden weights, output weights, hidden biases and output bias."""
    units = (len(parameters) - 1) // (inputs + 2)
    first, *rest = np.split(parameters, units * (inputs + np.arange(3)))
    return [first.reshape(inputs, units), *rest]


def output(parameters: Array, x: Any) -> Any:
    first, second, biases, bias = layers(parameters, x.shape[1])
    return np.tanh(x @ first + biases) @ second + bias


def jacobian(parameters: Array, x: Array) -> Array:
    """(events, parameters) slopes of the output."""
    first, second, biases, _ = layers(parameters, x.shape[1])
    hidden = np.tanh(x @ first + biases)
    back = (1 - hidden**2) * second
    outer = (x[:, :, None] * back[:, None, :]).reshape(len(x), -1)
    return np.hstack([outer, hidden, back, np.ones((len(x), 1), x.dtype)])


class _Posterior:
    def __init__(self, events: tuple[Array, Array, Array], units: int, is_binary: bool) -> None:
        self.x, self.y, self.w = events
        self.is_binary = is_binary
        self.loss = CROSS_ENTROPY if is_binary else SQUARED
        self.layer = np.repeat([0, 1, 0, 1], [self.x.shape[1] * units, units, units, 1])
        self.precisions = np.ones(len(self.layer))
        self.noise_precision = 1.0

    def misfit(self, parameters: Array) -> float:
        return float(self.w @ self.loss.value(output(parameters, self.x), self.y))

    def cost(self, parameters: Array) -> float:
        return self.noise_precision * self.misfit(parameters) + self.precisions @ parameters**2 / 2

    def derivatives(self, parameters: Array) -> tuple[Array, Array]:
        """The gradient of the cost, and its Gauss–Newton matrix."""
        gradient, matrix = self.precisions * parameters, np.diag(self.precisions)
        for start in range(0, len(self.x), _BLOCK):
            x, y, w = (array[start : start + _BLOCK] for array in (self.x, self.y, self.w))
            f, slopes = output(parameters, x), jacobian(parameters, x)
            w = self.noise_precision * w
            gradient += (w * self.loss.slope(f, y)) @ slopes
            slopes *= np.sqrt(w * sigmoid(f) * sigmoid(-f) if self.is_binary else w)[:, None]
            matrix += slopes.T @ slopes
        return gradient, matrix

    def minimise(self, parameters: Array) -> Array:
        """A few steps of Levenberg–Marquardt."""
        damping, cost = 1.0, self.cost(parameters)
        for _ in range(_STEPS_PER_ROUND):
            gradient, matrix = self.derivatives(parameters)
            for _ in range(12):
                damped = matrix + damping * np.eye(len(matrix))
                trial = parameters - cho_solve(cho_factor(damped), gradient)
                if (gain := cost - self.cost(trial)) > 0:
                    parameters, cost, damping = trial, cost - gain, damping / 3
                    break
                damping *= 5
            if gain < 0.05:
                break
        return parameters

    def root(self, parameters: Array) -> Array:
        lower = np.linalg.cholesky(self.derivatives(parameters)[1])
        return solve_triangular(lower, np.eye(len(lower)), lower=True).T

    def renew_precisions(self, parameters: Array) -> None:
        determined = 1 - self.precisions * np.sum(self.root(parameters) ** 2, axis=1)
        squares = np.bincount(self.layer, parameters**2) + 1e-12
        renewed = np.bincount(self.layer, determined) / squares
        self.precisions = np.clip(renewed, 1e-2, 1e2)[self.layer]
        if not self.is_binary:
            freedom = max(self.w.sum() - determined.sum(), 1)
            self.noise_precision = freedom / (2 * self.misfit(parameters) + 1e-6 * freedom)


def fit_laplace(
    events: tuple[Array, Array, Array], units: int, is_binary: bool, stream: np.random.Generator
) -> Laplace:
    """The network of (inputs, targets, weights), where a weight of 1 counts as one event."""
    x, y, w = events
    posterior = _Posterior(events, units, is_binary)
    stack = Stack(1, [x.shape[1], units, 1], ACTIVATIONS["tanh"], np.float64)
    stack.randomise([stream])
    descend(stack, (x, y, w / w.mean()), [np.arange(len(x))], posterior.loss, _START, [stream])
    parameters = stack.parameters
    for _ in range(_ROUNDS):
        posterior.renew_precisions(parameters)
        parameters = posterior.minimise(parameters)
    root = posterior.root(parameters)
    occam = np.log(posterior.precisions).sum() / 2 + np.log(np.diag(root)).sum()
    noise = w.sum() * math.log(posterior.noise_precision) / 2
    return Laplace(parameters, root, float(occam + noise - posterior.cost(parameters)))
