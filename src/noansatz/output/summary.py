"""The verdict, arranged for reading, and as text."""

import math
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from noansatz.output.wording import counted, printable
from noansatz.results.estimate import Estimate
from noansatz.results.rounding import with_error
from noansatz.results.verdict import SetVerdict, Shift, Verdict

_WIDTH = 88
_MOST_SHIFTS = 12


class Table(NamedTuple):
    """Cells of text. The first column names the row."""

    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


class Summary(NamedTuple):
    """What text, notebooks and reports all say about a fit."""

    headline: str
    warnings: tuple[str, ...]
    facts: list[str]
    tables: list[Table]
    notes: tuple[str, ...]


def summarise(verdict: Verdict) -> Summary:
    trouble = f"CHECK THIS FIT: {counted(len(verdict.warnings), 'warning').upper()}"
    strongest = sorted(verdict.shifts, key=lambda shift: -abs(shift.value))
    shown = list(verdict.shifts) if len(strongest) <= _MOST_SHIFTS else strongest[:_MOST_SHIFTS]
    left_out = len(strongest) - len(shown)
    tables = [
        _sets_table(verdict.sets if len(verdict.sets) > 1 else ()),
        estimates_table("parameter", verdict.parameters),
        shifts_table([replace(shift, name=_shortened(shift.name)) for shift in shown]),
    ]
    more = f"{left_out} more sources of error are pulled less; the report lists them all."
    return Summary(
        headline=f"Fit of {counted(verdict.points, 'point')} by the {verdict.method} method. "
        + (trouble if verdict.warnings else "No warnings."),
        warnings=verdict.warnings,
        facts=[_chi2_fact(verdict), *(_function_fact(verdict, name) for name in verdict.support)],
        tables=[table for table in tables if table.rows],
        notes=(*[more] * bool(left_out), *verdict.notes),
    )


def _shortened(name: str) -> str:
    """The end is kept, since it tells the data set."""
    return name if len(name) <= 48 else f"{name[:26]}…{name[-21:]}"


def _chi2_fact(verdict: Verdict) -> str:
    penalty = f" ({verdict.penalty:.1f} of it from shifts)" if verdict.shifts else ""
    chance = (
        "no test, as the noise was inferred"
        if verdict.probability is None
        else f"probability {_probability(verdict.probability)}"
    )
    return (
        f"χ² = {_chi2(verdict.chi2)}{penalty} for {verdict.degrees_of_freedom:.1f} degrees of "
        f"freedom ({verdict.effective_parameters:.1f} effective parameters); {chance}."
    )


def _function_fact(verdict: Verdict, name: str) -> str:
    ranges = " × ".join(span(*ends) for ends in zip(*verdict.support[name], strict=True))
    units = verdict.hidden_units.get(name)
    size = "" if units is None else f"; {units:.3g} hidden unit{'s' * (units != 1)}"
    mean = " on average" if units is not None and units % 1 else ""
    return f"{name}: the data support x from {ranges}{size}{mean}."


def span(low: float, high: float) -> str:
    """`low to high`, with digits enough to tell the two apart."""
    closeness = max(abs(low), abs(high)) / (high - low) if high > low else 1
    digits = 4 + int(math.log10(max(closeness, 1)))
    return " to ".join(f"{float(f'{end:.{digits}g}'):.{max(digits, 6)}g}" for end in (low, high))


def _chi2(value: float) -> str:
    return f"{value:.1f}" if value < 1e7 else f"{value:.3g}"


def _probability(value: float | None) -> str:
    if value is None:
        return "-"
    return "below 1e-99" if value < 1e-99 else "above 0.99" if value > 0.99 else f"{value:#.2g}"


def _sets_table(sets: tuple[SetVerdict, ...]) -> Table:
    rows: list[tuple[str, ...]] = [
        (
            one.name,
            str(one.points),
            _chi2(one.chi2),
            f"{one.degrees_of_freedom:.1f}",
            _probability(one.probability),
            f"{one.offset:+.1f}σ",
            counted(len(one.outliers), "outlier").upper() if one.outliers else "",
        )
        for one in sets
    ]
    return Table(("data set", "points", "χ²", "freedom", "probability", "offset", ""), rows)


def estimates_table(title: str, estimates: Mapping[str, Estimate]) -> Table:
    return Table((title, "value"), [(name, repr(one)) for name, one in estimates.items()])


def shift_title(shift: Shift) -> str:
    """The source's name, with the word normalisation before that of one."""
    name = shift.name.removeprefix(f"{shift.kind} ")
    return name if shift.kind == "systematic" else f"{shift.kind} {name}"


def shifts_table(shifts: list[Shift]) -> Table:
    rows: list[tuple[str, ...]] = [
        (
            shift_title(shift),
            with_error(shift.value, shift.std),
            with_error(1 + shift.size * shift.value, abs(shift.size) * shift.std)
            if shift.size
            else "",
        )
        for shift in shifts
    ]
    return Table(("source", "shift / its error", "factor" * any(row[2] for row in rows)), rows)


def table_text(table: Table) -> str:
    cells = [list(map(printable, row)) for row in (table.header, *table.rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join(
        "  ".join(["", name.ljust(first), *map(str.rjust, rest, widths, strict=True)]).rstrip()
        for name, *rest in cells
    )


def verdict_text(verdict: Verdict) -> str:
    """What `print(fit)` shows."""
    return summary_text(summarise(verdict))


def summary_text(summary: Summary) -> str:
    def paragraph(lines: Any, mark: str = "") -> str:
        return "\n".join(
            textwrap.fill(
                mark + printable(line),
                _WIDTH,
                subsequent_indent="  ",
                break_long_words=False,
                break_on_hyphens=False,
            )
            for line in lines
        )

    parts = [
        paragraph([summary.headline]),
        paragraph(summary.warnings, "WARNING: "),
        paragraph(summary.facts),
        *map(table_text, summary.tables),
        paragraph(summary.notes, "- "),
    ]
    return "\n\n".join(filter(None, parts))
