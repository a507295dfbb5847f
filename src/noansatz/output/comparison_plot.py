"""The figure that compares two fits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.output.figures import (
    CURVE_COLOUR,
    DATA_COLOURS,
    as_label,
    new_figure,
    save_figure,
    styled,
)
from noansatz.output.files import FilePath
from noansatz.results.comparison import Difference
from noansatz.results.places import is_crowded_low

_COLUMNS = 4


def plot_comparison(
    labels: tuple[str, str], differences: Mapping[str, Difference], path: FilePath | None = None
) -> Figure:
    """For each function: the 1σ bands, their ratio to the second mean, and the distance."""
    curves = {n: d for n, d in differences.items() if d.x is not None and d.x.ndim == 1}
    if not curves:
        raise InputError("a comparison is drawn for functions of one column of x; print this one")
    columns, rows = min(len(curves), _COLUMNS), -(-len(curves) // _COLUMNS)
    figure = new_figure(2 + 4 * columns, 6.5 * rows)
    grid = figure.add_gridspec(rows, columns)
    for number, (name, one) in enumerate(curves.items()):
        panels: Any = (
            grid[number].subgridspec(3, 1, height_ratios=(2, 1.3, 1)).subplots(sharex=True)
        )
        _draw(list(map(styled, np.ravel(panels))), as_label(name), one, list(map(as_label, labels)))
    return save_figure(figure, path)


def _draw(panels: Sequence[Axes], name: str, one: Difference, labels: Sequence[str]) -> None:
    assert one.x is not None
    order = np.argsort(one.x)
    x, mean, std = one.x[order], one.mean[:, order], one.std[:, order]
    bands, ratios, distance = panels
    _draw_bands(bands, x, mean, std, labels)
    bands.set(ylabel=name, xscale="log" if is_crowded_low(x) else "linear")
    bands.legend(frameon=False)
    # A ratio says nothing where the reference may be zero.
    reference = np.where(abs(mean[1]) > 2 * std[1], mean[1], np.nan)
    _draw_bands(ratios, x, mean / reference, std / abs(reference), labels)
    ratios.set_ylabel(f"ratio to {labels[1]}")
    distance.axhspan(-1, 1, color="0.92", linewidth=0)
    distance.plot(x, one.distance[order], color=DATA_COLOURS[0])
    distance.set(xlabel="x", ylabel="distance / σ")


def _draw_bands(axes: Axes, x: Array, means: Array, stds: Array, labels: Sequence[str]) -> None:
    colours = (CURVE_COLOUR, DATA_COLOURS[1])
    for mean, std, label, colour in zip(means, stds, labels, colours, strict=True):
        axes.fill_between(x, mean - std, mean + std, color=colour, alpha=0.25, linewidth=0)
        axes.plot(x, mean, color=colour, label=label)
