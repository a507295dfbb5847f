"""The x over which a curve is known, and the points at which to show it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from noansatz.data.arrays import Array, finite
from noansatz.data.errors import InputError
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Core
from noansatz.results.curve import Curve
from noansatz.results.states import spread_indices
from noansatz.results.verdict import Verdict

_MOST_SITES = 300
_MOST_PINNED = 16


@dataclass(frozen=True, eq=False)
class Extent:
    """Where a curve of one variable is known.

    Attributes:
        low, high: The range that the data and the fixed values cover.
        domain: The range in which the curve may be taken.
        sites: A sorted selection of the x that the data see.
        pinned: The x of constraints, where the band may close.
    """

    curve: Curve
    low: float
    high: float
    domain: tuple[float, float]
    sites: Array
    pinned: Array

    @property
    def is_logarithmic(self) -> bool:
        return prefers_logarithm(self.sites)

    def widened(self, margin: float, logarithmic: bool = False) -> tuple[float, float]:
        """The range with a part of itself added at each end, as far as the curve is finite."""
        low, high = self.low, self.high
        if logarithmic:
            low = low if low > 0 else float(self.sites[self.sites > 0].min(initial=high))
            factor = (high / low) ** margin if high > low else 2
            wide = [low / factor, high * factor]
        else:
            step = margin * (high - low or abs(high) or 1)
            wide = [max(low - step, 0) if low >= 0 else low - step, high + step]
        ends = np.clip(wide, *self.domain)
        usable = np.isfinite(self.curve.at(ends).members).all(axis=0)
        first, last = np.where(usable, ends, [low, high]).tolist()
        return first, last


def extent_of(curve: Curve, problem: Problem, verdict: Verdict) -> Extent:
    """Where the data see all the functions that make up the curve."""
    if curve.columns > 1:
        raise InputError(
            f"this curve has {curve.columns} columns of x, and this needs one. "
            "Export it as CSV or JSON, at points of your choice"
        )
    used = {core.function.name for core in curve.cores}
    ranges, sites, domains = [], [], [(-np.inf, np.inf)]
    for function, anchors in zip(problem.layout.functions, problem.layout.anchors, strict=True):
        if function.name in used:
            seen = np.concatenate(verdict.support[function.name])
            ends = np.concatenate([seen, *(point[0] for point, _ in function.fix)])
            ranges.append((ends.min(), ends.max()))
            sites.append(anchors[(anchors >= seen[0]) & (anchors <= seen[1])])
            domains += [function.domain, (0 if function.x_scale == "log" else -np.inf, np.inf)]
    if not used:
        sites = [o.data.x for o in problem.observations if o.data.x is not None]
        if not sites:
            raise InputError("neither this curve nor the data have a range of x")
        ranges = [(min(map(np.min, sites)), max(map(np.max, sites)))]
    pinned = [
        node.points[:, 0]
        for constraint in problem.all_constraints
        for node in constraint.prediction.nodes
        if isinstance(node, Core) and node.points is not None and len(node.points) <= _MOST_PINNED
    ]
    distinct = np.unique(np.concatenate(sites, axis=None))
    low, high = sorted(_overlap(ranges))
    return Extent(
        curve,
        low,
        high,
        _overlap(domains),
        distinct[spread_indices(len(distinct), min(len(distinct), _MOST_SITES))],
        np.unique(np.concatenate([[], *pinned])),
    )


def _overlap(ranges: list[tuple[float, float]]) -> tuple[float, float]:
    return float(max(low for low, _ in ranges)), float(min(high for _, high in ranges))


def prefers_logarithm(values: Array, least_ratio: float = 10) -> bool:
    """Whether positive values span decades, and fill a logarithmic axis more evenly."""
    if len(values) < 3 or not 0 < least_ratio * values.min() < values.max():
        return False

    def unevenness(places: Array) -> float:
        return abs((places - places[0]) / np.ptp(places) - np.linspace(0, 1, len(places))).mean()

    return bool(1.5 * unevenness(np.log(np.sort(values))) < unevenness(np.sort(values)))


def spaced(low: float, high: float, count: int, logarithmic: bool) -> Array:
    """Evenly spaced points; those inside are rounded to a hundredth of their distance or less."""
    points = (np.geomspace if logarithmic and low > 0 else np.linspace)(low, high, count)
    return np.array([low, *rounded(points[1:-1], np.diff(points)[1:] / 30), high])


def rounded(values: Array, precision: Array) -> Array:
    """Each value with the fewest digits that keep it within its precision."""
    with np.errstate(all="ignore"):
        places = np.clip(np.nan_to_num(-np.floor(np.log10(precision))), -300, 330).astype(int)
    return np.array(list(map(round, values.tolist(), places.tolist(), strict=True))) + 0.0


def checked_range(given: Any) -> tuple[float, float]:
    ends = finite(given, "the range")
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise InputError(f"a range is (low, high), not {given!r}")
    return float(ends[0]), float(ends[1])
