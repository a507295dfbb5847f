"""Many points that cannot be merged, predicted from the curve at a few nodes.

The curve is a cubic on each of the `panels`. The data stay as they are, with their
correlations, bins and errors in x, and a step of the chain needs the network at the nodes alone.
"""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.posterior.compression import FEWEST_POINTS, is_dense
from noansatz.methods.posterior.panels import NODES, panels
from noansatz.model.expressions import Expression, Linear
from noansatz.model.observations import Observation
from noansatz.model.quadrature import panel_rule

_FEWEST_POINTS = 250


def can_interpolate(observation: Observation) -> bool:
    data = observation.data
    costly = any(part is not None for part in (data.point_covariance, data.bins, data.x_error))
    costly |= len(data) >= FEWEST_POINTS
    has_errors = data.point_error is not None and data.counts is None
    return costly and has_errors and is_dense(observation, _FEWEST_POINTS)


class Interpolated(Observation):
    """The same observation, of the cubics through the curve's values at the nodes."""

    def _curve_at(self, x: Array) -> Expression:
        from scipy import sparse

        order = np.argsort(x, kind="stable")
        nodes, blocks = [], []
        for sites in filter(len, np.split(x[order], np.searchsorted(x[order], self._edges()))):
            own = np.unique(sites)
            nodes.append(own if len(own) <= NODES else panel_rule(own[:1], own[-1:], NODES)[0][0])
            blocks.append(sparse.coo_array(_lagrange(nodes[-1], sites)))
        matrix = sparse.block_diag(blocks, format="csr")[np.argsort(order)]
        return Linear(matrix, self.prediction(np.concatenate(nodes)))

    def _edges(self) -> Array:
        """Between the panels."""
        data = self.data
        assert data.x is not None and data.point_error is not None
        order = np.argsort(data.x, kind="stable")
        # Correlated errors overstate the scatter, and would hide features that the data resolve.
        # With errors in x, the scatter is larger, and would pass for features.
        exact = data.point_covariance is None and data.x_error is None
        cut = panels(data.x[order], data.y[order], data.point_error[order], known_noise=exact)
        starts = np.cumsum([panel.points for panel in cut])[:-1]
        edges = (data.x[order[starts - 1]] + data.x[order[starts]]) / 2
        # No panel needs to be much narrower than the least error of x.
        blur = 0 if data.x_error is None else data.x_error.min() / 2
        return (
            edges[np.unique((edges - data.x.min()) // blur, return_index=True)[1]]
            if blur
            else edges
        )


def _lagrange(nodes: Array, x: Array) -> Array:
    """(*x.shape, nodes) weights of the polynomial through the nodes."""
    same = np.eye(len(nodes), dtype=bool)
    factors = (x[..., None, None] - nodes) / np.where(same, 1, nodes[:, None] - nodes)
    return np.where(same, 1, factors).prod(axis=-1)
