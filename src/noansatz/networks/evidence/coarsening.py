"""A smaller χ² that agrees with a large one for every smooth network.

The range of x is cut into panels. Within each, a network is taken to be the polynomial through its
values at a few nodes. These are the Gauss nodes of the data's own weights, for which independent
points stay independent.
"""

import numpy as np
from scipy import sparse

from noansatz.data.arrays import Array
from noansatz.networks.evidence.misfit import Misfit

_NODES_PER_PANEL = 6


def coarsened(misfit: Misfit, panels: int, anchors: Array) -> Misfit:
    """The same χ² on about six nodes a panel; `misfit` itself where that would save little.

    A node belongs to the panel of its anchor, which keeps the nodes of a difference together.
    """
    if not misfit.pointwise or len(misfit.target) > _NODES_PER_PANEL * panels:
        smaller = _on_panels(misfit, panels, anchors)
        if _cost(smaller) < 0.75 * _cost(misfit):
            return smaller
    return misfit


def _cost(misfit: Misfit) -> int:
    rows, nodes = misfit.matrix.shape
    return 12 * rows if misfit.pointwise else 12 * nodes + 4 * rows + misfit.matrix.nnz


def _on_panels(misfit: Misfit, panels: int, anchors: Array) -> Misfit:
    strength = np.sqrt(misfit.matrix.power(2).sum(axis=0))
    members = _panels(np.flatnonzero(strength), anchors, panels)
    if not misfit.pointwise:
        strength = np.ones_like(strength)
    x, blocks = zip(*(_gauss_nodes(misfit.x[m], strength[m]) for m in members), strict=True)
    matrix = misfit.matrix[:, np.concatenate(members)] @ sparse.block_diag(blocks, format="csr")
    matrix, target = _fewest_rows(sparse.csr_array(matrix), misfit.target, misfit.pointwise)
    rest = misfit.rest + misfit.target @ misfit.target - target @ target
    return Misfit(np.concatenate(x), matrix, target, rest)


def _panels(nodes: Array, x: Array, panels: int) -> list[Array]:
    """The nodes of each panel. No panel is wide, and none holds a large part of the nodes."""
    nodes = nodes[np.argsort(x[nodes], kind="stable")]
    x = x[nodes]
    progress = (np.searchsorted(x, x) / len(x) + (x - x[0]) / (np.ptp(x) or 1)) / 2
    return np.split(nodes, np.flatnonzero(np.diff(np.floor(progress * panels))) + 1)


def _gauss_nodes(x: Array, strength: Array) -> tuple[Array, Array]:
    """Nodes for the weights strength², and the (points, nodes) matrix that interpolates to x."""
    distinct = np.unique(x)
    if len(distinct) <= _NODES_PER_PANEL:
        return distinct, (x[:, None] == distinct).astype(float)
    centre, half_width = (x.max() + x.min()) / 2, np.ptp(x) / 2
    t = (x - centre) / half_width
    powers = np.polynomial.legendre.legvander(t, _NODES_PER_PANEL - 1)
    orthonormal = np.linalg.qr(strength[:, None] * powers).Q
    nodes, rotation = np.linalg.eigh(orthonormal.T @ (t[:, None] * orthonormal))
    cardinal = orthonormal @ rotation
    return centre + half_width * nodes, cardinal * (strength @ cardinal) / strength[:, None]


def _fewest_rows(
    matrix: sparse.csr_array, target: Array, orthogonal: bool
) -> tuple[sparse.csr_array, Array]:
    """At most a row a node, with the same χ² up to a constant."""
    if orthogonal:
        lengths = np.sqrt(matrix.power(2).sum(axis=0))
        return sparse.diags_array(lengths, format="csr"), matrix.T @ target / lengths
    if matrix.shape[0] <= matrix.shape[1]:
        return matrix, target
    augmented = np.column_stack([matrix.toarray(), target])
    triangle = np.asarray(np.linalg.qr(augmented, mode="r"))[:-1]
    rows = triangle[:, :-1]
    rows[np.abs(rows) < 1e-14 * np.abs(rows).max(axis=0)] = 0
    return sparse.csr_array(rows), triangle[:, -1]
