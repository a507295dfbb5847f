"""Questions that are answered by running a model again."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from noansatz.data.arrays import Array, whole_number
from noansatz.data.errors import InputError, unknown_name
from noansatz.events.complexity import ErrorCurve
from noansatz.events.estimators import Classifier, Estimator
from noansatz.events.judging.measured import Measured
from noansatz.events.judging.regression import Residuals
from noansatz.events.judging.scores import Scores
from noansatz.events.judging.shapes import Agreement, agreement
from noansatz.events.revealing import unwarned
from noansatz.events.weights import as_weights


def error_of(model: Estimator, x: Array, y: Any, weights: Any) -> Measured:
    """One minus the AUC, or the root mean square error."""
    if model.is_binary:
        return 1 - Scores(model.scores(x), y, weights).auc()
    return Residuals(model.scores(x), y, weights).rmse()


def _inputs(model: Estimator, X: Any) -> Array:
    """A copy of the inputs, in which what is missing is NaN."""
    return model.marking().run(model.as_array(X))


def importance(
    model: Estimator, X: Any, y: Any, weights: Any = None, seed: int = 0
) -> dict[str, Measured]:
    """The AUC lost, or the RMSE gained, when each input is shuffled among test events.

    The most important comes first. Inputs that stand in for each other share their importance.
    """
    x, found = _inputs(model, X), {}
    intact = error_of(model, x, y, weights)
    order = np.random.default_rng(seed).permutation(len(x))
    for column, name in enumerate(model.input_names):
        kept = x[:, column].copy()
        x[:, column] = kept[order]
        found[name] = error_of(model, x, y, weights) - intact
        x[:, column] = kept
    return dict(sorted(found.items(), key=lambda item: -item[1].value))


def shift_effect(
    model: Estimator,
    X: Any,
    y: Any,
    weights: Any = None,
    *,
    input: str | int,
    scale: float = 1.0,
    offset: float = 0.0,
    rejection: float = 0.9,
) -> dict[str, Measured]:
    """What changes on test events if an input becomes scale × input + offset.

    For a classifier: the AUC, and both efficiencies at the cut that had this rejection.
    For a regressor: the bias and the resolution.

    The name of an input that others are made from is refused; its place shifts it alone.
    """
    names = model.input_names
    if input not in (*names, *range(len(names))):
        raise unknown_name("input", input, names)
    if isinstance(input, str):
        require_alone(input, names)
    x, column = _inputs(model, X), names.index(input) if isinstance(input, str) else input
    x[:, column] = scale * x[:, column] + offset
    return change_effect(model, X, x, y, weights, rejection)


def require_alone(name: str, inputs: Sequence[str]) -> None:
    """Refuse to shift an input while its formulas stay."""
    mention = re.compile(rf"(?<![\w.]){re.escape(name)}(?![\w.])")
    if others := [other for other in inputs if other != name and mention.search(other)]:
        raise InputError(
            f"a shift of {name} must also change {', '.join(others)}. Shift a column of the "
            "files, with --shift or comparison.findings(shifts=…)"
        )


def change_effect(
    model: Estimator, X: Any, changed: Array, y: Any, weights: Any, rejection: float
) -> dict[str, Measured]:
    """Like `shift_effect`, for any change of the inputs."""
    before, after = model.scores(X), model.scores(changed)
    if not model.is_binary:
        old, new = (Residuals(one, y, weights) for one in (before, after))
        return {"bias": new.bias() - old.bias(), "resolution": new.resolution() - old.resolution()}
    nominal, shifted = (Scores(one, y, weights) for one in (before, after))
    was, now = (one.passing(nominal.cut(rejection)) for one in (nominal, shifted))
    return {
        "AUC": shifted.auc() - nominal.auc(),
        "signal efficiency": now[0] - was[0],
        "background efficiency": now[1] - was[1],
    }


class DataCheck(NamedTuple):
    """Data against simulation.

    Attributes:
        joint: The AUC of boosted trees that try to tell the two apart: ½ if they agree.
    """

    inputs: dict[str, Agreement]
    score: Agreement
    joint: Measured


def data_against_simulation(
    model: Estimator, data: Any, simulation: Any, weights: Any = None, data_weights: Any = None
) -> DataCheck:
    """Compare each input, the score, and all inputs together. `weights` are the simulation's."""
    samples = _inputs(model, data), _inputs(model, simulation)
    both = as_weights(data_weights, len(samples[0])), as_weights(weights, len(samples[1]))
    inputs = {
        name: agreement(samples[0][:, column], samples[1][:, column], *both)
        for column, name in enumerate(model.input_names)
    }
    x, w = np.vstack(samples), np.concatenate(both)
    is_data = np.arange(len(x)) < len(samples[0])
    seen = np.random.default_rng(0).permutation(len(x)) % 2 == 0
    with unwarned():
        judge = Classifier("boosting", workers=model.workers).fit(x, is_data, w * seen)
    joint = Scores(judge.scores(x[~seen]), is_data[~seen], w[~seen]).auc()
    return DataCheck(
        inputs, agreement(model.scores(samples[0]), model.scores(samples[1]), *both), joint
    )


def learning_curve(
    estimator: Estimator,
    X: Any,
    y: Any,
    weights: Any = None,
    sizes: Sequence[int] | None = None,
    seed: int = 0,
    *,
    is_test: Any = None,
) -> ErrorCurve:
    """The errors against the number of training events.

    Args:
        is_test: True for each test row; by default a random third. Rows of one event belong on
            one side, as with `event % 3 == 0`.
    """
    x, y = clone(estimator).checked_inputs(X, y)
    w = as_weights(weights, len(y))
    order = np.random.default_rng(seed).permutation(len(y))
    test, pool = np.split(order, [len(y) // 3])
    if is_test is not None:
        is_test = np.asarray(is_test)
        if is_test.dtype != bool or is_test.shape != y.shape or is_test.all() == is_test.any():
            raise InputError(f"is_test must be true for some of {len(y)} rows, false for the rest")
        test, pool = order[is_test[order]], order[~is_test[order]]
    if sizes is None:
        sizes = [
            len(pool) // part for part in (27, 9, 3, 1) if len(pool) >= 100 * part or part == 1
        ]
    errors = []
    for size in sizes:
        if whole_number(size, "a size") > len(pool):
            raise InputError(f"{len(pool)} events are left for training, not {size}")
        seen = pool[:size]
        model = clone(estimator).fit(x[seen], y[seen], w[seen])
        found = (error_of(model, x[rows], y[rows], w[rows]) for rows in (seen, test))
        errors.append([(one.value, one.error) for one in found])
    measure = "1 − AUC" if estimator.is_binary else "RMSE"
    return ErrorCurve("training events", tuple(sizes), measure, *zip(*errors, strict=True))
