"""Linear algebra on eight small symmetric matrices at once; only lower triangles are read."""

import numpy as np

from noansatz.networks.compiling import inlined, piece
from noansatz.networks.evidence.pointers import Pointer, at
from noansatz.networks.evidence.tiles import Triple, products, three
from noansatz.networks.evidence.workspace import Scratch
from noansatz.networks.lanes import Lanes, any_lane, spread, where

_SWEEPS = 30
# The eigenvalues are in units of α, where absolute errors of this size do not matter.
_NEGLIGIBLE = 1e-4
_SMALL = 1e-50


@inlined
def is_number(value: Lanes) -> Lanes:
    """The lanes that are not NaN."""
    return abs(value) >= 0.0


@inlined
def larger(a: Lanes, b: Lanes) -> Lanes:
    return where(a > b, a, b)


@inlined
def smaller(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, a, b)


@inlined
def _inverse_root(value: Lanes) -> Lanes:
    return np.sqrt(value) * (1.0 / value)


@inlined
def _eliminate(given: Pointer, done: Triple, pivots: Triple, below: Triple, row: Pointer) -> None:
    """Three elements of the Cholesky factor, under a tile on the diagonal."""
    first = (given[0] - done[0]) * pivots[0]
    second = (given[1] - done[1] - first * below[0]) * pivots[1]
    third = (given[2] - done[2] - first * below[1] - second * below[2]) * pivots[2]
    row[0], row[1], row[2] = first, second, third


@piece
def solve(system: Pointer, size: int, side: int, scratch: Scratch) -> None:
    """Solve (A + added) solution = b by Cholesky: A is the first `size` rows, and b the next.

    Where the matrix is not positive, the solution is NaN. `system` may be `scratch.factor`.
    """
    factor, solution = scratch.factor, scratch.solution
    for j in range(0, size, 3):
        own, given = three(at(factor, j * side), side), three(at(system, j * side + j), side)
        done, added = products(own, own, j), at(scratch.added, 3 * j)
        first = _inverse_root(given[0][0] + added[0] - done[0][0])
        left = (given[1][0] + added[3] - done[1][0]) * first
        corner = (given[2][0] + added[6] - done[2][0]) * first
        second = _inverse_root(given[1][1] + added[4] - done[1][1] - left * left)
        middle = (given[2][1] + added[7] - done[2][1] - left * corner) * second
        last = given[2][2] + added[8] - done[2][2] - corner * corner - middle * middle
        pivots, below = (first, second, _inverse_root(last)), (left, corner, middle)
        own[0][j], own[1][j + 1], own[2][j + 2] = pivots
        own[1][j], own[2][j], own[2][j + 1] = below
        for i in range(j + 3, size + 1, 3):
            rows, given = three(at(factor, i * side), side), three(at(system, i * side + j), side)
            done = products(rows, own, j)
            _eliminate(given[0], done[0], pivots, below, at(rows[0], j))
            _eliminate(given[1], done[1], pivots, below, at(rows[1], j))
            _eliminate(given[2], done[2], pivots, below, at(rows[2], j))
    known = spread(0.0)
    for j in range(size - 1, -1, -1):
        # The latest unknown comes last, and from a register, as all the rest can be summed ahead.
        value = factor[size * side + j]
        for k in range(size - 1, j + 1, -1):
            value -= factor[k * side + j] * solution[k]
        if j < size - 1:
            value -= factor[(j + 1) * side + j] * known
        known = solution[j] = value * factor[j * side + j]


@piece
def _tridiagonalise(matrix: Pointer, size: int, vectors: Pointer, columns: int, p: Pointer) -> None:
    """Householder's reflections, from the last row up; they are applied to `vectors` too."""
    side = size + 2
    for i in range(size - 1, 1, -1):
        # Row i becomes the u of the reflection 1 − u uᵀ/h.
        u, squares = at(matrix, i * side), spread(0.0)
        for j in range(i):
            squares += u[j] * u[j]
        last = u[i - 1]
        length = where(last < 0.0, np.sqrt(squares), -np.sqrt(squares))
        inverse_h = where(squares > _SMALL, 1.0 / (squares - last * length), 0.0)
        u[i - 1] = last - length
        for j in range(i):
            row, own = at(matrix, j * side), u[j]
            product = row[j] * own
            for k in range(j):
                element = row[k]
                product += element * u[k]
                p[k] += element * own
            p[j] = product
        overlap = spread(0.0)
        for j in range(i):
            overlap += p[j] * u[j]
        overlap *= 0.5 * inverse_h
        for j in range(i):
            row, own = at(matrix, j * side), u[j]
            q = p[j] = (p[j] - overlap * own) * inverse_h
            for k in range(j + 1):
                row[k] = row[k] - own * p[k] - q * u[k]
        for column in range(columns):
            product = spread(0.0)
            for k in range(i):
                product += u[k] * vectors[k * side + column]
            for k in range(i):
                vectors[k * side + column] -= inverse_h * product * u[k]
        u[i - 1] = length


@piece
def diagonalise(size: int, with_vectors: bool, scratch: Scratch) -> None:
    """The eigenvalues of `factor` into `solution`; if asked, eigenvectors into rows of `vectors`.

    This is the QL method with explicit shifts, which needs no search for negligible elements
    further down, so all lanes take the same path.
    """
    matrix, vectors, side = scratch.factor, scratch.vectors, size + 2
    values, below = scratch.solution, scratch.added
    columns = size if with_vectors else 0
    for i in range(size):
        for j in range(columns):
            vectors[i * side + j] = spread(i == j)
    _tridiagonalise(matrix, size, vectors, columns, values)
    for i in range(size):
        values[i], below[i] = matrix[i * side + i], matrix[(i + 1) * side + i]
    for top in range(size - 1):
        for _ in range(_SWEEPS):
            first, off = values[top], below[top]
            # A lane that is done is left exactly as it is, whatever the others still need.
            busy = off * off > _NEGLIGIBLE**2 * (1.0 + abs(first))
            if not any_lane(busy):
                break
            gap = 0.5 * (values[top + 1] - first)
            radius = np.sqrt(gap * gap + off * off)
            shift = first - off * off / (gap + where(gap < 0.0, -radius, radius))
            pivot, cosine, sine = values[size - 1] - shift, spread(1.0), spread(0.0)
            for i in range(size - 2, top - 1, -1):
                own, off = values[i] - shift, below[i]
                turned, lower = cosine * off, cosine * pivot
                off = where(abs(off) > _SMALL, off, _SMALL)
                square = pivot * pivot + off * off
                inverse = _inverse_root(square)
                below[i + 1] = where(busy, sine * square * inverse, below[i + 1])
                following = (pivot * own - off * turned) * inverse
                cosine, sine, pivot = pivot * inverse, off * inverse, following
                lower += sine * (cosine * turned + sine * own)
                values[i + 1] = where(busy, lower + shift, values[i + 1])
                for k in range(i * side, i * side + columns):
                    a, b = vectors[k], vectors[k + side]
                    vectors[k] = where(busy, cosine * a - sine * b, a)
                    vectors[k + side] = where(busy, sine * a + cosine * b, b)
            below[top] = where(busy, sine * pivot, below[top])
            values[top] = where(busy, cosine * pivot + shift, first)
