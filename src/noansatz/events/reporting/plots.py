"""Figures of scores and residuals. All of them use the weights, with their signs."""

from collections.abc import Mapping
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy.special import logit

from noansatz.data.arrays import Array
from noansatz.events.complexity import ErrorCurve
from noansatz.events.judging.measured import Measured
from noansatz.events.judging.regression import Residuals
from noansatz.events.judging.scores import Scores
from noansatz.events.judging.shapes import Agreement, Overtraining, Sculpting, Weighted
from noansatz.output.figures import (
    CURVE_COLOUR,
    DATA_COLOURS,
    as_label,
    new_figure,
    plain_ticks,
    save_figure,
    styled,
)

_COLOURS = (CURVE_COLOUR, *DATA_COLOURS[1:], DATA_COLOURS[0])
_LOG_ODDS = "log odds of signal"


def shown(figure: Figure, path: Any) -> Figure:
    if path is not None:
        save_figure(figure, path)
    return figure


def _axes(x: str, y: str, height: float = 3.9) -> Any:
    axes = styled(new_figure(5.4, height).add_subplot())
    axes.set(xlabel=as_label(x), ylabel=as_label(y))
    return axes


def _finished(axes: Any) -> Any:
    axes.legend(frameon=False, fontsize="small")
    return axes.figure


def _looks(names: Any) -> list[dict[str, str]]:
    pairs = zip(names, cycle(product(("-", "--", ":"), _COLOURS)))
    return [{"label": as_label(name), "linestyle": s, "color": c} for name, (s, c) in pairs]


def roc_figure(methods: Mapping[str, Scores], is_logarithmic: bool = False) -> Figure:
    """Rejection against efficiency; or, to show tight cuts, one over the background's."""
    axes = _axes(
        "signal efficiency",
        "1 / background efficiency" if is_logarithmic else "background rejection",
    )
    for scores, look in zip(methods.values(), _looks(methods), strict=True):
        _, background, signal = scores.roc
        places = np.r_[np.geomspace(1, len(signal), 500), np.linspace(1, len(signal), 300)]
        points = np.unique(places.round().astype(int)) - 1
        if is_logarithmic:  # Beyond a few events of background the curve is noise.
            points = points[background[points] >= 5 / np.sum(~scores.is_signal)]
        heights = 1 / background[points] if is_logarithmic else 1 - background[points]
        axes.plot(signal[points], heights, **look)
    axes.set(xlim=(0, 1), **({"yscale": "log"} if is_logarithmic else {"ylim": (0, 1.02)}))
    plain_ticks(axes.yaxis)
    return _finished(axes)


def _edges(*samples: Weighted) -> Array:
    values = np.concatenate([one.values for one in samples])
    values = values[np.isfinite(values)]
    low, high = np.quantile(values, [0.002, 0.998]) if len(values) else (0, 1)
    margin = 1e-6 * (high - low) or 0.5
    return np.linspace(low - margin, high + margin, 31)


def _label(name: str, sample: Weighted) -> str:
    """Missing values count in the total, so the legend says how many are not shown."""
    missing = sample.weights[np.isnan(sample.values)].sum() / sample.weights.sum()
    return f"{name} ({100 * missing:.3g}% missing)" if missing else name


def _pair(axes: Any, samples: Mapping[str, Weighted], edges: Array, *colours: str) -> None:
    """The first sample filled, and the second as points."""
    (under, filled), (over, dotted) = ((_label(k, one), one) for k, one in samples.items())
    heights = filled.binned(edges)[0][1:-1]
    axes.stairs(heights, edges, fill=True, alpha=0.3, color=colours[0], label=under)
    shares, variances = (part[1:-1] for part in dotted.binned(edges))
    look = {"fmt": "o", "ms": 3, "lw": 1, "color": colours[-1], "label": over}
    axes.errorbar((edges[1:] + edges[:-1]) / 2, shares, variances**0.5, **look)
    axes.margins(y=0.35)  # Room for the legend.


def _as_log_odds(scores: Weighted) -> Weighted:
    return Weighted(logit(scores.values), scores.weights)


def overtraining_figure(check: Overtraining) -> Figure:
    axes = _axes(_LOG_ODDS, "share of the class")
    pairs = [
        {
            f"{name}, {part}": _as_log_odds(one)
            for part, one in (("test", test.second), ("training", test.first))
        }
        for name, test in (("signal", check.signal), ("background", check.background))
    ]
    edges = _edges(*pairs[0].values(), *pairs[1].values())
    for pair, colour in zip(pairs, _COLOURS, strict=False):
        _pair(axes, pair, edges, colour)
    return _finished(axes)


def sculpting_figure(name: str, check: Sculpting) -> Figure:
    axes, edges = _axes(name, "share of the background"), _edges(check.before)
    _pair(axes, {"before the cut": check.before, "after it": check.after}, edges, *_COLOURS[:2])
    return _finished(axes)


def data_figure(name: str, test: Agreement, is_probability: bool) -> Figure:
    samples = {"simulation": test.second, "data": test.first}
    if is_probability:
        name, samples = _LOG_ODDS, {k: _as_log_odds(one) for k, one in samples.items()}
    axes = _axes(name, "share of the sample")
    _pair(axes, samples, _edges(*samples.values()), CURVE_COLOUR, "black")
    return _finished(axes)


def calibration_figure(events: Scores) -> Figure:
    """As if both classes weighed the same, so that a rare signal shows too."""
    axes = _axes("score, for classes of equal weight", "share of signal among such events")
    signal, background = (events.weights[c].sum() for c in (events.is_signal, ~events.is_signal))
    w = events.weights / np.where(events.is_signal, signal, background)
    scores = events.scores / (events.scores + (1 - events.scores) * signal / background)
    place = np.minimum(10 * scores, 9).astype(int)
    for rows in (place == index for index in range(10)):
        if rows.sum() >= 10 and (total := w[rows].sum()) > 0:
            shares, labels = w[rows] / total, events.is_signal[rows]
            error = np.linalg.norm(shares * (labels - shares @ labels))
            axes.errorbar(
                shares @ scores[rows], shares @ labels, error, fmt="o", ms=4, color=CURVE_COLOUR
            )
    axes.plot([0, 1], [0, 1], color="grey", lw=1, label="calibrated")
    return _finished(axes)


def importance_figure(losses: Mapping[str, Measured], measure: str) -> Figure:
    names = list(losses)[::-1]
    axes = _axes(measure, "", 1.2 + 0.22 * len(names))
    values, errors = np.transpose([(losses[name].value, losses[name].error) for name in names])
    axes.barh(range(len(names)), values, xerr=errors, color=CURVE_COLOUR, alpha=0.7)
    axes.set_yticks(range(len(names)), [as_label(name[:32]) for name in names], fontsize="small")
    axes.tick_params(axis="y", which="both", length=0)
    return axes.figure


def error_curve_figure(curve: ErrorCurve) -> Figure:
    axes = _axes(curve.name.replace("_", " "), curve.measure)
    places = range(len(curve.values))
    for errors, look in zip(
        (curve.test, curve.training), _looks(("test", "training")), strict=True
    ):
        axes.errorbar(places, *np.transpose(errors), marker="o", ms=4, **look)
    ticks = ["×".join(f"{part:g}" for part in np.atleast_1d(value)) for value in curve.values]
    axes.set_xticks(places, ticks, rotation=30 * (max(map(len, ticks)) > 6))
    axes.tick_params(axis="x", which="minor", length=0)
    return _finished(axes)


def binned_figure(methods: Mapping[str, Residuals], figure: str) -> Figure:
    """The "bias" or the "resolution" in bins of the truth."""
    first = next(iter(methods.values()))
    axes = _axes("truth", f"relative {figure}" if first.relative else figure)
    for residuals, look in zip(methods.values(), _looks(methods), strict=True):
        found = [(one.truth, getattr(one, figure)) for one in residuals.binned()]
        points = [(truth, one.value, one.error) for truth, one in found]
        axes.errorbar(*np.reshape(points, (-1, 3)).T, marker="o", ms=3, lw=1.2, **look)
    axes.axhline(0, color="grey", lw=0.8)
    low, high = np.quantile(first.truth, [0.05, 0.95])
    if high > 10 * low > 0:
        axes.set_xscale("log")
    return _finished(axes)
