"""The findings in tables."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from noansatz.data.arrays import Array
from noansatz.events.judging.shapes import Agreement
from noansatz.events.reporting.findings import Findings
from noansatz.output.summary import Table

MOST_INPUTS = 25


def _table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> Table:
    return Table(tuple(header), [tuple(map(str, row)) for row in rows])


def _chance(p: float) -> str:
    return "≤ 0.001" if p <= 0.001 else f"{p:.3f}"


def _cut(cut: float, scores: Array) -> str:
    """With enough digits to select the same events."""
    texts = (f"{cut:.{digits}g}" for digits in range(4, 18))
    return next(text for text in texts if ((scores >= float(text)) == (scores >= cut)).all())


def merits(found: Findings) -> Table:
    titles = {
        "auc": "AUC",
        "rmse": "RMSE",
        "efficiency": f"eff. at rej. {found.questions.rejection:g}",
        "rejection": f"rej. at eff. {found.questions.efficiency:g}",
        "misclassification": "misclassified",
    }
    header = (titles.get(key, key.replace("_", " ")) for key in found.methods[found.best].figures)
    return _table(
        ("method", *header), ((n, *one.figures.values()) for n, one in found.methods.items())
    )


def costs(found: Findings) -> Table:
    rows, rivalry = [], ("behind the best", "p") * (len(found.methods) > 1)
    for name, one in found.methods.items():
        entry, gain = found.comparison.entries[name], one.behind_best
        paired = (gain.size, _chance(gain.p_value)) if gain else ("–", "–")
        times = f"{entry.training_seconds:.2f}", f"{1e6 * entry.applying_seconds:.1f}"
        rows.append((name, *paired[: len(rivalry)], *times))
    return _table(("method", *rivalry, "CPU s to train", "µs to apply"), rows)


def significances(found: Findings) -> Table:
    rows = (
        (
            name,
            s.z,
            _cut(s.cut, found.comparison.entries[name].scores),
            *(f"{v:.4g}" for v in (s.signal, s.background)),
            round(s.effective_background),
        )
        for name, one in found.methods.items()
        if (s := one.significance)
    )
    return _table(("method", "significance", "score ≥", "signal", "background", "effective"), rows)


def overtraining(found: Findings) -> Table:
    if not found.comparison.events.is_binary:
        errors = ((n, one.training_rmse, one.figures["rmse"]) for n, one in found.methods.items())
        return _table(("method", "RMSE in training", "in the test"), errors)
    rows = (
        (
            name,
            o.auc_gap,
            f"{o.signal.distance:.3f}",
            f"{o.background.distance:.3f}",
            _chance(o.p_value),
        )
        for name, one in found.methods.items()
        if (o := one.overtraining)
    )
    return _table(("method", "AUC, training − test", "KS signal", "KS background", "p"), rows)


def sculpting(found: Findings) -> Table:
    rows = (
        (name, spectator, f"{s.distance:.3f}", f"{s.divergence:.4f}", _chance(s.p_value))
        for name, one in found.methods.items()
        for spectator, s in one.sculpting.items()
    )
    return _table(("method", "spectator", "KS after the cut", "divergence, bits", "p"), rows)


def importance(found: Findings) -> Table:
    change = "AUC lost" if found.comparison.events.is_binary else "RMSE gained"
    return _table(("shuffled input", change), list(found.importance.items())[:MOST_INPUTS])


def shifts(found: Findings) -> Table:
    header = (f"Δ {key}" for key in next(iter(found.shifts.values()), ()))
    return _table(
        ("shift", *header), ((k, *changes.values()) for k, changes in found.shifts.items())
    )


def data_tests(found: Findings) -> dict[str, Agreement]:
    """The score, and then the inputs, the least alike first."""
    if found.data is None:
        return {}
    inputs = sorted(found.data.inputs.items(), key=lambda item: -item[1].distance)
    return {"the score": found.data.score, **dict(inputs)}


def data(found: Findings) -> Table:
    rows = ((k, f"{v.distance:.3f}", _chance(v.p_value)) for k, v in data_tests(found).items())
    return _table(("data against simulation", "KS", "p"), islice(rows, 1 + MOST_INPUTS))
