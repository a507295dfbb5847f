"""Tables of events in text files of any length.

The general reader lays out the first lines. Arrow then splits each chunk of lines, and the
general reader steps in again for a chunk that is not plain.
"""

import io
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
from noansatz.data.readers.layout import find_blocks
from noansatz.data.readers.splitting import SPACE, Row, rows_of, separator_of
from noansatz.data.readers.table import BLANKS

_WHOLE_BYTES, _CHUNK_CHARACTERS = 2**22, 2**22
_HEAD_LINES = 300
_BOOLEANS = {"true": "1", "false": "0"}


class TextSource:
    """Columns without a header are c1, c2 and so on."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._opened() as stream:
            lines = [line.rstrip("\n") for line in islice(stream, _HEAD_LINES)]
        self._separator = separator_of(lines or [""], None)
        rows = rows_of(lines, self._separator)
        if not (blocks := find_blocks(rows)):
            raise InputError(f"{path} {'has no rows of numbers' if rows else 'is empty'}")
        block = blocks[0]
        self._first_line = block.rows[0].line
        self._above = [row.cells for row in block.above]
        width = len(block.rows[0].cells)
        columns = [[row.cells[i] for row in block.rows if i < len(row.cells)] for i in range(width)]
        self._marks = Marks.of((cell for column in columns for cell in column), None)
        header = self._header(block.above, columns)
        self.names = [name or f"c{place + 1}" for place, name in enumerate(header)]
        if repeated := [name for name in self.names if self.names.count(name) > 1]:
            raise InputError(f"{path} has more than one column named {repeated[0]!r}")
        self._numeric, self.plain = set(), []
        for name, heading, cells in zip(self.names, header, columns, strict=True):
            if _is_numeric(cells):
                self._numeric.add(name)
                # Under a header, a column with no name is an index or a stray separator.
                self.plain += [name] * bool(heading or (any(cells) and not any(header)))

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
        if len(start) < _WHOLE_BYTES:
            return io.StringIO(decoded(start, None, str(self._path)))
        return unpack(self._path, "rt", encoding="utf-8-sig")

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
        rows = rows_of(text.split("\n"), self._separator)
        rows = [row for row in rows if not row.is_comment and row.cells not in self._above]
        width = len(self.names)
        for row in rows:
            if len(row.cells) < width or any(row.cells[width:]):
                raise InputError(
                    f"{self._path}, line {first + row.line - 1}: {row.text.strip()[:60]!r} has "
                    f"{len(row.cells)} cells, not {width}. Correct it, or start the line with #"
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
        for index, cell in column.texts.items():
            if cell.lower() not in BLANKS:
                doubt = "which may be read in two ways" if index in column.doubts else "no number"
                raise InputError(
                    f"{self._path}, line {first + rows[index].line - 1}: {name} is {cell[:40]!r}, "
                    f"{doubt}. Correct it, leave it empty, or start the line with #"
                )
        return column.values


def _is_numeric(cells: list[str]) -> bool:
    given = [cell for cell in cells if cell.lower() not in BLANKS]
    return 2 * sum(is_number(cell) or cell.lower() in _BOOLEANS for cell in given) >= len(given)
