"""Covariance matrices: their checks, and whitening."""

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array, finite_rows, numbers, refuse_rows
from noansatz.data.errors import InputError

# Published matrices are rounded, so their two halves differ in the last digits.
_ROUNDING = 1e-5
_SINGULAR = 1e-14


def correlation_of(covariance: Array) -> Array:
    """The correlation matrix; a row without variance correlates with nothing."""
    deviation = np.sqrt(np.diag(covariance))
    deviation = np.where(deviation > 0, deviation, 1.0)
    return covariance / deviation[:, None] / deviation


def symmetric_matrix(values: ArrayLike, size: int, what: str, where: str) -> Array:
    """A finite, symmetric (size, size) matrix with no negative entry on its diagonal."""
    matrix = finite_rows(values, what, where)
    if matrix.shape != (size, size):
        raise InputError(f"{where}: {what} has shape {matrix.shape}, but there are {size} points")
    diagonal = np.diag(matrix)
    refuse_rows(diagonal < 0, diagonal, where, what + " has {} on its diagonal, below zero")
    scaled = correlation_of(matrix)
    if (mismatch := np.abs(scaled - scaled.T)).max() > _ROUNDING:
        i, j = np.unravel_index(mismatch.argmax(), mismatch.shape)
        raise InputError(
            f"{where}: {what} is not symmetric: entry ({i + 1}, {j + 1}) is {matrix[i, j]:g} "
            f"and entry ({j + 1}, {i + 1}) is {matrix[j, i]:g}"
        )
    return numbers((matrix + matrix.T) / 2, what)


def correlation_matrix(values: ArrayLike, size: int, where: str) -> Array:
    """A symmetric matrix with ones on its diagonal."""
    matrix = symmetric_matrix(values, size, "correlation", where)
    diagonal = np.diag(matrix)
    problem = (
        "correlation has {} on its diagonal, not 1. "
        "Divide percentages by 100, and give a covariance as covariance="
    )
    refuse_rows(np.abs(diagonal - 1) > _ROUNDING, diagonal, where, problem)
    return matrix


def require_positive(covariance: Array, what: str, where: str, *, definite: bool = True) -> None:
    """Refuse a matrix that no errors could have, or, if `definite`, that has no inverse."""
    correlation = correlation_of(covariance)
    margin = -_SINGULAR if definite else _ROUNDING
    try:
        np.linalg.cholesky(correlation + margin * np.eye(len(correlation)))
    except np.linalg.LinAlgError:
        lowest = np.linalg.eigvalsh(correlation)[0]
        cause = (
            "No errors can be correlated like this: look for a misprint or too few digits"
            if lowest < -1e-10
            else "Some points repeat others exactly: remove them, or add their independent errors"
        )
        raise InputError(
            f"{where}: {what} is not positive definite: the lowest eigenvalue of the correlation "
            f"matrix is {lowest:.2g}. {cause}"
        ) from None


def square_root(covariance: Array) -> Array:
    """The lower triangular L with L Lᵀ = covariance.

    The correlation matrix is factorised, so variances may span any number of decades.
    """
    return np.sqrt(np.diag(covariance))[:, None] * np.linalg.cholesky(correlation_of(covariance))


def whitener(covariance: Array) -> Array:
    """The lower triangular W that makes residuals independent, of unit variance."""
    from scipy.linalg import solve_triangular

    root = np.linalg.cholesky(correlation_of(covariance))
    return solve_triangular(root, np.eye(len(root)), lower=True) / np.sqrt(np.diag(covariance))
