"""The distribution of anything that a user computes from fitted curves."""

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


class _Curve(Protocol):
    @property
    def distribution(self) -> Distribution: ...
    @property
    def expression(self) -> Expression: ...
    def points(self, x: ArrayLike) -> tuple[Array, tuple[int, ...]]: ...
    def samples(self, x: ArrayLike) -> Array: ...


class _SampleReader:
    """Single samples of a curve. An x that two samples ask for is computed for all at once."""

    def __init__(self, curve: _Curve) -> None:
        self._curve = curve
        self._first_asker: dict[Any, int] = {}
        self._kept: dict[Any, Array] = {}
        self._room = _MOST_KEPT_NUMBERS

    def __call__(self, sample: int, x: ArrayLike) -> Any:
        key = x if isinstance(x, float) else (np.shape(x), np.asarray(x, float).tobytes())
        if key in self._kept:
            return self._kept[key][sample].copy()
        distribution = self._curve.distribution
        repeated = self._first_asker.setdefault(key, sample) != sample
        if isinstance(distribution.measure, Samples) and not (repeated and self._room > 0):
            points, shape = self._curve.points(x)
            read = distribution.reader(points, slice(sample, sample + 1))
            values = evaluate(self._curve.expression, read)
            return shaped(values.reshape(-1) + np.zeros(len(points)), shape)
        samples = self._curve.samples(x)
        if self._room > 0:
            self._kept[key] = samples
            self._room -= samples.size
        return samples[sample].copy()


def propagate(quantity: Callable[..., ArrayLike], curves: Sequence[_Curve]) -> Estimate:
    """`quantity`, called with one sample of each curve, for every sample."""
    count = curves[0].distribution.sample_count
    readers = [_SampleReader(curve) for curve in curves]
    results: Any = [quantity(*(partial(read, k) for read in readers)) for k in range(count)]
    values = numbers(results, "the results of the propagated function")
    if failed := np.count_nonzero(~np.isfinite(values.reshape(count, -1)).all(axis=1)):
        raise InputError(
            f"the propagated function is not finite for {failed} of {count} samples. "
            "If the curve cannot be negative, fit it with positive=True"
        )
    return Estimate(values.reshape(count, -1), Samples(), values.shape[1:])
