"""The tables by which a parton fit is judged."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from noansatz.output.summary import Table
from noansatz.partons.basis import Partons
from noansatz.partons.checks import sum_rule_misses
from noansatz.partons.datasets import TOTAL, DataSet, chi2
from noansatz.partons.model import FUNCTIONS

if TYPE_CHECKING:
    from noansatz.partons.result import PartonFit

_SMALL_X, _LARGE_X = 1e-3, 0.8


def tables(fit: PartonFit) -> list[Table]:
    _, sets, positive, reference = fit.setting
    columns: dict[str, Partons | None] = {"χ²/N": fit, "reference": reference}
    found = [
        chi2_table(sets, {k: one for k, one in columns.items() if one}) if sets else None,
        _sum_rules(fit),
        _positivity(fit) if positive else None,
        _exponents(fit),
    ]
    return [table for table in found if table]


def chi2_table(sets: Sequence[DataSet], columns: Mapping[str, Partons]) -> Table:
    """χ² per point with the experimental covariance, for each set of partons."""
    figures = [chi2(sets, partons) for partons in columns.values()]
    points = {one.name: len(one) for one in sets} | {TOTAL: sum(map(len, sets))}
    rows = [(k, str(n), *(f"{one[k]:.4f}" for one in figures)) for k, n in points.items()]
    return Table(("with the experimental covariance", "points", *columns), rows)


def _sum_rules(fit: PartonFit) -> Table:
    rows: list[tuple[str, ...]] = [
        (name, f"{fit.sum_rules[name].value:.7f}", f"{missed:.0e}")
        for name, missed in sum_rule_misses(fit).items()
    ]
    return Table(("sum rule", "mean", "largest miss"), rows)


def _positivity(fit: PartonFit) -> Table:
    rows: list[tuple[str, ...]] = [
        (one.name, str(len(one)), f"{fit.predict(one).samples.min():.2g}")
        for one in fit.setting.positive
    ]
    return Table(("held positive", "points", "lowest in any sample"), rows)


def _exponents(fit: PartonFit) -> Table:
    def spread(samples: np.ndarray) -> str:
        return "{:.2f} to {:.2f}".format(*np.nanquantile(samples, [0.16, 0.84]))

    rows: list[tuple[str, ...]] = []
    for name in FUNCTIONS:
        alpha, beta = fit.effective_exponents(name)
        rows.append((name, spread(alpha.samples(_SMALL_X)), spread(beta.samples(_LARGE_X))))
    return Table(("effective exponents, 68%", f"α at x = {_SMALL_X}", f"β at x = {_LARGE_X}"), rows)
