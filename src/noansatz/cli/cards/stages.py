"""What every kind of run card shares: its text, its files, and the telling of its faults."""

import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from noansatz.cli.cards.schema import Section, faults
from noansatz.data.arrays import Array, finite
from noansatz.data.errors import InputError
from noansatz.data.paths import as_path
from noansatz.data.readers.options import Options
from noansatz.data.readers.sources import catalogue_of

MOST_BYTES = 2**20


def parsed(path: str) -> tuple[str, dict[str, Any]]:
    """A card's text, and what that says."""
    file = as_path(path)
    try:
        with open(file, "rb") as stream:
            content = stream.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise ValueError("a run card may hold 1 MiB; keep long lists of numbers in files")
        text = content.decode("utf-8-sig")
        return text, tomllib.loads(text)
    except OSError as problem:
        raise InputError(f"cannot read {path}: {problem.strerror}") from None
    except ValueError as problem:
        raise InputError(f"{path} is not a run card in TOML: {problem}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply for a run card") from None


class Stages:
    """Collects a card's faults. Those of one stage are told together."""

    def __init__(self, path: Path, table: dict[str, Any], schema: Section) -> None:
        self._path, self._table = path, table
        self._faults = list(faults(table, schema))
        self._files, self._folder = [path], path.parent

    @contextmanager
    def _at(self, path: str) -> Iterator[None]:
        try:
            yield
        except InputError as problem:
            self._faults.append(f"{path}: {problem}")

    def _end_stage(self) -> None:
        if self._faults:
            separator = "\n  " if len(self._faults) > 1 else " "
            raise InputError(separator.join([f"{self._path}:", *self._faults]))

    def _file(self, name: str) -> Path:
        self._files.append(self._folder / as_path(name))
        return self._files[-1]

    def _array(self, given: Any, what: str) -> Array:
        if isinstance(given, str):
            tables = catalogue_of(self._file(given), Options())
            if len(tables) != 1:
                raise InputError(f"{given} has {len(tables)} tables; {what} must be alone in it")
            given = np.column_stack([one.values for one in next(iter(tables.values()))().columns])
        return finite(given, what)

    def _each(
        self, section: str, entries: Sequence[Any], build: Callable[[Any], Any]
    ) -> tuple[Any, ...]:
        built = []
        for number, entry in enumerate(entries, 1):
            with self._at(f"{section}[{number}]"):
                built.append(build(entry))
        return tuple(built)

    def _method_entry(self, default: str) -> tuple[Any, dict[str, Any]]:
        """The method's name and options."""
        entry = self._table.get("method", {})
        options = dict(entry) if isinstance(entry, Mapping) else {"name": entry}
        return options.pop("name", default), options
