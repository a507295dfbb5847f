"""One HTML file about a fit, with no script and nothing to fetch."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from html import escape
from typing import Any

import numpy as np

from noansatz.data.errors import InputError
from noansatz.model.unknowns import Function
from noansatz.output.evidence_plots import plot_search
from noansatz.output.extent import Extent, extent_of, spaced
from noansatz.output.markup import summary_html, table_html
from noansatz.output.origin import Origin
from noansatz.output.page import figures_html, hint_html, page
from noansatz.output.plots.arrangement import arranged, panels_of
from noansatz.output.plots.diagnostics import correlation_figure, pulls_figure, shifts_figure
from noansatz.output.plots.panels import Look
from noansatz.output.summary import Table, estimates_table, shifts_table, summarise
from noansatz.output.training import plot_training
from noansatz.results.budget import error_budget
from noansatz.results.curve import Curve
from noansatz.results.estimate import Estimate
from noansatz.results.evidence_record import EvidenceRecord
from noansatz.results.rounding import with_error
from noansatz.results.solution import Solution
from noansatz.results.training_record import TrainingRecord
from noansatz.results.verdict import Verdict

_BUDGET_POINTS = 5
_MOST_SOURCES = 10
_MOST_CORRELATED = 4
_SCRIPT = """import noansatz as na

saved = na.load("result.fit")
problem = saved.solution.problem
fit = na.fit(
    problem.observations, constraints=problem.constraints, method=saved.method, seed=saved.seed
)"""


@dataclass(frozen=True)
class Report:
    """What a report tells of.

    Attributes:
        results: Further quantities to list, by name.
    """

    curves: Mapping[str, Curve]
    solution: Solution
    verdict: Verdict
    origin: Origin
    method: Any
    seed: int
    results: Mapping[str, Estimate]

    def __post_init__(self) -> None:
        results = self.results.values() if isinstance(self.results, Mapping) else [None]
        if not all(isinstance(one, Estimate) for one in results):
            raise InputError("give results as estimates by name: {'area': fit.integral(0, 1)}")

    def page(self, title: str | None) -> str:
        names = [one.name for one in self.verdict.sets]
        title = title or f"Fit of {', '.join(names) if len(names) < 4 else f'{len(names)} sets'}"
        extents = {
            name: extent_of(curve, self.solution.problem, self.verdict)
            for name, curve in self.curves.items()
            if curve.columns == 1
        }
        results = table_html(estimates_table("result", self.results)) if self.results else ""
        sections = {
            "Verdict": summary_html(summarise(self.verdict)) + results,
            "Curves": self._curves(),
            "Errors": "".join(self._budget(name, extent) for name, extent in extents.items()),
            "Correlations": self._correlations(extents),
            "Systematics": self._systematics(),
            "Diagnostics": self._diagnostics(),
            "Repeating": self._repeating(),
        }
        return page(str(title), sections)

    def _curves(self) -> str:
        panels = panels_of(self.curves, self.solution, self.verdict, every_set=True)
        hint = (
            "Points are drawn as measured, with their total errors. A pull is the point minus "
            "the prediction, after fitted shifts, over the point's own error."
        )
        figures = {
            f"Figure {number}: {panel.name}": arranged([panel], Look(), pulls=True)
            for number, panel in enumerate(panels, 1)
        }
        return figures_html(figures) + hint_html(hint)

    def _budget(self, name: str, extent: Extent) -> str:
        ends = spaced(
            *extent.widened(0, extent.is_logarithmic), 2 * _BUDGET_POINTS + 1, extent.is_logarithmic
        )
        x = np.unique(ends[1::2])
        estimate = extent.curve.at(x)
        budget = error_budget(self.solution, estimate)
        shares = {
            key: (part / np.maximum(estimate.std, 1e-300)) ** 2 for key, part in budget.items()
        }
        ranked = sorted(shares.items(), key=lambda item: -item[1].max())
        if rest := ranked[_MOST_SOURCES:]:
            ranked[_MOST_SOURCES:] = [(f"{len(rest)} others", sum(share for _, share in rest))]
        rows = [
            (name, *map(with_error, estimate.value, estimate.std, strict=True)),
            *((source, *(f"{part:.0%}" for part in share)) for source, share in ranked),
        ]
        table = Table(("at x =", *(f"{point:.12g}" for point in x)), rows)
        return table_html(table) + hint_html("The value, and each source's share of its variance.")

    def _correlations(self, extents: dict[str, Extent]) -> str:
        apart = len(extents) > _MOST_CORRELATED
        groups = [{name: one} for name, one in extents.items()] if apart else [extents]
        caption = "The correlation between the values of {} at any two x"
        return figures_html(
            {
                caption.format(", ".join(group)): correlation_figure(group)
                for group in groups
                if group
            }
        )

    def _systematics(self) -> str:
        shifts = list(self.verdict.shifts)
        if not shifts:
            return "<p>The data have no named systematics or normalisations.</p>"
        caption = "Grey: one and two stated errors. A short bar means that the fit constrains it"
        return figures_html({caption: shifts_figure(shifts)}) + table_html(shifts_table(shifts))

    def _diagnostics(self) -> str:
        rows: list[tuple[str, ...]] = [
            (key.replace("_", " "), f"{value:.0f}" if value % 1 == 0 else f"{value:.4g}")
            for key, value in self.verdict.figures.items()
        ]
        caption = "Pulls are a little narrower than normal, since the fit follows the points"
        table = table_html(Table((f"the {self.verdict.method} method", ""), rows)) if rows else ""
        figures = {caption: pulls_figure(self.verdict)}
        if isinstance(self.solution.diagnostics.record, EvidenceRecord):
            figures["The search over sizes and starts"] = plot_search(self)
        if isinstance(self.solution.diagnostics.record, TrainingRecord):
            figures["The training of the replicas"] = plot_training(self.solution.diagnostics)
        return figures_html(figures) + table

    def _repeating(self) -> str:
        blocks = {
            "The command:": self.origin.command,
            "Its run card:": self.origin.card,
            "The functions:": "\n".join(map(_declared, self.solution.problem.functions)),
            "The method:": f"{_spelt(self.method)}, seed={self.seed}",
            "A saved fit holds its data and model, so this fits them again:": _SCRIPT,
            "Made with:": ", ".join(map(" ".join, self.origin.versions.items())),
        }
        return "".join(f"<p>{k}</p><pre>{escape(text)}</pre>" for k, text in blocks.items() if text)


def _spelt(method: Any) -> str:
    """A method with the options that are not its defaults."""
    options = [(f.name, repr(getattr(method, f.name)), repr(f.default)) for f in fields(method)]
    chosen = (f"{name}={value}" for name, value, default in options if value != default)
    return f"{type(method).__name__}({', '.join(chosen)})"


def _declared(function: Function) -> str:
    plain = Function()
    keys = ("positive", "domain", "x_scale", "y_scale", "x_floor")
    options = {k: getattr(function, k) for k in keys if getattr(function, k) != getattr(plain, k)}
    facts = [f"{key}={value!r}" for key, value in options.items()]
    facts += [f"fixed to {value:g} at x = {x.squeeze()}" for x, value in function.fix]
    facts += ["with a factor or a baseline"] * (len(function.whole.nodes) > 1)
    return f"{function.name}: {', '.join(facts) or 'no options'}"
