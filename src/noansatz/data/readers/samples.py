"""Monte Carlo samples, one a row, as their mean and its covariance."""

import numpy as np

from noansatz.data.errors import InputError, unknown_name
from noansatz.data.readers import limits
from noansatz.data.readers.options import spelt
from noansatz.data.readers.table import Column, Source, Table, listed, numbered


def mean_of_samples(table: Table, tag: str | None) -> tuple[Table, int]:
    """The table of points, and the number of samples. `tag` picks rows by their first word."""
    columns = [column for column in table.columns if column.is_numeric]
    limits.require_count(len(columns), limits.MATRIX_ROWS, "correlated points", table.where)
    rows = _tagged_rows(table, tag)
    for column in columns:
        for row in rows[~np.isfinite(column.values[rows])]:
            raise table.bad_cell(column, row, "Every sample needs all of its points")
    if len(rows) < 2 or not columns:
        raise InputError(f"{table.where}: a mean and its error need at least two samples")
    samples = np.array([column.values[rows] for column in columns])
    covariance = np.atleast_2d(np.cov(samples)) / len(rows)
    error = Source("", np.sqrt(np.diag(covariance)))
    x = Column("index", np.arange(float(len(columns))), role="x")
    y = Column("mean", samples.mean(axis=1), errors=[error], role="y", covariance=covariance)
    note = f"The mean of {len(rows)} samples, taken as independent; x counts the columns from 0."
    return Table(table.where, [x, y], numbered("point"), notes=[note]), len(rows)


def _tagged_rows(table: Table, tag: str | None) -> np.ndarray:
    first = table.columns[0]
    tags = [] if first.is_numeric else [first.cell(row) for row in range(len(table))]
    known = list(dict.fromkeys(tags))
    if tag is None and 1 < len(known) < len(tags):
        raise InputError(
            f"{table.where} has samples of {listed(known, 12)}. Choose with {spelt('table')}"
        )
    if tag is not None and tag not in known:
        raise InputError(f"{table.where}: {unknown_name('tag', tag, known)}")
    return np.arange(len(table)) if tag is None else np.flatnonzero(np.array(tags) == tag)
