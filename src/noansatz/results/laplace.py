"""Networks, linearised in their weights about the best ones."""

from dataclasses import dataclass, replace

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.evidence.activations import linearised
from noansatz.results.distribution import EVERY_MEMBER


@dataclass(frozen=True)
class Standardisation:
    """A network takes (x − x_centre) / x_scale, and gives (y − y_centre) / y_scale."""

    x_centre: float = 0.0
    x_scale: float = 1.0
    y_centre: float = 0.0
    y_scale: float = 1.0

    def inputs(self, x: Array) -> Array:
        return (x - self.x_centre) / self.x_scale


@dataclass(frozen=True, eq=False)
class LinearisedNetworks:
    """Members y(x, w) + ∇y(x, w) · step, for one or several 1-M-1 networks.

    Their spread is exactly the band of Eq. 32 of Graczyk et al. Samples taken through the network
    itself would scatter far more along the directions that the data leave free.

    Attributes:
        weights: (W,) for each network: slope, offset and output of each unit, then the bias.
        steps: (members, W) for each network.
        gain: Of the activation; see `networks.evidence.activations.GAINS`.
    """

    weights: tuple[Array, ...]
    steps: tuple[Array, ...]
    gain: float
    standardisation: Standardisation

    @property
    def columns(self) -> int:
        return 1

    def __len__(self) -> int:
        return sum(len(steps) for steps in self.steps)

    def with_growths(self, growths: Array) -> LinearisedNetworks:
        """With more members for each network: its first one, larger by each of these shares."""
        units, more = self.standardisation, []
        for weights, steps in zip(self.weights, self.steps, strict=True):
            whole = np.where(np.arange(len(weights)) % 3 == 2, weights, 0)
            whole[-1] = weights[-1] + units.y_centre / units.y_scale
            more.append(np.vstack([steps, steps[0] + np.outer(growths, whole)]))
        return replace(self, steps=tuple(more))

    def evaluate(self, points: Array, order: int = 0, members: slice = EVERY_MEMBER) -> Array:
        units = self.standardisation
        parts = []
        for weights, steps in zip(self.weights, self.steps, strict=True):
            value, gradient = linearised(weights, self.gain, units.inputs(points[:, 0]), order)
            parts.append(value + steps @ gradient.T)
        values = np.concatenate(parts)[members] * (units.y_scale / units.x_scale**order)
        return values if order else values + units.y_centre
