"""Figures of what a plot of the curve does not show: correlations, shifts and pulls."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from noansatz.data.covariance import correlation_of
from noansatz.output.extent import Extent
from noansatz.output.figures import CURVE_COLOUR, as_label, new_figure, plain_ticks
from noansatz.output.summary import shift_title
from noansatz.results.joint import joint_moments
from noansatz.results.verdict import Shift, Verdict

_CORRELATION_POINTS = 60
_MOST_SHIFTS = 40


def correlation_figure(extents: Mapping[str, Extent]) -> Figure:
    """The correlation between any two x, within and between curves."""
    logarithmic = [one.is_logarithmic for one in extents.values()]
    edges = [
        (np.geomspace if log else np.linspace)(*one.widened(0.01, log), _CORRELATION_POINTS + 1)
        for one, log in zip(extents.values(), logarithmic, strict=True)
    ]
    pairs = zip(extents.values(), edges, strict=True)
    covariance = joint_moments([one.curve.at((x[1:] + x[:-1]) / 2) for one, x in pairs])[1]
    count = len(extents)
    blocks = correlation_of(covariance).reshape((count, _CORRELATION_POINTS) * 2)
    figure = new_figure(5.6, 4.7)
    grid = figure.subplots(count, count, sharex="col", sharey="row", squeeze=False)
    labels = [as_label(f"x of {name}") for name in extents]
    scales = ["log" if log else "linear" for log in logarithmic]
    for i, j in product(range(count), repeat=2):
        mesh = grid[i, j].pcolormesh(
            edges[j], edges[i], blocks[i, :, j], vmin=-1, vmax=1, cmap="RdBu_r", rasterized=True
        )
        grid[i, j].set(xscale=scales[j], yscale=scales[i], xlabel=labels[j], ylabel=labels[i])
        plain_ticks(grid[i, j].xaxis)
        plain_ticks(grid[i, j].yaxis)
        grid[i, j].label_outer()
    figure.colorbar(mesh, ax=grid, label="correlation")
    return figure


def shifts_figure(shifts: Sequence[Shift]) -> Figure:
    """The most strongly pulled systematics and normalisations, against their priors."""
    shown = sorted(shifts, key=lambda shift: -abs(shift.value))[:_MOST_SHIFTS]
    figure = new_figure(6.4, 1 + 0.24 * len(shown))
    axes, rows = figure.add_subplot(), range(len(shown))
    for reach in (1, 2):
        axes.axvspan(-reach, reach, color="0.5", alpha=0.12, linewidth=0)
    values, errors = [shift.value for shift in shown], [shift.std for shift in shown]
    axes.errorbar(values, rows, xerr=errors, fmt="o", color=CURVE_COLOUR, markersize=4)
    axes.set_yticks(rows, [as_label(shift_title(s)[:45]) for s in shown], fontsize="small")
    axes.set(xlabel="fitted shift / its stated error", ylim=(len(shown) - 0.4, -0.6))
    return figure


def pulls_figure(verdict: Verdict) -> Figure:
    """The distribution of all pulls, beside a standard normal."""
    pulls = np.concatenate([one.pulls for one in verdict.sets])
    reach = float(np.clip(np.ceil(abs(pulls).max()), 4, 8))
    step = 0.5 if len(pulls) < 500 else 0.25
    figure = new_figure(5.6, 4.7)
    axes, z = figure.add_subplot(), np.linspace(-reach, reach, 200)
    edges = np.arange(-reach, reach + step / 2, step)
    axes.hist(np.clip(pulls, -reach, reach), edges.tolist(), color=CURVE_COLOUR, alpha=0.5)
    normal = len(pulls) * step * np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    axes.plot(z, normal, color="0.1", label="standard normal")
    axes.set(xlabel="pull", ylabel="points", xlim=(-reach, reach))
    axes.legend(frameon=False, fontsize="small")
    return figure
