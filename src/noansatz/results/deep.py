"""Members that are deep networks."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.expressions import x as variable
from noansatz.results import series
from noansatz.results.distribution import EVERY_MEMBER
from noansatz.results.series import Series

x: Any = variable
ACTIVATIONS = {
    "tanh": np.tanh(x),
    "sigmoid": (1 + np.tanh(x / 2)) / 2,
    "arctan": 0.5 + np.arctan(x) / np.pi,
    "relu": (x + abs(x)) / 2,
    "linear": x,
}
_MOST_NUMBERS = 1 << 20


@dataclass(frozen=True, eq=False)
class Feature:
    """One input of a network: a column of x on an axis, mapped so that `knots` go to `levels`.

    The map is monotonic and cubic between the knots, and straight beyond them.
    """

    column: int
    floor: float | None
    knots: Array
    levels: Array

    def series(self, points: Array, order: int = 0) -> Series:
        from scipy.interpolate import CubicHermiteSpline

        place = series.axis(points[:, self.column], self.floor, order)
        secants = np.diff(self.levels) / np.diff(self.knots)
        slopes = 2 / (1 / np.r_[secants[0], secants] + 1 / np.r_[secants, secants[-1]])
        spline = CubicHermiteSpline(self.knots, self.levels, slopes)
        held = np.clip(place[0], self.knots[0], self.knots[-1])
        outer = [spline(held) + spline(held, 1) * (place[0] - held), spline(held, 1)]
        outer += [spline(held, k) * (held == place[0]) for k in range(2, order + 1)]
        return series.chained(outer, place)


def prefactor(exponents: Array, points: Array, order: int = 0) -> Series:
    """The series of (members, n) values of x^α (1−x)^β, for (members, 2) exponents."""
    factors = []
    for power, base, sign in ((exponents[:, :1], points, 1), (exponents[:, 1:], 1 - points, -1)):
        terms, binomial = [], np.ones_like(power)
        for k in range(order + 1):
            with np.errstate(divide="ignore", invalid="ignore"):
                terms.append(np.where(binomial == 0, 0, binomial * base ** (power - k)))
            binomial = binomial * sign * (power - k) / (k + 1)
        factors.append(terms)
    return series.product(*factors)


@dataclass(frozen=True, eq=False)
class DeepNetworks:
    """core = offset + gain × prefactor × output, or × exp(spread × output) if there is a spread.

    Attributes:
        layers: Each (members, outputs, inputs + 1), with the bias last. The last has one output.
        gain: (members,)
        exponents: (members, 2) of the prefactor; None without one.
    """

    features: tuple[Feature, ...]
    layers: tuple[Array, ...]
    activation: str
    offset: float
    gain: Array
    spread: float | None
    exponents: Array | None

    @property
    def columns(self) -> int:
        return 1 + max(feature.column for feature in self.features)

    def __len__(self) -> int:
        return len(self.gain)

    def scaled(self, factors: Array) -> DeepNetworks:
        """Each member times its factor. There is an offset only without prefactor and spread."""
        last, gain = self.layers[-1].copy(), self.gain * factors
        last[:, 0, -1] += self.offset * (factors - 1) / gain
        return replace(self, layers=(*self.layers[:-1], last), gain=gain)

    def evaluate(self, points: Array, order: int = 0, members: slice = EVERY_MEMBER) -> Array:
        widest = max(layer[members, :, 0].size for layer in self.layers)
        parts = np.array_split(points, 1 + len(points) * widest // _MOST_NUMBERS)
        values = np.hstack([self._derivative(part, order, members) for part in parts])
        return values if order else values + self.offset

    def _derivative(self, points: Array, order: int, members: slice) -> Array:
        inputs = [feature.series(points, order) for feature in self.features]
        terms = [np.array(same_order) for same_order in zip(*inputs, strict=True)]
        for depth, layer in enumerate(self.layers):
            terms = series.composed(ACTIVATIONS[self.activation], terms) if depth else terms
            terms = [layer[members, :, :-1] @ term for term in terms]
            terms[0] += layer[members, :, -1:]
        terms = [term[:, 0] for term in terms]
        if self.spread is not None:
            terms = series.composed(np.exp(self.spread * x), terms)
        if self.exponents is not None:
            terms = series.product(terms, prefactor(self.exponents[members], points[:, 0], order))
        return self.gain[members, None] * series.last_derivative(terms)
