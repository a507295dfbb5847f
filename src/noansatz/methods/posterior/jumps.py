"""Jumps of the parameters between rival modes, such as the places that a weak peak could have.

A chain stays near its reference. So afterwards each sample takes Metropolis steps of its parameters
alone, with the exact likelihood, to proposals about every mode.
"""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.scanning import descended
from noansatz.model.problem import Problem

_STARTS, _WIDENING, _TEMPERING = 96, 1.4, 0.7
_SHARE_OF_PRIOR, _LEAST_SHARE = 0.1, 1e-4
_OTHER_MODE = 2.0
_MOST_STEPS, _MOST_VALUES = 40, 2e7


class _Mixture(NamedTuple):
    """Gaussians, each with a lower triangle whose square is its precision."""

    shares: Array
    means: Array
    roots: Array

    def draw(self, count: int, random: np.random.Generator) -> Array:
        chosen = random.choice(len(self.shares), count, p=self.shares / self.shares.sum())
        deviates = random.standard_normal((count, self.means.shape[1]))
        return self.means[chosen] + np.vecmat(deviates, np.linalg.inv(self.roots)[chosen])

    def log_density(self, points: Array) -> Array:
        deviates = (points - self.means[:, None]) @ self.roots
        heights = np.log(self.shares) + np.linalg.slogdet(self.roots)[1]
        return np.logaddexp.reduce(heights[:, None] - 0.5 * np.vecdot(deviates, deviates))


def jumped(problem: Problem, states: Array, weights: Array, random: np.random.Generator) -> Array:
    """(samples, parameters) new values. `weights` are factors on the residuals."""
    block, own = problem.layout.parameter_block, len(problem.own_parameters)
    entries = slice(block.start, block.start + own)
    means, deviations = (part[:own] for part in problem.layout.prior)
    states, usual = states.copy(), np.median(states, axis=0)

    def residuals(numbers: Array, others: Array) -> Array:
        whole = np.array(np.broadcast_to(others, (len(numbers), len(usual))))
        whole[:, entries] = means + deviations * numbers
        return weights * problem.residuals(whole)

    def cost(numbers: Array, others: Array) -> Array:
        misses = residuals(numbers, others)
        return np.nan_to_num(np.vecdot(misses, misses) + np.vecdot(numbers, numbers), nan=np.inf)

    numbers = (states[:, entries] - means) / deviations
    starts = np.vstack([numbers[:: len(numbers) // 8], random.standard_normal((_STARTS, own))])
    with np.errstate(all="ignore"):
        modes = descended(lambda tried: residuals(tried, usual), starts, own, own, len(starts))
        even = _Mixture(np.ones(len(starts)), modes.numbers, np.linalg.cholesky(modes.curvatures))
        # Dividing by the density counts a mode once, however many starts ended in it.
        odds = -_TEMPERING / 2 * cost(even.means, usual) - even.log_density(even.means)
        shares = np.exp(odds - np.logaddexp.reduce(odds))
        likely = _Mixture(*(part[shares > _LEAST_SHARE] for part in even._replace(shares=shares)))
        distances = np.vecmat(likely.means - np.median(numbers, axis=0), likely.roots)
        if not (abs(distances) > _OTHER_MODE).any():
            return states[:, block]
        proposals = _Mixture(
            np.r_[likely.shares, _SHARE_OF_PRIOR],
            np.vstack([likely.means, np.zeros(own)]),
            np.vstack([likely.roots / _WIDENING, [np.eye(own)]]),
        )
        excess = -cost(numbers, states) / 2 - proposals.log_density(numbers)
        for _ in range(min(_MOST_STEPS, int(_MOST_VALUES / states.size) + 4)):
            tried = proposals.draw(len(numbers), random)
            new = -cost(tried, states) / 2 - proposals.log_density(tried)
            moves = np.log(random.random(len(numbers))) < new - excess
            numbers[moves], excess[moves] = tried[moves], new[moves]
    states[:, entries] = means + deviations * numbers
    return states[:, block]
