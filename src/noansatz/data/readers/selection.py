"""Which rows are used."""

import re
from collections.abc import Sequence

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.data.readers.options import Options, spelt
from noansatz.data.readers.roles import entries
from noansatz.data.readers.table import Column, Table, listed


def kept_rows(
    table: Table, y: Column, errors: Sequence[Column], others: Sequence[Column], options: Options
) -> tuple[Array | slice, list[str]]:
    """The rows to use, and notes on the rest. Any other cell without a number is refused.

    A row whose y and errors are all blank holds no measurement, and is left out.
    """
    kept = _asked_for(table, options.rows)
    notes = [] if kept.all() else [f"{kept.sum()} of {len(table)} rows are chosen."]
    missing = np.logical_and.reduce([column.blank for column in (y, *errors)])
    needed = [*others, y, *errors]
    if options.drop_missing:
        for column in needed:
            absent = np.isnan(column.values)
            absent[list(column.texts)] = False
            missing |= absent | column.blank
    if (dropped := np.flatnonzero(kept & missing)).size:
        places = [table.place(row) for row in dropped[:3]] + [""] * (len(dropped) - 3)
        notes.append(f"Left out for a missing value: {listed(places, 3)}.")
        kept &= ~missing
    if not kept.any():
        raise InputError(f"{table.where}: no row has a value of {table.title(y)}")

    for column in needed:
        for row in np.flatnonzero(kept & ~np.isfinite(column.values))[:1]:
            is_missing = column.blank[row] or column.cell(row) == "nan"
            leave = spelt("drop_missing", True) if is_missing else spelt("rows")
            raise table.bad_cell(column, row, f"Correct it, or leave the row out with {leave}")
    return slice(None) if kept.all() else np.flatnonzero(kept), notes


def _asked_for(table: Table, ranges: Sequence[str]) -> Array:
    kept = np.full(len(table), not ranges)
    for item in entries(ranges):
        found = re.fullmatch(r"(\d+)(-?)(\d*)", item.replace(" ", ""))
        first, last = (
            (found[1], found[3] or (len(table) if found[2] else found[1])) if found else (0, 0)
        )
        if not 1 <= int(first) <= int(last) <= len(table):
            raise InputError(
                f"{table.where}: {item!r} is not a range of its rows, which run from 1 to "
                f"{len(table)}. Write {spelt('rows')} like 1-20,25,30-"
            )
        kept[int(first) - 1 : int(last)] = True
    return kept
