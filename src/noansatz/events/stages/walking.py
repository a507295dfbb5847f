"""Events down trees."""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import kernel

_ABREAST = 32


@kernel
def add_leaves(
    x: Array,
    roots: Array,
    column: Array,
    threshold: Array,
    left: Array,
    value: Array,
    totals: Array,
) -> None:
    """Several events walk abreast and without branches, so that their loads overlap."""
    nodes = np.empty(_ABREAST, np.uint32)
    for root in roots:
        for start in range(0, len(x), _ABREAST):
            some = x[start : start + _ABREAST]
            nodes[:] = root
            moved = 1
            while moved:
                moved = 0
                for i in range(len(some)):
                    node = nodes[i]
                    nodes[i] = left[node] + (some[i, column[node]] > threshold[node])
                    moved += nodes[i] != node
            for i in range(len(some)):
                totals[start + i] += value[nodes[i]]
