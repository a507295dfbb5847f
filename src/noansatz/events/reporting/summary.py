"""The findings in words, and as data."""

from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.readers.table import listed
from noansatz.events.judging.measured import Measured
from noansatz.events.judging.shapes import Agreement, Overtraining, Sculpting
from noansatz.events.reading.events import Events
from noansatz.events.reporting import tables
from noansatz.events.reporting.findings import Findings
from noansatz.events.weights import effective_count
from noansatz.output.plain import as_data
from noansatz.output.summary import Summary, summary_text
from noansatz.output.wording import counted

_SIGNIFICANT, _ALARMING = 0.05, 0.01
_NOTABLE_SCULPTING, _FEW_REPEATS = 0.05, 1.2
_MOST_NAMED, _FEWEST_EFFECTIVE = 40, 25


def _headline(found: Findings) -> str:
    key = "auc" if found.comparison.events.is_binary else "rmse"
    figure = f"{key.upper()} {found.methods[found.best].figures[key]}"
    if len(found.methods) == 1:
        return f"{found.best}: {figure}."
    gains = {name: one.behind_best for name, one in found.methods.items() if one.behind_best}
    tied = [name for name, gain in gains.items() if gain.p_value >= _SIGNIFICANT]
    lead = f"over {', '.join(tied)} is not significant" if tied else "is significant"
    return f"Best: {found.best}, with {figure}. Its lead {lead}."


def _warnings(found: Findings) -> tuple[str, ...]:
    warnings = [
        f"a cut on {found.best} shapes {name} in the background (KS {one.distance:.2f}), and could "
        "fake a peak there."
        for name, one in found.methods[found.best].sculpting.items()
        if one.p_value < _ALARMING and one.distance > _NOTABLE_SCULPTING
    ]
    for title, w in _weights(found).items():
        if (count := effective_count(w)) < _FEWEST_EFFECTIVE:
            warnings.append(f"{title.lower()}: only {count:.0f} effective; the errors are rough.")
    data = found.data
    if data and (data.joint.interval(1 - _ALARMING)[0] > 0.5 or data.score.p_value < _ALARMING):
        warnings.append("the data differ from the simulation, so these figures may not hold.")
    return tuple(warnings)


def _weights(found: Findings) -> dict[str, Array]:
    events = found.comparison.events
    if not events.is_binary:
        return {"Events": events.weights}
    return {"Signal": events.weights[events.y], "Background": events.weights[~events.y]}


def _facts(found: Findings) -> list[str]:
    events, facts = found.comparison.events, []
    for title, w in _weights(found).items():
        weighted = f", of weight {w.sum():.5g}, {effective_count(w):,.0f} effective"
        negative = f", {(w < 0).mean():.1%} negative" * bool((w < 0).any())
        facts.append(f"{title}: {len(w):,}{weighted * bool((w != 1).any())}{negative}.")
    folds = found.comparison.entries[found.best].model.folds
    rule = "a hash of the inputs" if events.numbers is None else events.event_name or "number"
    facts.append(f"{counted(len(events.inputs), 'input')}: {listed(events.inputs, _MOST_NAMED)}.")
    facts += [f"Every event is scored out of fold; {folds} folds go by {rule}.", *events.notes]
    for name, entry in found.comparison.entries.items():
        model = entry.model.trained[0]
        if model.facts_["events"] == model.method_.most_events:
            facts.append(f"{name} trains on {model.method_.most_events:,} of the events.")
        if curve := model.complexity_:
            facts.append(f"For {name}, tuning in fold 0 chose {curve.name} = {curve.best}.")
    if found.data is not None:
        facts.append(
            f"Trees tell data from simulation with AUC {found.data.joint}; agreement is 0.5."
        )
    return facts


def _rows_to_an_event(events: Events) -> float:
    """The mean over rows. The two classes may be numbered apart."""
    if events.numbers is None or (events.origin and events.origin.by_entry):
        return 1.0
    classes = (events.y, ~events.y) if events.is_binary else (slice(None),)
    counts = [np.unique(events.numbers[rows], return_counts=True)[1] for rows in classes]
    return float(sum(one @ one for one in counts) / len(events))


def _notes(found: Findings) -> tuple[str, ...]:
    notes = ["Errors are those of the test events, for the models as they were trained."]
    if (rows := _rows_to_an_event(found.comparison.events)) > _FEW_REPEATS:
        notes.append(
            f"They treat rows as independent, but {rows:.1f} share an event number on average. "
            f"If those are alike, errors are up to {rows**0.5:.1f} times too small."
        )
    if len(found.methods) > 1:
        notes.append("Differences are paired, and their p allows for all the pairs.")
    if found.comparison.events.is_binary:
        notes.append("In 'misclassified' both classes count equally.")
        notes.append("A significance's cut is chosen on half the events and judged on the rest.")
        if lacking := [name for name, one in found.methods.items() if not one.significance]:
            notes.append(f"Too little effective background for that of {', '.join(lacking)}.")
    if found.comparison.events.spectators and (
        unchecked := [name for name, one in found.methods.items() if not one.sculpting]
    ):
        notes.append(f"Sculpting is not checked for {', '.join(unchecked)}: there is no such cut.")
    return tuple(notes)


def summarise(found: Findings, *more_tables: Any) -> Summary:
    kinds = (tables.merits, tables.costs, tables.significances, *more_tables)
    shown = [table for kind in kinds if (table := kind(found)).rows]
    return Summary(_headline(found), _warnings(found), _facts(found), shown, _notes(found))


def findings_text(found: Findings) -> str:
    checks = tables.overtraining, tables.sculpting, tables.importance, tables.shifts, tables.data
    return summary_text(summarise(found, *checks))


def findings_data(found: Findings) -> Any:
    """As strict JSON holds them."""
    events, methods = found.comparison.events, {}
    for name, one in found.methods.items():
        entry = found.comparison.entries[name]
        methods[name] = one.figures | {k: v for k, v in vars(one).items() if k != "figures"}
        methods[name] |= {k: getattr(entry, k) for k in ("training_seconds", "applying_seconds")}
    whole = {"best": found.best, "events": len(events), "inputs": events.inputs, "methods": methods}
    whole |= {"warnings": _warnings(found), "facts": _facts(found)}
    whole |= {
        key: getattr(found, key) for key in ("importance", "shifts", "data", "learning_curve")
    }
    return as_data(_plain(whole))


_FIELDS: dict[type, tuple[str, ...]] = {
    Measured: ("value", "error"),
    Agreement: ("distance", "p_value"),
    Overtraining: ("signal", "background", "auc_gap", "p_value"),
    Sculpting: ("cut", "distance", "divergence", "p_value"),
}


def _plain(value: Any) -> Any:
    if names := _FIELDS.get(type(value)) or getattr(value, "_fields", None):
        value = {name: getattr(value, name) for name in names}
    return {key: _plain(item) for key, item in value.items()} if isinstance(value, dict) else value
