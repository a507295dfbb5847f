"""Expressions written onto the tape that the chain's kernel runs."""

from collections.abc import Sequence

import numpy as np

from noansatz.model.evaluation import Slot
from noansatz.model.expressions import Apply, Constant, Expression, Linear
from noansatz.networks.padding import WIDTH
from noansatz.networks.posterior.arrays import Tape
from noansatz.networks.posterior.tape import NAMES


def recorded(rows: Sequence[Expression], state_size: int) -> Tape:
    """The tape that computes the expressions, one after another, from a state."""
    from scipy import sparse

    # Kernels write whole lanes of the state.
    memory, size = [np.zeros(state_size + WIDTH)], state_size + WIDTH
    row_starts, columns, entries = [np.zeros(0, int)], [np.zeros(0, int)], [np.zeros(0)]
    steps: list[tuple[int, ...]] = []
    place: dict[Expression, int] = {}
    for node in dict.fromkeys(node for part in rows for node in part.nodes):
        if isinstance(node, Slot):
            place[node] = node.start
            continue
        place[node] = size
        memory.append(node.value.ravel() if isinstance(node, Constant) else np.zeros(node.size))
        size += node.size
        if isinstance(node, Apply):
            a, b = node.operands[0], node.operands[-1]
            operands = (place[a], a.size, place[b], b.size)
            steps.append((NAMES.index(node.name), place[node], node.size, *operands))
        elif isinstance(node, Linear):
            operands = (place[node.vector], node.vector.size, sum(map(len, row_starts)), 0)
            steps.append((NAMES.index("matrix"), place[node], node.size, *operands))
            matrix = sparse.csr_array(node.matrix)
            row_starts.append(matrix.indptr.astype(int) + sum(map(len, entries)))
            columns.append(matrix.indices)
            entries.append(matrix.data)
    return Tape(
        steps=np.array(steps, int).reshape(-1, 7),
        memory=np.concatenate(memory),
        row_starts=np.concatenate(row_starts),
        columns=np.concatenate(columns),
        entries=np.concatenate(entries),
        results=np.concatenate([place[part] + np.arange(part.size) for part in rows]),
    )
