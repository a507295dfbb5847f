"""Data sets as they are drawn, and which of them lie on a curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.data.measurements import Data
from noansatz.model.evaluation import evaluate
from noansatz.model.expressions import Expression
from noansatz.model.observations import Observation
from noansatz.model.unknowns import written_out
from noansatz.output.figures import DATA_COLOURS, MARKERS, as_label
from noansatz.results.curve import Curve
from noansatz.results.measures import ONE_SIGMA
from noansatz.results.states import spread_indices
from noansatz.results.verdict import SetVerdict

MOST_BARS = 1000
_MOST_DOTS = 50_000


@dataclass(frozen=True, eq=False)
class Measured:
    """One data set, with the fit's verdict on it."""

    observation: Observation
    verdict: SetVerdict

    @property
    def data(self) -> Data:
        return self.observation.data

    @property
    def has_axis(self) -> bool:
        """Whether the data have one column of x. Otherwise they are drawn by row."""
        return self.data.x is not None and self.data.x.ndim == 1

    @property
    def x(self) -> Array:
        x = self.data.x
        return x if x is not None and self.has_axis else np.arange(1.0, len(self.data) + 1)

    @property
    def bars(self) -> Array:
        """(2, n) total errors below and above; Garwood's 68% interval for counts."""
        data = self.data
        if data.counts is not None:
            from scipy.special import gammaincinv

            assert data.point_error is not None
            tail, counts = (1 - ONE_SIGMA) / 2, data.counts
            low = np.where(counts > 0, gammaincinv(np.maximum(counts, 1), tail), 0)
            reach = np.array([counts - low, gammaincinv(counts + 1, 1 - tail) - counts])
            own = reach * data.point_error / np.sqrt(np.maximum(counts, 1))
        elif data.sides is not None:
            own = data.sides[::-1]
        else:
            own = np.tile(
                self.verdict.errors if data.point_error is None else data.point_error, (2, 1)
            )
        return np.hypot(own, np.linalg.norm(data.common_shifts, axis=0))

    def lies_on(self, curve: Curve) -> bool:
        """Whether the data measure this curve: two members agree with their prediction."""
        if not self.has_axis:
            return False
        prediction, rows = self.observation.prediction, spread_indices(len(self.data), 7)
        points = self.x[rows, None]

        def members(expression: Expression) -> Array:
            return evaluate(expression, curve.distribution.reader(points, slice(2)))

        if not prediction.is_curve and prediction.shape != self.x.shape:
            return False
        predicted = members(written_out(prediction))
        try:
            drawn = members(curve.expression)
        except InputError:
            return False
        predicted = predicted if prediction.is_curve else predicted[..., rows]
        return np.allclose(predicted, drawn, rtol=1e-9, atol=0)

    def _style(self, number: int, total: int) -> dict[str, Any]:
        return {
            "color": DATA_COLOURS[number % len(DATA_COLOURS)],
            "marker": MARKERS[number % len(MARKERS)],
            "markersize": 3.8 if total < 150 else 2.2 if total <= MOST_BARS else 1.2,
            "markeredgewidth": 0,
            "linestyle": "none",
            "alpha": 1 if total <= MOST_BARS else 0.4,
            "rasterized": total > MOST_BARS,
            "zorder": 3 if total <= MOST_BARS else 0.9,
        }

    @property
    def _shown(self) -> Array:
        """The rows that are drawn: of very many, an even selection and the outliers."""
        even = spread_indices(len(self.data), min(len(self.data), _MOST_DOTS))
        return np.union1d(even, np.array([one.row - 1 for one in self.verdict.outliers], int))

    def draw_points(self, axes: Axes, number: int, total: int) -> Any:
        """Draw set `number` of a panel that has `total` points, and return the legend's entry."""
        data, style = self.data, self._style(number, total)
        style["label"] = as_label(self.verdict.name)
        if total > MOST_BARS:
            return axes.plot(self.x[self._shown], data.y[self._shown], **style)[0]
        across = data.x_error if data.bins is None else abs(data.bins.T - self.x)
        return axes.errorbar(self.x, data.y, self.bars, across, elinewidth=0.8, **style)

    def draw_pulls(self, axes: Axes, number: int, total: int) -> None:
        pulls = self.verdict.pulls
        axes.plot(self.x[self._shown], pulls[self._shown], **self._style(number, total))
        rows = [outlier.row - 1 for outlier in self.verdict.outliers]
        axes.plot(self.x[rows], pulls[rows], "o", color="#c00000", fillstyle="none", markersize=9)
