"""The best output weights and bias for given hidden units (variable projection).

S is quadratic in them, so the sums over the rows already hold all that is needed.
"""

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.evidence.algebra import add, is_number, solve
from noansatz.networks.evidence.workspace import ALPHAS, Workspace
from noansatz.networks.lanes import Lanes, load, store, where


@inlined
def _linear_weight(k: int, size: int) -> int:
    return min(3 * k + 2, size - 1)


@inlined
def _element(gram: Array, i: int, j: int) -> Lanes:
    return load(gram, (max(i, j), min(i, j)))


@piece
def project(work: Workspace) -> None:
    """After `sum_over_rows`, move the linear weights of `work.trial`, and χ² and Jᵀr with them."""
    gram, system, change, size = work.gram, work.factor, work.scratch, len(work.trial)
    count = size // 3 + 1
    for k in range(count):
        i = _linear_weight(k, size)
        alpha = load(work.state, (ALPHAS, i))
        for other in range(k + 1):
            store(system, (k, other), load(gram, (i, _linear_weight(other, size))))
        add(system, (k, k), alpha)
        store(system, (count, k), -load(gram, (size, i)) - alpha * load(work.trial, i))
    solve(system, count, change)
    # Rounding can spoil the system of nearly equal units; their weights then stay as they are.
    solved = is_number(load(change, 0))
    for k in range(count):
        i, step = _linear_weight(k, size), where(solved, load(change, k), 0.0)
        add(work.trial, i, step)
        add(gram, (size, size), step * (2.0 * load(gram, (size, i)) + step * load(gram, (i, i))))
        for j in range(size):
            add(gram, (size, j), step * _element(gram, i, j))
