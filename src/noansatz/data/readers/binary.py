"""Excel workbooks and NumPy files."""

import io
import re
import warnings
from functools import partial
from typing import Any

import numpy as np

from noansatz.data.errors import InputError
from noansatz.data.extras import optional
from noansatz.data.readers import limits, objects
from noansatz.data.readers.files import File, opened_zip, reporting
from noansatz.data.readers.layout import tables_in
from noansatz.data.readers.splitting import COMMENT, Row
from noansatz.data.readers.table import Catalogue, Table

_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
"""The parts of a number format in which % does not multiply by 100."""


def workbook_tables(file: File, decimal: str | None) -> Catalogue:
    """The tables on the visible sheets. A formula gives the value that was saved with it."""
    openpyxl = optional("openpyxl", "excel", "Reading an Excel workbook")
    opened_zip(file)
    with reporting(file.where), warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(file.content), read_only=True, data_only=True)
        sheets = {s.title: _rows(s, file.where) for s in book if s.sheet_state == "visible"}
    catalogue: dict[str, Any] = {}
    for title, rows in sheets.items():
        try:
            tables = tables_in(rows, ",", decimal, f"{file.where}, sheet {title}")
        except InputError:
            continue  # A sheet of notes.
        catalogue |= {title if len(tables) == 1 else f"{title} {k}": t for k, t in tables.items()}
    if not catalogue:
        raise InputError(f"{file.where} has no sheet with rows of numbers")
    return catalogue


def _rows(sheet: Any, where: str) -> list[Row]:
    sheet.reset_dimensions()  # The stated ones are often wrong.
    rows, count = [], 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        limits.require_count(count := count + 1 + len(cells), limits.SHEET_CELLS, "cells", where)
        texts = [_text(cell) for cell in cells]
        if any(texts):
            is_comment = texts[0].startswith("#") and bool(COMMENT.match(texts[0]))
            texts[0] = texts[0].lstrip("# ") if is_comment else texts[0]
            rows.append(Row(number, texts, "", is_comment))
    width = max((len(row.cells) for row in rows), default=0)
    limits.require_count(width * len(rows), limits.SHEET_CELLS, "cells", where)
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    return rows


def _text(cell: Any) -> str:
    if isinstance(cell.value, bool) or not isinstance(cell.value, int | float):
        return "" if cell.value is None else str(cell.value).strip()
    # With an exponent, no number can be mistaken for one with grouped thousands.
    if "%" in cell.number_format and "%" in _LITERALS.sub("", cell.number_format):
        return f"{100 * cell.value:.15e}%"
    return f"{cell.value:.17e}" if isinstance(cell.value, float) else str(cell.value)


def numpy_arrays(file: File) -> dict[str, Any]:
    """The arrays of a .npz by name; that of a .npy has an empty one."""
    if file.suffix == ".npz" or file.content.startswith(b"PK"):
        opened_zip(file)
    with reporting(file.where):
        loaded = np.load(io.BytesIO(file.content), allow_pickle=False)
        return {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)


def numpy_tables(file: File) -> Catalogue:
    """A .npy is one table. In a .npz, the flat arrays are one, and each other array is one."""
    arrays = numpy_arrays(file)
    flat = {k: a for k, a in arrays.items() if a.ndim == 1 and not a.dtype.names}
    others = {k: a for k, a in arrays.items() if k not in flat and a.ndim > 0}
    sources: dict[str, Any] = ({"": flat} if flat else {}) | others
    return {name: partial(_array_table, source, file.where) for name, source in sources.items()}


def _array_table(source: Any, where: str) -> Table:
    if isinstance(source, dict) and all(name.startswith("arr_") for name in source):
        source = dict(enumerate(source.values()))  # Saved without names.
    return objects.table_of(source, where)
