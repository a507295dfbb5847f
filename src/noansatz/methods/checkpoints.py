"""A folder that keeps the finished tasks of a run, so that the run can resume."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from noansatz.data.errors import InputError
from noansatz.methods import archive
from noansatz.model.expressions import Expression, is_sparse
from noansatz.version import __version__

_INPUTS = "inputs.json"


class Checkpoint:
    """The results of one run. A run repeats its rounds of tasks, so a number names each round.

    Args:
        inputs: By name, all that decides the results. A folder made from others is refused.
    """

    def __init__(self, folder: str | PathLike[str], **inputs: Any) -> None:
        self._folder, self._rounds = Path(folder), count()
        marks = {name: fingerprint(value) for name, value in inputs.items()}
        try:
            self._claim(marks | {"version of noansatz": __version__})
        except (OSError, json.JSONDecodeError) as problem:
            raise InputError(f"{folder} cannot serve as a checkpoint folder: {problem}") from None

    def _claim(self, marks: dict[str, str]) -> None:
        path = self._folder / _INPUTS
        self._folder.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            if any(self._folder.iterdir()):
                raise InputError(f"{self._folder} holds other files; a checkpoint needs its own")
            path.write_text(json.dumps(marks))
        found = json.loads(path.read_text())
        if changed := [name for name in found | marks if found.get(name) != marks.get(name)]:
            raise InputError(
                f"the checkpoint {self._folder} was made from other inputs ({', '.join(changed)}). "
                "Delete it, or name another folder"
            )

    def next_round(self) -> Round:
        return Round(self._folder, next(self._rounds))


@dataclass(frozen=True)
class Round:
    """The kept results of one job, such as a call of `Runner.map`."""

    folder: Path
    number: int

    def read(self) -> dict[int, Any]:
        """By the index of the task."""
        results = {}
        for path in self.folder.glob(f"{self.number}-*.npz"):
            # The task of a damaged file simply runs again.
            with suppress(Exception):
                results[int(path.stem.partition("-")[2])] = archive.read(path)
        return results

    def write(self, index: int, result: Any) -> None:
        archive.write(self.folder / f"{self.number}-{index}.npz", result)


def fingerprint(value: Any) -> str:
    """A digest of the content of data, expressions and options."""
    known: dict[Expression, str] = {}

    def of(value: Any) -> str:
        if isinstance(value, Expression):
            # Operands come first, so that long sums need no deep recursion.
            for node in [] if value in known else value.nodes:
                known[node] = known.get(node) or digest(node)
            return known[value]
        return digest(value)

    def digest(value: Any) -> str:
        parts: Any
        if isinstance(value, np.ndarray):
            parts = [value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()]
        elif is_sparse(value):
            parts = [value.shape, of(value.data), of(value.indices), of(value.indptr)]
        elif is_dataclass(value):
            parts = [type(value).__name__, *(of(getattr(value, f.name)) for f in fields(value))]
        elif isinstance(value, Mapping | list | tuple):
            parts = [of(part) for part in (value.items() if isinstance(value, Mapping) else value)]
        else:
            parts = value
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    return of(value)
