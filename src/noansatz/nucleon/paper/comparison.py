"""Our numbers beside the published ones."""

from typing import Any

import numpy as np

from noansatz.api.result import Fit
from noansatz.data.arrays import Array
from noansatz.nucleon.datasets import TABLES
from noansatz.nucleon.paper import published
from noansatz.nucleon.paper.analysis import Analysis

type Rows = list[dict[str, Any]]

TITLES = {
    "sizes": "The size of highest evidence",
    "table1": "Table 1: the distance between the weights of G_En from two values of α₀",
    "table2": "Table 2: G_Mn/(μ_n G_D) for several errors of the point at Q² = 0",
}


def tables(analysis: Analysis) -> dict[str, Rows]:
    """The rows of each of `TITLES`."""
    return {"sizes": _sizes(analysis), "table1": _table_1(analysis), "table2": _table_2(analysis)}


def _sizes(analysis: Analysis) -> Rows:
    rows = []
    for name, fit in analysis.best.items():
        record = fit.solution.diagnostics.record
        first, second = sorted((size.log_evidence for size in record.sizes), reverse=True)[:2]
        rows.append(
            {
                "data": name,
                "points": record.points,
                "hidden_units": fit.hidden_units,
                "published": published.HIDDEN_UNITS[name],
                "ln_evidence_lead": round(first - second, 2),
                "chi2": round(fit.chi2, 1),
                "times_found": record.chosen.times_found,
            }
        )
    return rows


def _sorted_weights(fit: Fit) -> Array:
    """With the units in order of slope, since their order means nothing."""
    weights = fit.solution.diagnostics.record.chosen.weights
    units = weights[:-1].reshape(-1, 3)
    return np.append(units[np.argsort(units[:, 0])], weights[-1])


def _table_1(analysis: Analysis) -> Rows:
    weights = {alpha: _sorted_weights(fit) for alpha, fit in analysis.by_initial_alpha.items()}
    return [
        {
            "initial_alpha": one,
            "other_initial_alpha": other,
            "distance": round(float(np.linalg.norm(weights[one] - weights[other])), 6),
            "published": distance,
        }
        for (one, other), distance in published.TABLE_1.items()
    ]


def _table_2(analysis: Analysis) -> Rows:
    return [
        {
            "q2": q2,
            "error_at_zero": error_at_zero,
            "value": round(float(fit(q2)), 5),
            "error": round(float(fit.std(q2)), 5),
            "published_value": value,
            "published_error": error,
        }
        for q2, column in published.TABLE_2.items()
        for (error_at_zero, fit), (value, error) in zip(
            analysis.by_error_at_zero.items(), column, strict=True
        )
    ]


def _cells(rows: Rows) -> list[list[str]]:
    def shown(value: Any) -> str:
        return value if isinstance(value, str) else np.format_float_positional(value, trim="-")

    return [list(rows[0]), *([shown(value) for value in row.values()] for row in rows)]


def as_csv(rows: Rows) -> str:
    return "".join(",".join(line) + "\n" for line in _cells(rows))


def as_text(found: dict[str, Rows]) -> str:
    """All tables, aligned, and what must be known of the data."""
    parts = []
    for name, rows in found.items():
        cells = _cells(rows)
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in cells)
        parts.append("\n".join([TITLES[name], *lines]))
    caveats = (f"{name}: {TABLES[name].caveat}" for name in published.HIDDEN_UNITS)
    return "\n\n".join([*parts, "\n".join(caveats)])
