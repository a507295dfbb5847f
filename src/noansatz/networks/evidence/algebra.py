"""Linear algebra on eight small symmetric matrices at once; only lower triangles are read."""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.lanes import Lanes, any_lane, load, spread, store, where

_SWEEPS = 30
# The eigenvalues are in units of α, where absolute errors of this size do not matter.
_NEGLIGIBLE = 1e-4
_SMALL = 1e-50


@inlined
def add(array: Array, index: object, value: Lanes) -> None:
    """array[index] += value."""
    store(array, index, load(array, index) + value)


@inlined
def update(array: Array, index: object, chosen: Lanes, value: Lanes) -> None:
    """array[index] = value, in the chosen lanes."""
    store(array, index, where(chosen, value, load(array, index)))


@inlined
def is_number(value: Lanes) -> Lanes:
    """The lanes that are not NaN."""
    return abs(value) >= 0.0


@piece
def solve(system: Array, size: int, solution: Array) -> None:
    """Solve A x = b by Cholesky, in place: A is the first `size` rows, and b the next.

    Where A is not positive, the solution is NaN.
    """
    for j in range(size):
        inverse = spread(0.0)
        # Three rows at a time share their loads; past the end, the last row is done again.
        for i in range(j, size + 1, 3):
            second, third = min(i + 1, size), min(i + 2, size)
            a, b, c = load(system, (i, j)), load(system, (second, j)), load(system, (third, j))
            for k in range(j):
                shared = load(system, (j, k))
                a -= shared * load(system, (i, k))
                b -= shared * load(system, (second, k))
                c -= shared * load(system, (third, k))
            if i == j:
                inverse = np.sqrt(a) * (1.0 / a)
            store(system, (i, j), inverse if i == j else a * inverse)
            store(system, (second, j), b * inverse)
            store(system, (third, j), c * inverse)
    for j in range(size - 1, -1, -1):
        value = load(system, (size, j)) * load(system, (j, j))
        store(solution, j, value)
        for k in range(j):
            add(system, (size, k), -value * load(system, (j, k)))


@piece
def _tridiagonalise(matrix: Array, size: int, vectors: Array, columns: int, room: Array) -> None:
    """Householder's reflections, from the last row up; they are applied to `vectors` too."""
    for i in range(size - 1, 1, -1):
        # Row i becomes the u of the reflection 1 − u uᵀ/h.
        squares = spread(0.0)
        for j in range(i):
            squares += load(matrix, (i, j)) * load(matrix, (i, j))
        last = load(matrix, (i, i - 1))
        length = where(last < 0.0, np.sqrt(squares), -np.sqrt(squares))
        inverse_h = where(squares > _SMALL, 1.0 / (squares - last * length), 0.0)
        store(matrix, (i, i - 1), last - length)
        half_overlap = spread(0.0)
        for j in range(i):
            product = spread(0.0)
            for k in range(j):
                product += load(matrix, (j, k)) * load(matrix, (i, k))
            for k in range(j, i):
                product += load(matrix, (k, j)) * load(matrix, (i, k))
            store(room, j, product * inverse_h)
            half_overlap += 0.5 * inverse_h * load(room, j) * load(matrix, (i, j))
        for j in range(i):
            u = load(matrix, (i, j))
            q = load(room, j) - half_overlap * u
            store(room, j, q)
            for k in range(j + 1):
                add(matrix, (j, k), -u * load(room, k) - q * load(matrix, (i, k)))
        for column in range(columns):
            product = spread(0.0)
            for k in range(i):
                product += load(matrix, (i, k)) * load(vectors, (k, column))
            for k in range(i):
                add(vectors, (k, column), -inverse_h * product * load(matrix, (i, k)))
        store(matrix, (i, i - 1), length)


@piece
def diagonalise(matrix: Array, size: int, vectors: Array, with_vectors: bool, room: Array) -> None:
    """Leave eigenvalues on the diagonal, and if asked, eigenvectors in the rows of `vectors`.

    This is the QL method with explicit shifts, which needs no search for negligible elements
    further down, so all lanes take the same path.
    """
    columns = size if with_vectors else 0
    for i in range(size):
        for j in range(columns):
            store(vectors, (i, j), i == j)
    _tridiagonalise(matrix, size, vectors, columns, room)
    for top in range(size - 1):
        for _ in range(_SWEEPS):
            first, second = load(matrix, (top, top)), load(matrix, (top + 1, top + 1))
            off = load(matrix, (top + 1, top))
            # A lane that is done is left exactly as it is, whatever the others still need.
            busy = off * off > _NEGLIGIBLE**2 * (1.0 + abs(first))
            if not any_lane(busy):
                break
            gap = 0.5 * (second - first)
            radius = np.sqrt(gap * gap + off * off)
            shift = first - off * off / (gap + where(gap < 0.0, -radius, radius))
            pivot = load(matrix, (size - 1, size - 1)) - shift
            cosine, sine = spread(1.0), spread(0.0)
            for i in range(size - 2, top - 1, -1):
                own, off = load(matrix, (i, i)) - shift, load(matrix, (i + 1, i))
                turned, below = cosine * off, cosine * pivot
                off = where(abs(off) > _SMALL, off, _SMALL)
                square = pivot * pivot + off * off
                radius, inverse = np.sqrt(square), 1.0 / square
                if i < size - 2:
                    update(matrix, (i + 2, i + 1), busy, sine * radius)
                cosine, sine = pivot * inverse * radius, off * inverse * radius
                pivot = cosine * own - sine * turned
                below += sine * (cosine * turned + sine * own)
                update(matrix, (i + 1, i + 1), busy, below + shift)
                for k in range(columns):
                    upper, lower = load(vectors, (i, k)), load(vectors, (i + 1, k))
                    update(vectors, (i, k), busy, cosine * upper - sine * lower)
                    update(vectors, (i + 1, k), busy, sine * upper + cosine * lower)
            update(matrix, (top + 1, top), busy, sine * pivot)
            update(matrix, (top, top), busy, cosine * pivot + shift)
