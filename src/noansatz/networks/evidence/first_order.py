"""One iteration of Rprop or Quickprop on S = χ²/2 + αE_w, for eight networks.

Each sets the next trial, and returns the lanes that have reached a minimum.
"""

from noansatz.networks.compiling import inlined, piece
from noansatz.networks.evidence.algebra import larger, smaller
from noansatz.networks.evidence.workspace import Batch
from noansatz.networks.lanes import Lanes, spread, where

_NO_MOVE = 1e-7
_FIRST_STEP = 0.01
_QUICKPROP_GROWTH = 1.75


@inlined
def _limited(value: Lanes, limit: Lanes) -> Lanes:
    return larger(smaller(value, limit), -limit)


@inlined
def _slope(batch: Batch, size: int, i: int) -> Lanes:
    """∂S/∂wᵢ."""
    return batch.gram[size * (size + 2) + i] + batch.alphas[i] * batch.weights[i]


@piece
def rprop(batch: Batch, size: int) -> Lanes:
    """Each weight's step grows while its slope keeps its sign, and halves when it turns."""
    longest = spread(0.0)
    for i in range(size):
        slope, length = _slope(batch, size, i), batch.steps[i]
        agreement = slope * batch.slopes[i]
        length *= where(agreement > 0.0, 1.2, where(agreement < 0.0, 0.5, 1.0))
        length = where(length > 0.0, smaller(length + 1e-12, spread(1.0)), _FIRST_STEP)
        slope = where(agreement < 0.0, 0.0, slope)
        batch.steps[i], batch.slopes[i] = length, slope
        batch.trial[i] += where(slope > 0.0, -length, where(slope < 0.0, length, 0.0))
        longest = larger(longest, length)
    return longest < _NO_MOVE


@piece
def quickprop(batch: Batch, size: int) -> Lanes:
    """Each weight jumps to the minimum of the parabola through its last two slopes.

    While it still runs downhill, a gradient step is added, scaled by the weight's own curvature.
    """
    longest = spread(0.0)
    for i in range(size):
        slope, before, last = _slope(batch, size, i), batch.slopes[i], batch.steps[i]
        most = _QUICKPROP_GROWTH * abs(last)
        convex = (slope - before) * last > 0.0
        downhill = where(slope > 0.0, -most, most)
        step = where(convex, _limited(last * slope / (before - slope), most), downhill)
        curvature = batch.gram[i * (size + 3)] + batch.alphas[i]
        step -= where(slope * last > 0.0, 0.0, slope / (size * curvature))
        step = _limited(step, spread(10 * _FIRST_STEP))
        batch.steps[i], batch.slopes[i] = step, slope
        batch.trial[i] += step
        longest = larger(longest, abs(step))
    return longest < _NO_MOVE
