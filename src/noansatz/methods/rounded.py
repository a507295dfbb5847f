"""Readings that were rounded to a coarse step."""

import numpy as np

from noansatz.data.arrays import Array

_FEW_DIFFERENT = 0.8


def half_step(y: Array) -> float:
    """Half the step on which repeated values of y lie, or zero.

    It is the least noise to infer: with less, a curve would follow the stairs exactly.
    """
    gaps = np.diff(np.unique(y))
    if not 0 < len(gaps) < _FEW_DIFFERENT * len(y):
        return 0.0
    steps = gaps / gaps.min()
    return float(gaps.min() / 2) if abs(steps - np.round(steps)).max() < 0.1 else 0.0
