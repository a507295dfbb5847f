"""Covariance and correlation matrices: square or one entry a row, checked against the errors."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.covariance import correlation_of, require_positive, symmetric_matrix
from noansatz.data.errors import InputError
from noansatz.data.readers import limits
from noansatz.data.readers.budget import Budget, in_quadrature, matching
from noansatz.data.readers.objects import has_row_labels
from noansatz.data.readers.options import Options, spelt
from noansatz.data.readers.table import Column, Source, Table, listed
from noansatz.data.readers.units import PREFIXES

_AGREEMENT = 0.25
"""Between a covariance's diagonal and quoted errors, which often have one digit."""


@dataclass(frozen=True)
class Points:
    """The points that a matrix must fit: the whole table, and which of its rows are kept."""

    table: Table
    x: Array | None
    y: Column
    kept: Array | slice


def is_matrix(table: Table) -> bool:
    """Whether a HEPData table is a matrix, not measurements."""
    keys = [column for column in table.columns if column.role == "x"]
    values = [column for column in table.columns if column.role == "y"]
    if not table.is_hepdata or len(keys) != 2 or not values:
        return False
    if any(column.errors for column in values):
        return False
    is_called_so = re.search(r"(?i)correlation|covariance", values[0].name + table.description)
    return bool(is_called_so) or keys[0].name == keys[1].name


def with_labels(given: Any) -> Any:
    """A square frame that numbers label, as the array of its CSV; anything else unchanged."""
    is_square = has_row_labels(given) and given.shape == (len(given),) * 2
    if not is_square or given.index.dtype.kind not in "iuf":
        return given
    labels = given.index.to_numpy(float)
    return np.block([[np.nan, labels], [labels[:, None], given.to_numpy()]])


def matrix_for(table: Table, points: Points, start: int | None) -> Array:
    """The part of a table's matrix that belongs to the points."""
    matrix, keys = _matrix(table, points if start is None else replace(points, x=None))
    size, wanted = len(matrix), len(points.table)
    rows = np.arange(wanted)
    if start is None and keys is not None and points.x is not None:
        rows = _rows_at(keys, points, table.where)
    elif start is None and size == len(rows[points.kept]):
        return matrix
    elif size < wanted + (start or 1) - 1 or (start is None and size > wanted):
        remedy = f". If it spans several tables, give the first row with {spelt('matrix_start')}"
        raise InputError(
            f"{table.where} is a {size}×{size} matrix, but {points.table.where} has {wanted} points"
            + (f" from row {start}" if start else remedy * (size > wanted))
        )
    rows = (rows + (start or 1) - 1)[points.kept]
    return matrix[np.ix_(rows, rows)]


def _rows_at(keys: Array, points: Points, where: str) -> Array:
    assert points.x is not None
    rows = abs(points.x[:, None] - keys).argmin(axis=1)
    apart = ~np.isclose(keys[rows], points.x, rtol=5e-3, atol=0)[points.kept]
    if apart.any() or len(set(rows[points.kept])) < len(apart):
        raise InputError(
            f"{where} has no row of its own for x = {points.x[points.kept][apart.argmax()]:g} of "
            f"{points.table.where}. To match rows in order, give {spelt('matrix_start', 1)}"
        )
    return rows


def _matrix(table: Table, points: Points) -> tuple[Array, Array | None]:
    """The matrix, and the x of its rows if the table gives them."""
    declared = [column for column in table.columns if column.role]
    columns = [column for column in table.columns if column.is_numeric]
    size = len(table)
    if len(declared) == 3 and declared[1].role == "x":
        return _from_entries(table, points, *declared)
    if len(columns) == 3 and size > 4 and not declared:
        return _from_entries(table, points, *columns)
    cells = np.transpose([column.values for column in columns])
    if len(columns) == 1:  # One number a line, perhaps after the size.
        side = math.isqrt(size)
        if size == side**2 or (size == side**2 + 1 and cells[0, 0] == side):
            return _mirrored(cells[-(side**2) :].reshape(side, side), table), None
    if len(columns) == size and np.isnan(cells[0, 0]):  # Labels above and to the left.
        return _mirrored(cells[1:, 1:], table), _labels(cells[1:, 0], table, points)
    if len(columns) in (size, size + 1) and columns:
        labels = _labels(cells[:, 0], table, points) if len(columns) > size else None
        return _mirrored(cells[:, -size:], table), labels
    if len(columns) == size - 1 > 1 and (np.diff(cells[0]) == 1).all():
        return _mirrored(cells[1:], table), _labels(cells[0], table, points)
    raise InputError(
        f"{table.where} has {size} rows of {len(columns)} numbers. A matrix is square, "
        "or has three columns: row, column and value"
    )


def _labels(labels: Array, table: Table, points: Points) -> Array | None:
    """The labels of a square matrix, unless its rows are simply in the order of the points."""
    if points.x is None or not np.isfinite(labels).all() or _count_rows(labels, table, points):
        return None
    # In the same order they may be edges of bins, or rounded, and need not equal x.
    order = labels.argsort(stable=True)
    in_order = (
        np.array_equal(order, x.argsort(stable=True)) for x in (points.x, points.x[points.kept])
    )
    return None if any(in_order) else labels


def _count_rows(labels: Array, table: Table, points: Points) -> bool:
    """Whether labels such as 1, 2, 3 number the rows, and are not x."""
    if not (np.diff(labels) == 1).all():
        return False
    if (x := points.x) is None:
        return True
    if labels[0] not in (0, 1):
        return not np.isin(x[points.kept], labels).all()
    if np.array_equal(np.sort(x), labels) and not np.array_equal(x, labels):
        raise InputError(
            f"{table.where}: its labels may number the rows, or be the x of {points.table.where}, "
            f"which are in another order. Sort the data by x, or to match rows in order, give "
            f"{spelt('matrix_start', 1)}"
        )
    return True


def _from_entries(
    table: Table, points: Points, first: Column, second: Column, values: Column
) -> tuple[Array, Array | None]:
    keys: Any
    if is_named := bool(first.texts or second.texts):
        labels = [column.cell(row) for column in (first, second) for row in range(len(table))]
        order = {label: i for i, label in enumerate(dict.fromkeys(labels))}
        keys, indices = np.arange(len(order)), np.array([order[label] for label in labels])
    else:
        keys, indices = np.unique([first.values, second.values], return_inverse=True)
    limits.require_count(len(keys), limits.MATRIX_ROWS, "rows of a matrix", table.where)
    rows, columns = indices.reshape(2, -1)
    if len(np.unique(rows * len(keys) + columns)) < len(table):
        raise InputError(f"{table.where} gives some entries of the matrix more than once")
    matrix = np.full((len(keys), len(keys)), np.nan)
    matrix[rows, columns] = values.values
    may_count = first.edges is None and keys[0] in (0, 1)
    is_index = may_count and (is_named or _count_rows(keys, table, points))
    return _mirrored(matrix, table), None if is_index else keys


def _mirrored(matrix: Array, table: Table) -> Array:
    """One triangle is enough."""
    whole = np.where(np.isnan(matrix), matrix.T, matrix)
    for i, j in np.argwhere(~np.isfinite(whole)):
        raise InputError(f"{table.where}: entry ({i + 1}, {j + 1}) of the matrix is not a number")
    return whole


def described_errors(budget: Budget, matrix: Table, options: Options, where: str) -> list[Source]:
    """The errors that a matrix describes: those that the user names, or else all."""
    if options.matrix_of not in ((), ("total",)):
        return matching(budget.sources, options.matrix_of, where)
    partial = re.search(r"(?i)statistical|systematic", matrix.description)
    says_all = re.search(r"(?i)total|statistical and sys|full", matrix.description)
    if partial and not says_all and not options.matrix_of and len(budget.sources) > 1:
        raise InputError(
            f"{matrix.where} speaks of {partial[0].lower()} errors. Say which of "
            f"{listed([s.label for s in budget.sources], 8)} it describes with "
            f"{spelt('matrix_of')}, or give {spelt('matrix_of', 'total')}"
        )
    return budget.sources


def as_correlation(matrix: Array, where: str) -> tuple[Array, str]:
    """A correlation matrix with ones on its diagonal, and a remark if it was in percent."""
    for scale, remark in ((1, ""), (100, ", read as percent")):
        if np.allclose(np.diag(matrix), scale, rtol=1e-5):
            return matrix / scale, remark
    raise InputError(
        f"{where} has {matrix[0, 0]:g}, ... on its diagonal, where a correlation has 1 or 100. "
        f"Give a covariance with {spelt('covariance')}"
    )


def made_positive(covariance: Array, floor: float | None, where: str) -> tuple[Array, list[str]]:
    """The covariance with no eigenvalue of its correlations below `floor`, and a note on that.

    Without a floor, a matrix that rounding has spoilt is refused with the remedy.
    """
    if not (np.diag(covariance) > 0).all():
        return covariance, []
    correlation = correlation_of(symmetric_matrix(covariance, len(covariance), "the matrix", where))
    if floor is None:
        try:
            require_positive(correlation, "the matrix", where)
        except InputError as problem:
            remedy = f"To raise its low eigenvalues, give {spelt('matrix_floor', 0.01)}"
            raise InputError(f"{problem}. {remedy}") from None
        return covariance, []
    values, vectors = np.linalg.eigh(correlation)
    if values[0] >= floor:
        return covariance, []
    repaired = correlation_of(vectors * np.maximum(values, floor) @ vectors.T)
    note = (
        f"Eigenvalues of the correlation matrix were raised to {floor:g}: {np.sum(values < floor)} "
        f"of {len(values)}, the lowest from {values[0]:.2g}. No correlation moved by more than "
        f"{abs(repaired - correlation).max():.2g}, and the errors are kept."
    )
    errors = np.sqrt(np.diag(covariance))
    return repaired * np.outer(errors, errors), [note]


def in_units_of(y: Column, matrix: Array, table: Table, scale: float | None) -> tuple[Array, str]:
    """A covariance in the square of y's unit, and a remark if it was converted."""
    units = [
        re.match(r"(?i)\W*(?:\\mathrm\W*)?([afpnuµμm])b(?![a-z])", unit)
        for unit in (table.columns[-1].unit, y.unit)
    ]
    if scale is None and units[0] and units[1]:
        theirs, ours = (PREFIXES[unit[1].lower()] for unit in units if unit)
        scale = 10.0 ** (2 * (theirs - ours))
    return (matrix, "") if scale in (None, 1) else (matrix * scale, f", times {scale:g}")


def check_covariance(
    matrix: Array, errors: list[Source], source: Table, points: Points, options: Options
) -> None:
    """Refuse a covariance that may count the quoted errors twice, or that contradicts them."""
    quoted = in_quadrature(error.size for error in errors)
    known = quoted > 0
    ratios = np.sqrt(abs(np.diag(matrix)))[known] / quoted[known]
    if not known.any():
        return
    typical = float(np.median(ratios))
    agrees = abs(typical - 1) < _AGREEMENT / 2 and np.mean(abs(ratios - 1) < _AGREEMENT) >= 0.8
    if agrees and (options.matrix_of or points.table.is_hepdata):
        return
    span = f"{ratios.min():.3g} to {ratios.max():.3g} times"
    found = f"the errors on its diagonal {'agree with' if agrees else f'are {span}'} those quoted"
    settle = spelt("matrix_of", "total") if agrees else spelt("error", "none")
    power = round(2 * math.log10(typical)) if typical > 0 else 0
    in_units = f" If its units differ, give {spelt('matrix_scale', 10.0**-power)}."
    raise InputError(
        f"{points.table.where} has errors, and {source.where} is a covariance: {found}. "
        f"Is the matrix the total? Then give {settle}. If it adds to the errors, give it as "
        f"{spelt('extra_covariance')}; if it is some of them, name those in {spelt('matrix_of')}."
        + in_units
        * (abs(power) > 1)
    )
