"""Many points, cut into panels on each of which a cubic describes them.

Panels are halved until that no longer improves their fit. They are made short about narrow lines
and for fast waves, which a cubic would pass over.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.results.features import beyond_chance, strongest_bump, strongest_wave

NODES = 4
_FIRST_PANELS = 64
_MOST_PANELS = 1024
_WORTH_HALVING = 12.0
_ODDS_OF_A_LINE, _ODDS_OF_A_WAVE = 15, 5000
_SHORTEST_STRETCH = 32


class Panel(NamedTuple):
    nodes: Array
    values: Array
    weights: Array
    misfit: Array

    @property
    def points(self) -> int:
        return len(self.misfit)

    @property
    def chi2(self) -> float:
        return float(self.misfit @ self.misfit)


def panels(x: Array, y: Array, errors: Array, known_noise: bool) -> list[Panel]:
    """Runs of the sorted points, each of which a cubic describes. y is in median errors."""
    unit = float(np.median(errors))
    y, weights = y / unit, (unit / errors) ** 2
    most_points, misfit = _survey(x, y, weights)
    first = _first_panels(x, misfit, weights)

    def panel(start: int, stop: int) -> Panel:
        return _summarise(x[start:stop], y[start:stop], weights[start:stop])

    by_rank = x[np.linspace(0, len(x), first + 1).astype(int)[1:-1]]
    cuts = np.unique([0, *np.searchsorted(x, by_rank), len(x)])
    pending = [(a, b, panel(a, b)) for a, b in pairwise(cuts)][::-1]
    done: list[Panel] = []
    while pending:
        start, stop, whole = pending.pop()
        middle = int(np.searchsorted(x, x[start] + (x[stop - 1] - x[start]) / 2, "right"))
        if whole.chi2 > 0 and middle < stop and len(done) + len(pending) < _MOST_PANELS:
            left, right = panel(start, middle), panel(middle, stop)
            left_over = left.chi2 + right.chi2
            freedom = whole.points - len(left.nodes) - len(right.nodes)
            known = known_noise or freedom < 8
            variance = 1.0 if known else max(left_over / freedom, 1e-12)
            wide = x[stop - 1] - x[start] > 2 * (x[-1] - x[0]) / first
            wide |= 0 < 4 * x[start] < x[stop - 1] and stop - start > 16 * NODES * len(cuts)
            gains = whole.chi2 - left_over > _WORTH_HALVING * variance
            if wide or gains or whole.points > most_points[start:stop].min():
                pending += [(middle, stop, right), (start, middle, left)]
                continue
        done.append(whole)
    return done


def _first_panels(x: Array, misfit: Array, weights: Array) -> int:
    """Two to a period, if the points hold a wave that so many panels can follow."""
    wave = strongest_wave(x, misfit * np.sqrt(weights), weights)
    usual, needed = min(_FIRST_PANELS, len(x) // 9), min(round(2 * wave.cycles), len(x) // NODES)
    is_real = wave.significance > beyond_chance(len(x), _ODDS_OF_A_WAVE) * max(misfit.std(), 1)
    return needed if is_real and usual < needed <= _MOST_PANELS else usual


def _survey(x: Array, y: Array, weights: Array) -> tuple[Array, Array]:
    """For each point, how many its panel may have; and its pull from a long cubic that fits.

    Next to a line, that is half of its width. Lines are sought in overlapping stretches,
    and where a cubic misses one, in its halves too.
    """
    most, threshold = np.full(len(x), len(x)), beyond_chance(len(x), _ODDS_OF_A_LINE)
    pulls = np.zeros(len(x))
    length = longest = 4 * max(len(x) // 64, _SHORTEST_STRETCH)
    starts = {*range(0, len(x) - length, length // 2), max(len(x) - length, 0)}
    while length >= _SHORTEST_STRETCH:
        missed = []
        for start in sorted(starts):
            own = slice(start, start + length)
            misfit = _summarise(x[own], y[own], weights[own]).misfit
            found, first, last = strongest_bump(misfit * np.sqrt(weights[own]), weights[own])
            if found < threshold:
                if length == longest:  # What short cubics leave of a curve can look like a wave.
                    pulls[own] = misfit
                continue
            missed.append(start)
            width = last - first
            if width <= length // 8 and _stands_out(found, threshold, misfit):
                near = most[max(start + first - width, 0) : start + last + width]
                np.minimum(near, width // 2, out=near)
        length //= 2
        starts = {start + k * length // 2 for start in missed for k in range(3)}
    return most, pulls


def _stands_out(significance: float, threshold: float, misfit: Array) -> bool:
    """Whether a bump is a line: not a part of a broad miss, nor noise beyond the errors."""
    excess = misfit @ misfit - len(misfit) - 3 * np.sqrt(2 * len(misfit))
    scatter = np.median(abs(misfit)) / 0.8
    return bool(significance**2 > 0.3 * excess and significance > threshold * scatter)


def _summarise(x: Array, y: Array, weights: Array) -> Panel:
    """The Gauss rule of the points, from the Lanczos recursion on their x."""
    if len(x) <= NODES or weights.max() > 1e8 * np.median(weights):
        if len(x) <= NODES:
            return Panel(x, y, weights, np.zeros(len(x)))
        best = int(np.argmax(weights))
        rest = _summarise(*(np.delete(part, best) for part in (x, y, weights)))
        pairs = zip(rest[:3], (x, y, weights), strict=True)
        nodes, values, precisions = (np.append(few, part[best]) for few, part in pairs)
        return Panel(nodes, values, precisions, np.insert(rest.misfit, best, 0))
    width, roots, total = (x[-1] - x[0]) or 1.0, np.sqrt(weights), weights.sum()
    t = (x - x[0]) / width
    basis = (roots / np.sqrt(total))[None]
    while len(basis) < NODES:
        following = t * basis[-1]
        for _ in range(2):
            following = following - (basis @ following) @ basis
        if (size := np.linalg.norm(following)) < 1e-7:
            break
        basis = np.vstack([basis, following / size])
    places, vectors = np.linalg.eigh((basis * t) @ basis.T)
    coefficients = basis @ (roots * y)
    misfit = roots * y - coefficients @ basis
    signed_roots = vectors[0] * np.sqrt(total)
    nodes = np.clip(x[0] + width * places, x[0], x[-1])
    return Panel(nodes, coefficients @ vectors / signed_roots, signed_roots**2, misfit)
