"""Several models, so that no event is ever scored by one that saw it."""

import time
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from noansatz.data.arrays import Array, whole_number
from noansatz.data.errors import InputError
from noansatz.events.estimators import Estimator
from noansatz.events.ordering import MOST_COPIES, Witnesses, fingerprints
from noansatz.events.revealing import unwarned, warn_of_revealing
from noansatz.events.weights import as_weights
from noansatz.methods.running import Runner
from noansatz.output.files import FilePath

_MOST_ALIKE = 0.1


def as_event_numbers(numbers: Any, what: str = "the event numbers") -> Array:
    """Exact integers. Floating-point numbers pass only where they cannot have been rounded."""
    array = np.asarray(numbers)
    if isinstance(numbers, list | tuple) and all(isinstance(n, int) and n >= 0 for n in numbers):
        array = np.array(numbers, np.uint64)
    if array.dtype.kind in "iu":
        return array
    if array.dtype.kind != "f" or not (array == np.round(array)).all():
        raise InputError(f"{what} must be whole numbers, with none missing")
    if (abs(array) >= 2.0 ** (np.finfo(array.dtype).nmant + 1)).any():
        raise InputError(
            f"{what} are stored as {array.dtype}, which has rounded those as large as "
            f"{abs(array).max():.3g}. Store them as 64-bit integers"
        )
    return array.astype(np.int64)


class Folded:
    """An estimator for each fold, trained on the other folds.

    An event's fold is its number modulo `folds`. Without numbers, a hash of its inputs serves.

    Attributes:
        estimators_: Number k scores fold k, and never saw it.
        seconds_: The CPU time that each took to train.
        event_name_: The column of the event numbers; "" if they had no name; None if there were
            none.
        rounds_: Whether the hash is that of `Events.rounded`.
        witnesses_: Kept where an event may come again with another number; otherwise None.
    """

    def __init__(self, estimator: Estimator, folds: int = 3) -> None:
        self.estimator, self.folds = estimator, whole_number(folds, "folds", least=2)
        if self.folds > 100:
            raise InputError(f"there may be up to 100 folds, not {folds}")
        self.estimators_: list[Estimator] = []
        self.seconds_: list[float] = []
        self.event_name_: str | None = None
        self.rounds_ = False
        self.witnesses_: Witnesses | None = None

    @classmethod
    def of(cls, estimators: list[Estimator], event_name: str | None) -> Folded:
        """From estimators that are already trained."""
        folded = cls(clone(estimators[0]), len(estimators))
        folded.estimators_, folded.event_name_ = estimators, event_name
        return folded

    @property
    def input_names(self) -> list[str]:
        return self.trained[0].input_names

    @property
    def trained(self) -> list[Estimator]:
        if not self.estimators_:
            raise InputError("this model is not trained yet: call fit first")
        return self.estimators_

    def fold_of(self, x: Array, event: Any = None, rounded: Array | None = None) -> Array:
        """The fold of each event. `rounded` is that of `Events`."""
        if (event is None) != (self.event_name_ is None):
            was = "without" if self.event_name_ is None else "with"
            raise InputError(f"the folds were made {was} event numbers, and must be found {was}")
        numbers = self._numbers(x, event, rounded)
        if self.rounds_ and rounded is None and self.are_renumbered(x, numbers):
            raise InputError(
                "these are training events, whose folds go by the columns behind their formulas: "
                "pass rounded=events.rounded"
            )
        return (numbers % self.folds).astype(np.int8)

    def are_renumbered(self, x: Array, numbers: Array) -> bool:
        """Whether some of these look like training events that had other numbers."""
        return bool(self.witnesses_ and self.witnesses_.are_renumbered(self._hash(x), numbers))

    def _hash(self, x: Array) -> Array:
        # In single precision, so that a copy of the events in another format agrees.
        return fingerprints(x, self.estimator.marking(), precision=np.float32)

    def _numbers(self, x: Array, event: Any, rounded: Array | None) -> Array:
        if event is None:
            return self._hash(rounded if self.rounds_ and rounded is not None else x)
        if (numbers := as_event_numbers(event)).shape != (len(x),):
            raise InputError(f"there are {len(x)} events, but {numbers.size} event numbers")
        return numbers

    def _training_folds(self, numbers: Array) -> Array:
        """Refuses folds on which no good model could be trained."""
        if self.event_name_ is None:
            copies = np.unique(numbers, return_counts=True)[1]
            if (share := copies[copies > MOST_COPIES].sum() / len(numbers)) > _MOST_ALIKE:
                raise InputError(
                    f"{share:.0%} of the events have the same inputs as many others. Folds by a "
                    "hash would score them with a model that saw none like them. Give event "
                    "numbers with event= (--event); in a file, 'entry' numbers the rows"
                )
        folds = (numbers % self.folds).astype(np.int8)
        if (sizes := np.bincount(folds, minlength=self.folds)).min() < sizes.mean() / 4:
            raise InputError(
                f"the {self.folds} folds would have from {sizes.min()} to {sizes.max()} events. "
                "Choose another number of folds, or other event numbers"
            )
        return folds

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        event: Any = None,
        names: Any = None,
        event_name: str = "",
        by_entry: bool = False,
        rounded: Array | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """Train all the estimators.

        Args:
            names: Those of the inputs, if X has none.
            by_entry: Whether the event numbers are places in a file.
            rounded: That of `Events`.
        """
        probe = clone(self.estimator)
        x, y = probe.checked_inputs(X, y)
        names = getattr(probe, "feature_names_in_", names)
        self.estimators_, self.event_name_ = [], None if event is None else event_name
        self.rounds_ = event is None and rounded is not None
        numbers = self._numbers(x, event, rounded)
        folds = self._training_folds(numbers)
        may_change = by_entry or self.rounds_
        self.witnesses_ = Witnesses.among(self._hash(x), numbers) if may_change else None
        w = as_weights(sample_weight, len(y))
        answers = y == np.unique(y)[-1] if probe.is_binary else y
        warn_of_revealing(
            x, answers, w, probe.input_names if names is None else names, probe.is_binary
        )
        train = partial(_train, self.estimator, x, y, w, names)
        # One at a time, to spare memory: each training has threads of its own.
        masks = [folds != fold for fold in range(self.folds)]
        done = Runner(1, executor).map(train, masks, "folds")
        self.estimators_, self.seconds_ = map(list, zip(*done, strict=True))
        return self

    def scores(self, X: Any, event: Any = None, rounded: Array | None = None) -> Array:
        """Each event's probability of signal, or its predicted target."""
        x = self.trained[0].as_array(X)
        folds, scores = self.fold_of(x, event, rounded), np.empty(len(x))
        for fold, estimator in enumerate(self.trained):
            rows = np.flatnonzero(folds == fold)
            scores[rows] = estimator.scores(x, rows)
        return scores

    def save(self, path: FilePath) -> None:
        """Write all the estimators in one file. `noansatz.events.load` reads it."""
        from noansatz.events.saving import save

        save(self, path)

    def export(self, path: FilePath) -> list[Path]:
        """Write an ONNX model for each fold: for `a.onnx`, `a-0.onnx` scores fold 0, and so on."""
        estimators, paths = self.trained, _fold_paths(path, self.folds)
        check_export(self.event_name_)
        for estimator, own in zip(estimators, paths, strict=True):
            estimator.export(own)
        return paths


def check_export(event_name: str | None) -> None:
    """Outside noansatz, only an event's number can say which model did not see it."""
    if event_name is None:
        raise InputError(
            "folds by a hash cannot be found from ONNX files, so events would be scored by a model "
            "that saw them. Train with event= (--event); in a file, 'entry' numbers the rows"
        )


def _fold_paths(path: FilePath, folds: int) -> list[Path]:
    return [Path(path).with_stem(f"{Path(path).stem}-{fold}") for fold in range(folds)]


def _train(estimator: Estimator, x: Array, y: Array, w: Array, names: Any, seen: Array) -> Any:
    start, trained = time.process_time(), clone(estimator)
    # An event of no weight is left out, so the inputs need not be copied.
    own = w * seen.astype(float)
    # Each class keeps its whole weight, so that the scores of all folds have one prior.
    for label in np.unique(y) if trained.is_binary else ():
        if (part := own[y == label].sum()) > 0:
            own[y == label] *= w[y == label].sum() / part
    with unwarned():
        trained.fit(x, y, own)
    if names is not None:
        trained.feature_names_in_ = np.array(names, object)
    return trained, time.process_time() - start
