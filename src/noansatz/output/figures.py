"""Matplotlib figures that leave its global state alone. Import this only in order to draw."""

import io
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import LogLocator, NullFormatter

from noansatz.data.errors import InputError, one_of
from noansatz.data.paths import as_path
from noansatz.output.files import FilePath, replacing
from noansatz.output.wording import printable

CURVE_COLOUR = "#1f5fa8"
DATA_COLOURS = ("#1a1a1a", "#d55e00", "#009e73", "#cc79a7", "#b8860b", "#6f4aa8", "#a02c2c")
MARKERS = "osD^v<>P"

# Without dates, the same fit gives the same file.
_METADATA: dict[str, Any] = {".pdf": {"CreationDate": None}, ".png": {}, ".svg": {"Date": None}}


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        return rendered(self, ".png", dpi=110)


def new_figure(width: float = 6.4, height: float = 4.8) -> Figure:
    """An empty figure; sizes in inches."""
    return Plot(figsize=(width, height), layout="constrained")


def styled(axes: Axes) -> Axes:
    """The axes with ticks as journals print them."""
    axes.minorticks_on()
    axes.tick_params(which="both", direction="in", top=True, right=True)
    return axes


def plain_ticks(axis: Axis) -> None:
    """On a logarithmic axis of everyday numbers, write 0.1 and 200, not powers of ten."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and 1e-3 < 4 * low < high < 2e4:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 60 * low else (1,)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())


def as_label(text: object) -> str:
    """A user's text for Matplotlib: valid $mathematics$ is typeset, all else shown as it is."""
    line = printable(text)
    if is_math_text(line):
        try:
            MathTextParser("path").parse(line)
        except ValueError, RecursionError:
            return line.replace("$", r"\$")
    return line


def figure_format(path: FilePath) -> str:
    """The suffix of a figure's file, checked."""
    if isinstance(path, Axes):
        raise InputError("give axes by keyword: plot(ax=ax)")
    return one_of("kind of figure", as_path(path).suffix.lower(), _METADATA)


def rendered(figure: Figure, suffix: str, dpi: int = 200) -> bytes:
    """The figure as a PDF, PNG or SVG file."""
    stream = io.BytesIO()
    figure.savefig(stream, format=suffix[1:], dpi=dpi, metadata=_METADATA[suffix])
    return stream.getvalue()


def save_figure(figure: Figure, path: FilePath | None) -> Figure:
    """The figure; given a path, it is written in the format of the suffix, wholly or not at all."""
    if path is not None:
        content = rendered(figure, figure_format(path))
        with replacing(path) as stream:
            stream.write(content)
    return figure
