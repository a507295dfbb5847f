"""Several methods on the same events, each scored out of fold."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.events.estimators import Classifier, Estimator, Regressor
from noansatz.events.folds import Folded
from noansatz.events.judging.measured import Measured
from noansatz.events.judging.regression import Residuals
from noansatz.events.judging.scores import Scores
from noansatz.events.methods.base import Method
from noansatz.events.methods.names import as_method, name_of, require_regression
from noansatz.events.reading.events import Events
from noansatz.events.revealing import revealed, revealing_inputs, unwarned

USUAL_CLASSIFIERS = (
    "blend",
    "boosting",
    "network",
    "forest",
    "knn",
    "likelihood",
    "fisher",
    "cuts",
)
USUAL_REGRESSORS = ("blend", "boosting", "network", "forest", "knn", "linear")


@dataclass(frozen=True, eq=False)
class Entry:
    """One method in a comparison.

    Attributes:
        scores: Each event's, from the fold that did not see it.
        training_seconds: CPU time for one fold.
        applying_seconds: CPU time for one event.
    """

    model: Folded
    scores: Array
    training_seconds: float
    applying_seconds: float


class Gain(NamedTuple):
    """How much better one method is than another, in AUC or in RMSE.

    Attributes:
        p_value: Corrected by Holm's rule for all the pairs that could have been looked at.
    """

    size: Measured
    p_value: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare` found. Print it, or write its `report`."""

    events: Events
    entries: Mapping[str, Entry]
    _errors: dict[str, Measured] = field(default_factory=dict, repr=False)

    def __getitem__(self, name: str) -> Any:
        """The `Scores` of a classifier, or the `Residuals` of a regressor."""
        kind = Scores if self.events.is_binary else Residuals
        return kind(self.entries[name].scores, self.events.y, self.events.weights)

    def _error(self, name: str) -> Measured:
        if name not in self._errors:
            self._errors[name] = (
                1 - self[name].auc() if self.events.is_binary else self[name].rmse()
            )
        return self._errors[name]

    @property
    def ranking(self) -> list[str]:
        """The best method first."""
        return sorted(self.entries, key=lambda name: self._error(name).value)

    def gain(self, better: str, worse: str) -> Gain:
        """The paired difference between two methods."""
        size = self._error(worse) - self._error(better)
        pairs = combinations(map(self._error, self.entries), 2)
        chances = np.sort([(first - second).p_value for first, second in pairs])
        corrected = chances * np.arange(len(chances), 0, -1)
        largest = corrected[chances <= size.p_value].max(initial=size.p_value)
        return Gain(size, min(float(largest), 1.0))

    def findings(self, **questions: Any) -> Any:
        """All the figures and checks; the keywords are the fields of `Questions`."""
        from noansatz.events.reporting.findings import Questions, investigate

        return investigate(self, Questions(**questions))

    def plot(self, path: Any = None) -> Any:
        """The ROC curves, or the resolution against the truth; also written to any `path`."""
        from noansatz.events.reporting.plots import binned_figure, roc_figure, shown

        judged = {name: self[name] for name in self.ranking}
        return shown(
            roc_figure(judged) if self.events.is_binary else binned_figure(judged, "resolution"),
            path,
        )

    def report(self, path: Any, **questions: Any) -> None:
        """Write the findings as one HTML file."""
        from noansatz.events.reporting.report import write_report

        write_report(self.findings(**questions), path)

    def __repr__(self) -> str:
        from noansatz.events.reporting.summary import findings_text

        return findings_text(self.findings(importance=False))


def compare(
    events: Events,
    methods: Sequence[str | Method] | Mapping[str, Any] | None = None,
    *,
    folds: int = 3,
    allow: Sequence[str] = (),
    executor: Executor | None = None,
    **options: Any,
) -> Comparison:
    """Train each method on the same folds.

    Args:
        methods: Names or method objects; or such, or whole estimators, under names of your own.
        allow: Inputs to accept although they seem to reveal the answer.
        options: For `Classifier` or `Regressor`, such as `tune=True`.
    """
    if events.y is None:
        raise InputError("these events have no label and no target: name one")
    estimators = _estimators(methods, events.is_binary, options)
    suspects = revealing_inputs(events.x, events.y, events.weights, events.inputs, events.is_binary)
    if suspects := {name: why for name, why in suspects.items() if name not in allow}:
        raise InputError(
            f"{revealed(suspects)}. Leave out with exclude= (--exclude), or, if real data have "
            "it too, accept with allow= (--allow)"
        )
    entries = {
        name: _entry(Folded(one, folds), events, executor) for name, one in estimators.items()
    }
    return Comparison(events, entries)


def _estimators(methods: Any, is_binary: bool, options: dict[str, Any]) -> dict[str, Estimator]:
    if methods is None:
        methods = USUAL_CLASSIFIERS if is_binary else USUAL_REGRESSORS
    if not isinstance(methods, Mapping):
        chosen = list(map(as_method, [methods] if isinstance(methods, str | Method) else methods))
        methods = {name_of(m) if m == type(m)() else repr(m): m for m in chosen}
    if not methods:
        raise InputError("there is no method to compare")
    kind = Classifier if is_binary else Regressor
    estimators = {
        name: one if isinstance(one, kind) else kind(as_method(one), **options)
        for name, one in methods.items()
    }
    for estimator in () if is_binary else estimators.values():
        require_regression(as_method(estimator.method))
    return dict(estimators)


def _entry(model: Folded, events: Events, executor: Executor | None) -> Entry:
    by_entry = bool(events.origin and events.origin.by_entry and events.numbers is not None)
    names: Any = {"names": events.inputs, "event_name": events.event_name, "by_entry": by_entry}
    rule: Any = {"event": events.numbers, "rounded": events.rounded}
    with unwarned():
        model.fit(events.x, events.y, events.weights, executor=executor, **names, **rule)
    model.trained[0].scores(events.x[:1])  # Loading a kernel is no cost of each event.
    start = time.process_time()
    scores = model.scores(events.x, **rule)
    applying = (time.process_time() - start) / len(events)
    seconds = float(np.median(model.seconds_))  # The first fold also loads or compiles kernels.
    return Entry(model, scores, seconds, applying)
