"""The significance that a counting experiment may expect."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.events.judging.measured import Measured
from noansatz.events.weights import effective_count

if TYPE_CHECKING:
    from noansatz.events.judging.scores import Scores


class Significance(NamedTuple):
    """The median significance of score ≥ cut, and the yields that pass."""

    z: Measured
    cut: float
    signal: float
    background: float
    effective_background: float


class TooFewEventsError(InputError):
    """There is not enough background to trust any cut."""


def asimov(signal: Array, background: Array, *, systematic: float = 0.0) -> Array:
    """Z of Cowan et al., Eur. Phys. J. C 71 (2011) 1554, with a relative error on b."""
    s, b = np.maximum(signal, 0), background
    if not systematic:
        return np.sqrt(np.maximum(2 * ((s + b) * np.log1p(s / b) - s), 0))
    variance = (systematic * b) ** 2
    loosened = np.log1p(variance * s / (b * (b + variance)))
    half_square = (s + b) * (np.log1p(s / b) - loosened) - b * b / variance * loosened
    return np.sqrt(np.maximum(2 * half_square, 0))


def check_yields(totals: Sequence[float], systematic: float) -> None:
    if not (all(0 < total < np.inf for total in totals) and 0 <= systematic < np.inf):
        raise InputError("expected yields must be above zero, and a systematic not below")


def expected_significance(
    events: Scores,
    *,
    expected: tuple[float, float] | None = None,
    systematic: float = 0.0,
    least_background: float = 25,
    seed: int = 0,
) -> Significance:
    """The cut is chosen on a random half of the events, and judged on the other half.

    Args:
        expected: The yields of signal and background before the cut; by default the sums of
            their weights.
        systematic: The relative uncertainty of the background.
        least_background: The effective background events that a cut must leave in its half.
    """
    classes = events.is_signal, ~events.is_signal
    totals = expected or [events.weights[rows].sum() for rows in classes]
    check_yields(totals, systematic)
    chooses = np.random.default_rng(seed).permutation(len(events.scores)) % 2 == 0
    too_few = TooFewEventsError(
        f"a significance needs {least_background:g} effective background events above the cut, "
        "in each half of the sample"
    )

    def yields(half: Array) -> list[Array]:
        """Each event's share of the signal and of the background, if this half were all."""
        parts = [events.weights * (rows & half) for rows in classes]
        if min(part.sum() for part in parts) <= 0:
            raise too_few
        return [part * (total / part.sum()) for part, total in zip(parts, totals, strict=True)]

    cuts, ranks = np.unique(-events.scores[chooses], return_inverse=True)
    signal, background = (part[chooses] for part in yields(chooses))
    s, b, variance = (np.cumsum(np.bincount(ranks, w)) for w in (signal, background, background**2))
    allowed = np.flatnonzero((b > 0) & (b * b >= least_background * variance * (1 - 1e-9)))
    if not len(allowed):
        raise too_few
    cut = -float(cuts[allowed[asimov(s[allowed], b[allowed], systematic=systematic).argmax()]])

    passes, parts = events.scores >= cut, yields(~chooses)
    found = np.array([part @ passes for part in parts])
    if found[1] <= 0:
        raise too_few
    influence = np.zeros(len(passes))
    for kind, step in enumerate(np.diag(1e-4 * abs(found) + 1e-300)):
        high, low = (asimov(*end, systematic=systematic) for end in (found + step, found - step))
        rise = high - low
        influence += rise / (2 * step[kind]) * parts[kind] * (passes - found[kind] / totals[kind])
    z = Measured(float(asimov(*found, systematic=systematic)), influence, events.sample)
    return Significance(
        z, cut, float(found[0]), float(found[1]), effective_count(parts[1] * passes)
    )
