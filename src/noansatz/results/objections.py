"""The warnings of a verdict: what is wrong with a fit, in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from noansatz.model.expressions import Constant
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Function
from noansatz.results.anomalies import excess_scatter

if TYPE_CHECKING:
    from noansatz.results.verdict import SetVerdict, Shift

_IMPLAUSIBLE = 1e-3
_TENSION = 3.0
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


def _outlier_warning(one: SetVerdict) -> str:
    worst = sorted(one.outliers, key=lambda outlier: -abs(outlier.significance))
    listed = ", ".join(
        f"row {o.row} ({o.significance:+.1f}σ{'; the curve bends to follow it' * o.followed})"
        for o in worst[:5]
    )
    more = f" and {len(worst) - 5} more" if len(worst) > 5 else ""
    return f"Outlier{'s' * (len(worst) > 1)} in {one.name}: {listed}{more}."
