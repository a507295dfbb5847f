"""Narrow lines and fast waves that a chain has missed are put into it during the warm-up.

Among thousands of points, a random unit hardly ever has both the place and the width of a line, or
the frequency of a wave.
"""

from collections.abc import Iterator

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.posterior.surrogate import Surrogate
from noansatz.methods.posterior.x_scales import XScales
from noansatz.networks.padding import WIDTH
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Position
from noansatz.results.features import beyond_chance, strongest_bump, strongest_wave
from noansatz.results.networks import NARROW_SLOPE

_FEWEST_SITES = 200
_ODDS = 1000
_IN_A_LINE, _REACH = 3.5, 7.0
_MOST_LINES_AT_ONCE = 12
_FEWEST_CYCLES = 16
_LOG_VARIANCE, _LOG_SLOPE_OF_ENVELOPE = 1.5, -1.5

Unit = dict[int, float]
"""Some fields of a row of `Position.units`; the others are zero."""


def prompt(
    positions: list[Position], states: Array, surrogate: Surrogate, reference: Array, points: int
) -> bool:
    """Add units to the chains whose (chains, size) `states` lack them. Returns whether any."""
    added, threshold = False, beyond_chance(points, _ODDS)
    for function, sites in enumerate(surrogate.problem.layout.sites):
        if len(sites) < _FEWEST_SITES or sites.shape[1] > 1:
            continue
        order, scales = np.argsort(sites[:, 0], kind="stable"), surrogate.scales[function]
        scales = scales._replace(coordinates=scales.coordinates[..., order])
        slopes, curvatures = surrogate.derivatives(function, states, reference)
        for chain, own in enumerate(slopes[:, order]):
            # Within a line there are few places to look, so less will do: it may be a doublet.
            least = np.where(_in_lines(positions[chain], function, scales), _IN_A_LINE, threshold)
            units = [*_lines(scales, own / least, curvatures[order])]
            for unit in units or _waves(scales, own / threshold, curvatures[order]):
                positions[chain], added = _with_unit(positions[chain], function, unit), True
    return added


def _in_lines(position: Position, function: int, scales: XScales) -> Array:
    """(sites,) whether each lies under a narrow unit."""
    units = position.units[: position.used[0]]
    units = units[(units[:, at.FUNCTION] == function) & (units[:, at.SLOPE] > NARROW_SLOPE)]
    places = scales.coordinates[0, units[:, at.SCALE].astype(int)]
    return (abs(places - units[:, [at.PLACE]]) * units[:, [at.SLOPE]] < _REACH).any(axis=0)


def _lines(scales: XScales, slopes: Array, curvatures: Array) -> Iterator[Unit]:
    """Gaussians for the bumps above one, each on the scale of x where it is least steep."""
    for _ in range(_MOST_LINES_AT_ONCE):
        significance, start, stop = strongest_bump(slopes, curvatures)
        if not significance > 1:
            return
        places, count = scales.coordinates[0, :, start:stop], stop - start
        slopes[max(start - count // 2 - 1, 0) : stop + count // 2 + 1] = 0
        spans = np.ptp(places, axis=1) * (scales.axes[0, :, at.SCALE_CHANCE] > 0)
        if spans[scale := int(np.argmax(spans))]:
            yield {
                at.KIND: shapes.GAUSSIAN,
                at.SCALE: scale,
                at.CENTRE: places[scale].mean(),
                at.LOG_SLOPE: np.log(4 * (1 - 1 / count) / spans[scale]),
            }


def _waves(scales: XScales, slopes: Array, curvatures: Array) -> Iterator[Unit]:
    scale = int(np.argmax(scales.axes[0, :, at.SCALE_CHANCE]))
    places = scales.coordinates[0, scale]
    significance, cycles, phase = strongest_wave(places, slopes, curvatures)
    frequency = 2 * np.pi * cycles / (np.ptp(places) or 1)
    if significance > 1 and cycles > _FEWEST_CYCLES and 2 < frequency < scales.highest_frequency:
        yield {
            at.KIND: shapes.WAVE,
            at.SCALE: scale,
            at.LOG_SLOPE: _LOG_SLOPE_OF_ENVELOPE,
            at.FREQUENCY: frequency,
            at.PHASE: phase - frequency * places[0],
        }


def _with_unit(position: Position, function: int, unit: Unit) -> Position:
    used, units = position.used[0], position.units.copy()
    if used + WIDTH >= len(units):
        return position
    gain = _LOG_VARIANCE - position.settings[function, at.LOG_VARIANCE]
    fields = {at.FUNCTION: function, at.SIGN: 1, at.LOG_GAIN: gain, **unit}
    units[used] = [fields.get(field, 0) for field in range(units.shape[1])]
    return position._replace(units=units, used=position.used + 1)
