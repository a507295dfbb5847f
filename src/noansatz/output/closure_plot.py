"""The figure of a closure test."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from noansatz.data.arrays import Array
from noansatz.output.figures import (
    CURVE_COLOUR,
    DATA_COLOURS,
    as_label,
    new_figure,
    save_figure,
    styled,
)
from noansatz.output.files import FilePath
from noansatz.results.closure import LEVELS, Calibration, ClosureFacts
from noansatz.results.places import is_crowded_low


def plot_closure(facts: ClosureFacts, path: FilePath | None = None) -> Figure:
    """A row for each function: errors against the band, coverage along x, and the pulls."""
    shown = {name: one for name, one in facts.quantities.items() if one.x is not None}
    shown = shown or dict(facts.quantities)
    figure = new_figure(11, 0.4 + 3 * len(shown))
    figure.suptitle(f"Closure test: {facts.method}, level {facts.level}, {facts.trials} trials")
    rows = figure.subplots(len(shown), 3, squeeze=False)
    for (errors, coverage, pulls), (name, one) in zip(rows, shown.items(), strict=True):
        along_x = one.x is not None and one.x.ndim == 1
        x = one.x if one.x is not None and along_x else np.arange(one.truth.shape[1]) + 1.0
        _draw_errors(styled(errors), x, one, as_label(name))
        _draw_coverage(styled(coverage), x, one)
        _draw_pulls(styled(pulls), one)
        for axes in (errors, coverage):
            axes.set_xlabel("x" if along_x else "point")
            axes.set_xscale("log" if is_crowded_low(x) else "linear")
    return save_figure(figure, path)


def _draw_errors(axes: Axes, x: Array, one: Calibration, name: str) -> None:
    error = one.mean - one.truth
    claimed, actual = (np.sqrt(np.mean(part**2, axis=0)) for part in (one.std, error))
    axes.plot(x, claimed, color=CURVE_COLOUR, label="claimed σ")
    axes.plot(x, actual, ".", color=DATA_COLOURS[0], label="rms error")
    axes.plot(x, abs(error.mean(axis=0)), ":", color=DATA_COLOURS[1], label="|mean error|")
    if claimed.max() > 30 * claimed.min():
        axes.set_yscale("log")
    axes.set_ylabel(f"error of {name}")
    axes.legend(frameon=False, fontsize="small")


def _draw_coverage(axes: Axes, x: Array, one: Calibration) -> None:
    for level, covered, colour in zip(LEVELS, one.covered, DATA_COLOURS[1:], strict=False):
        scatter = np.sqrt(level * (1 - level) / len(covered))
        axes.axhspan(level - scatter, level + scatter, color=colour, alpha=0.15, linewidth=0)
        axes.plot(x, covered.mean(axis=0), ".-", color=colour, label=f"{level:.0%} band")
    axes.set(ylim=(0, 1.03), ylabel="trials covered")
    axes.legend(frameon=False, fontsize="small", loc="lower left")


def _draw_pulls(axes: Axes, one: Calibration) -> None:
    edges = np.linspace(-5, 5, 41)
    pulls = np.clip(one.pulls.ravel(), edges[0], edges[-1])
    axes.hist(pulls, edges.tolist(), density=True, color=CURVE_COLOUR, alpha=0.5)
    smooth = np.linspace(-5, 5, 201)
    axes.plot(smooth, np.exp(-(smooth**2) / 2) / np.sqrt(2 * np.pi), color=DATA_COLOURS[0])
    axes.set(xlabel="(fit − truth) / σ", ylabel="density")
