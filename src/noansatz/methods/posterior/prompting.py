"""Narrow lines that a chain has missed are put into it during the warm-up.

Among thousands of points, a random unit hardly ever has both the place and the width of a line.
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
from noansatz.results.bumps import beyond_chance, strongest_bump

_FEWEST_SITES = 200
_ODDS = 1000
_MOST_AT_ONCE = 12
_LOG_VARIANCE = 1.5


class Prompter:
    """Each chain is prompted once at most for each place, so a line that it drops stays out."""

    def __init__(self, points: int) -> None:
        self._threshold = beyond_chance(points, _ODDS)
        self._tried: dict[tuple[int, int], Array] = {}

    def prompt(
        self, positions: list[Position], states: Array, surrogate: Surrogate, reference: Array
    ) -> bool:
        """Add lines to the chains whose (chains, size) `states` lack them. Returns whether any."""
        added = False
        for function, sites in enumerate(surrogate.problem.layout.sites):
            if len(sites) < _FEWEST_SITES or sites.shape[1] > 1:
                continue
            order = np.argsort(sites[:, 0], kind="stable")
            slopes, curvatures = surrogate.derivatives(function, states, reference)
            for chain, own in enumerate(slopes):
                tried = self._tried.setdefault((function, chain), np.zeros(len(sites), bool))
                for run in self._lines(own[order], curvatures[order], tried):
                    scales = surrogate.scales[function]
                    positions[chain] = _with_line(positions[chain], function, scales, order[run])
                    added = True
        return added

    def _lines(self, slopes: Array, curvatures: Array, tried: Array) -> Iterator[slice]:
        for _ in range(_MOST_AT_ONCE):
            significance, start, stop = strongest_bump(np.where(tried, 0, slopes), curvatures)
            if not significance > self._threshold:
                return
            flank = (stop - start) // 2 + 1
            tried[max(start - flank, 0) : stop + flank] = True
            yield slice(start, stop)


def _with_line(position: Position, function: int, scales: XScales, sites: Array) -> Position:
    """With a Gaussian unit as wide as these sites, on the scale of x where that is least steep."""
    used, places = position.used[0], scales.coordinates[0][:, sites]
    spans = np.ptp(places, axis=1) * len(sites) / (len(sites) - 1)
    scale = np.argmax(spans * (scales.axes[0, :, at.SCALE_CHANCE] > 0))
    if used + WIDTH >= len(position.units) or not spans[scale]:
        return position
    units = position.units.copy()
    unit = units[used]
    unit[:] = 0
    unit[[at.FUNCTION, at.KIND, at.SCALE, at.SIGN]] = function, shapes.GAUSSIAN, scale, 1
    unit[at.CENTRE], unit[at.LOG_SLOPE] = places[scale].mean(), np.log(4 / spans[scale])
    unit[at.LOG_GAIN] = _LOG_VARIANCE - position.settings[function, at.LOG_VARIANCE]
    return position._replace(units=units, used=position.used + 1)
