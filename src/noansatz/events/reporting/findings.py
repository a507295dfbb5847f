"""Every figure and check of a comparison, worked out once for all the outputs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, unknown_name
from noansatz.events import studies
from noansatz.events.comparing import Comparison, Gain
from noansatz.events.complexity import ErrorCurve
from noansatz.events.judging.measured import Measured
from noansatz.events.judging.regression import Residuals
from noansatz.events.judging.samples import share
from noansatz.events.judging.scores import Scores
from noansatz.events.judging.shapes import Overtraining, Sculpting, overtraining, sculpting
from noansatz.events.judging.significance import Significance, TooFewEventsError, check_yields
from noansatz.events.reading.events import Events
from noansatz.events.revealing import unwarned

_MOST_STUDIED, _MOST_SHUFFLED = 200_000, 10_000


@dataclass(frozen=True)
class Questions:
    """What to work out.

    Attributes:
        rejection: Where the efficiency is quoted, and where sculpting and shifts are checked.
        efficiency: Where the rejection is quoted.
        expected: The yields of signal and background; by default the sums of their weights.
        systematic: The relative uncertainty of the background, in the significance.
        shifts: (column or input, scale, offset) for each shift to try on the best method.
        data: Real events, to compare with all the labelled ones.
    """

    rejection: float = 0.9
    efficiency: float = 0.5
    expected: tuple[float, float] | None = None
    systematic: float = 0.0
    shifts: Sequence[tuple[str, float, float]] = ()
    data: Events | None = None
    importance: bool = True
    learning_curve: bool = False

    def check(self, events: Events) -> None:
        """Refuse bad questions before any training."""
        share(self.rejection, "a rejection")
        share(self.efficiency, "an efficiency")
        check_yields(self.expected or (1, 1), self.systematic)
        for name, _, _ in self.shifts:
            if events.made_from(name):
                continue
            if name not in events.inputs:
                raise unknown_name("input to shift", name, events.inputs)
            if not (events.origin and events.origin.columns.get(name) == [name]):
                studies.require_alone(name, events.inputs)  # Only a file's column can be followed.
        if self.data is not None and self.data.inputs != events.inputs:
            raise InputError(f"the data must have the inputs {', '.join(events.inputs)}")


@dataclass(eq=False)
class MethodFindings:
    """Of one method. For a regressor, `training_rmse` stands in for `overtraining`."""

    figures: dict[str, Measured]
    behind_best: Gain | None
    significance: Significance | None = None
    overtraining: Overtraining | None = None
    training_rmse: Measured | None = None
    sculpting: dict[str, Sculpting] = field(default_factory=dict)


@dataclass(eq=False)
class Findings:
    """Of all the methods, the best first, and closer studies of that one."""

    comparison: Comparison
    questions: Questions
    methods: Mapping[str, MethodFindings]
    importance: dict[str, Measured] = field(default_factory=dict)
    shifts: dict[str, dict[str, Measured]] = field(default_factory=dict)
    data: studies.DataCheck | None = None
    learning_curve: ErrorCurve | None = None

    @property
    def best(self) -> str:
        return next(iter(self.methods))


def investigate(comparison: Comparison, questions: Questions) -> Findings:
    """The checks that need a single model use that of the first fold."""
    events = comparison.events
    questions.check(events)
    methods = {name: _method(comparison, name, questions) for name in comparison.ranking}
    found = Findings(comparison, questions, methods)
    folded = comparison.entries[found.best].model
    model, unseen = folded.trained[0], _first_fold(comparison, found.best)[1]

    def sample(rows: Any) -> tuple[Array, Array, Array]:
        return events.x[rows], events.y[rows], events.weights[rows]

    if questions.importance:
        found.importance = studies.importance(model, *sample(_thinned(unseen, _MOST_SHUFFLED)))
    for name, scale, offset in questions.shifts:
        title = name + f" × {scale:g}" * (scale != 1) + f" {offset:+g}" * (offset != 0)
        x, y, w = sample(unseen)
        if events.made_from(name):
            changed = events.with_shift(name, scale, offset)[unseen]
            effect = studies.change_effect(model, x, changed, y, w, questions.rejection)
        else:
            shift: Any = {"input": events.inputs.index(name), "scale": scale, "offset": offset}
            effect = studies.shift_effect(model, x, y, w, **shift, rejection=questions.rejection)
        found.shifts[title] = effect
    if (data := questions.data) is not None:
        x, y, w = sample(unseen)
        if questions.expected and events.is_binary:
            signal, background = questions.expected
            w = w * np.where(y, signal / w[y].sum(), background / w[~y].sum())
        rows = _thinned(np.arange(len(data)), _MOST_STUDIED)
        found.data = studies.data_against_simulation(model, data.x[rows], x, w, data.weights[rows])
    if questions.learning_curve:
        is_test = _is_first_fold(comparison, found.best)
        with unwarned():
            found.learning_curve = studies.learning_curve(
                folded.estimator, *sample(slice(None)), is_test=is_test
            )
    return found


def _thinned(rows: Array, most: int) -> Array:
    return rows if len(rows) <= most else np.random.default_rng(0).choice(rows, most, replace=False)


def _is_first_fold(comparison: Comparison, name: str) -> Array:
    events = comparison.events
    return comparison.entries[name].model.fold_of(events.x, events.numbers, events.rounded) == 0


def _first_fold(comparison: Comparison, name: str) -> list[Array]:
    """Rows that the first model saw, and rows that it did not."""
    events, is_unseen = comparison.events, _is_first_fold(comparison, name)
    if events.is_binary and len(np.unique(events.y[is_unseen])) < 2:
        raise InputError("fold 0 has events of one class only: use more events or fewer folds")
    return [_thinned(np.flatnonzero(rows), _MOST_STUDIED) for rows in (~is_unseen, is_unseen)]


def _method(comparison: Comparison, name: str, questions: Questions) -> MethodFindings:
    events, entry, best = comparison.events, comparison.entries[name], comparison.ranking[0]
    judged, (seen, unseen) = comparison[name], _first_fold(comparison, name)
    found = MethodFindings({}, None if name == best else comparison.gain(best, name))
    training = entry.model.trained[0].scores(events.x, seen), events.y[seen], events.weights[seen]
    if not events.is_binary:
        found.figures = {
            "rmse": judged.rmse(),
            "bias": judged.bias(),
            "resolution": judged.resolution(),
        }
        if has_relative(events):
            relative = Residuals(entry.scores, events.y, events.weights, relative=True)
            found.figures["relative_bias"] = relative.bias()
            found.figures["relative_resolution"] = relative.resolution()
        found.training_rmse = Residuals(*training).rmse()
        return found
    found.figures = {
        "auc": judged.auc(),
        "efficiency": judged.efficiency(questions.rejection),
        "rejection": judged.rejection(questions.efficiency),
        "misclassification": judged.misclassification(balanced=True),
    }
    with suppress(TooFewEventsError):
        found.significance = judged.significance(
            expected=questions.expected, systematic=questions.systematic
        )
    test = Scores(entry.scores[unseen], events.y[unseen], events.weights[unseen])
    found.overtraining = overtraining(Scores(*training), test)
    for spectator, values in events.spectators.items():
        with suppress(InputError):  # A coarse score may have no cut at this rejection.
            found.sculpting[spectator] = sculpting(judged, values, questions.rejection)
    return found


def has_relative(events: Events) -> bool:
    """Relative residuals mean something only if the truth keeps clear of zero."""
    return bool((events.y > 0).all() or (events.y < 0).all())
