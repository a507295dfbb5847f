"""Many independent points, replaced by a few that say the same about any smooth curve.

In each of their `panels`, the Gauss rule of the points' own weights gives nodes and weights that
sum every polynomial of degree below 2 `NODES` as the points do. So the panel's least squares cubic,
taken at those nodes, is a set of independent data with the same likelihood for any curve that is a
cubic there.
"""

from typing import Any, NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.measurements import Data
from noansatz.methods.posterior.panels import panels
from noansatz.model.observations import Observation

FEWEST_POINTS = 600
_WIDEST_BIN = 1 / 64


class Compressed(NamedTuple):
    """Data of known errors that stand for others.

    Attributes:
        counts: How many points each stands for.
        remainders: The χ² that they leave out.
    """

    data: Data
    counts: Array
    remainders: Array


def is_dense(observation: Observation, fewest: int) -> bool:
    """Whether it sees a curve of one variable at so many points, or in so many narrow bins."""
    data = observation.data
    return (
        len(data) >= fewest
        and observation.prediction.is_curve
        and data.x is not None
        and data.x.ndim == 1
        and (data.bins is None or np.diff(data.bins).max() < _WIDEST_BIN * np.ptp(data.bins))
    )


def has_even_sources(data: Data) -> bool:
    """Whether each systematic and normalisation has one size for all points."""
    common = [*data.systematics.values(), *data.normalisations.values()]
    return all(np.ptp(size) == 0 for size in common)


def with_fewer_points(data: Data, x: Array, **attributes: Any) -> Data:
    """Data at these x, with the same even sources."""
    return data.changed(
        x=x,
        systematics={name: size[: len(x)] for name, size in data.systematics.items()},
        normalisations={name: size[: len(x)] for name, size in data.normalisations.items()},
        **attributes,
    )


def can_compress(observation: Observation) -> bool:
    data = observation.data
    special = (data.bins, data.counts, data.point_covariance, data.sides, data.x_error)
    is_plain = all(part is None for part in special) and has_even_sources(data)
    return is_plain and is_dense(observation, FEWEST_POINTS)


def compress(data: Data, errors: Array) -> Compressed:
    assert data.x is not None
    order, unit = np.argsort(data.x, kind="stable"), float(np.median(errors))
    cut = panels(data.x[order], data.y[order], errors[order], data.point_error is not None)
    nodes, values, precisions = (np.concatenate([p[k] for p in cut]) for k in range(3))
    shares = [p.weights / p.weights.sum() for p in cut]
    few = with_fewer_points(data, nodes, y=unit * values, point_error=unit / np.sqrt(precisions))
    counts = np.concatenate([p.points * share for p, share in zip(cut, shares, strict=True)])
    chi2 = np.concatenate([p.chi2 * share for p, share in zip(cut, shares, strict=True)])
    return Compressed(few, counts, chi2)
