"""Choosing how rich a method may be, by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from noansatz.data.errors import InputError
from noansatz.events.judging.measured import Measured
from noansatz.events.methods.base import Method
from noansatz.events.methods.training import Training

_MOST_EVENTS, _FOLDS = 100_000, 3


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """The error on training and on test events, against an option or the number of events.

    Attributes:
        measure: What the error is.
        training, test: (value, standard error) at each value.
    """

    name: str
    values: tuple[Any, ...]
    measure: str
    training: tuple[tuple[float, float], ...]
    test: tuple[tuple[float, float], ...]

    @property
    def best(self) -> Any:
        """The value with the least test error."""
        return self.values[int(np.argmin([value for value, _ in self.test]))]

    def plot(self, path: Any = None) -> Any:
        """The figure, also written to `path` if that is given."""
        from noansatz.events.reporting.plots import error_curve_figure, shown

        return shown(error_curve_figure(self), path)


def complexity_curve(
    method: Method, events: Training, values: Sequence[Any] | None, unit: float
) -> ErrorCurve:
    """The errors at each value of the method's complexity; `unit` is that of the target."""
    name, usual = method.complexity
    events = events.part(events.first(_MOST_EVENTS))
    if min(map(len, events.groups)) < 2 * _FOLDS:
        raise InputError(f"tuning needs at least {2 * _FOLDS} events of each kind")
    values = tuple(usual if values is None else values)
    errors = []
    for value in values:
        tried, training, test = replace(method, **{name: value}), [], []
        for seen, unseen in events.splits(_FOLDS):
            parts = events.part(seen), events.part(unseen)
            stage = tried.learn(parts[0]).stage
            training.append(parts[0].error(stage.scores(parts[0].x)))
            test.append(parts[1].error(stage.scores(parts[1].x)))
        # The test folds are independent, while each event is trained on in all folds but one.
        errors.append((_mean(training, unit, _FOLDS / (_FOLDS - 1)), _mean(test, unit, _FOLDS)))
    measure = "1 − AUC" if events.is_binary else "RMSE"
    return ErrorCurve(name, values, measure, *zip(*errors, strict=True))


def _mean(parts: list[Measured], unit: float, independent: float) -> tuple[float, float]:
    value, error = unit * np.mean([(part.value, part.error) for part in parts], axis=0)
    return float(value), float(error / independent**0.5)
