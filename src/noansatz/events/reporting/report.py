"""The findings as one HTML file."""

import sys
from html import escape

from noansatz.events.judging.regression import Residuals
from noansatz.events.reporting import plots, tables
from noansatz.events.reporting.findings import Findings, has_relative
from noansatz.events.reporting.summary import summarise
from noansatz.output.files import FilePath, write_text
from noansatz.output.markup import as_html, summary_html, table_html
from noansatz.output.origin import present_origin
from noansatz.output.page import figures_html, hint_html, page
from noansatz.output.summary import Table

_MOST_DATA_FIGURES = 4


def write_report(found: Findings, path: FilePath, command: str | None = None) -> None:
    is_binary = found.comparison.events.is_binary
    sections = {
        "Verdict": summary_html(summarise(found)),
        "Separation": _separation(found) if is_binary else "",
        "Residuals": "" if is_binary else _residuals(found),
        "Overtraining": _overtraining(found),
        "Sculpting": _sculpting(found),
        "Inputs": _inputs(found),
        "Data": _data(found),
        "Learning": _learning(found),
        "Repeating": _repeating(found, command),
    }
    write_text(path, page("Signal against background" if is_binary else "Regression", sections))


def _table(table: Table, hint: str) -> str:
    return table_html(table) + hint_html(as_html(hint)) if table.rows else ""


def _separation(found: Findings) -> str:
    scores = {name: found.comparison[name] for name in found.methods}
    return figures_html(
        {
            "The ROC curves": plots.roc_figure(scores),
            "The same, for tight cuts": plots.roc_figure(scores, is_logarithmic=True),
            f"The calibration of {found.best}": plots.calibration_figure(scores[found.best]),
        }
    )


def _residuals(found: Findings) -> str:
    events, entries, figures = found.comparison.events, found.comparison.entries, {}
    for relative in (False, True)[: 1 + has_relative(events)]:
        residuals = {
            name: Residuals(entries[name].scores, events.y, events.weights, relative=relative)
            for name in found.methods
        }
        for figure in ("bias", "resolution"):
            caption = f"The {'relative ' * relative}{figure}, in bins of the truth"
            figures[caption] = plots.binned_figure(residuals, figure)
    hint = "Even the best estimate leans towards the mean at both ends of the truth's range."
    return figures_html(figures) + hint_html(hint)


def _overtraining(found: Findings) -> str:
    hint = (
        "A model may do better on its training events and still be the best on others. "
        "All other figures of this report come from events that the model did not see."
    )
    figures = {
        f"{name}: the model of fold 0": plots.overtraining_figure(one.overtraining)
        for name, one in list(found.methods.items())[:2]
        if one.overtraining
    }
    return _table(tables.overtraining(found), hint) + figures_html(figures)


def _sculpting(found: Findings) -> str:
    checks = found.methods[found.best].sculpting.items()
    figures = {
        f"{name}, with {found.best}": plots.sculpting_figure(name, one) for name, one in checks
    }
    hint = f"The background, before and after the cut that rejects {found.questions.rejection:g}."
    return _table(tables.sculpting(found), hint) + figures_html(figures)


def _inputs(found: Findings) -> str:
    shifts = _table(tables.shifts(found), f"For {found.best}. A cut stays where it was.")
    if not found.importance:
        return shifts
    figure = plots.importance_figure(
        dict(list(found.importance.items())[: tables.MOST_INPUTS]),
        tables.importance(found).header[1],
    )
    return figures_html({f"What shuffling each input costs {found.best}": figure}) + shifts


def _data(found: Findings) -> str:
    tests = list(tables.data_tests(found).items())[:_MOST_DATA_FIGURES]
    probability = found.data.score if found.data and found.comparison.events.is_binary else None
    figures = {name: plots.data_figure(name, test, test is probability) for name, test in tests}
    hint = "Shapes are compared. The simulation is all the labelled events of fold 0, weighted."
    return figures_html(figures) + _table(tables.data(found), hint)


def _learning(found: Findings) -> str:
    curves = {f"Would more events help {found.best}?": found.learning_curve}
    for name, entry in found.comparison.entries.items():
        curves[f"The complexity of {name}"] = entry.model.trained[0].complexity_
    return figures_html({k: plots.error_curve_figure(one) for k, one in curves.items() if one})


def _repeating(found: Findings, command: str | None) -> str:
    choices = []
    for model in (entry.model.trained[0] for entry in found.comparison.entries.values()):
        facts = (f"{k} {v:.7g}" for k, v in model.facts_.items() if not isinstance(v, dict))
        choices.append(f"{model.method_!r}: {', '.join(facts)}")
    learners = [sys.modules[name] for name in ("sklearn", "lightgbm") if name in sys.modules]
    versions = present_origin().versions | {one.__name__: one.__version__ for one in learners}
    blocks = {
        "The command:": command,
        "The inputs, in order:": ", ".join(found.comparison.events.inputs),
        "The methods, and what they chose in fold 0:": "\n".join(choices),
        "Made with:": ", ".join(map(" ".join, versions.items())),
    }
    return "".join(f"<p>{k}</p><pre>{escape(text)}</pre>" for k, text in blocks.items() if text)
