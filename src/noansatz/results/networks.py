"""Networks drawn from the posterior."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.results.chain_rule import chain_rule
from noansatz.results.distribution import EVERY_MEMBER

_NUMBERS_IN_CACHE = 16_000
NARROW_SLOPE = 40.0
"""A unit of this slope is a hundredth as wide as the data."""
# Fewer samples than this share a narrow unit by chance.
_SHARE_OF_SAMPLES = 0.02


@cache
def _in_one_column(kind: int) -> Any:
    def formula(u: Any, frequency: Any, phase: Any) -> Any:
        return shapes.shape(kind, u, u * u, frequency * u + phase if shapes.is_wave(kind) else 0)

    return formula


def units_of(members: Array, sizes: Array) -> Array:
    """Where the units of some members stand among those of all; members may repeat."""
    counts = sizes[members]
    shifts = np.cumsum(sizes)[members] - np.cumsum(counts)
    return np.arange(counts.sum()) + np.repeat(shifts, counts)


def _logarithmic(x: Any) -> Any:
    return np.arcsinh(x)


@dataclass(frozen=True, eq=False)
class Networks:
    """One network for each member: warp(offset + spread × (bias + Σ weight × unit(x))).

    Attributes:
        axes: (columns, scales, 3) floor, middle and width of each scale of x.
        warps: (rungs, 6) kind, knee, ceiling, depth, offset and spread of each scale of y.
        rungs, biases, sizes: (members,) each one's scale of y, bias and number of units.
        kinds, weights, frequencies, phases: (units,) of all members, one after another.
        scales, centres, slopes: (units, columns).
    """

    axes: Array
    warps: Array
    rungs: Array
    biases: Array
    sizes: Array
    kinds: Array
    weights: Array
    frequencies: Array
    phases: Array
    scales: Array
    centres: Array
    slopes: Array

    @property
    def columns(self) -> int:
        return len(self.axes)

    def __len__(self) -> int:
        return len(self.biases)

    def take(self, members: Array) -> Networks:
        """The members of these indices, which may repeat."""
        rows = dict.fromkeys(("rungs", "biases", "sizes"), members)
        units = units_of(members, self.sizes)
        names = (field.name for field in fields(self) if field.name not in ("axes", "warps"))
        return replace(self, **{name: getattr(self, name)[rows.get(name, units)] for name in names})

    def divided(self, factors: Array) -> Networks:
        """Each member by its own factor, which gives it a scale of y of its own."""
        warps = self.warps[self.rungs]
        warps[:, at.KNEE_OF_WARP] /= factors
        return replace(self, warps=warps, rungs=np.arange(len(self)))

    @cached_property
    def _owners(self) -> Array:
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def landmarks(self) -> Array:
        """Sorted x that outline the narrow features, which an even grid would step over."""
        narrow = (abs(self.slopes[:, 0]) > NARROW_SLOPE) & (self.kinds != shapes.LINE)
        if self.columns > 1 or not narrow.any():
            return np.empty(0)
        floor, middle, width = self.axes[0, self.scales[narrow, 0]].T
        t = middle + width * self.centres[narrow, 0]
        x = np.where(floor > 0, floor * np.sinh(np.where(floor > 0, t, 0)), t)
        size = width * np.where(floor > 0, np.hypot(floor, x), 1) / abs(self.slopes[narrow, 0])
        # On grids of powers of two, the units of one feature ask for the same points.
        steps = 2 ** np.floor(np.log2(size))
        cells, counts = np.unique(np.floor(x / steps) + 1j * steps, return_counts=True)
        cells = cells[counts > _SHARE_OF_SAMPLES * len(self), None, None]
        strides = 2.0 ** np.c_[:5]
        return np.unique((np.floor(cells.real / strides) + np.r_[-1:3]) * strides * cells.imag)

    def evaluate(self, points: Array, order: int = 0, members: slice = EVERY_MEMBER) -> Array:
        first, last, _ = members.indices(len(self))
        start, stop = np.searchsorted(self._owners, [first, last])
        coordinates = self._coordinates(points, order)
        outputs = np.zeros((order + 1, last - first, len(points)))
        outputs[0] = self.biases[members, None]
        for kind, units in self._batches(start, stop, _NUMBERS_IN_CACHE // max(len(points), 1)):
            entries = (self._owners[units, None] - first) * len(points) + np.arange(len(points))
            weights = self.weights[units, None]
            for k, term in enumerate(self._unit_outputs(kind, units, coordinates)):
                np.add.at(outputs[k].ravel(), entries.ravel(), (weights * term).ravel())
        return self._warped(outputs, self.rungs[members])

    def _batches(self, start: int, stop: int, size: int) -> Iterator[tuple[int, Array]]:
        """About `size` units at a time, of one kind."""
        for kind in range(shapes.KINDS):
            units = start + np.flatnonzero(self.kinds[start:stop] == kind)
            for begin in range(0, len(units), size + 1):
                yield kind, units[begin : begin + size + 1]

    def _coordinates(self, points: Array, order: int) -> Array:
        """(order + 1, columns, scales, n): standardised x, and its derivatives."""
        floor, middle, width = np.moveaxis(self.axes, 2, 0)[..., None]
        unit = np.where(floor > 0, floor, 1)
        x = [points.T[:, None] / unit, 1 / unit, *[0 * unit] * order][: order + 1]
        found = np.array(
            [
                np.where(floor > 0, *pair)
                for pair in zip(chain_rule(_logarithmic, x), x, strict=True)
            ]
        )
        found[0] -= middle
        return found / width

    def _unit_outputs(self, kind: int, units: Array, coordinates: Array) -> list[Array]:
        frequency, phase = self.frequencies[units, None], self.phases[units, None]
        arguments = []
        for column in range(self.columns):
            x = coordinates[:, column].take(self.scales[units, column], axis=1)
            x[0] -= self.centres[units, column, None]
            x *= self.slopes[units, column, None]
            arguments.append(x)
        if self.columns == 1:
            return chain_rule(_in_one_column(kind), list(arguments[0]), frequency, phase)
        u, square = np.sum(arguments, axis=0)[0], np.sum(np.square(arguments), axis=0)[0]
        with np.errstate(over="ignore"):
            return [shapes.shape(kind, u, square, frequency * u + phase)]

    def _warped(self, outputs: Array, rungs: Array) -> Array:
        values, kinds = np.empty(outputs.shape[1:]), self.warps[rungs, at.WARP].astype(int)
        for kind in set(kinds.tolist()):
            chosen = kinds == kind
            warp = self.warps[rungs[chosen]].T[..., None]
            u = warp[at.SPREAD] * outputs[:, chosen]
            u[0] += warp[at.OFFSET]
            limits = warp[at.CEILING], warp[at.DEPTH]
            values[chosen] = warp[at.KNEE_OF_WARP] * chain_rule(shapes.WARPS[kind], u, *limits)[-1]
        return values
