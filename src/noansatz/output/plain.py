"""Results as plain data for programs."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from noansatz.results.estimate import Estimate


def as_data(value: Any) -> Any:
    """A verdict, or any result, as what strict JSON holds. What is not finite becomes None."""
    if isinstance(value, Estimate):
        return as_data({"value": value.value, "error": value.std})
    if is_dataclass(value):
        return {field.name: as_data(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: as_data(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return as_data(value.tolist())
    if isinstance(value, list | tuple):
        return [as_data(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
