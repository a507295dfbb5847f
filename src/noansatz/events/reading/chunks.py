"""Formulas of a file's columns, a chunk of selected events at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.data.readers.files import reporting
from noansatz.events.folds import as_event_numbers
from noansatz.events.reading.formulas import Alter, Formula, is_true
from noansatz.events.reading.sources import opened
from noansatz.events.reading.text import TextSource
from noansatz.output.files import FilePath

ENTRY = "entry"


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some events of a file.

    Attributes:
        values: Of each formula.
        altered: The same from altered columns, if that was asked for.
        rows: The place of each event in its file, from 0.
        read: How many events there were before the selection.
        has_types: Whether the file states the type of each column.
    """

    where: str
    values: Mapping[str, Array]
    altered: Mapping[str, Array]
    rows: Array
    read: int
    has_types: bool

    def numbers(self, name: str) -> Array:
        if (values := self.values[name]).dtype.kind not in "biuf":
            example = f'"{name} == {str(values[0])!r}"' if len(values) else "a comparison"
            raise InputError(f"{self.where}: {name} holds words, not numbers. Use {example}")
        return values

    def event_numbers(self, name: str) -> Array:
        return as_event_numbers(self.numbers(name), f"{self.where}: the event numbers in {name}")

    def complete(self, name: str, may_be_words: bool = False) -> Array:
        """Values of which none may be missing."""
        values = self.values[name] if may_be_words else self.numbers(name).astype(float)
        absent = values == "" if values.dtype.kind == "U" else ~np.isfinite(values)
        if absent.any():
            raise InputError(
                f"{self.where}, event {self.rows[absent.argmax()] + 1}: {name} is missing or "
                "infinite. Leave such events out with a selection"
            )
        return values

    def matrix(self, names: Sequence[str]) -> Array:
        """(events, inputs), in which infinity is missing too."""
        columns = list(map(self.numbers, names))
        x = np.array(columns, np.result_type(np.float32, *{c.dtype for c in columns})).T
        return np.ascontiguousarray(np.where(np.isinf(x), np.nan, x))

    def altered_matrix(self, names: Sequence[str]) -> Array:
        return replace(self, values=self.altered).matrix(names)


def chunks(
    file: FilePath,
    texts: Sequence[str],
    select: str | None,
    missing: float | None,
    exact: Sequence[str] = (),
    alter: Alter | None = None,
) -> Iterator[Chunk]:
    """In the columns that are `exact`, the marker of missing values is an ordinary number.

    Unless the file has a column of that name, `entry` is each event's place in it.
    """
    with opened(file) as source:
        names = list(dict.fromkeys([*source.names, ENTRY]))
        exact = [name for name in exact if name in names]
        try:
            formulas = {t: Formula(t, names, None if t in exact else missing) for t in texts}
            others = {t: Formula(t, names, missing, alter) for t in texts} if alter else {}
            selection = Formula(select or "True", names, missing)
        except InputError as problem:
            raise InputError(f"{file}: {problem}") from None
        needed = {name for one in (*formulas.values(), selection) for name in one.columns}
        reader, start = source.chunks(sorted(needed & {*source.names}) or source.names[:1]), 0
        while True:
            with reporting(str(file)):
                columns = next(reader, None)
            if columns is None:
                return
            count = len(next(iter(columns.values())))
            columns.setdefault(ENTRY, np.arange(start, start + count))
            if (passes := selection(columns, count)).dtype.kind not in "biuf":
                raise InputError(f"the selection {select!r} gives words, not true or false")
            rows = np.flatnonzero(is_true(passes))
            values, altered = (
                {text: formula(columns, count)[rows] for text, formula in some.items()}
                for some in (formulas, others)
            )
            has_types = not isinstance(source, TextSource)
            yield Chunk(str(file), values, altered, start + rows, count, has_types)
            start += count
