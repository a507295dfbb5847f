"""Tables from Python objects: arrays, mappings of columns, data frames and gvars."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from noansatz.data.arrays import Array, numbers, require_same_order
from noansatz.data.errors import InputError
from noansatz.data.extras import optional
from noansatz.data.readers import limits
from noansatz.data.readers.cells import Marks, is_number, parse_column
from noansatz.data.readers.names import name_and_unit
from noansatz.data.readers.table import Column, Source, Table


def is_gvars(values: Any) -> bool:
    """Whether this is a sequence of gvar's numbers."""
    is_sequence = isinstance(values, list | tuple | np.ndarray) and np.iterable(values)
    return is_sequence and any(hasattr(value, "sdev") for value in values[:1])


def table_of(source: Any, where: str, decimal: str | None = None) -> Table:
    """The table of a data frame, a mapping of columns, a list of records or an array."""
    source = _with_index(source)
    if isinstance(source, Mapping):
        require_same_order(source, where)
    named = [(name, np.asanyarray(values)) for name, values in _named_columns(source, where)]
    for name, values in named:
        if not values.ndim:
            raise InputError(f"{where}: {name!r} is not a column; give each as a list of values")
        if values.ndim != 1 or len(values) != len(named[0][1]):
            raise InputError(
                f"{where}: {name!r} has shape {values.shape} and {named[0][0]!r} has "
                f"{named[0][1].shape}; columns must be flat and of one length"
            )
    columns = [_column(name, values, where, decimal) for name, values in named]
    table = Table(where, columns, has_row_labels=has_row_labels(source))
    uncertain = [values for _, values in named if is_gvars(values)]
    if not uncertain:
        return table
    gvar = optional("gvar", "gvar", "Reading gvars")
    limits.require_count(len(table), limits.MATRIX_ROWS, "correlated points", where)
    covariances = [gvar.evalcov(v.astype(object)) if is_gvars(v) else None for _, v in named]
    columns = [replace(c, covariance=m) for c, m in zip(table.columns, covariances, strict=True)]
    return replace(table, columns=columns)


def has_row_labels(source: Any) -> bool:
    """Whether this is a data frame whose index does more than count the rows from 0."""
    is_frame = hasattr(source, "reset_index")
    return is_frame and not np.array_equal(source.index, np.arange(len(source)))


def _with_index(source: Any) -> Any:
    """A frame's index is a column if it has a name, or if there is only one other."""
    if isinstance(source, Mapping) and source and all(map(_is_by_row, source.values())):
        import pandas

        # DataFrame.to_json writes each column's values by row, and every label as text.
        unnamed = {key: int(key) for key in source if str(key).isdecimal()}
        source = pandas.DataFrame(source).rename(index=float, columns=unnamed)
    if hasattr(source, "to_frame"):
        source = source.to_frame()
    if hasattr(source, "reset_index") and (source.index.name or source.shape[1] == 1):
        source = source.reset_index()
    return source


def _is_by_row(column: Any) -> bool:
    return isinstance(column, Mapping) and all(is_number(str(label)) for label in column)


def _named_columns(source: Any, where: str) -> list[tuple[str, Any]]:
    if hasattr(source, "items"):
        return [(name if isinstance(name, str) else "", values) for name, values in source.items()]
    if isinstance(source, list) and source and all(isinstance(r, Mapping) for r in source):
        names = dict.fromkeys(name for record in source for name in record)
        return [(str(name), [record.get(name) for record in source]) for name in names]
    array = np.asanyarray(source)
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim not in (1, 2):
        raise InputError(
            f"{where} is not a table: expected a file, a data frame, a mapping of columns, "
            f"a histogram or an array of rows, not {type(source).__name__} of shape {array.shape}"
        )
    return [("", values) for values in np.atleast_2d(array.T)]


def _column(heading: str, values: Array, where: str, decimal: str | None) -> Column:
    name, unit = name_and_unit(heading)
    if is_gvars(values):
        deviations = np.array([value.sdev for value in values])
        means = np.array([value.mean for value in values])
        return Column(name, means, unit, errors=[Source("", deviations)])
    if values.dtype.kind in "iufc":
        masked = dict.fromkeys(np.flatnonzero(np.ma.getmask(values)).tolist(), "")
        return Column(name, numbers(values, f"{where}: {heading or 'the array'}"), unit, masked)
    cells = ["" if v is None else (v.decode() if isinstance(v, bytes) else str(v)) for v in values]
    return parse_column(name, [cell.strip() for cell in cells], Marks.of(cells, decimal), unit)
