"""The entry point of the readers."""

import re
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from noansatz.data.errors import InputError, unknown_name
from noansatz.data.measurements import Data
from noansatz.data.paths import as_path
from noansatz.data.readers.assembly import Assembly
from noansatz.data.readers.matrices import is_matrix, with_labels
from noansatz.data.readers.objects import is_gvars
from noansatz.data.readers.options import NONE, Options, checked_options, spelt
from noansatz.data.readers.samples import mean_of_samples
from noansatz.data.readers.sources import catalogue_of, choose_table, find_table
from noansatz.data.readers.table import Catalogue, Table


def read(source: Any, **options: Any) -> Data:
    """Measurements from a file or an object. What was decided is in the result's `notes`.

    Args:
        source: A text table, .xlsx, .npy, .npz or ROOT file; a HEPData table, folder or archive;
            a data frame, mapping of columns, array of rows, histogram or array of gvars.
        table: The table, sheet or histogram, where there are several.
        x, y, error: Columns, by name or by position from 1. Several errors add in quadrature;
            "4%" is column 4 in percent, and "none" is no column. With gvars, x is the values.
        error_plus, error_minus, systematics, x_error, bins, counts: Further columns.
        normalisation, exposure: A number, or the name of a column.
        group: The column whose equal labels share a normalisation.
        independent, shared: Named errors that are independent between points, or that are
            common to several data sets.
        covariance, correlation, extra_covariance: A file, another table of the source, or an array.
        matrix_of, matrix_start, matrix_scale: The errors that the matrix describes, the first
            point's row in it, and a factor for its units.
        matrix_floor: Repairs a matrix: lower eigenvalues of its correlations are raised to this.
        monte_carlo: Each row is one sample of all points.
        divide_by_width: y is each bin's integral.
        rows, drop_missing: The rows to keep, such as "1-20,25"; leave out incomplete ones.
        separator, decimal, encoding: Of a text file, where it does not show them.
        name: Of the data set; by default that of the file.

    Raises:
        InputError: For bad or ambiguous input, with the option that settles it.
    """
    if is_gvars(source):
        x = options.pop("x", None)
        source = {"y": source} if x is None else {"x": x, "y": source}
        options |= {"x": NONE if x is None else "x"}
    chosen = checked_options(options)
    path = as_path(source) if isinstance(source, str | PathLike) else None
    catalogue = catalogue_of(source, chosen)
    is_tag = chosen.monte_carlo and len(catalogue) == 1
    key = choose_table(catalogue, None if is_tag else chosen.table, str(path or "the source"))
    table = catalogue[key]()
    if is_matrix(table) and not chosen.y:
        raise InputError(
            f"{table.where} is a matrix, not measurements. Read the table that it belongs to, "
            f"and give this one as {spelt('correlation')} or {spelt('covariance')}"
        )
    table = table if chosen.rows else _with_first_row_checked(table)
    samples = None
    if chosen.monte_carlo:
        table, samples = mean_of_samples(table, chosen.table if is_tag else None)
    name = _name(path, key if len(catalogue) > 1 else (chosen.table or "") * is_tag)
    assembly = Assembly(table, chosen, name, partial(_matrix_table, catalogue, path, chosen))
    if samples is not None and samples <= len(table.columns[0].values[assembly.kept]):
        raise InputError(
            f"{table.where}: {samples} samples give a covariance for at most {samples - 1} "
            f"points. Choose that many with {spelt('rows')}"
        )
    return assembly.data()


def _with_first_row_checked(table: Table) -> Table:
    if not table.starts_with_positions or any(column.name for column in table.columns):
        return table
    doubt = "may be the header that pandas gives to columns without names"
    if len(table.columns) == 2:  # Many a true curve starts at (0, 1).
        note = f"The first row, 0 and 1, is taken as a point, but {doubt}."
        return replace(table, notes=[*table.notes, note])
    raise table.refusal(
        0,
        f"0, 1, 2 {doubt}. Name the columns; or leave the row out with {spelt('rows', '2-')}, "
        f"or keep it with {spelt('rows', '1-')}",
    )


def _name(path: Path | None, table: str) -> str | None:
    if path is None:
        return table or None
    whole = path.resolve().parent if path.name == "submission.yaml" else Path(path.absolute())
    stem = whole.name if whole.is_dir() else re.sub(r"\.\w+(\.gz|\.bz2|\.xz)?$", "", whole.name)
    return f"{stem} {table}".strip() or None


def _matrix_table(catalogue: Catalogue, path: Path | None, options: Options, given: Any) -> Table:
    """A matrix from the source's own tables, an array, or a file here or beside the source."""
    if isinstance(given, str):
        if len(catalogue) > 1 and (key := find_table(catalogue, given)) is not None:
            return catalogue[key]()
        places = [as_path(given)]
        places += [(path if path.is_dir() else path.parent) / given] if path else []
        found = [place for place in places if place.exists()]
        if not found and len(catalogue) > 1:
            raise InputError(f"{path}: {unknown_name('table or file', given, catalogue)}")
        given = (found or places)[0]
    tables = catalogue_of(with_labels(given), replace(options, separator=None))
    if len(tables) != 1:
        raise InputError(f"{given} has {len(tables)} tables; a matrix must be alone in its file")
    return next(iter(tables.values()))()
