"""The memory in which eight networks are trained.

W is the number of weights. Python holds each array as its offset in one block of memory, and a
kernel as a pointer to `Lanes`. The rows of a matrix are W + 2 apart, which makes whole 3 × 3 tiles.
"""

from itertools import accumulate
from typing import Any, NamedTuple

from noansatz.data.arrays import Array
from noansatz.networks.evidence.misfit import PackedMisfit
from noansatz.networks.evidence.schedule import GROUPS
from noansatz.networks.padding import WIDTH, aligned_zeros

BLOCK = 41
"""Rows of the Jacobian held at once; they stay in the fastest cache."""

# χ² and S at a start's weights; its rounds and iterations so far, and its steps in this round.
CHI2, ERROR, ROUNDS, ITERATIONS, STEPS_MADE = range(5)
# Whether it is at a minimum; whether α has settled too; whether its training is over.
ARRIVED, SETTLED, FINISHED = range(5, 8)
# For Levenberg–Marquardt: the damping, what is added to the tolerance, and the decrease of S that
# the trial should bring.
DAMPING, SLACK, PREDICTED = range(8, 11)
# Of a finished start, ln evidence + S.
OCCAM = 11
# For each α: its γ, the last relative change that was asked for, and the one that was made.
GAMMA, ASKED, MADE, FACTS = range(12, 12 + 4 * GROUPS, GROUPS)


class Batch(NamedTuple):
    """Eight starts. All before `gram` is their state, which they carry from round to round.

    Attributes:
        facts: (FACTS,).
        weights, alphas: (W,).
        trial: (W,) the weights to try next.
        steps, slopes: (W,) the last ones, for Rprop and Quickprop alone.
        gram: The lower triangle of JᵀJ at `weights`, and then Jᵀr in row W.
        bending: (W, 3) Σ r ∇∇r, which lies in the tiles on the diagonal.
    """

    facts: Any
    weights: Any
    alphas: Any
    trial: Any
    steps: Any
    slopes: Any
    gram: Any
    bending: Any


class Scratch(NamedTuple):
    """Room for one step. Columns come in threes, with zeros or rubbish in the spare ones.

    Attributes:
        logistic: (units, nodes) σ of each unit.
        linear: Columns of the Jacobian by each output weight and the bias; then the residuals.
        hidden: `BLOCK` rows of its columns by each slope and offset.
        at_nodes: Unless the rows are pointwise, such columns for the network at each node.
        pulls: (nodes,) likewise ∂(χ²/2)/∂(network).
        factor, vectors: Matrices.
        added: (W + 2, 3) what `solve` adds to the tiles on the diagonal.
        solution: (W + 2,).
        flags: (1,) for reading a condition lane by lane.
    """

    logistic: Any
    linear: Any
    hidden: Any
    at_nodes: Any
    pulls: Any
    factor: Any
    vectors: Any
    added: Any
    solution: Any
    flags: Any


class Workspace(NamedTuple):
    """The memory, the starts in training, and those whose round has ended."""

    room: Array
    active: Batch
    ended: Batch
    scratch: Scratch


def workspace(misfit: PackedMisfit, size: int, keeps_steps: bool) -> Workspace:
    """For networks with `size` weights."""
    units, side = size // 3, size + 2
    mixed = 0 if misfit.pointwise else misfit.nodes + misfit.sums
    batch = [FACTS, size, size, size, *[size * keeps_steps] * 2, side**2, 3 * side]
    columns = [units * misfit.nodes, (units + 4) * misfit.rows, (2 * units + 2) * BLOCK]
    scratch = [*columns, (2 * units + 2) * mixed, mixed, side**2, side**2, 3 * side, side, 1]
    *starts, end = accumulate(2 * batch + scratch, initial=0)
    count = len(batch)
    parts = Batch(*starts[:count]), Batch(*starts[count : 2 * count]), Scratch(*starts[2 * count :])
    return Workspace(aligned_zeros(end, WIDTH), *parts)
