"""The form that every source takes before its columns are given their roles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, unknown_name

BLANKS = frozenset(["", "-", "--", "---", "–", "—", "?", ".", "...", "…", "na", "n/a", "n.a."])
BLANKS |= {"null", "none", "#n/a", "#na", "<na>", "\\n", "~"}


@dataclass(frozen=True, eq=False)
class Source:
    """One source of error, in the units of its values: signed shifts up and, if given, down."""

    label: str
    plus: Array
    minus: Array | None = None

    @property
    def size(self) -> Array:
        """The mean size of the two shifts."""
        return abs(self.plus) if self.minus is None else (abs(self.plus) + abs(self.minus)) / 2


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a table.

    Attributes:
        name: Empty if the table has no header.
        values: NaN where a cell holds no number.
        texts: The cells that hold no number, by row.
        doubts: Why a cell that looks like a number was not read, by row.
        percent: Which cells end in a percent sign.
        errors: Those written in the same cells, or that the format attaches.
        lower: Where the cells are errors such as +0.5/-0.7, the sizes of the lower ones.
        edges: (n, 2), where the cells are ranges.
        role: "x", "y" or "counts", where the format says so.
        covariance: (n, n), where the source correlates the errors.
    """

    name: str
    values: Array
    unit: str = ""
    texts: Mapping[int, str] = field(default_factory=dict)
    doubts: Mapping[int, str] = field(default_factory=dict)
    percent: Array | bool = False
    errors: Sequence[Source] = ()
    edges: Array | None = None
    role: str = ""
    covariance: Array | None = None
    lower: Array | None = None

    @property
    def label(self) -> str:
        """The name with its unit."""
        return f"{self.name} [{self.unit}]" if self.name and self.unit else self.name

    @cached_property
    def blank(self) -> Array:
        """Which cells are empty, or marked as missing."""
        blank = np.zeros(len(self.values), bool)
        blank[[row for row, text in self.texts.items() if text.lower() in BLANKS]] = True
        return blank

    @cached_property
    def is_numeric(self) -> bool:
        """Whether numbers are at least as common as words."""
        numbers = len(self.values) - len(self.texts) + len(self.doubts)
        return numbers > 0 and numbers >= len(self.texts) - len(self.doubts) - self.blank.sum()

    @property
    def is_empty(self) -> bool:
        """Whether every cell is blank."""
        return self.cell(0).lower() in BLANKS and bool(self.blank.all())

    def cell(self, row: int) -> str:
        """One cell as text."""
        return self.texts.get(row, f"{self.values[row]:.15g}")


def numbered(word: str) -> Callable[[int], str]:
    """Places such as "row 1" and "bin 1", for a source without lines."""
    return lambda row: f"{word} {row + 1}"


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length.

    Attributes:
        where: The file, for messages.
        place: Where a row is in the file, for messages.
        is_hepdata: Whether errors follow HEPData's conventions.
        has_row_labels: Whether it is a data frame whose index, which has no name, may be x.
        starts_with_positions: Whether the first row of a file is 0, 1, 2, …
    """

    where: str
    columns: Sequence[Column]
    place: Callable[[int], str] = field(default=numbered("row"))
    description: str = ""
    notes: Sequence[str] = ()
    is_hepdata: bool = False
    has_row_labels: bool = False
    starts_with_positions: bool = False

    def __post_init__(self) -> None:
        if not self.columns or not len(self):
            raise InputError(f"{self.where} has no rows of numbers")

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def title(self, column: Column) -> str:
        """What a message calls a column."""
        return column.name or f"column {self.columns.index(column) + 1}"

    def column(self, wanted: str) -> Column:
        """The column of this name, or at this position from 1."""
        found = self.named(wanted)
        if len(found) > 1:
            raise self.ambiguous(f"{len(found)} columns are called {wanted!r}", "Give a position")
        if found:
            return found[0]
        position = wanted.removeprefix("column").strip()
        if not position.lstrip("-").isdecimal():
            unknown = unknown_name("column", wanted, map(self.title, self.columns))
            raise InputError(f"{self.where}: {unknown}")
        if not 1 <= int(position) <= len(self.columns):
            raise self.ambiguous(f"there is no column {position}", "Positions count from 1")
        return self.columns[int(position) - 1]

    def named(self, wanted: str) -> list[Column]:
        """The columns of this name, with or without its unit; failing that, in any case."""
        exact = [c for c in self.columns if wanted in (c.name, c.label) and wanted]
        squeezed = _squeezed(wanted)
        return exact or [
            c for c in self.columns if squeezed in map(_squeezed, (c.name, c.label)) and squeezed
        ]

    def ambiguous(self, problem: str, remedy: str) -> InputError:
        """An error that shows the columns and their first cells."""
        shown = self.columns[:30]
        width = max(len(column.label) for column in shown)
        rows = range(min(3, len(self)))
        lines = [
            f"  {i:>2}  {c.label:<{width}}  " + ", ".join(c.cell(row)[:24] for row in rows)
            for i, c in enumerate(shown, 1)
        ]
        lines += [f"  and {len(self.columns) - 30} more"] * (len(self.columns) > 30)
        return InputError("\n".join([f"{self.where}: {problem}. {remedy}. The columns:", *lines]))

    def refusal(self, row: int, problem: str) -> InputError:
        """An error about one row."""
        return InputError(f"{self.where}, {self.place(row)}: {problem}")

    def bad_cell(self, column: Column, row: int, remedy: str) -> InputError:
        """The error for a cell that should hold a number."""
        found = "missing" if column.blank[row] else f"{column.cell(row)[:60]!r}, not a number"
        problem = column.doubts.get(row, f"{found}. {remedy}")
        return self.refusal(row, f"{self.title(column)} is {problem}")


def _squeezed(name: str) -> str:
    return "".join(name.casefold().split()).translate(str.maketrans("()", "[]"))


type Catalogue = Mapping[str, Callable[[], Table]]
"""The tables of a source by name, each read only if it is asked for."""


def listed(names: Sequence[str], most: int = 4) -> str:
    """A few names, and how many more there are."""
    short = [name if len(name) <= 40 else name[:37] + "..." for name in names[:most]]
    return ", ".join(short) + (f" and {len(names) - most} more" if len(names) > most else "")
