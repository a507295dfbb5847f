"""Readings that were rounded to a coarse step."""

import numpy as np

from noansatz.data.arrays import Array

_DUST = 1e-7
_LEAST_REPEATED = 1 / 3


def half_step(y: Array) -> float:
    """Half the least step between readings, if many of them repeat; else zero.

    It is the least noise to infer: with less, a curve would follow the stairs exactly.
    """
    gaps = np.diff(np.sort(y))
    is_step = gaps > _DUST * np.ptp(y)
    is_repeated = np.diff(np.flatnonzero(np.r_[True, is_step, True])) > 1
    is_rounded = is_repeated.sum() > max(_LEAST_REPEATED * len(is_repeated), 1)
    return float(gaps[is_step].min() / 2) if is_rounded else 0.0
