"""Each function's grid, and its field on that grid."""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.methods.gaussian.fields import Field
from noansatz.methods.gaussian.kernels import FLAT
from noansatz.methods.gaussian.options import Prior
from noansatz.model.support import Support
from noansatz.model.unknowns import Function
from noansatz.results.gridded import Grid
from noansatz.results.series import axis

_CELLS = 100
_MOST_OWN_NODES = 150
_MOST_FLAT_NODES = 3000
# The margins widen cell by cell, to some ten times the range on each side.
_MARGIN = np.cumsum(1.3 ** np.arange(21))


def x_floor(function: Function, anchors: Array, seen: Support, column: int = 0) -> float | None:
    """The floor of a logarithmic axis for this function; None if x allows none."""
    values = anchors[:, column]
    above = values[(values > 0) & (values >= seen.low[column])]
    if function.x_scale == "linear" or values.min() < 0 or not above.size:
        return None
    return function.x_floor or float(above.min() / 3)


def grid_for(function: Function, prior: Prior, anchors: Array, floor: float | None) -> Grid:
    """The user's grid, or one through the points that the predictions use."""
    if anchors.shape[1] > 1:
        raise InputError(
            f"the Gaussian method takes x in one column, but function {function.name!r} has "
            f"{anchors.shape[1]}. Use the posterior or replicas"
        )
    if prior.grid is not None:
        slack = 1e-9 * np.ptp(prior.grid)
        if anchors.min() < prior.grid[0] - slack or anchors.max() > prior.grid[-1] + slack:
            raise InputError(
                f"Gaussian: the grid of {function.name!r} ends at {prior.grid[0]:g} and "
                f"{prior.grid[-1]:g}, but x from {anchors.min():g} to {anchors.max():g} is used"
            )
        return Grid(axis(prior.grid, floor)[0], floor)
    used = np.unique(axis(anchors[:, 0], floor)[0])
    if prior.kernel == FLAT:
        if len(used) > _MOST_FLAT_NODES:
            raise InputError(f"Gaussian: a flat prior at {len(used)} x needs a coarser grid=")
        return Grid(used, floor)
    cell = (np.ptp(used) or abs(used[0]) or 1.0) / _CELLS
    if len(used) > _MOST_OWN_NODES:
        used = np.unique(np.quantile(used, np.linspace(0, 1, _MOST_OWN_NODES)))
    # Nodes that nearly coincide would make the spline ring.
    own = used[np.unique(np.round((used - used[0]) / (cell / 50)), return_index=True)[1]]
    own = own[np.r_[True, np.diff(own) > cell / 100]]
    cells = np.ceil(np.diff(own) / cell - 0.01).clip(1).astype(int)
    inner = np.interp(np.arange(cells.sum() + 1), np.r_[0, np.cumsum(cells)], own)
    return Grid(np.r_[inner[0] - cell * _MARGIN[::-1], inner, inner[-1] + cell * _MARGIN], floor)


def field_on(grid: Grid, function: Function, prior: Prior, sites: Array, level: float) -> Field:
    """`level` is the constant core that fits best."""
    kernel = prior.kernel if prior.covariance is None else prior.covariance
    scaled = prior.covariance is None and prior.kernel != FLAT
    centre = np.log(level) if function.positive else level
    mean = (centre if prior.covariance is None else 0.0) if prior.mean is None else prior.mean
    span = np.ptp(axis(sites[:, 0], grid.floor)[0]) or np.ptp(grid.nodes) / 20 or 1.0
    return Field(
        basis=grid.weights(sites[:, 0])[0].T,
        logarithmic=function.positive,
        mean=mean + np.zeros(len(grid.nodes)),
        nodes=grid.nodes,
        kernel=kernel,
        amplitude=prior.amplitude or np.nan,
        length=prior.length or 0.4 * span,
        free=(scaled and prior.amplitude is None, scaled and prior.length is None),
        offset=0.0 if prior.mean is None else None,
    )
