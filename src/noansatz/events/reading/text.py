"""Tables of events in text files of any length.

The general reader lays out the first lines. Arrow then splits each chunk of lines, and the
general reader steps in again for a chunk that is not plain.
"""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.data.extras import optional
from noansatz.data.readers.cells import Marks, is_number, parse_column
from noansatz.data.readers.files import COMPRESSIONS, decoded
from noansatz.data.readers.header import find_header
from noansatz.data.readers.layout import Block, find_blocks
from noansatz.data.readers.splitting import SPACE, Row, rows_of, separator_of, split
from noansatz.data.readers.table import BLANKS, Column

_WHOLE_BYTES, _CHUNK_CHARACTERS = 2**22, 2**22
_HEAD_LINES = 300
_BOOLEANS = {"true": "1", "false": "0"}
_MARKED_WORD = re.compile(r'\s*"?[#%!/]+[^\W\d]')


class TextSource:
    """Columns without a header are c1, c2 and so on."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._opened() as stream:
            lines = [line.rstrip("\n") for line in islice(stream, _HEAD_LINES)]
        block = self._first_block(lines)
        numbered = block.rows.pop(0).cells if _has_numbered_header(block) else None
        self._first_line = block.rows[0].line
        self._above = [row.cells for row in block.above]
        width = len(block.rows[0].cells)
        columns = [[row.cells[i] for row in block.rows if i < len(row.cells)] for i in range(width)]
        self._marks = Marks.of((cell for column in columns for cell in column), None)
        header = numbered or self._header(block.above, columns)
        self.names = [name or f"c{place + 1}" for place, name in enumerate(header)]
        if repeated := [name for name in self.names if self.names.count(name) > 1]:
            raise InputError(f"{path} has more than one column named {repeated[0]!r}")
        self._numeric, self.plain = set(), []
        for name, heading, cells in zip(self.names, header, columns, strict=True):
            if _is_numeric(cells, self._marks):
                self._numeric.add(name)
                # Under a header, a column with no name is an index or a stray separator.
                self.plain += [name] * bool(heading or (any(cells) and not any(header)))

    def _first_block(self, lines: list[str]) -> Block:
        # If every event has a word with # in it, the separator shows only without that sign.
        for sample in (lines, [line.replace("#", "_") for line in lines]):
            self._separator = separator_of(sample or [""], None)
            rows = rows_of(sample, self._separator)
            plain = [row.cells for block in find_blocks(rows) for row in block.rows]
            self._usual = plain[len(plain) // 2] if plain else []
            if blocks := find_blocks(self._rows(lines)):
                return blocks[0]
        raise InputError(f"{self._path} {'has no rows of numbers' if rows else 'is empty'}")

    def _rows(self, lines: list[str]) -> list[Row]:
        """In a first column of words, `#gamma+jets` is a word and starts no comment."""
        rows = rows_of(lines, self._separator)
        if not self._usual or is_number(self._usual[0]):
            return rows
        numeric = [place for place, cell in enumerate(self._usual) if is_number(cell)]
        for index, row in enumerate(rows):
            if row.is_comment and _MARKED_WORD.match(line := lines[row.line - 1]):
                cells = split(line, self._separator)
                is_whole = len(cells) == len(self._usual) and any(cells[1:])
                if is_whole and _is_numeric([cells[place] for place in numeric], Marks()):
                    rows[index] = Row(row.line, cells, line)
        return rows

    def _header(self, above: list[Row], columns: list[list[str]]) -> list[str]:
        """Names as they are written, since formulas refer to them."""
        found = find_header(above, list(map(any, columns)), self._separator, str(self._path))
        names = [name for name, _ in found]
        for cells in (row.cells for row in reversed(above) if any(names)):
            if len(cells) == len(names) and all(map(str.startswith, cells, names, strict=True)):
                return cells
        return names

    def _opened(self) -> Any:
        unpack = COMPRESSIONS.get(self._path.suffix.lower(), open)
        with unpack(self._path, "rb") as stream:
            start = stream.read(_WHOLE_BYTES)
        if len(start) == _WHOLE_BYTES:
            return unpack(self._path, "rt", encoding="utf-8-sig")
        try:
            return io.StringIO(decoded(start, None, str(self._path)))
        except InputError:  # Its advice is an option that events do not have.
            raise InputError(
                f"{self._path} is not Parquet, HDF5, ROOT or text. If it is text, save it as UTF-8"
            ) from None

    def chunks(self, names: Sequence[str]) -> Iterator[dict[str, Any]]:
        line = self._first_line
        with self._opened() as stream:
            for _ in range(line - 1):
                stream.readline()
            while text := stream.read(_CHUNK_CHARACTERS) + stream.readline():
                yield self._quickly(text, names) or self._carefully(text, names, line)
                line += text.count("\n")

    def _quickly(self, text: str, names: Sequence[str]) -> dict[str, Array] | None:
        arrow, csv = (
            optional(name, "events", "Reading CSV") for name in ("pyarrow", "pyarrow.csv")
        )
        if "," in self._marks.decimal | self._marks.grouping or any(map(text.__contains__, "#!%")):
            return None
        if self._separator == SPACE:
            text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
        # One column of numbers is always read: it shows up rows that are no events.
        wanted = list(dict.fromkeys([*names, *self.plain[:1]]))
        try:
            table = csv.read_csv(
                io.BytesIO(text.encode()),
                csv.ReadOptions(column_names=self.names, use_threads=False),
                csv.ParseOptions(delimiter=self._separator),
                csv.ConvertOptions(
                    include_columns=wanted,
                    column_types=dict.fromkeys(wanted, arrow.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
            columns = {name: self._converted(name, table[name]) for name in wanted}
        except arrow.ArrowInvalid:
            return None
        is_blank = np.all([table[name].is_null().to_numpy() for name in wanted], axis=0)
        return None if is_blank.any() else columns

    def _converted(self, name: str, cells: Any) -> Array:
        cells = optional("pyarrow.compute", "events", "Reading CSV").ascii_trim_whitespace(cells)
        if name not in self._numeric:
            return np.asarray(cells.fill_null("").to_numpy(), str)
        for kind in ("int64", "uint64", "bool") * (cells.null_count == 0):
            with suppress(ValueError):
                cells[:8].cast(kind)  # A failure is slow, so let it come early.
                return np.asarray(cells.cast(kind).to_numpy())
        return np.asarray(cells.cast("float64").to_numpy())

    def _carefully(self, text: str, names: Sequence[str], first: int) -> dict[str, Array]:
        rows = self._rows(text.split("\n"))
        rows = [row for row in rows if not row.is_comment and row.cells not in self._above]
        width = len(self.names)
        for row in rows:
            if len(row.cells) < width or any(row.cells[width:]):
                raise InputError(
                    f"{self._path}, line {first + row.line - 1}: {row.text.strip()[:60]!r} has "
                    f"{len(row.cells)} cells, not {width}. Correct it, or start the line with '# '"
                )
        return {name: self._parsed(name, rows, first) for name in names}

    def _parsed(self, name: str, rows: list[Row], first: int) -> Array:
        place = self.names.index(name)
        cells = [row.cells[place] for row in rows]
        if name not in self._numeric:
            return np.array(cells, str)
        cells = [_BOOLEANS.get(cell.lower(), cell) for cell in cells]
        for kind in (np.int64, np.uint64):
            with suppress(ValueError, OverflowError):
                return np.array(list(map(int, cells)), kind)
        column = parse_column(name, cells, self._marks)
        for index in (*column.texts, *_ranges(column)):
            if (cell := cells[index]).lower() not in BLANKS:
                doubt = "which may be read in two ways" if index in column.doubts else "no number"
                raise InputError(
                    f"{self._path}, line {first + rows[index].line - 1}: {name} is {cell[:40]!r}, "
                    f"{doubt}. Correct it, leave it empty, or start the line with '# '"
                )
        return column.values


def _ranges(column: Column) -> list[int]:
    """The cells such as `0-10` and `[20, 60]`, which for a curve would be bins."""
    return [] if column.edges is None else np.flatnonzero(np.diff(column.edges) > 0).tolist()


def _is_numeric(cells: list[str], marks: Marks) -> bool:
    given = [cell for cell in cells if cell.lower() not in BLANKS]
    bare = [cell for cell in given if not cell.startswith("[")]
    numbers = sum(is_number(cell) or cell.lower() in _BOOLEANS for cell in bare)
    return 2 * (numbers - len(_ranges(parse_column("", bare, marks)))) >= len(given)


def _has_numbered_header(block: Block) -> bool:
    """Whether the first row is 0, 1, 2, …, as pandas names columns, and unlike those below."""
    first, *others = (row.cells for row in block.rows)
    places = [place for place, cell in enumerate(first) if is_number(cell)]
    if len(places) < 2 or [first[place] for place in places] != list(map(str, range(len(places)))):
        return False
    if not others or any(len(row.cells) == len(first) for row in block.above):
        return False
    return any(
        not cell.lstrip("-").isdecimal() if is_number(name) else name.lower() not in BLANKS
        for cells in others
        for name, cell in zip(first, cells, strict=False)
        if is_number(cell)
    )
