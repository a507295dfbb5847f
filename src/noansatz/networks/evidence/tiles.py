"""Products of three columns with three others, summed in registers."""

from noansatz.networks.compiling import inlined
from noansatz.networks.evidence.pointers import Pointer, at
from noansatz.networks.lanes import Lanes, spread

Triple = tuple[Lanes, Lanes, Lanes]
Columns = tuple[Pointer, Pointer, Pointer]


@inlined
def three(first: Pointer, stride: int) -> Columns:
    """Three columns, or rows, that are `stride` apart."""
    return first, at(first, stride), at(first, 2 * stride)


@inlined
def products(left: Columns, right: Columns, count: int) -> tuple[Triple, Triple, Triple]:
    """leftᵀ right, over `count` elements. Sums that the caller does not use are compiled away."""
    aa = ab = ac = ba = bb = bc = ca = cb = cc = spread(0.0)
    for k in range(count):
        a, b, c = right[0][k], right[1][k], right[2][k]
        factor = left[0][k]
        aa, ab, ac = aa + factor * a, ab + factor * b, ac + factor * c
        factor = left[1][k]
        ba, bb, bc = ba + factor * a, bb + factor * b, bc + factor * c
        factor = left[2][k]
        ca, cb, cc = ca + factor * a, cb + factor * b, cc + factor * c
    return (aa, ab, ac), (ba, bb, bc), (ca, cb, cc)
