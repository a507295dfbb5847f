"""A curve that knows its fit, and so can be drawn and exported."""

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from noansatz.model.expressions import Expression
from noansatz.model.unknowns import Function
from noansatz.output.files import FilePath
from noansatz.results.curve import Curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from noansatz.api.result import Fit


class FittedCurve(Curve):
    """A function of a fit, or a curve made from its functions."""

    def __init__(self, fit: Fit, expression: Expression) -> None:
        super().__init__(fit.distribution, expression)
        self._source = fit
        self._function = expression if isinstance(expression, Function) else None
        self._label = self._function.name if self._function else "curve"

    def __repr__(self) -> str:
        return f"<Curve {self._label!r}>"

    @property
    def _fit(self) -> Fit:
        return self._source

    @property
    def _shown(self) -> dict[str, Curve]:
        """What plots and exports hold, by name."""
        return {self._label: self}

    @property
    def _is_function(self) -> bool:
        return self._function is not None

    def _sibling(self, expression: Expression) -> FittedCurve:
        return FittedCurve(self._fit, expression)

    def derivative(self, order: int = 1) -> FittedCurve:
        """The exact derivative by x."""
        curve = self._sibling(self.expression.derivative(order))
        curve._label = next(iter(self._shown)) + "'" * order
        return curve

    def plot(
        self,
        path: FilePath | None = None,
        *,
        ax: "Axes | None" = None,  # noqa: UP037 - so that inspect.signature works
        x_range: tuple[float, float] | None = None,
        x_scale: str | None = None,
        y_scale: str | None = None,
        x_label: str | None = None,
        y_label: str | None = None,
        color: Any = None,
        label: str | None = None,
        data: bool = True,
        pulls: bool = True,
    ) -> Any:
        """Draw the mean, its 68% and 95% bands, the data and their pulls; returns the figure.

        Args:
            path: A .pdf, .svg or .png file to write.
            ax: Matplotlib axes to draw one curve on, without pulls, in place of a new figure.
            x_range: By default a little more than the data cover.
            x_scale, y_scale: "linear" or "log"; by default whichever shows the data better.
            color, label: Of the curve, to tell it from others on the same axes.
            data, pulls: False leaves them out.
        """
        from noansatz.output.figures import save_figure
        from noansatz.output.plots.arrangement import arranged, draw_on, panels_of
        from noansatz.output.plots.panels import Look

        fit, look = self._fit, Look(x_range, x_scale, y_scale, x_label, y_label, color, label, data)
        every_set = self is fit and data and (ax is None or not self._shown)
        panels = panels_of(self._shown, fit.solution, fit.verdict, every_set)
        if ax is not None:
            draw_on(ax, panels, look)
        figure: Any = arranged(panels, look, pulls) if ax is None else ax.figure.figure
        return save_figure(figure, path)

    def export(
        self,
        path: FilePath,
        name: str | None = None,
        *,
        x: ArrayLike | None = None,
        x_range: tuple[float, float] | None = None,
        formula: bool = False,
    ) -> None:
        """Write code (.h, .hpp, .f90, .py), a table with its covariance (.csv, .json) or .tex.

        Args:
            name: Of the function in code; by default the file's.
            x: The points of a table; by default a grid over the data.
            x_range: Code returns NaN outside it. By default the data's, and a tenth more.
            formula: For LaTeX, a Chebyshev series in place of a table.
        """
        from noansatz.output.exports.exporting import Exporter

        fit = self._fit
        family = fit._shown if self._is_function else self._shown
        exporter = Exporter(self._shown, family, fit.solution.problem, fit.verdict)
        exporter.write(path, name, x, x_range, formula)
