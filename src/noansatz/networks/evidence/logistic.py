"""The logistic function of `Lanes`, in about a dozen operations."""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from noansatz.networks.compiling import inlined
from noansatz.networks.lanes import Lanes, lanes, where
from noansatz.networks.padding import WIDTH

# Adding this rounds to a whole number, and leaves it as a biased exponent in the lowest bits.
_ROUNDING = 2.0**52 + 1023
# With no flag at all, Numba would let the compiler cancel the rounding.
_IN_ORDER = ("contract",)
_MOST_HALVINGS = 100.0
# Padé's [5/5] approximant, 2ʳ = P(r)/P(−r), is exact to 1e-15 for |r| ≤ ½.
_P0, _P1, _P2, _P3, _P4, _P5 = (
    math.comb(5, k) / math.perm(10, k) * math.log(2) ** k for k in range(6)
)


@intrinsic
def _split(_: Any, exponent: Any) -> Any:
    """2ⁿ and the exponent − n, for the nearest whole n."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        doubles, integers = values[0].type, ir.VectorType(ir.IntType(64), WIDTH)
        rounding = doubles([_ROUNDING] * WIDTH)
        rounded = builder.fadd(values[0], rounding, flags=_IN_ORDER)
        bits = builder.shl(builder.bitcast(rounded, integers), integers([52] * WIDTH))
        rest = builder.fsub(
            values[0], builder.fsub(rounded, rounding, flags=_IN_ORDER), flags=_IN_ORDER
        )
        parts = builder.bitcast(bits, doubles), rest
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(lanes, 2)(exponent), generate


@inlined
def logistic_in_halvings(exponent: Lanes) -> Lanes:
    """1/(1 + 2^exponent)."""
    exponent = where(exponent > -_MOST_HALVINGS, exponent, -_MOST_HALVINGS)
    power, r = _split(where(exponent < _MOST_HALVINGS, exponent, _MOST_HALVINGS))
    square = r * r
    even, odd = (_P4 * square + _P2) * square + _P0, (_P5 * square + _P3) * square + _P1
    denominator = even - r * odd
    return denominator / (denominator + power * (even + r * odd))
