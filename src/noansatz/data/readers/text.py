"""Text tables."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.readers import hepdata_csv
from noansatz.data.readers.cells import Marks
from noansatz.data.readers.files import File, decoded, reporting
from noansatz.data.readers.layout import Block, find_blocks, table_of, tables_in
from noansatz.data.readers.limits import require_size
from noansatz.data.readers.options import Options
from noansatz.data.readers.splitting import SPACE, find_separator, rows_of
from noansatz.data.readers.table import Catalogue, Column, Table

_HEAD_BYTES = 2**16
_HEAD_LINES = 200
_NAMED_SEPARATORS = {"tab": "\t", "space": SPACE}


class _Words(Mapping[int, str]):
    """The cells of a long column of text, without the cost of a dictionary."""

    def __init__(self, cells: Array) -> None:
        self.cells = cells

    def __getitem__(self, row: int) -> str:
        return str(self.cells[row]).strip()

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self.cells)))

    def __len__(self) -> int:
        return len(self.cells)


def text_tables(file: File, options: Options) -> Catalogue:
    """The tables of a text file."""
    if file.path and (table := _long_plain_table(file.path, options)):
        return {"": lambda: table}
    text = decoded(file.content, options.encoding, file.where)
    if hepdata_csv.is_hepdata(text) and (table := hepdata_csv.table_of(text, file.where)):
        return {"": lambda: table}
    lines = text.split("\n")
    separator = _separator(lines, options)
    return tables_in(rows_of(lines, separator), separator, options.decimal, file.where)


def _separator(lines: list[str], options: Options) -> str:
    if options.separator:
        return _NAMED_SEPARATORS.get(options.separator, options.separator)
    stated = re.fullmatch(r'"?sep=(.)"?', lines[0])  # Excel's convention.
    return stated[1] if stated else find_separator(lines)


def _long_plain_table(path: Path, options: Options) -> Table | None:
    """A long table by NumPy's parser, laid out as its first lines are.

    None if the file is short, or any later line needs more than that parser can do.
    """
    where = str(path)
    with reporting(where, (OSError,)), path.open("rb") as stream:
        require_size(path.stat().st_size, where)
        head = stream.read(_HEAD_BYTES + 1)
    if len(head) <= _HEAD_BYTES or b"\0" in head or options.decimal or options.encoding:
        return None
    text = decoded(head[: head.rfind(b"\n") + 1], None, where)
    lines = text.split("\n")[:_HEAD_LINES]
    separator = _separator(lines, options)
    blocks = find_blocks(rows_of(lines, separator))
    if len(blocks) != 1 or len(blocks[0].rows) < _HEAD_LINES / 4 or hepdata_csv.is_hepdata(text):
        return None
    marks = Marks.of((cell for row in blocks[0].rows for cell in row.cells), None)
    try:
        model = table_of(blocks[0], separator, None, where)
        source: Path | io.StringIO = path
        if marks == Marks(frozenset(",")) and separator != ",":
            source = _with_decimal_points(path, blocks[0].rows[0].line)
        columns = _all_rows(source, blocks[0], model, separator)
    except ValueError:
        return None
    return Table(where, columns, _line_finder(path, blocks[0].rows[0].line))


def _with_decimal_points(path: Path, first_line: int) -> io.StringIO:
    text = path.read_text(encoding="utf-8-sig")
    if "." in text.split("\n", first_line - 1)[-1]:
        raise ValueError("points among decimal commas may group thousands")
    return io.StringIO(text.replace(",", "."))


def _all_rows(
    source: Path | io.StringIO, head: Block, model: Table, separator: str
) -> list[Column]:
    types = [(str(i), float if c.is_numeric else object) for i, c in enumerate(model.columns)]
    rows = np.loadtxt(
        source,
        dtype=types,
        delimiter=None if separator == SPACE else separator,
        quotechar='"',
        skiprows=head.rows[0].line - 1,
        encoding="utf-8-sig",
    )
    return [
        Column(c.name, rows[key], c.unit)
        if c.is_numeric
        else Column(c.name, np.full(len(rows), np.nan), c.unit, _Words(rows[key]))
        for (key, _), c in zip(types, model.columns, strict=True)
    ]


def _line_finder(path: Path, first: int) -> Callable[[int], str]:
    """Lines are counted only when a message needs one."""

    def place(row: int) -> str:
        with path.open(encoding="utf-8-sig") as stream:
            numbered = islice(enumerate(stream, 1), first - 1, None)
            lines = (number for number, line in numbered if line.partition("#")[0].strip())
            return f"line {next(islice(lines, row, None))}"

    return place
