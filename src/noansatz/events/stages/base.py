"""What all stages share.

A stage maps (events, columns) to (events, columns). It is written in the part of NumPy that
`tracing` knows, so that one piece of code gives both our scores and the ONNX graph.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from noansatz.data.arrays import Array

_BLOCK = 1024


class Stage:
    """Subclasses are frozen dataclasses. Their names and fields are the saved format."""

    kinds: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        Stage.kinds[cls.__name__] = cls

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError

    def run(self, x: Array, rows: Array | None = None, dtype: Any = float) -> Array:
        """The stage on many events, or on some rows of them, a block at a time."""
        count = len(x if rows is None else rows)
        result = np.empty((count, 0), dtype)
        for start in range(0, count, _BLOCK):
            block = slice(start, start + _BLOCK)
            found = self(np.ascontiguousarray(x[block if rows is None else rows[block]], float))
            if start == 0:
                result = np.empty((count, found.shape[1]), dtype)
            result[block] = found
        return result

    def scores(self, x: Array, rows: Array | None = None) -> Array:
        """Like `run`, for a stage with one output."""
        return self.run(x, rows).ravel()


@dataclass(frozen=True, eq=False)
class Chain(Stage):
    """One stage after another."""

    stages: tuple[Stage, ...]

    def __call__(self, x: Any) -> Any:
        for stage in self.stages:
            x = stage(x)
        return x


@dataclass(frozen=True, eq=False)
class Sum(Stage):
    """A weighted sum of stages."""

    stages: tuple[Stage, ...]
    shares: Array

    def __call__(self, x: Any) -> Any:
        return np.concatenate([stage(x) for stage in self.stages], axis=1) @ self.shares[:, None]
