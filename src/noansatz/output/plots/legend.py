"""A place for the legend where it hides nothing."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.legend import Legend

from noansatz.data.arrays import Array

_MARGIN = 0.03
_MOST_STRETCH = 1.7
_CORNERS = [(v, h) for h in ("right", "left", "center") for v in ("upper", "lower")]


def make_room(axes: Axes, legend: Legend) -> None:
    """Move the legend to where the y axis must grow least for it, and let the axis grow."""
    width, height = np.divide(legend.get_window_extent().size, axes.bbox.size) + _MARGIN
    x, y = _drawn_points(axes).T
    centres = {"left": width / 2, "center": 0.5, "right": 1 - width / 2}

    def stretch(corner: tuple[str, str]) -> float:
        reach = (y if corner[0] == "upper" else 1 - y)[abs(x - centres[corner[1]]) <= width / 2]
        return max(reach.max(initial=0) / max(1 - height, 0.1), 1)

    corner = min(_CORNERS, key=stretch)
    legend.set(loc=" ".join(corner))
    growth = min(stretch(corner), _MOST_STRETCH)
    ends = [(0, 0), (0, growth)] if corner[0] == "upper" else [(0, 1 - growth), (0, 1)]
    axes.set_ylim(*(axes.transAxes + axes.transData.inverted()).transform(ends)[:, 1])


def _drawn_points(axes: Axes) -> Array:
    """(n, 2) corners of lines, bars and bands, as fractions of the axes."""
    parts = [np.asarray(line.get_xydata()) for line in axes.lines]
    parts += [np.asarray(path.vertices) for one in axes.collections for path in one.get_paths()]
    points = (axes.transData + axes.transAxes.inverted()).transform(np.vstack(parts))
    return points[(abs(points - 0.5) <= 0.5).all(axis=1)]
