"""Our versions of the paper's figures. Import this only in order to draw."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from noansatz.api.result import Fit
from noansatz.data.arrays import Array
from noansatz.data.measurements import Data
from noansatz.nucleon.datasets import Q2_LABEL, TABLES, dataset
from noansatz.nucleon.paper.analysis import OVERSIZED, Analysis
from noansatz.nucleon.paper.published import APPENDIX_WEIGHTS, appendix_curve
from noansatz.output.evidence_plots import draw_alpha, network_name, plot_search, record_of
from noansatz.output.figures import CURVE_COLOUR, DATA_COLOURS, new_figure, styled

_COLOURS = (CURVE_COLOUR, *DATA_COLOURS[1:])


def figures(analysis: Analysis) -> Iterator[tuple[str, Figure]]:
    """Each figure, under a name that begins with the paper's numbers for it."""
    best = analysis.best
    held = {
        f"1-{OVERSIZED}-1, α " + ("estimated" if alpha is None else f"held at {alpha:g}"): fit
        for alpha, fit in analysis.by_held_alpha.items()
    }
    yield "fig03-04_gmn_alpha", _curves_and_errors(held)
    yield "fig07_priors", _priors(analysis)
    yield "fig08_initial_alpha", _initial_alphas(analysis)
    sizes = {f"1-{size}-1": fit for size, fit in analysis.by_size.items()}
    yield "fig12-13_gmn_sizes", _curves_and_errors(sizes)
    yield "fig12_gmn", _form_factor(best, "gmn_2009")
    yield "fig16_gen", _form_factor(best, "gen_2009")
    yield "fig19_gep", _form_factor(best, "gep_tpe", "gep_rosenbluth")
    yield "fig20_gmp", _form_factor(best, "gmp_tpe", "gmp_rosenbluth")
    searches = {"10-11": "gmn_2009", "14-15": "gen_2009", "05-17-18": "gep_tpe"}
    for numbers, name in (searches | {"06-21-22": "gmp_tpe"}).items():
        figure = plot_search(best[name])
        figure.suptitle(f"{dataset(name).y_label} ({_described(name)})")
        yield f"fig{numbers}_{name[:3]}_search", figure


def _described(name: str) -> str:
    kinds = {"2009": "data up to 2009", "tpe": "two-photon corrected stand-in"}
    return kinds.get(name.split("_")[1], "old Rosenbluth data")


def _draw_data(axes: Axes, data: Data, colour: str, label: str | None = None) -> Array:
    """Returns a grid of Q² over the data."""
    assert data.x is not None
    axes.errorbar(
        data.x, data.y, data.error, fmt="o", color=colour, ms=2.5, lw=0.7, alpha=0.7, label=label
    )
    axes.set(xlabel=Q2_LABEL, ylabel=data.y_label, xscale="log")
    return np.geomspace(0.7 * data.x.min(), 1.1 * data.x.max(), 400)


def _draw_band(axes: Axes, fit: Fit, q2: Array, colour: str, label: str) -> None:
    axes.fill_between(q2, *fit.interval(q2), color=colour, alpha=0.25, lw=0)
    axes.plot(q2, fit(q2), color=colour, label=label, zorder=3)


def _form_factor(best: Mapping[str, Fit], *names: str) -> Figure:
    figure = new_figure()
    axes = styled(figure.subplots())
    shown = []
    for name, colour in zip(names, _COLOURS, strict=False):
        q2 = _draw_data(axes, dataset(name), colour, _described(name))
        label = f"our {network_name(record_of(best[name]).chosen)} fit, ±1σ"
        _draw_band(axes, best[name], q2, colour, label)
        shown += [*best[name].interval(q2), dataset(name).y]
        if name in APPENDIX_WEIGHTS:
            axes.plot(q2, appendix_curve(name, q2), "k--", lw=1, label="published fit", zorder=4)
    # A few points have errors larger than the whole range of the curves.
    low, high = min(map(np.min, shown)), max(map(np.max, shown))
    axes.set_ylim(low - 0.15 * (high - low), high + 0.15 * (high - low))
    corner: Any = "lower left" if TABLES[names[0]].at_zero else "upper left"
    axes.legend(frameon=False, fontsize="small", loc=corner)
    return figure


def _curves_and_errors(fits: Mapping[str, Fit]) -> Figure:
    figure = new_figure(9.6, 4.2)
    curves, errors = map(styled, figure.subplots(1, 2))
    q2 = _draw_data(curves, dataset("gmn_2009"), DATA_COLOURS[0])
    for (label, fit), colour in zip(fits.items(), _COLOURS, strict=False):
        curves.plot(q2, fit(q2), color=colour, label=label, zorder=3)
        errors.loglog(q2, fit.std(q2), color=colour)
    curves.legend(frameon=False, fontsize="small")
    errors.set(xlabel=Q2_LABEL, ylabel="uncertainty of the fit")
    return figure


def _priors(analysis: Analysis) -> Figure:
    figure = new_figure(9.6, 7.2)
    rows = figure.subplots(2, 2)
    for (name, three), row in zip(analysis.three_alphas.items(), rows, strict=True):
        course, curves = map(styled, row)
        data = dataset(name)
        q2 = _draw_data(curves, data, DATA_COLOURS[0])
        fits = {"one α": analysis.best[name], "three α's": three}
        for (label, fit), colour in zip(fits.items(), _COLOURS, strict=False):
            size = record_of(fit).chosen
            label = f"{network_name(size)}, {label}"
            course.plot(*size.course[:, :2].T, "o-", color=colour, label=label)
            _draw_band(curves, fit, q2, colour, label)
        course.set(xlabel="iteration", ylabel=f"error $S$ of {data.y_label}")
        course.legend(frameon=False)
    return figure


def _initial_alphas(analysis: Analysis) -> Figure:
    figure = new_figure()
    axes = styled(figure.subplots())
    for (alpha, fit), colour in zip(analysis.by_initial_alpha.items(), _COLOURS, strict=False):
        draw_alpha(axes, record_of(fit).chosen, f"α₀ = {alpha:g}", colour)
    axes.legend(frameon=False, title="$G_{En}$, best start of 1-2-1")
    return figure
