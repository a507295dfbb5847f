"""Form factors beside the data and other fits. Import this only in order to draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from noansatz.nucleon.datasets import Q2_LABEL
from noansatz.nucleon.fitting import FittedFormFactors
from noansatz.nucleon.interface import FormFactors
from noansatz.nucleon.measurements import CROSS_SECTION, Measurement
from noansatz.nucleon.sources import form_factors
from noansatz.nucleon.world import world_data
from noansatz.output.figures import (
    CURVE_COLOUR,
    DATA_COLOURS,
    as_label,
    new_figure,
    plain_ticks,
    save_figure,
    styled,
)
from noansatz.output.files import FilePath

_Q2 = np.geomspace(0.003, 60, 300)
_PANELS = {
    "GEp_over_dipole": (r"$G_{Ep}/G_D$", -0.4, 1.2),
    "GMp_over_dipole": (r"$G_{Mp}/\mu_p G_D$", 0.5, 1.15),
    "ratio_p": (r"$\mu_p G_{Ep}/G_{Mp}$", -0.4, 1.2),
    CROSS_SECTION: ("$ep$ cross section / prediction", 0.8, 1.2),
    "GEn": (r"$G_{En}$", -0.005, 0.09),
    "GMn_over_dipole": (r"$G_{Mn}/\mu_n G_D$", 0.4, 1.2),
}
_DASHES = ("--", "-.", ":")


def comparison(own: FormFactors, compare: Sequence[Any], path: FilePath | None) -> Figure:
    given = [compare] if isinstance(compare, str | FormFactors) else compare
    others = [one if isinstance(one, FormFactors) else form_factors(one) for one in given]
    measurements = own.measurements if isinstance(own, FittedFormFactors) else world_data()
    figure = new_figure(10, 10)
    for axes, (name, (label, *ends)) in zip(
        figure.subplots(3, 2).flat, _PANELS.items(), strict=True
    ):
        styled(axes).set(xscale="log", xlim=_Q2[[0, -1]], ylim=ends, xlabel=Q2_LABEL, ylabel=label)
        plain_ticks(axes.xaxis)
        if name == CROSS_SECTION and {"GEp", "GMp"} <= set(own.names):
            _draw_cross_sections(axes, own, measurements)
        elif name != CROSS_SECTION:
            _draw_curves(axes, name, own, others)
            for one in (one for one in measurements if one.quantity == name):
                _draw_points(axes, one.q2, one.data.y, one.data.error)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return save_figure(figure, path)


def _draw_points(axes: Axes, q2: Any, y: Any, error: Any, alpha: float = 0.6) -> None:
    axes.errorbar(q2, y, error, fmt="o", color=DATA_COLOURS[0], ms=2, lw=0.6, alpha=alpha)


def _draw_curves(axes: Axes, name: str, own: FormFactors, others: list[FormFactors]) -> None:
    if name in own.names:
        values = own[name].at(_Q2)
        for ends in (values.interval(), values.interval(0.95)):
            axes.fill_between(_Q2, *ends, color=CURVE_COLOUR, alpha=0.2, lw=0)
        label = as_label(own.name) + ", with its 68% and 95% bands" * bool(own[name].std(1.0))
        axes.plot(_Q2, values.value, color=CURVE_COLOUR, label=label, zorder=4)
    for k, other in enumerate(others):
        if name in other.names:
            colour, label = DATA_COLOURS[1 + k % 6], as_label(other.name)
            axes.plot(_Q2, other[name](_Q2), _DASHES[k % 3], color=colour, label=label, zorder=3)


def _draw_cross_sections(axes: Axes, own: FormFactors, measurements: Sequence[Measurement]) -> None:
    fitted = own.verdict.sets if isinstance(own, FittedFormFactors) else ()
    for k, one in enumerate(measurements):
        if one.quantity == CROSS_SECTION:
            assert one.data.x is not None
            expected = fitted[k].prediction if fitted else own.rosenbluth(*one.data.x.T).value
            _draw_points(axes, one.q2, one.data.y / expected, one.data.point_error / expected, 0.3)
    axes.axhline(1, color=CURVE_COLOUR, zorder=4)
    note = "with the fitted normalisations" if fitted else "with the published normalisations"
    axes.text(0.03, 0.04, note, transform=axes.transAxes, fontsize="small")
