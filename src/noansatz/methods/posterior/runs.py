"""A sparse matrix as runs of entries that kernels can take eight at a time."""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.expressions import Matrix
from noansatz.networks.padding import WIDTH


def as_runs(matrix: Matrix) -> tuple[Array, Array]:
    """(runs, 5) rows of `Model.runs`, and their weights, each run padded with zeros."""
    matrix = matrix.copy()
    matrix.eliminate_zeros()
    matrix.sort_indices()
    if matrix.nnz == 0:
        return np.zeros((0, 5), int), np.zeros(0)
    counts, sites = np.diff(matrix.indptr), matrix.indices.astype(int)
    rows = np.repeat(np.arange(len(counts)), counts)
    spans = sites[matrix.indptr[rows + 1] - 1] - sites[matrix.indptr[rows]] + 1
    along_row = (counts[rows] >= 4) & (spans <= WIDTH * counts[rows])

    line, position = np.where(along_row, rows, sites - rows), np.where(along_row, sites, rows)
    order = np.lexsort((position, line, along_row))
    along_row, line, position = along_row[order], line[order], position[order]
    apart = (np.diff(line) != 0) | (np.diff(position) > WIDTH) | np.diff(along_row)
    firsts = np.flatnonzero(np.r_[True, apart])
    lengths = position[np.r_[firsts[1:], len(order)] - 1] - position[firsts] + 1
    ends = np.cumsum(-(-lengths // WIDTH) * WIDTH)
    starts, run = np.r_[0, ends[:-1]], np.cumsum(np.r_[False, apart])
    weights = np.zeros(ends[-1])
    weights[starts[run] + position - position[firsts][run]] = matrix.data[order]
    heads = order[firsts]
    return np.column_stack([rows[heads], sites[heads], lengths, starts, along_row[firsts]]), weights
