"""The prior under an operator.

What an operator hides, the data cannot ask for, and the simplest curve that fits gets too narrow
a band. So the network keeps spare units like those that the data show, and has nowhere to hide
them: not beyond the data, in small weights, or in the squeezed end of a scale of x or y.
"""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.posterior.x_scales import XScales
from noansatz.model.problem import Problem, stacked
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Prior

_BLURRED_SITES = 8
FEW_FUNCTIONS = 3
_OTHER_X_SCALES = 0.01
_LOG_ODDS_OF_LINEAR_Y = 15.0
# With most of its crests hidden, a wave would stand in for a peak.
_FAVOUR = {shapes.GAUSSIAN: 4.0, shapes.LORENTZIAN: 3, shapes.SECH: 3, shapes.STEP: 2}
_FAVOUR |= {shapes.RINGING: 0.02, shapes.WAVE: 0.02}


def is_blurred(problem: Problem, state: Array) -> bool:
    """Whether most data are sums over many x."""
    layout = problem.layout
    jacobian = stacked([term.prediction for term in problem.terms], state)[1]
    sites = (jacobian[:, : layout.parameter_block.start] != 0).sum(axis=1)
    return bool(np.median(sites) > _BLURRED_SITES)


def with_spare_units(prior: Prior, functions: int) -> Prior:
    kinds = np.array([chance * _FAVOUR.get(kind, 0.4) for kind, chance in enumerate(prior.kinds)])
    spare = prior._replace(
        kinds=tuple((kinds / kinds.sum()).tolist()),
        fewest_units=16,
        independence=20.0,
        centre=1.2,
        log_slope_spread=0.7,
        unusual_slopes=0.1,
        unusual_log_slope=2.7,
        unusual_log_slope_spread=0.6,
        log_gain_spread=0.5,
    )
    if functions <= FEW_FUNCTIONS:
        return spare
    # Many units each would cost minutes. And where the data see only sums, one function would
    # take all the structure and leave the others flat, unless none can have a small variance.
    return spare._replace(fewest_units=8, log_variance=1.5, log_variance_spread=0.7)


def on_the_grid(every: list[XScales]) -> list[XScales]:
    """Nearly all units take the scale of x on which the operator's grid is most even.

    Many functions have too few units each to cover that scale's squeezed end, so they keep all.
    """
    return list(map(_most_even, every)) if len(every) <= FEW_FUNCTIONS else every


def _most_even(scales: XScales) -> XScales:
    axes = scales.axes.copy()
    for chances, coordinates in zip(axes[..., at.SCALE_CHANCE], scales.coordinates, strict=True):
        gaps = np.diff(np.unique(coordinates, axis=1))
        unevenness = np.where(chances > 0, (gaps**2).sum(axis=1), np.inf)
        chances *= _OTHER_X_SCALES
        chances[unevenness.argmin()] += 1 - _OTHER_X_SCALES
    return scales._replace(axes=axes)


def rather_linear(ladder: Array) -> Array:
    """Scales of y, of which only strong evidence selects any but the first."""
    ladder = ladder.copy()
    ladder[1:, at.LOG_RUNG_CHANCE] -= _LOG_ODDS_OF_LINEAR_Y
    return ladder
