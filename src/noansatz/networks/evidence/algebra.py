"""Linear algebra on eight small symmetric matrices at once; only lower triangles are read."""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.lanes import Lanes, any_lane, load, spread, store, where

_SWEEPS = 30
# An element this small, relative to its diagonal ones, moves the eigenvalues by about its square.
_NEGLIGIBLE = 1e-4


@piece
def solve(system: Array, size: int, solution: Array) -> None:
    """Solve A x = b by Cholesky, in place: A is the first `size` rows, and b the next.

    Where A is not positive, the solution is NaN.
    """
    for j in range(size):
        inverse = spread(0.0)
        for i in range(j, size + 1):
            value = load(system, (i, j))
            for k in range(j):
                value -= load(system, (i, k)) * load(system, (j, k))
            if i == j:
                inverse = 1.0 / np.sqrt(value)
            store(system, (i, j), inverse if i == j else value * inverse)
    for j in range(size - 1, -1, -1):
        value = load(system, (size, j))
        for i in range(size - 1, j, -1):
            value -= load(system, (i, j)) * load(solution, i)
        store(solution, j, value * load(system, (j, j)))


@inlined
def _rotate(array: Array, one: object, other: object, cosine: Lanes, sine: Lanes) -> None:
    first, second = load(array, one), load(array, other)
    store(array, one, cosine * first - sine * second)
    store(array, other, sine * first + cosine * second)


@piece
def diagonalise(matrix: Array, size: int, vectors: Array, with_vectors: bool) -> None:
    """Jacobi's method: leaves eigenvalues on the diagonal, and eigenvectors in rows of `vectors`.

    Eigenvalues λ come with a small error relative to 1 + |λ|, however large the others are.
    """
    for i in range(size):
        for j in range(size):
            store(vectors, (i, j), i == j)
    for _ in range(_SWEEPS):
        rotated = False
        # Successive pairs mostly share no index, so the processor overlaps their rotations.
        for distance in range(1, size):
            for p in range(size - distance):
                q = p + distance
                low, high, off = load(matrix, (p, p)), load(matrix, (q, q)), load(matrix, (q, p))
                needed = off * off > _NEGLIGIBLE**2 * (1.0 + abs(low)) * (1.0 + abs(high))
                if not any_lane(needed):
                    continue
                rotated = True
                gap = 0.5 * (high - low)
                radius = np.sqrt(gap * gap + off * off)
                # A lane that needs no rotation is left exactly as it is, whatever the others do.
                tangent = where(needed, off / (gap + where(gap < 0.0, -radius, radius)), 0.0)
                cosine = 1.0 / np.sqrt(1.0 + tangent * tangent)
                sine = tangent * cosine
                store(matrix, (p, p), low - tangent * off)
                store(matrix, (q, q), high + tangent * off)
                store(matrix, (q, p), where(needed, 0.0, off))
                for k in range(p):
                    _rotate(matrix, (p, k), (q, k), cosine, sine)
                for k in range(p + 1, q):
                    _rotate(matrix, (k, p), (q, k), cosine, sine)
                for k in range(q + 1, size):
                    _rotate(matrix, (k, p), (k, q), cosine, sine)
                for k in range(size if with_vectors else 0):
                    _rotate(vectors, (p, k), (q, k), cosine, sine)
        if not rotated:
            return
