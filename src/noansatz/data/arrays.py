"""Checks that turn what users pass into read-only arrays of numbers."""

from collections.abc import Mapping
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from noansatz.data.errors import InputError, RowError

type Array = NDArray[Any]


def numbers(values: ArrayLike, what: str) -> Array:
    """A read-only float64 copy of `values`, in which masked entries are NaN."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        dtype = values.dtype if hasattr(values, "dtype") else np.asarray(values).dtype
        if getattr(dtype, "kind", "") in ("m", "M"):
            raise TypeError("give dates and times as numbers, such as days")
        masked = isinstance(values, np.ma.MaskedArray)
        plain = np.ma.filled(np.ma.array(values, dtype=float), np.nan) if masked else values
        array = np.array(plain, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError) as problem:
        raise InputError(f"{what} must be real numbers: {problem}") from None
    array.flags.writeable = False
    return array


def finite(values: ArrayLike, what: str) -> Array:
    """Like `numbers`, and NaN and infinity are refused."""
    array = numbers(values, what)
    if not np.isfinite(array).all():
        raise InputError(f"{what} must be finite, not {array[~np.isfinite(array)].flat[0]}")
    return array


def number(value: Any, what: str, low: float = -np.inf, high: float = np.inf) -> float:
    """One finite number from `low` to `high`."""
    array = finite(value, what)
    if array.shape or not low <= array <= high:
        raise InputError(f"{what} must be one number from {low:g} to {high:g}, not {value!r:.60}")
    return float(array)


def flag(value: object, what: str) -> bool:
    """True or False. The text "no" would otherwise count as true."""
    if not (value is None or (isinstance(value, Integral | np.bool_) and value in (0, 1))):
        raise InputError(f"{what} must be True or False, not {value!r:.60}")
    return bool(value)


def whole_number(value: object, what: str, least: int = 1, most: float = np.inf) -> int:
    """`value` as an int, refused unless it is a whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {value!r}")
    if int(value) > most:
        raise InputError(f"{what} may be at most {most:,}, not {value!r:.30}")
    return int(value)


def require_same_order(given: Mapping[str, Any], where: str) -> None:
    """Refuse pandas' objects whose rows would pair otherwise by label than by position."""
    indices = [(k, v.index) for k, v in given.items() if hasattr(v, "reset_index")]
    for (first, one), (second, other) in combinations(indices, 2):
        if len(one) == len(other) and not one.equals(other) and set(one) == set(other):
            raise InputError(
                f"{where}: the indices of {first} and {second} hold the same labels in different "
                "orders. Take both from one frame, or to pair them by position, give .to_numpy()"
            )


def refuse_rows(bad: Array, values: Array, where: str, problem: str) -> None:
    """Raise for the first row that is `bad`; `{}` in `problem` stands for its value."""
    if bad.any():
        first = tuple(np.argwhere(bad)[0])
        raise RowError(where, int(first[0]), problem.replace("{}", f"{values[first]:g}"))


def finite_rows(values: ArrayLike, what: str, where: str) -> Array:
    """An array of at least one dimension, whose first row with NaN or infinity is named."""
    array = np.atleast_1d(numbers(values, f"{where}: {what}"))
    refuse_rows(~np.isfinite(array), array, where, what + " is {}; fill in or remove this row")
    return array


def column(values: ArrayLike, size: int, what: str, where: str) -> Array:
    """One finite number for each of `size` rows; a single number stands for all of them."""
    array = finite_rows(values, what, where)
    if np.ndim(values) == 0:
        return numbers(np.full(size, array[0]), what)
    if array.shape not in ((size,), (size, 1)):
        found = f"{len(array)} values" if array.ndim == 1 else f"shape {array.shape}"
        raise InputError(f"{where}: {what} has {found}, but there are {size} points")
    return array.reshape(size)
