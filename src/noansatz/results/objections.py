"""The warnings of a verdict: what is wrong with a fit, in words."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from noansatz.model.expressions import Constant
from noansatz.model.observations import counts_per_y
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Function
from noansatz.results.anomalies import excess_scatter
from noansatz.results.features import beyond_chance, strongest_bump, strongest_wave

if TYPE_CHECKING:
    from noansatz.results.verdict import SetVerdict, Shift

_IMPLAUSIBLE = 1e-3
_TENSION = 3.0
_ODDS_OF_A_FEATURE = 10_000
_TOO_SMALL = (
    "Were variances or relative errors given in place of absolute ones, or is an error missing?"
)


def objections(
    problem: Problem,
    sets: tuple[SetVerdict, ...],
    shifts: Sequence[Shift],
    chi2: float,
    freedom: float,
    probability: float | None,
) -> list[str]:
    """Worst first."""
    return [
        *_sign_warnings(problem),
        *(_chi2_warnings(chi2, freedom, probability) or _scatter_warnings(problem, sets)),
        *_tension_warnings(sets),
        *_feature_warnings(problem, sets),
        *(_outlier_warning(one) for one in sets if one.outliers),
        *(
            f"The {s.kind} {s.name} is pulled by {s.value:+.1f} times its error."
            for s in shifts
            if abs(s.value) > _TENSION
        ),
    ]


def _chi2_warnings(chi2: float, freedom: float, probability: float | None) -> list[str]:
    if probability is not None and probability < _IMPLAUSIBLE:
        return [
            f"χ² is implausibly high: the points scatter {np.sqrt(chi2 / max(freedom, 1)):.2g} "
            f"times as much as their errors say, so the band is too narrow. {_TOO_SMALL}"
        ]
    if probability is not None and probability > 1 - _IMPLAUSIBLE and freedom >= 3:
        return [
            f"χ² is implausibly low: the points scatter only {np.sqrt(chi2 / freedom):.2g} times "
            "as much as their errors say. Were percentages or variances given in place of "
            "absolute errors, or are the errors correlated?"
        ]
    return []


def _sign_warnings(problem: Problem) -> list[str]:
    return [
        f"The function is positive, but {below} of the points of {name} lie far below zero."
        for name, o in zip(problem.names, problem.observations, strict=True)
        if isinstance(o.prediction, Function)
        and o.prediction.positive
        and isinstance(o.prediction.factor, Constant)
        and o.prediction.factor.value > 0
        and o.data.error is not None
        and (below := np.count_nonzero(o.data.y < -5 * o.data.error))
    ]


def _scatter_warnings(problem: Problem, sets: tuple[SetVerdict, ...]) -> list[str]:
    """With errors that are far too small, a free curve follows the noise and χ² looks good."""
    return [
        f"χ² is implausibly high for a smooth curve: neighbouring points of {one.name} scatter "
        f"{excess:.2g} times as much as their errors say, and the curve follows them. {_TOO_SMALL}"
        for one, observation in zip(sets, problem.observations, strict=True)
        if one.effective_parameters > 0.4 * one.points
        and (excess := excess_scatter(observation.data, one.errors)) > 2.5
    ]


def _tension_warnings(sets: tuple[SetVerdict, ...]) -> list[str]:
    if len(sets) < 2:
        return []
    causes = {
        one.name: f"{abs(one.offset):.1f}σ {'above' if one.offset > 0 else 'below'} the fit"
        if abs(one.offset) > _TENSION
        else f"χ² {one.chi2:.1f} for {one.points} points"
        for one in sets
        if abs(one.offset) > _TENSION
        or (one.probability is not None and one.probability < _IMPLAUSIBLE)
    }
    listed = ", ".join(f"{name} ({cause})" for name, cause in causes.items())
    return [f"Data sets are in tension: {listed}."] if causes else []


def _feature_warnings(problem: Problem, sets: tuple[SetVerdict, ...]) -> Iterator[str]:
    """Among many points, χ² does not notice a line or a wave that the curve has missed."""
    for one, observation in zip(sets, problem.observations, strict=True):
        data = observation.data
        is_plain = data.point_covariance is None and data.sides is None
        if data.x is None or data.x.ndim > 1 or not is_plain:
            continue
        # One outlier is no run.
        pulls, variances = np.clip(one.pulls, -4, 4), np.ones(len(data))
        if data.counts is not None:
            expected = one.prediction * counts_per_y(data)
            variances = np.maximum((data.counts + expected) / 2, 1e-300)
            pulls = np.clip((data.counts - expected) / np.sqrt(variances), -4, 4)
        order = np.argsort(data.x, kind="stable")
        x, excess = data.x[order], (pulls * np.sqrt(variances))[order]
        found, start, stop = strongest_bump(excess, variances[order])
        wave = strongest_wave(x, excess, variances[order])
        least = beyond_chance(len(x), _ODDS_OF_A_FEATURE) * max(np.std(pulls), 1)
        if wave.significance > max(found, least) and wave.cycles > 1:
            yield (
                f"The points of {one.name} swing about the curve with a period of "
                f"{np.ptp(x) / wave.cycles:.4g} in x, at {wave.significance:.0f}σ. "
                "The curve misses that wave."
            )
        elif found > least:
            side = "above" if excess[start:stop].sum() > 0 else "below"
            yield (
                f"The {stop - start} points of {one.name} from x = {x[start]:.5g} to "
                f"{x[stop - 1]:.5g} lie {found:.0f}σ {side} the curve, taken together. "
                "The curve misses a feature there, or their errors are correlated."
            )


def _outlier_warning(one: SetVerdict) -> str:
    worst = sorted(one.outliers, key=lambda outlier: -abs(outlier.significance))
    listed = ", ".join(
        f"row {o.row} ({o.significance:+.1f}σ{'; the curve bends to follow it' * o.followed})"
        for o in worst[:5]
    )
    more = f" and {len(worst) - 5} more" if len(worst) > 5 else ""
    return f"Outlier{'s' * (len(worst) > 1)} in {one.name}: {listed}{more}."
