"""Many points that cannot be merged, predicted from the curve at a few nodes.

The curve is a cubic on each panel of `compression`. The data stay as they are, with their
correlations and bins, and a step of the chain needs the network at the nodes alone.
"""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.posterior.compression import NODES, panels
from noansatz.model.expressions import Linear
from noansatz.model.observations import Observation
from noansatz.model.quadrature import averaging_rule, panel_rule

_FEWEST_POINTS = 250
_WIDEST_BIN = 1 / 64


def can_interpolate(observation: Observation) -> bool:
    data = observation.data
    return (
        len(data) >= _FEWEST_POINTS
        and observation.prediction.is_curve
        and data.x is not None
        and data.x.ndim == 1
        and data.point_error is not None
        and all(part is None for part in (data.counts, data.sides, data.x_error))
        and (data.point_covariance is not None or data.bins is not None)
        and (data.bins is None or np.diff(data.bins).max() < _WIDEST_BIN * np.ptp(data.bins))
    )


def interpolated(observation: Observation) -> Observation:
    from scipy import sparse

    data = observation.data
    assert data.x is not None and data.point_error is not None
    order, exact = np.argsort(data.x, kind="stable"), data.point_covariance is None
    # Correlated errors overstate the scatter, and would hide features that the data resolve.
    cut = panels(data.x[order], data.y[order], data.point_error[order], known_noise=exact)
    sites, weights = data.x[:, None], np.ones((len(data), 1))
    if data.bins is not None:
        sites, weights = averaging_rule(data.bins)
    nodes, blocks = [], []
    for rows in np.split(order, np.cumsum([panel.points for panel in cut])[:-1]):
        own = np.unique(sites[rows])
        nodes.append(own if len(own) <= NODES else panel_rule(own[:1], own[-1:], NODES)[0][0])
        blocks.append(np.einsum("rs,rsn->rn", weights[rows], _lagrange(nodes[-1], sites[rows])))
    matrix = sparse.csr_array(sparse.block_diag(blocks))[np.argsort(order)]
    return Observation(Linear(matrix, observation.prediction(np.concatenate(nodes))), data)


def _lagrange(nodes: Array, x: Array) -> Array:
    """(*x.shape, nodes) weights of the polynomial through the nodes."""
    same = np.eye(len(nodes), dtype=bool)
    factors = (x[..., None, None] - nodes) / np.where(same, 1, nodes[:, None] - nodes)
    return np.where(same, 1, factors).prod(axis=-1)
