"""What a method of learning is."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, ClassVar, dataclass_transform

import numpy as np

from noansatz.data.arrays import Array, whole_number
from noansatz.data.errors import InputError, unknown_name
from noansatz.events.methods.training import Training
from noansatz.events.stages.base import Stage

MOST_TO_CALIBRATE = 60_000


@dataclass(frozen=True, eq=False)
class Learnt:
    """A trained method.

    Attributes:
        stage: Gives the target, or a score that rises with the odds of signal.
        held_out: Each event's score from a model that did not see it; NaN where there is none.
        facts: What the method chose for itself.
    """

    stage: Stage
    held_out: Array | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)


def option(default: Any, check: Callable[[Any, str], Any]) -> Any:
    """A method's option. None, where that is the default, leaves the choice to the method."""
    return field(default=default, metadata={"check": check})


def count(default: int | None) -> Any:
    return option(default, whole_number)


def amount(default: float | None, may_be_zero: bool = False, below: float = math.inf) -> Any:
    def check(value: Any, name: str) -> float:
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not (is_number and (0 < value < below or (may_be_zero and value == 0))):
            limit = f" and below {below:g}" * (below < math.inf)
            least = "zero or more" if may_be_zero else "above zero"
            raise InputError(f"{name} must be a number, {least}{limit}, not {value!r}")
        return float(value)

    return option(default, check)


def choice(*known: str) -> Any:
    """The first is the default."""

    def check(value: Any, name: str) -> str:
        if value not in known:
            raise unknown_name(name, value, known)
        return str(value)

    return option(known[0], check)


@dataclass(frozen=True)
class Method:
    """A way of learning, with its options.

    Attributes:
        scaling: The scaling of the inputs that suits it.
        complexity: The option that cross-validation may choose, and values from simple to rich.
        most_events: More than these are thinned at random, since the cost grows too fast.
    """

    scaling: ClassVar[str] = "quantile"
    complexity: ClassVar[tuple[str, tuple[Any, ...]]]
    regresses: ClassVar[bool] = True
    flags_missing: ClassVar[bool] = True
    most_events: ClassVar[int] = 2**62

    def __post_init__(self) -> None:
        for one in fields(self):
            if (value := getattr(self, one.name)) is not None or one.default is not None:
                object.__setattr__(self, one.name, one.metadata["check"](value, one.name))

    def __repr__(self) -> str:
        values = ((one, getattr(self, one.name)) for one in fields(self))
        chosen = (f"{one.name}={value!r}" for one, value in values if value != one.default)
        return f"{type(self).__name__}({', '.join(chosen)})"

    def learn(self, events: Training) -> Learnt:
        raise NotImplementedError

    def cross_scores(self, events: Training) -> Array:
        """Held-out scores, for a method whose training gives none."""
        rows, scores = events.first(MOST_TO_CALIBRATE), np.full(len(events), np.nan)
        some = events.part(rows)
        for seen, unseen in some.splits(4):
            scores[rows[unseen]] = self.learn(some.part(seen)).stage.scores(some.x, unseen)
        return scores


@dataclass_transform(kw_only_default=True, frozen_default=True)
def method[M](kind: type[M]) -> type[M]:
    """Makes a class a frozen dataclass of keyword options."""
    return dataclass(frozen=True, repr=False, kw_only=True)(kind)
