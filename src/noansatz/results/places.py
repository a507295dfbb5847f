"""The points at which fits are tested and compared."""

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array, finite
from noansatz.data.errors import InputError
from noansatz.model.problem import Problem
from noansatz.model.support import supports
from noansatz.results.states import spread_indices


def is_crowded_low(x: Array) -> bool:
    """Whether these x belong on a logarithmic axis."""
    return bool(x.min() > 0 and np.median(x) < x.min() + 0.2 * np.ptp(x))


def given_places(at: ArrayLike) -> Array:
    """The points that a user chose."""
    points = np.atleast_1d(finite(at, "at"))
    if not points.size:
        raise InputError("at= needs at least one x")
    return points


def seen_points(problem: Problem, count: int) -> dict[str, Array]:
    """For each function, (n, columns) points across the range that the data see."""
    layout = problem.layout
    places = {}
    for function, anchors, seen in zip(
        layout.functions, layout.anchors, supports(problem), strict=True
    ):
        if anchors.shape[1] > 1:
            points = anchors[spread_indices(len(anchors), count)]
        else:
            inside = anchors[(anchors >= seen.low) & (anchors <= seen.high)]
            crowded_low = is_crowded_low(np.r_[seen.low, inside, seen.high])
            points = (np.geomspace if crowded_low else np.linspace)(seen.low, seen.high, count)
        places[function.name] = np.unique(points, axis=0)
    return places
