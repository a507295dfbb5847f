"""Figures of a parton fit. Import this only in order to draw."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, one_of
from noansatz.output.figures import (
    CURVE_COLOUR,
    DATA_COLOURS,
    as_label,
    new_figure,
    styled,
)
from noansatz.output.plots.arrangement import arranged, panels_of
from noansatz.output.plots.panels import Look
from noansatz.partons.model import FUNCTIONS
from noansatz.results.measures import ONE_SIGMA

if TYPE_CHECKING:
    from noansatz.partons.result import PartonFit

BASES = {
    "flavour": ("g", "u", "d", "s", "c", "ubar", "dbar", "sbar"),
    "evolution": tuple(FUNCTIONS),
}
_SYMBOLS = {"Sigma": r"\Sigma"} | {f"{q}bar": rf"\bar{{{q}}}" for q in "uds"}
_SYMBOLS |= {name: f"{name[0]}_{{{name[1:]}}}" for name in FUNCTIONS if name[1:].isdigit()}
_HIGHEST_X = 0.9
_RATIO_LIMITS = (-0.5, 2.5)


def data_figure(fit: PartonFit) -> Figure:
    return arranged(panels_of({}, fit.solution, fit.verdict, every_set=True), Look(), pulls=True)


def distributions_figure(fit: PartonFit, basis: str, ratio: bool) -> Figure:
    one_of("basis", basis, BASES)
    reference = fit.setting.reference
    if ratio and reference is None:
        raise InputError("a ratio needs a set to divide by: give reference= to fit or to load")
    figure, x, panels = _panels(fit, BASES[basis])
    for name, axes in panels.items():
        known = None if reference is None else reference.xf(name, x, fit.scale)
        unit = np.where(known != 0, known, np.nan) if ratio and known is not None else 1.0
        estimate = fit[name].at(x)
        _draw_band(axes, x, estimate.samples / unit, estimate.value / unit, "mean")
        if known is not None:
            label = as_label(getattr(reference, "name", "reference"))
            axes.plot(x, known / unit, "--", color=DATA_COLOURS[1], label=label)
        symbol = _SYMBOLS.get(name, name)
        axes.set_ylabel(f"${symbol}$ / reference" if ratio else f"$x{symbol}(x)$")
        if ratio:
            axes.set_ylim(*np.clip(axes.get_ylim(), *_RATIO_LIMITS))
    return _with_legend(figure, fit)


def exponents_figure(fit: PartonFit, which: int) -> Figure:
    """α(x) for `which` 0, and β(x) for 1."""
    figure, x, panels = _panels(fit, BASES["evolution"])
    x = np.linspace(0.4, 0.95, 100) if which else x[x < 0.1]
    for name, axes in panels.items():
        samples = fit.effective_exponents(name)[which].samples(x)
        _draw_band(axes, x, samples, np.median(samples, axis=0), "median")
        axes.set(xlim=x[[0, -1]], **({"xscale": "linear"} if which else {}))
        axes.set_ylabel(f"{'αβ'[which]} of $x{_SYMBOLS.get(name, name)}$")
        axes.set_ylim((-2, 10) if which else (-1.5, 2))
    return _with_legend(figure, fit)


def _panels(fit: PartonFit, names: tuple[str, ...]) -> tuple[Figure, Array, dict[str, Axes]]:
    """Axes for each name, grey where no data look."""
    ends = np.concatenate([np.concatenate(one) for one in fit.verdict.support.values()])
    low = max(ends.min(), 1e-6)
    x = np.geomspace(min(low / 5, 1e-2), _HIGHEST_X, 200)
    figure = new_figure(13, 6.4)
    panels = dict(zip(names, map(styled, figure.subplots(2, 4).flat), strict=True))
    for axes in panels.values():
        axes.set(xscale="log", xlabel="$x$", xlim=(x[0], 1))
        axes.minorticks_off()  # On eight panels they take most of the time to draw.
        axes.axvspan(x[0], low, color="0.92", zorder=0, label="no data")
    return figure, x, panels


def _draw_band(axes: Axes, x: Array, samples: Array, centre: Array, label: str) -> None:
    for level, alpha in ((0.95, 0.15), (ONE_SIGMA, 0.3)):
        ends: Any = np.quantile(samples, [(1 - level) / 2, (1 + level) / 2], axis=0)
        axes.fill_between(x, *ends, color=CURVE_COLOUR, alpha=alpha, lw=0, label=f"{level:.0%}")
    axes.plot(x, centre, color=CURVE_COLOUR, label=label)


def _with_legend(figure: Figure, fit: PartonFit) -> Figure:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    title = f"$Q$ = {fit.scale:g} GeV"
    figure.legend(handles, labels, loc="outside upper center", ncols=5, frameon=False, title=title)
    return figure
