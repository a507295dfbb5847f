"""Networks drawn from the posterior."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.results.chain_rule import chain_rule
from noansatz.results.distribution import EVERY_MEMBER

_NUMBERS_IN_CACHE = 16_000


@cache
def _in_one_column(kind: int) -> Any:
    return lambda u, frequency, phase: shapes.SHAPES[kind](u, u * u, frequency * u + phase)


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

    @cached_property
    def _owners(self) -> Array:
        return np.repeat(np.arange(len(self)), self.sizes)

    def evaluate(self, points: Array, order: int = 0, members: slice = EVERY_MEMBER) -> Array:
        first, last, _ = members.indices(len(self))
        start, stop = np.searchsorted(self._owners, [first, last])
        coordinates = self._coordinates(points, order)
        outputs = np.zeros((order + 1, last - first, len(points)))
        outputs[0] = self.biases[members, None]
        kinds, block = self.kinds[start:stop], max(_NUMBERS_IN_CACHE // max(len(points), 1), 1)
        for kind in set(kinds.tolist()):
            of_kind = start + np.flatnonzero(kinds == kind)
            for begin in range(0, len(of_kind), block):
                units = of_kind[begin : begin + block]
                owners = self._owners[units] - first
                terms = self._unit_outputs(kind, units, coordinates)
                for output, term in zip(outputs, terms, strict=True):
                    _add_rows(output, owners, self.weights[units, None] * term)
        return self._warped(outputs, self.rungs[members])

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
            x = coordinates[:, column, self.scales[units, column]]
            x[0] -= self.centres[units, column, None]
            arguments.append(x * self.slopes[units, column, None])
        if self.columns == 1:
            return chain_rule(_in_one_column(kind), list(arguments[0]), frequency, phase)
        u, square = np.sum(arguments, axis=0)[0], np.sum(np.square(arguments), axis=0)[0]
        with np.errstate(over="ignore"):
            return [shapes.SHAPES[kind](u, square, frequency * u + phase)]

    def _warped(self, outputs: Array, rungs: Array) -> Array:
        values = np.empty(outputs.shape[1:])
        for rung in set(rungs.tolist()):
            warp, chosen = self.warps[rung], rungs == rung
            u = warp[at.SPREAD] * outputs[:, chosen]
            u[0] += warp[at.OFFSET]
            formula = shapes.WARPS[int(warp[at.WARP])]
            limits = warp[at.CEILING], warp[at.DEPTH]
            values[chosen] = warp[at.KNEE_OF_WARP] * chain_rule(formula, u, *limits)[-1]
        return values


def _add_rows(totals: Array, owners: Array, rows: Array) -> None:
    """totals[owners] += rows, for sorted owners that may repeat."""
    while len(owners):
        again = np.flatnonzero(owners[1:] == owners[:-1]) + 1
        if len(again) == 0:
            totals[owners] += rows
            return
        once = np.delete(np.arange(len(owners)), again)
        totals[owners[once]] += rows[once]
        owners, rows = owners[again], rows[again]
