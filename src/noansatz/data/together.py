"""Whether data sets can be fitted together."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from noansatz.data.errors import InputError
from noansatz.data.measurements import Data
from noansatz.data.readers.names import name_and_unit
from noansatz.data.readers.units import are_at_odds, conversion


def are_same(new: Data, old: Data) -> bool:
    """By content, since a file may be read again. Equal counts or single values may be chance."""
    if len(new) < 3 or new.counts is not None:
        return new is old
    return all(np.array_equal(getattr(new, k), getattr(old, k)) for k in ("x", "y", "point_error"))


def require_same_units(sets: Sequence[Data]) -> None:
    """Refuse data on one curve whose labels state different units."""
    for labels in ([data.x_label for data in sets], [data.y_label for data in sets]):
        stated = {name_and_unit(label)[1]: label for label in labels if label}
        for units in combinations(filter(None, stated), 2):
            if conversion(*units) not in (None, 1) or are_at_odds(*units):
                raise InputError(
                    f"the data sets have different units, {stated[units[0]]} and "
                    f"{stated[units[1]]}; convert one"
                )
