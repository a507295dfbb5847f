"""Methods with one separating plane."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import pinvh

from noansatz.data.arrays import Array
from noansatz.events.methods.base import MOST_TO_CALIBRATE, Learnt, Method, amount, method
from noansatz.events.methods.training import Training
from noansatz.events.stages.columns import Affine
from noansatz.networks.dense.activations import sigmoid
from noansatz.networks.dense.losses import CROSS_ENTROPY

_BLOCK, _MOST_STEPS = 2**13, 100


def _design(x: Array) -> Array:
    return np.column_stack([x, np.ones(len(x))])


def _blocks(x: Array, *others: Array) -> Iterator[tuple[Array, ...]]:
    for start in range(0, len(x), _BLOCK):
        rows = slice(start, start + _BLOCK)
        yield _design(x[rows]), *(array[rows] for array in others)


def _ridge(events: Training, penalty: float) -> Array:
    return np.diag(np.append(np.full(events.x.shape[1], penalty), 0))


def _inverse(curvature: Array) -> Array:
    """Whatever the units of the inputs are."""
    units = np.outer(*[np.sqrt(np.diag(curvature)) + 1e-150] * 2)
    return pinvh(curvature / units) / units


def _plane(events: Training, w: Array, best: Array, inverse: Array, is_logistic: bool) -> Learnt:
    """With the score of each event when it is left out, by one Newton step: exact for squares."""
    rows = events.first(MOST_TO_CALIBRATE)
    design, held_out = _design(events.x[rows]), np.full(len(events), np.nan)
    scores, pull = design @ best, w[rows] * np.einsum("ij,ij->i", design @ inverse, design)
    mean = sigmoid(scores) if is_logistic else scores
    leverage = pull * mean * (1 - mean) if is_logistic else pull
    held_out[rows] = scores + pull * (mean - events.y[rows]) / np.maximum(1 - leverage, 1e-6)
    return Learnt(Affine(best[:-1, None], best[-1:]), held_out)


@method
class Linear(Method):
    """Least squares. On two classes it gives the direction of Fisher's discriminant.

    Attributes:
        penalty: On the squares of the coefficients, in events.
    """

    penalty: float = amount(1e-3)

    scaling = "standard"
    complexity = "penalty", (1e4, 1e3, 100.0, 10.0, 1.0, 1e-3)

    def learn(self, events: Training) -> Learnt:
        curvature, moments = _ridge(events, self.penalty), 0.0
        for design, y, w in _blocks(events.x, events.y, events.w):
            curvature += (design.T * w) @ design
            moments += (w * y) @ design
        inverse = _inverse(curvature)
        return _plane(events, events.w, inverse @ moments, inverse, is_logistic=False)


@method
class Fisher(Linear):
    """Fisher's linear discriminant."""

    regresses = False


@method
class Logistic(Method):
    """Logistic regression, by Newton's method.

    Attributes:
        penalty: The precision of each coefficient's Gaussian prior.
    """

    penalty: float = amount(1.0)

    scaling = "standard"
    complexity = "penalty", (1e4, 1e3, 100.0, 10.0, 1.0, 0.01)
    regresses = False

    def learn(self, events: Training) -> Learnt:
        ridge = _ridge(events, self.penalty)
        best, step, least = np.zeros(len(ridge)), np.zeros(len(ridge)), np.inf
        for _ in range(_MOST_STEPS):
            cost, slope, curvature = _expansion(events, ridge, best - step)
            if cost > least:
                step = step / 2
                continue
            best, least, inverse = best - step, cost, _inverse(curvature)
            if slope @ (step := inverse @ slope) < 1e-3:
                break
        return _plane(events, events.counted_weights, best - step, inverse, is_logistic=True)


def _expansion(events: Training, ridge: Array, at: Array) -> tuple[float, Array, Array]:
    """The penalised cross entropy, its slope and its curvature."""
    cost, slope, curvature = at @ ridge @ at / 2, ridge @ at, ridge.copy()
    for design, y, w in _blocks(events.x, events.y, events.counted_weights):
        mean = sigmoid(scores := design @ at)
        cost += w @ CROSS_ENTROPY.value(scores, y)
        slope += (w * (mean - y)) @ design
        curvature += (design.T * (w * mean * (1 - mean))) @ design
    return cost, slope, curvature
