"""Which panels a fit has, and how they share a figure."""

import math
from collections.abc import Mapping
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from noansatz.data.errors import InputError
from noansatz.output.extent import extent_of
from noansatz.output.figures import as_label, new_figure
from noansatz.output.plots.measured import Measured
from noansatz.output.plots.panels import CurvePanel, Look, Panel, SurfacePanel, ValuesPanel
from noansatz.results.curve import Curve
from noansatz.results.solution import Solution
from noansatz.results.verdict import Verdict


def panels_of(
    curves: Mapping[str, Curve], solution: Solution, verdict: Verdict, every_set: bool
) -> list[Panel]:
    """A panel for each curve, with the data on it; with `every_set`, more for the other data."""
    problem, distribution = solution.problem, solution.distribution
    pairs = zip(problem.observations, verdict.sets, strict=True)
    waiting = [Measured(*pair) for pair in pairs]
    labels = [o.data.x_label for o in problem.observations if o.prediction.is_curve]

    def curve_panel(name: str, curve: Curve) -> Panel:
        sets = [one for one in waiting if one.lies_on(curve)]
        waiting[:] = [one for one in waiting if one not in sets]
        x_label = next(filter(None, [*(one.data.x_label for one in sets), *labels]), "x")
        return CurvePanel(name, extent_of(curve, problem, verdict), x_label, sets=sets)

    panels = []
    for name, curve in curves.items():
        if curve.columns == 1:
            panels.append(curve_panel(name, curve))
        elif curve.columns == 2:
            sites = problem.layout.sites[problem.layout.functions.index(curve.cores[0].function)]
            panels.append(SurfacePanel(name, curve, sites))
    while every_set and waiting:
        first = waiting[0]
        name, prediction = first.verdict.name, first.observation.prediction
        if prediction.is_curve and first.lies_on(curve := Curve(distribution, prediction)):
            panels.append(curve_panel(name, curve))
        else:
            panels.append(ValuesPanel(name, distribution, sets=[waiting.pop(0)]))
    if not panels:
        raise InputError("a curve of more than two variables cannot be drawn; plot the whole fit")
    return panels


def arranged(panels: list[Panel], look: Look, pulls: bool) -> Figure:
    """A new figure with the panels in a grid, and their pulls below them."""
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    rows = math.ceil(len(panels) / columns)
    with_pulls = [pulls and look.data and bool(panel.sets) for panel in panels]
    width = 6.4 if columns == 1 else 5.2
    figure = new_figure(width * columns, (4.9 if any(with_pulls) else 4.2) * rows)
    cells = figure.add_gridspec(rows, columns)
    drawn = []
    for index, panel in enumerate(panels):
        if not with_pulls[index]:
            drawn.append(figure.add_subplot(cells[index]))
            panel.draw(drawn[-1], look)
            continue
        pair = cells[index].subgridspec(2, 1, height_ratios=(4, 1), hspace=0)
        upper = figure.add_subplot(pair[0])
        lower = figure.add_subplot(pair[1], sharex=upper)
        panel.draw(upper, look)
        panel.draw_pulls(lower)
        lower.set_xlabel(upper.get_xlabel())
        upper.set_xlabel("")
        upper.tick_params(which="both", labelbottom=False)
        upper.xaxis.offsetText.set_visible(False)
        figure.align_ylabels([upper, lower])
        drawn.append(upper)
    if len({axes.get_ylabel() for axes in drawn}) < len(drawn):
        for axes, panel in zip(drawn, panels, strict=True):
            axes.set_title(as_label(panel.name))
    return figure


def draw_on(axes: Axes, panels: list[Panel], look: Look) -> None:
    """Draw on the user's axes, which hold one panel."""
    if not isinstance(axes, Axes):
        raise InputError(f"ax= takes one set of Matplotlib's axes, not {axes!r:.60}")
    if len(panels) > 1:
        raise InputError(f"ax= takes one curve: write fit[{panels[0].name!r}].plot(ax=ax)")
    x_scale, y_scale = (
        chosen or ("log" if axis.get_scale() == "log" else None)
        for chosen, axis in ((look.x_scale, axes.xaxis), (look.y_scale, axes.yaxis))
    )
    before = [axes.get_xlim(), axes.get_ylim()]
    free = [axes.get_autoscalex_on(), axes.get_autoscaley_on()]
    panels[0].draw(axes, replace(look, x_scale=x_scale, y_scale=y_scale))
    # Limits that the user set are kept, and the others go on following what is drawn later.
    after = [axes.get_xlim(), axes.get_ylim()]
    axes.set_xlim((after if free[0] else before)[0], auto=free[0])
    axes.set_ylim((after if free[1] else before)[1], auto=free[1])
