"""Where the data see each function, and a first guess of the state."""

from dataclasses import dataclass

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, RowError
from noansatz.model.expressions import Matrix
from noansatz.model.problem import Problem, columns, stacked


@dataclass(frozen=True)
class Support:
    """Where the data see a function.

    Attributes:
        share: (sites,) the part of the data that falls on each site; a datum counts one.
        low, high: (columns,) the range of x that they cover.
    """

    share: Array
    low: Array
    high: Array


def generic_state(problem: Problem) -> Array:
    """A state at which the predictions are finite and no slope vanishes by symmetry."""
    return _generic(problem)[0]


def _generic(problem: Problem) -> tuple[Array, Matrix]:
    """That state, and the sizes of the predictions' slopes there."""
    layout = problem.layout
    means, deviations = layout.prior
    for level in (1.0, 0.3, 3.0, 1e-3, 1e3, -1.0):
        state = np.empty(layout.size)
        for number, (block, sites) in enumerate(zip(layout.blocks, layout.sites, strict=True)):
            tilt = (sites[:, 0] - sites[:, 0].min()) / (np.ptp(sites[:, 0]) or 1)
            state[block] = level * (1 + 0.01 * tilt) / (1 + 0.1 * number)
        state[layout.parameter_block] = means + 1e-3 * deviations
        values, jacobian = stacked([term.prediction for term in problem.terms], state)
        sizes = abs(jacobian)
        finite = np.isfinite(values) & np.isfinite(sizes @ np.ones(layout.size))
        if finite.all() and np.isfinite(problem.violations(state)).all():
            return state, sizes
    for name, rows in zip(problem.names, problem.rows, strict=True):
        if not finite[rows].all():
            cause = "the prediction is not finite; check the factor and the expression at this x"
            raise RowError(name, int(np.argmin(finite[rows])), cause)
    raise InputError("a constraint is not finite; check the factor and the expression at its x")


def supports(problem: Problem) -> list[Support]:
    """For each function, where the data look."""
    layout, sizes = problem.layout, _generic(problem)[1]
    return [
        _support(columns(sizes, block), anchors, _edges(problem, number))
        for number, (block, anchors) in enumerate(zip(layout.blocks, layout.anchors, strict=True))
    ]


def _edges(problem: Problem, number: int) -> list[Array]:
    """The x, or the bin edges, of data that are compared with a curve made of this function."""
    function = problem.layout.functions[number]
    return [
        np.reshape(o.data.x, (len(o.data), -1))
        if o.data.bins is None
        else o.data.bins.reshape(-1, 1)
        for o in problem.observations
        if o.prediction.is_curve
        and o.data.x is not None
        and any(getattr(node, "function", node) is function for node in o.prediction.nodes)
    ]


def _support(size: Matrix, anchors: Array, edges: list[Array]) -> Support:
    totals = size.sum(axis=1)
    share = np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0) @ size
    if not share.any():
        share = np.ones(len(anchors))
    ends = []
    for values in anchors.T:
        order = np.argsort(values, kind="stable")
        below = np.cumsum(share[order])
        # The faint tails of an operator do not count: a twentieth of a datum on each side.
        tail = 0.05 * min(1, below[-1] / 10)
        ends.append(values[order[np.searchsorted(below, [tail, below[-1] - tail])]])
    reach = np.concatenate([np.transpose(ends), *edges])
    return Support(share, reach.min(axis=0), reach.max(axis=0))
