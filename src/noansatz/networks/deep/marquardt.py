"""Damped Gauss–Newton steps: the Levenberg–Marquardt optimiser, and exact constraints."""

from collections.abc import Iterator

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.deep.loss import Loss
from noansatz.networks.padding import WIDTH

MOST_WEIGHTS = 200
"""Above this, a step costs too much."""
_TRIES = 4
_PROBE = 0.1
_MOST_BEND = 0.5
_NEWTON_STEPS = 15


class _Linearised:
    """The weighted residuals near some weights, with the lane as the first axis."""

    def __init__(self, loss: Loss, weights: Array) -> None:
        self._loss, self._roots = loss, np.sqrt(loss.training.weights)
        self.jacobian = loss.jacobian(weights)
        self.jacobian *= self._roots.T[:, None]
        self._few_rows = len(loss.sets) < len(weights)
        short = self.jacobian.swapaxes(1, 2) if self._few_rows else self.jacobian
        self._normal = short @ short.swapaxes(1, 2)
        self.size = np.trace(self._normal, axis1=1, axis2=2) + 1e-100

    def misses(self, weights: Array) -> Array:
        """(lanes, rows, 1) targets minus residuals."""
        misses = self._roots * (self._loss.training.targets - self._loss.residuals(weights))
        return np.ascontiguousarray(misses.T)[:, :, None]

    def step(self, changes: Array, damping: Array) -> Array:
        """(lanes, weights, any) damped steps that change the residuals by (lanes, rows, any)."""
        damped = self._normal + damping[:, None, None] * np.eye(self._normal.shape[1])
        if self._few_rows:
            return self.jacobian @ np.linalg.solve(damped, changes)
        return np.linalg.solve(damped, self.jacobian @ changes)


def levenberg_marquardt(loss: Loss, weights: Array, rate: float | None) -> Iterator[Array]:
    """The damping falls slowly, so that stopping early still smooths.

    Steps bend with the valley that they follow: the geodesic acceleration of Transtrum and Sethna.
    """
    damping = None
    while True:
        near = _Linearised(loss, weights)
        damping = near.size / (10 * (rate or 1.0)) if damping is None else damping
        damping = np.clip(damping, 1e-14 * near.size, 1e6 * near.size)
        start, misses, waiting = weights, near.misses(weights), np.ones(WIDTH, bool)
        before = np.nan_to_num(_squares(misses), nan=np.inf)
        for _ in range(_TRIES):
            step = near.step(np.nan_to_num(misses), damping)
            slope = (misses - near.misses(start + _PROBE * step[:, :, 0].T)) / _PROBE
            bend = near.step((near.jacobian.swapaxes(1, 2) @ step - slope) / _PROBE, damping)
            is_gentle = _squares(bend) < _MOST_BEND**2 * _squares(step)
            trial = start + (step + np.where(is_gentle[:, None, None], bend, 0))[:, :, 0].T
            accepted = waiting & (_squares(near.misses(trial)) < before)
            weights = np.where(accepted, trial, weights)
            damping = damping * np.where(accepted, 0.5, np.where(waiting, 4.0, 1.0))
            waiting &= ~accepted
            if not waiting.any():
                break
        yield weights


def _squares(vectors: Array) -> Array:
    return np.sum(vectors**2, axis=(1, 2))


def onto_targets(loss: Loss, weights: Array, rows: Array) -> Array:
    """Weights that put these rows on their targets exactly.

    They move least; or, if that is better and the network small, so that the other rows do.
    """

    def nearest(start: Array) -> Array:
        for _ in range(2):  # The second time with fresh slopes.
            start = _newton(loss.only(rows), start, np.arange(len(rows)))
        return start

    plain = nearest(weights)
    if len(weights) > MOST_WEIGHTS:
        return plain
    careful = nearest(_newton(loss, weights, rows))
    chi2 = loss.training.chi2(loss.residuals(np.array([careful, plain])))
    return np.where(chi2[0] < chi2[1], careful, plain)


def _newton(loss: Loss, weights: Array, rows: Array) -> Array:
    near = _Linearised(loss, weights)
    units = np.zeros((WIDTH, len(loss.sets), len(rows)))
    units[:, rows, range(len(rows))] = 1
    directions = near.step(units, 1e-6 * near.size)
    response = near.jacobian[:, :, rows].swapaxes(1, 2) @ directions
    correction = directions @ np.linalg.pinv(response, rcond=1e-12)
    for _ in range(_NEWTON_STEPS):
        weights = weights + (correction @ near.misses(weights)[:, rows])[:, :, 0].T
    return weights
