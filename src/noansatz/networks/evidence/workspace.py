"""The memory in which eight networks are trained."""

import math
from itertools import accumulate, pairwise
from typing import NamedTuple

from noansatz.data.arrays import Array
from noansatz.networks.evidence.misfit import PackedMisfit
from noansatz.networks.evidence.schedule import GROUPS
from noansatz.networks.padding import WIDTH, aligned_zeros

BLOCK = 30
"""Rows of the Jacobian held at once; they stay in the fastest cache."""

# What each start carries from one round to the next, in rows as long as its weights.
WEIGHTS, ALPHAS, STEPS, SLOPES, CONTROLS = range(5)
FIELDS = 5
# The controls of Levenberg–Marquardt: its damping, and what is added to its tolerance.
DAMPING, SLACK = range(2)
# What a lane knows of its round: iterations made, the next decrease of S, and whether it is done.
ITERATIONS, PREDICTED, ARRIVED = range(3)


class Workspace(NamedTuple):
    """Arrays whose last axis runs over the lanes. W is the number of weights.

    Attributes:
        state: (FIELDS, W) of the starts now in the lanes.
        trial: (W,) the weights at which χ² is evaluated.
        scratch: (W,).
        rows: (units + 1, BLOCK, 4). For each unit, its triple of the Jacobian and its second
            derivative by the offset; then (by the bias, the residual, 0).
        at_nodes: (units + 1, nodes, 4) the same for the network itself at each node.
        residuals: Of each row.
        gram: The lower triangle of rowsᵀ rows, at `trial`: JᵀJ, then Jᵀr and χ² in row W.
        bending: (W, 2) Σ r ∇∇r at `trial`: each weight with its own unit's slope and offset.
        accepted, accepted_bending: The same at the last accepted weights.
        factor: A Cholesky factor, or eigenvectors in its rows.
        error: (1,) χ²/2 + αE_w at the last accepted weights.
        progress: (3,) see `ITERATIONS`.
        gamma: (GROUPS,) γ of each group of weights.
    """

    state: Array
    trial: Array
    scratch: Array
    rows: Array
    at_nodes: Array
    residuals: Array
    gram: Array
    bending: Array
    accepted: Array
    accepted_bending: Array
    factor: Array
    error: Array
    progress: Array
    gamma: Array


def workspace(misfit: PackedMisfit, weights: int) -> Workspace:
    """Room for networks with this number of weights."""
    triples, nodes = weights // 3 + 1, len(misfit.x)
    square = (3 * triples, 3 * triples)
    shapes = [
        (FIELDS, weights),
        (weights,),
        (weights,),
        (triples, BLOCK, 4),
        (triples, 0 if misfit.pointwise else nodes, 4),
        (len(misfit.target),),
        square,
        (3 * triples, 2),
        square,
        (3 * triples, 2),
        square,
        (1,),
        (3,),
        (GROUPS,),
    ]
    ends = list(accumulate(map(math.prod, shapes), initial=0))
    room = aligned_zeros(ends[-1], WIDTH)
    parts = zip(shapes, pairwise(ends), strict=True)
    return Workspace(*(room[start:end].reshape(*shape, WIDTH) for shape, (start, end) in parts))
