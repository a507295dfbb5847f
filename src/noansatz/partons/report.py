"""The general report, with the figures and tables of a parton fit in place of its curves."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from noansatz.output.markup import table_html
from noansatz.output.page import figures_html
from noansatz.output.plots.arrangement import arranged, panels_of
from noansatz.output.plots.panels import Look
from noansatz.output.report import Report
from noansatz.partons.plots import distributions_figure, exponents_figure
from noansatz.partons.summary import tables

if TYPE_CHECKING:
    from noansatz.partons.result import PartonFit


@dataclass(frozen=True, kw_only=True)
class PartonReport(Report):
    fit: PartonFit

    def _curves(self) -> str:
        fit = self.fit
        wide = {
            f"The {basis} basis{', over the reference' * ratio}": distributions_figure(
                fit, basis, ratio
            )
            for basis in ("flavour", "evolution")
            for ratio in (False, True)
            if not ratio or fit.setting.reference is not None
        }
        wide["Effective exponents at small x"] = exponents_figure(fit, 0)
        wide["Effective exponents at large x"] = exponents_figure(fit, 1)
        data = {
            f"{panel.name} against theory": arranged([panel], Look(), pulls=True)
            for panel in panels_of({}, self.solution, self.verdict, every_set=True)
        }
        parts = [*map(table_html, tables(fit)), *(figures_html({k: v}) for k, v in wide.items())]
        return "".join([*parts, figures_html(data)])
