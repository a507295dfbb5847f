"""A closure test as text and as plain data."""

from typing import Any

import numpy as np

from noansatz.results.closure import ClosureFacts, Figure

# The attribute of a calibration, its heading, and its value for right bands.
_FIGURES = (
    ("coverage68", "68% band covers", "68%"),
    ("coverage95", "95% band covers", "95%"),
    ("mean_pull", "mean pull", "0"),
    ("pull_width", "rms pull", "1"),
    ("bias_to_variance", "√(bias/variance)", "1"),
)
_VERDICTS = (
    "The data were exact, so what remains is the bias of the method.",
    "Replicas add no noise at this level, so their bands are not expected to cover.",
    "The bands are right, as far as these trials can tell.",
)


def closure_text(facts: ClosureFacts) -> str:
    """A table of the figures with their errors, and what they mean."""
    rows = [["", *(heading for _, heading, _ in _FIGURES)]]
    rows += [
        [name, *(_cell(getattr(one, key), "%" in ideal) for key, _, ideal in _FIGURES)]
        for name, one in facts.quantities.items()
    ]
    rows += [["if right", *(ideal for *_, ideal in _FIGURES)]] if facts.level == 2 else []
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    table = [
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths, strict=True)])
        for row in rows
    ]
    title = (
        f"Closure test of the {facts.method} method at level {facts.level}: "
        f"{facts.trials} trial{'s' * (facts.trials > 1)} of {facts.points} points, "
        f"mean χ²/N {facts.chi2.mean() / facts.points:.3g}"
    )
    verdict = [f"WARNING: {warning}" for warning in facts.warnings] or [_VERDICTS[facts.level]]
    return "\n".join([title, "", *table, "", *verdict])


def _cell(figure: Figure, percent: bool) -> str:
    shown = [number for number in figure if np.isfinite(number)]
    if percent:
        return " ± ".join(f"{100 * number:.1f}" for number in shown) + "%"
    return " ± ".join(f"{number:.2f}" for number in shown)


def closure_data(facts: ClosureFacts) -> dict[str, Any]:
    """The same, for JSON. `chi2` is the mean over the trials."""
    quantities = {
        name: {key: _plain(getattr(one, key)) for key, *_ in _FIGURES}
        for name, one in facts.quantities.items()
    }
    head = {key: getattr(facts, key) for key in ("method", "level", "trials", "points", "warnings")}
    return head | {"chi2": float(facts.chi2.mean()), "quantities": quantities}


def _plain(figure: Figure) -> dict[str, float | None]:
    return {"value": figure.value, "error": figure.error if np.isfinite(figure.error) else None}
