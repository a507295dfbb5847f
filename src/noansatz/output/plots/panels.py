"""The three kinds of panel: a curve, values seen through an operator, and a surface."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.ticker import MaxNLocator, NullLocator

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, one_of
from noansatz.output.extent import Extent, checked_range, prefers_logarithm
from noansatz.output.figures import CURVE_COLOUR, as_label, plain_ticks, styled
from noansatz.output.plots.legend import make_room
from noansatz.output.plots.measured import MOST_BARS, Measured
from noansatz.results.curve import Curve
from noansatz.results.distribution import Distribution
from noansatz.results.estimate import Estimate
from noansatz.results.measures import ONE_SIGMA, Samples

_BANDS = ((0.95, 0.16, "95% band"), (ONE_SIGMA, 0.3, "68% band"))
_MARGIN = 0.05
_CURVE_POINTS = 300
_MOST_LEGEND_SETS = 12
_MOST_POINTS_WITH_BANDS = 5000


@dataclass(frozen=True)
class Look:
    """What the user chose of a plot; None leaves the choice to the data."""

    x_range: Any = None
    x_scale: str | None = None
    y_scale: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    color: Any = None
    label: str | None = None
    data: bool = True

    def __post_init__(self) -> None:
        for scale in (self.x_scale, self.y_scale):
            if scale is not None:
                one_of("scale", scale, ["linear", "log"])
        if not is_color_like(self.colour):
            raise InputError(f"color is one of Matplotlib's, such as 'C1', not {self.color!r:.60}")
        if self.x_range is not None:
            object.__setattr__(self, "x_range", checked_range(self.x_range))

    @property
    def colour(self) -> Any:
        return CURVE_COLOUR if self.color is None else self.color


@dataclass
class Panel:
    """One set of axes, with the data sets whose pulls go below it."""

    name: str
    sets: list[Measured] = field(default_factory=list, kw_only=True)

    def draw(self, axes: Axes, look: Look) -> None:
        raise NotImplementedError

    @property
    def points(self) -> int:
        return sum(len(one.data) for one in self.sets)

    def draw_pulls(self, axes: Axes) -> None:
        for sigmas in (1, 2):
            axes.axhspan(-sigmas, sigmas, color="0.5", alpha=0.12, linewidth=0, zorder=0)
        axes.axhline(0, color="0.4", linewidth=0.6)
        for number, one in enumerate(self.sets):
            one.draw_pulls(axes, number, self.points)
        reach = max(3.2, *(1.25 * abs(one.verdict.pulls).max() for one in self.sets))
        styled(axes).set(ylim=(-reach, reach), ylabel="pull")
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, symmetric=True))
        axes.yaxis.set_minor_locator(NullLocator())

    def _finish(
        self, axes: Axes, look: Look, entries: list[Any], x_label: str, is_new: bool = True
    ) -> None:
        """Add the data, the labels and the legend."""
        marks = [
            one.draw_points(axes, n, self.points) for n, one in enumerate(self.sets) if look.data
        ]
        y_label = next((one.data.y_label for one in self.sets if one.data.y_label), self.name)
        for axis, chosen, found in (
            (axes.xaxis, look.x_label, x_label),
            (axes.yaxis, look.y_label, y_label),
        ):
            if chosen is not None or not axis.get_label_text():
                axis.set_label_text(as_label(found if chosen is None else chosen))
            plain_ticks(axis)
        others = [one for one in axes.get_legend_handles_labels()[0] if one not in entries + marks]
        handles = [*others, *entries, *marks[:_MOST_LEGEND_SETS]]
        legend = styled(axes).legend(
            handles,
            [str(handle.get_label()) for handle in handles],
            edgecolor="none",
            framealpha=0.7,
            fontsize="small",
            ncols=1 + (len(handles) > 7),
            loc="best" if self.points <= MOST_BARS else "upper right",
        )
        if is_new:
            make_room(axes, legend)

    def _scale_y(self, axes: Axes, look: Look, mean: Array, band: Array) -> None:
        """Choose the scale and the limits from the data and the (2, n) band that they support."""
        values, lowest, ends = mean, band[0], band.ravel()
        if self.sets and look.data:
            values = np.concatenate([one.data.y for one in self.sets])
            below, above = np.hstack([one.bars for one in self.sets])
            lowest = values - below
            # One huge error bar must not flatten the rest.
            longest = np.maximum(np.ptp(values) / 2, 3 * np.median(above))
            bars = [values - np.minimum(below, longest), values + np.minimum(above, longest)]
            ends = np.concatenate([ends, *bars])
        axes.set_yscale(look.y_scale or ("log" if _is_steep(values, lowest) else "linear"))
        if axes.get_yscale() == "log":
            if not (values > 0).any():
                raise InputError("y_scale='log' needs values above zero")
            least = values[values > 0].min()
            # Within a wide bin, the curve falls far below the bin's average.
            floor = min(least / 3, np.min(mean / 2, where=mean > 0, initial=np.inf))
            ends = np.maximum(ends, max(floor, least / 100))
        scale = axes.yaxis.get_transform()
        placed = scale.transform(ends[np.isfinite(ends)])
        if np.ptp(placed) > 0:
            limits = [placed.min() - 0.06 * np.ptp(placed), placed.max() + 0.1 * np.ptp(placed)]
            axes.set_ylim(*scale.inverted().transform(np.array(limits)))


def _is_steep(values: Array, lowest: Array) -> bool:
    """Whether values that are clearly above zero span decades. None may get lost on the way."""
    clear = values[lowest > 0]
    if (values <= 0).any() or len(clear) < 0.8 * len(values):
        return False
    return clear.max() > 1000 * clear.min() or prefers_logarithm(clear, 100)


def _draw_bands(axes: Axes, x: Array, estimate: Estimate, look: Look) -> list[Any]:
    """The legend's entries. Bands of a labelled curve have none: it is one among others."""
    bands = [
        axes.fill_between(x, *estimate.interval(level), color=look.colour, alpha=alpha, linewidth=0)
        for level, alpha, _ in _BANDS
    ]
    if look.label is not None:
        return []
    for band, (_, _, label) in zip(bands, _BANDS, strict=True):
        band.set_label(label)
    return bands[::-1]


@dataclass
class CurvePanel(Panel):
    extent: Extent
    x_label: str

    def draw(self, axes: Axes, look: Look) -> None:
        extent, is_new = self.extent, not axes.has_data()
        reaches_zero = look.x_range is not None and look.x_range[0] <= 0
        natural = "log" if prefers_logarithm(self._measured) and not reaches_zero else "linear"
        scale = look.x_scale or (natural if is_new else axes.get_xscale())
        if scale == "log" and (reaches_zero or extent.high <= 0):
            raise InputError("x_scale='log' needs a range of x above zero")
        low, high = look.x_range or extent.widened(_MARGIN, scale == "log")
        if scale == "log" and look.x_range is None and extent.low <= 0:
            # Zero is out of reach, and the sites of a bin that starts there go far towards it.
            low = max(low, self._measured[self._measured > 0].min(initial=high) / 4)
        outline = extent.curve.landmarks(low, high)
        between = np.linspace(outline[:-1], outline[1:], 4, endpoint=False).ravel()
        marked = np.r_[extent.sites, extent.pinned, extent.low, extent.high, between]
        x = np.union1d(
            (np.geomspace if scale == "log" else np.linspace)(low, high, _CURVE_POINTS),
            marked[(marked > low) & (marked < high)],
        )
        estimate = extent.curve.at(x)
        mean, inside = estimate.value, (x >= extent.low) & (x <= extent.high)
        if scale != axes.get_xscale():
            axes.set_xscale(scale)
        if is_new:
            trusted = inside if inside.sum() > 1 and look.x_range is None else np.isfinite(mean)
            self._scale_y(axes, look, mean[trusted], np.array(estimate.interval(0.95))[:, trusted])
            ends = np.array([low, high])
            axes.set_xlim(*(ends if scale == "log" else ends + (high - low) * np.r_[-0.01, 0]))
        elif look.y_scale not in (None, axes.get_yscale()):
            axes.set_yscale(look.y_scale)
        line = {"color": look.colour, "linewidth": 1.6}
        entries = axes.plot(x[inside], mean[inside], label=as_label(look.label or "mean"), **line)
        for beyond in (x <= extent.low, x >= extent.high):
            axes.plot(x[beyond], mean[beyond], linestyle="--", **line)
        entries += _draw_bands(axes, x, estimate, look)
        entries += self._mark_fixed(axes, look, low, high)
        entries += self._mark_extrapolation(axes, low, high) if is_new else []
        self._finish(axes, look, entries, self.x_label, is_new)

    @property
    def _measured(self) -> Array:
        """The x of the data on this curve, or else those at which other data see it."""
        given = [one.x for one in self.sets]
        return np.unique(np.concatenate(given)) if given else self.extent.sites

    def _mark_fixed(self, axes: Axes, look: Look, low: float, high: float) -> list[Any]:
        curve, pinned = self.extent.curve, self.extent.pinned
        x = pinned[(pinned >= low) & (pinned <= high)]
        x = x[curve.std(x) <= 1e-5 * curve.std([low, (low + high) / 2, high]).max()]
        if not len(x):
            return []
        style = {"color": look.colour, "markerfacecolor": "white", "zorder": 4, "clip_on": False}
        return axes.plot(x, curve(x), "D", markersize=5, label="fixed", **style)

    def _mark_extrapolation(self, axes: Axes, low: float, high: float) -> list[Any]:
        style: Any = {"facecolor": "none", "edgecolor": "0.8", "hatch": "///", "linewidth": 0}
        spans = [(low, min(self.extent.low, high)), (max(self.extent.high, low), high)]
        drawn = [axes.axvspan(a, b, zorder=0, **style) for a, b in spans if a < b]
        for span in drawn[:1]:
            span.set_label("extrapolation")
        return drawn[:1]


@dataclass
class ValuesPanel(Panel):
    """One data set beside its prediction, which exists only at its points."""

    distribution: Distribution

    def draw(self, axes: Axes, look: Look) -> None:
        (one,) = self.sets
        order = np.argsort(one.x, kind="stable")
        x = one.x[order]
        axes.set_xscale("log" if one.has_axis and prefers_logarithm(x) else "linear")
        # Without an order in x, or with one point, a line between the points would mean nothing.
        if not (one.has_axis and len(x) > 1):
            x, order = (x[:, None] + [-0.5, 0.5]).ravel(), order.repeat(2)
            axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        whole = Estimate(one.verdict.prediction[None], Samples(), one.x.shape)
        if with_bands := len(one.data) <= _MOST_POINTS_WITH_BANDS:
            whole = self.distribution.estimate(one.observation.values)
        estimate = Estimate(whole.members[:, order], whole.measure, x.shape)
        self._scale_y(axes, look, estimate.value, np.array(estimate.interval(0.95)))
        entries = axes.plot(x, estimate.value, color=look.colour, linewidth=1.2, label="prediction")
        entries += _draw_bands(axes, x, estimate, look) if with_bands else []
        self._finish(axes, look, entries, (one.data.x_label or "x") if one.has_axis else "row")


@dataclass
class SurfacePanel(Panel):
    """The mean of a function of two variables, and where it was measured."""

    curve: Curve
    sites: Array

    def draw(self, axes: Axes, look: Look) -> None:
        ends = zip(self.sites.min(axis=0), self.sites.max(axis=0), strict=True)
        grid = np.meshgrid(*(np.linspace(a, b if b > a else a + 1, 40) for a, b in ends))
        filled = axes.contourf(*grid, self.curve(np.stack(grid, axis=-1)), 16)
        axes.plot(*self.sites[: 10 * MOST_BARS].T, ".", color="white", markersize=3)
        axes.figure.colorbar(filled, ax=axes, label=as_label(self.name))
        axes.set(xlabel="x[0]", ylabel="x[1]")
