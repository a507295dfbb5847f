"""Plots of the evidence method's search. Import this only in order to draw."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from noansatz.data.errors import InputError
from noansatz.output.figures import CURVE_COLOUR, DATA_COLOURS, MARKERS, new_figure, styled
from noansatz.results.evidence_record import EvidenceRecord, SizeRecord

# Sizes that lose by more than this in ln evidence would flatten the others, and are left off scale.
_SHOWN_RANGE = 30.0
_ALPHA_NAMES = ("slopes", "offsets", "linear weights")


def record_of(fit: Any) -> EvidenceRecord:
    """The record of a fit that the evidence method made."""
    record = fit.solution.diagnostics.record
    if not isinstance(record, EvidenceRecord):
        raise InputError("only a fit by method='evidence' has a search to show")
    return record


def plot_search(fit: Any) -> Figure:
    """Four panels: evidence by size, every start, the chosen size's errors, and its α."""
    record = record_of(fit)
    figure = new_figure(9.6, 7.2)
    by_size, starts, errors, alpha = map(styled, figure.subplots(2, 2).flat)
    draw_evidence(by_size, record)
    draw_starts(starts, record)
    draw_errors(errors, record.chosen, record.points)
    three = record.chosen.course.shape[1] > 3
    for group, name in enumerate(_ALPHA_NAMES if three else ["all weights"]):
        draw_alpha(alpha, record.chosen, name, DATA_COLOURS[group], group)
    alpha.legend(frameon=False, title=f"best start of {network_name(record.chosen)}")
    return figure


def network_name(size: SizeRecord) -> str:
    return f"1-{size.hidden_units}-1"


def draw_evidence(axes: Axes, record: EvidenceRecord) -> None:
    """The highest, mean and lowest ln evidence of each size's shortlist."""
    sizes = [size for size in record.sizes if len(size.shortlist)]
    units = [size.hidden_units for size in sizes]
    lines: dict[str, tuple[Any, str]] = {
        "highest": (np.max, "o-"),
        "mean": (np.mean, "s--"),
        "lowest": (np.min, "v:"),
    }
    for (label, (summary, style)), colour in zip(lines.items(), DATA_COLOURS, strict=False):
        values = [summary(size.log_evidences[size.shortlist]) for size in sizes]
        axes.plot(units, values, style, color=colour, label=label, markerfacecolor="none")
    top = record.chosen.log_evidence
    if axes.get_ylim()[0] < top - _SHOWN_RANGE:
        axes.set_ylim(top - _SHOWN_RANGE, top + 2)
    axes.set(xlabel="hidden units", ylabel="ln evidence", xticks=units)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.legend(frameon=False, title="of the lowest errors")


def draw_starts(axes: Axes, record: EvidenceRecord) -> None:
    """Error against evidence, for every start that comes near the best evidence."""
    floor = record.chosen.log_evidence - _SHOWN_RANGE
    for number, size in enumerate(record.sizes):
        shown = size.log_evidences > floor
        axes.plot(
            size.log_evidences[shown],
            size.errors[shown],
            MARKERS[number % len(MARKERS)],
            color=DATA_COLOURS[number % len(DATA_COLOURS)],
            markerfacecolor="none",
            markersize=5,
            label=network_name(size) + " (off scale)" * (not shown.any()),
            rasterized=True,
        )
    axes.set(xlabel="ln evidence", ylabel="error $S$")
    axes.legend(frameon=False, fontsize="small")


def draw_errors(axes: Axes, size: SizeRecord, points: int) -> None:
    """The distribution of S per point. A sharp lower edge marks the global minimum."""
    errors = size.errors[np.isfinite(size.errors)] / points
    low = errors.min()
    high = max(min(errors.max(), 4 * low), 1.1 * low + 1e-3)
    axes.hist(errors, 60, range=(low, high), color=CURVE_COLOUR, log=True)
    beyond = np.sum(errors > high)
    label = f"{network_name(size)}: {len(errors):,} starts"
    label += f", {beyond:,} off scale" if beyond else ""
    axes.set(xlabel="error per point, $S/N$", ylabel="starts", ylim=(0.7, 3 * len(errors)))
    axes.text(0.97, 0.95, label, transform=axes.transAxes, ha="right", va="top")


def draw_alpha(axes: Axes, size: SizeRecord, label: str, colour: str, group: int = 0) -> None:
    """The course of one α while the best start was trained."""
    iterations, alphas = size.course[:, 0], size.course[:, 2 + group]
    axes.stairs(alphas, np.r_[0, iterations], baseline=None, color=colour, label=label, lw=1.5)
    axes.set(xlabel="iteration", ylabel="α", yscale="log")
