"""The distribution of anything that a user computes from fitted curves."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array, numbers
from noansatz.data.errors import InputError
from noansatz.model.evaluation import evaluate
from noansatz.model.expressions import Expression
from noansatz.results.distribution import Distribution
from noansatz.results.estimate import Estimate, shaped
from noansatz.results.measures import Samples

_MOST_KEPT_NUMBERS = 20_000_000
_NUMBERS_AT_ONCE = 42


class _Curve(Protocol):
    @property
    def distribution(self) -> Distribution: ...
    @property
    def expression(self) -> Expression: ...
    def points(self, x: ArrayLike) -> tuple[Array, tuple[int, ...]]: ...
    def samples(self, x: ArrayLike) -> Array: ...


def _key(x: Array) -> tuple[tuple[int, ...], bytes]:
    return x.shape, x.tobytes()


class _SampleReader:
    """Single samples of a curve. An x that two samples ask for is computed for all at once.

    So are the numbers that the first of them asked for next, as an integrator's nodes recur.
    """

    def __init__(self, curve: _Curve) -> None:
        self._curve = curve
        self._first_asked: dict[Any, tuple[int, int]] = {}
        self._numbers_asked: defaultdict[int, list[float]] = defaultdict(list)
        self._kept: dict[Any, Array] = {}
        self._room = _MOST_KEPT_NUMBERS

    def __call__(self, sample: int, x: ArrayLike) -> Any:
        key = x if isinstance(x, float) else _key(numbers(x, "x"))
        if key in self._kept:
            return self._kept[key][sample].copy()
        own = self._numbers_asked[sample]
        asker, place = self._first_asked.setdefault(key, (sample, len(own)))
        is_shared = asker != sample and self._room > 0
        if isinstance(self._curve.distribution.measure, Samples) and not is_shared:
            value = self._one_sample(sample, x)
            own += [x] if isinstance(x, float) else []
            return value
        if is_shared and isinstance(x, float):
            batch = self._numbers_asked[asker][place : place + _NUMBERS_AT_ONCE]
            found = dict(zip(batch, self._curve.samples(batch).T, strict=True))
        else:
            found = {key: self._curve.samples(x)}
        if self._room > 0:
            self._kept |= found
            self._room -= sum(samples.size for samples in found.values())
        return found[key][sample].copy()

    def _one_sample(self, sample: int, x: ArrayLike) -> Any:
        points, shape = self._curve.points(x)
        read = self._curve.distribution.reader(points, slice(sample, sample + 1))
        values = evaluate(self._curve.expression, read)
        return shaped(values.reshape(-1) + np.zeros(len(points)), shape)


def propagate(quantity: Callable[..., ArrayLike], curves: Sequence[_Curve]) -> Estimate:
    """`quantity`, called with one sample of each curve, for every sample."""
    if not callable(quantity):
        raise InputError("propagate takes a function of the curve, such as lambda f: f(2) / f(1)")
    count = curves[0].distribution.sample_count
    readers = [_SampleReader(curve) for curve in curves]
    results: Any = [quantity(*(partial(read, k) for read in readers)) for k in range(count)]
    values = numbers(results, "the results of the propagated function")
    if failed := np.count_nonzero(~np.isfinite(values.reshape(count, -1)).all(axis=1)):
        raise InputError(
            f"the propagated function is not finite for {failed} of {count} samples. "
            "If the curve cannot be negative, fit it with positive=True"
        )
    ledger = curves[0].distribution.ledger
    return Estimate(values.reshape(count, -1), Samples(), values.shape[1:], ledger=ledger)
