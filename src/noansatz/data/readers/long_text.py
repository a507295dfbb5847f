"""Long text tables, by pandas' parser. Their first and last lines show how they are laid out."""

import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.readers.cells import Marks, parse_column
from noansatz.data.readers.files import decoded
from noansatz.data.readers.header import find_header
from noansatz.data.readers.layout import Block, find_blocks
from noansatz.data.readers.options import Options
from noansatz.data.readers.splitting import SPACE, rows_of, separator_of
from noansatz.data.readers.table import BLANKS, Column, Table

LEAST_BYTES = 2**19
"""A shorter table is parsed in less time than pandas takes to import."""
_END_BYTES = 2**16
_END_LINES = 100
_BLANKS = {spelling for blank in BLANKS for spelling in (blank, blank.upper(), blank.title())}
_NANS = {"nan", "NaN", "NAN", "-nan"}


class _Words(Mapping[int, str]):
    """The cells of a long column of text, without the cost of a dictionary."""

    def __init__(self, cells: Any) -> None:
        self.cells = cells

    def __getitem__(self, row: int) -> str:
        return str(self.cells[row]).strip()

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self.cells)))

    def __len__(self) -> int:
        return len(self.cells)


def long_table(content: bytes, options: Options, where: str) -> Table | None:
    """The one table of these bytes; None if any line needs more than pandas can do."""
    with suppress(ValueError):
        return _table(content, options, where)
    return None


def _table(content: bytes, options: Options, where: str) -> Table:
    head = content[:_END_BYTES].split(b"\n")[:-1][:_END_LINES]
    tail = content[-_END_BYTES:].split(b"\n")[1:][-_END_LINES:]
    comments = _comments(content, _size(head) - 1, len(content) - _size(tail))
    sample = b"\n".join([*head, *comments, *tail])
    lines = decoded(sample, options.encoding, where).split("\n")
    if len(lines) != sample.count(b"\n") + 1 or b"\0" in sample:
        raise ValueError("the lines do not end in plain line feeds")
    separator = separator_of(lines, options.separator)
    (block,) = find_blocks(rows_of(lines, separator))
    first, footer = block.rows[0].line, len(lines) - block.rows[-1].line
    if first > len(head) / 2 or footer > len(tail) / 2:
        raise ValueError("too few rows were seen")
    start, end = _size(head[: first - 1]), len(content) - _size(tail[len(tail) - footer :])
    stream = io.BytesIO(content[:end] if content[end:].strip() else content)
    columns = _columns(stream, start, block, separator, options, where)
    place = _line_finder(content, start, end, first, len(columns[0].values))
    return Table(where, columns, place, starts_with_positions=block.starts_with_positions)


def _size(lines: Sequence[bytes]) -> int:
    return sum(map(len, lines)) + len(lines)


def _comments(content: bytes, start: int, end: int) -> list[bytes]:
    """The lines that start with #, for one of them may head another table."""
    found = content.find(b"#", start, end)
    return [] if found < 0 else re.compile(rb"\n(#.*)").findall(content, found - 1, end)


def _columns(
    stream: io.BytesIO, start: int, block: Block, separator: str, options: Options, where: str
) -> list[Column]:
    by_position = list(zip(*(row.cells for row in block.rows), strict=True))
    header = find_header(block.above, [any(cells) for cells in by_position], separator, where)
    marks = Marks.of((cell for cells in by_position for cell in cells), options.decimal)
    seen = [parse_column("", cells, marks) for cells in by_position]
    numeric = [column.is_numeric or column.is_empty for column in seen]
    dialect = {
        "sep": r"\s+" if separator == SPACE else separator,
        "decimal": "," if marks.decimal == {","} else ".",
        "comment": _comment_mark(stream.getvalue(), start, numeric[0]),
        "encoding": options.encoding,
        "skipinitialspace": separator != SPACE
        and any(separator + " " in r.text for r in block.rows),
    }
    # Between spaces, a cell that is not there could be that of any column.
    blanks = _BLANKS - {""} if separator == SPACE else _BLANKS
    missing = _NANS if any(_NANS.intersection(cells) for cells in by_position) else blanks
    try:
        parsed = _parsed(stream, start, numeric, missing, dialect)
    except ValueError:
        parsed = _parsed(stream, start, numeric, missing := _NANS, dialect)
    columns = []
    for (name, unit), values, is_numeric in zip(header, parsed, numeric, strict=True):
        if not is_numeric:
            columns.append(Column(name, np.broadcast_to(np.nan, len(values)), unit, _Words(values)))
        elif not (absent := np.isnan(values)).all() or name:
            rows = [] if missing is _NANS else np.flatnonzero(absent).tolist()
            columns.append(Column(name, values, unit, dict.fromkeys(rows, "")))
    return columns


def _comment_mark(content: bytes, start: int, starts_with_number: bool) -> str | None:
    """Pandas cuts a line at any #, and takes other comments for cells of text."""
    if not starts_with_number and re.compile(rb'\n(?:[ \t"]+#|[ \t"]*[%!/])').search(
        content, start
    ):
        raise ValueError("a comment could pass for a row")
    if content.find(b"#", start) < 0:
        return None
    comments = _comments(content, start, len(content))
    if sum(line.count(b"#") for line in comments) == content.count(b"#", start):
        return "#"
    if comments:
        raise ValueError("# is in cells and before comments")
    return None


def _parsed(
    stream: io.BytesIO, start: int, numeric: list[bool], missing: set[str], dialect: dict[str, Any]
) -> list[Array]:
    import pandas

    stream.seek(start)
    frame = pandas.read_csv(
        stream,
        header=None,
        dtype={i: float if is_numeric else object for i, is_numeric in enumerate(numeric)},
        na_values={i: missing for i, is_numeric in enumerate(numeric) if is_numeric},
        keep_default_na=False,
        **dialect,
    )
    return [values.to_numpy() for _, values in frame.items()]


def _line_finder(
    content: bytes, start: int, end: int, first: int, rows: int
) -> Callable[[int], str]:
    """Lines are counted only when a message needs one."""

    @cache
    def has_gaps() -> bool:
        is_line_end = np.frombuffer(content, np.uint8)[start:end] == ord("\n")
        return int(np.count_nonzero(is_line_end)) >= rows

    def place(row: int) -> str:
        if not has_gaps():
            return f"line {first + row}"
        numbered = islice(enumerate(io.BytesIO(content), 1), first - 1, None)
        lines = (number for number, line in numbered if line.partition(b"#")[0].strip())
        return f"line {next(islice(lines, row, None))}"

    return place
