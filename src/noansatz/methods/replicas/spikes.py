"""Finds the replicas with a spike between two points, which χ² cannot see.

Few replicas have one, but a single one can set the standard deviation there.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.layout import Layout
from noansatz.results.distribution import Distribution

_ACROSS_A_GAP = np.linspace(0, 1, 7)
_MOST_GAPS = 60
_SPIKE = 5.0


@dataclass(frozen=True)
class _Gaps:
    """The (gaps, places) x of one function, with the trial run's median and spread there."""

    name: str
    places: Array
    middle: Array
    spread: Array


@dataclass(frozen=True)
class SpikeFinder:
    gaps: tuple[_Gaps, ...] = ()

    @classmethod
    def from_trial(cls, layout: Layout, trial: Distribution) -> SpikeFinder:
        return cls(tuple(_widest_gaps(layout, trial)))

    def __call__(self, found: Distribution, count: int) -> Array:
        """Who is far from the trial run within a gap, for its spread and for the gap's ends."""
        spiky = np.zeros(count, bool)
        for gaps in self.gaps:
            distance = abs(_values(found, gaps.name, gaps.places) - gaps.middle)
            at_ends = np.maximum(distance[..., :1], distance[..., -1:])
            spiky |= (distance > _SPIKE * np.maximum(gaps.spread, at_ends)).any(axis=(1, 2))
        return spiky


def _widest_gaps(layout: Layout, trial: Distribution) -> Iterator[_Gaps]:
    for function, anchors in zip(layout.functions, layout.anchors, strict=True):
        sites = np.unique(anchors)
        if anchors.shape[1] == 1 and len(sites) > 1:
            widths = np.diff(sites)
            widest = np.argsort(-widths, kind="stable")[:_MOST_GAPS]
            places = sites[widest, None] + widths[widest, None] * _ACROSS_A_GAP
            values = _values(trial, function.name, places)
            middle, spread = np.median(values, axis=0), values.std(axis=0, ddof=1)
            yield _Gaps(function.name, places, middle, spread)


def _values(found: Distribution, name: str, places: Array) -> Array:
    with np.errstate(all="ignore"):  # A replica that overflowed is poor by its χ².
        return found.cores[name].evaluate(places.reshape(-1, 1)).reshape(-1, *places.shape)
