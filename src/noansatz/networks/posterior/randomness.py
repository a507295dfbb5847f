"""Random numbers, eight at a time, from a counter: SplitMix64 of Steele, Lea and Flood (2014).

NumPy's generators give one number a call, which would take longer than the rest of a step.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.lanes import Lanes, lane, lanes, largest, spread, total, where
from noansatz.networks.padding import WIDTH

_STRIDE = 0x9E3779B97F4A7C15
_ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))


@intrinsic
def _scrambled(_: Any, count: Any) -> Any:
    """The generator's eight outputs from number `count` on, as 53-bit whole numbers."""
    words = ir.VectorType(ir.IntType(64), WIDTH)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(words(None), values[0], ir.IntType(32)(0))
        bits = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
        bits = builder.mul(builder.add(bits, words(list(range(WIDTH)))), words(_STRIDE))
        for shift, factor in _ROUNDS:
            bits = builder.mul(builder.xor(bits, builder.lshr(bits, words(shift))), words(factor))
        return builder.sitofp(builder.lshr(bits, words(11)), context.get_value_type(lanes))

    return lanes(types.int64), generate


@inlined
def uniforms(counter: Array) -> Lanes:
    counter[0] += WIDTH
    return _scrambled(counter[0]) * 2.0**-53


@inlined
def uniform(counter: Array) -> float:
    return float(lane(uniforms(counter), 0))


@piece
def normals(counter: Array) -> Lanes:
    return np.sqrt(abs(2 * np.log(1 - uniforms(counter)))) * np.cos(np.pi * uniforms(counter))


@inlined
def normal(counter: Array) -> float:
    return float(lane(normals(counter), 0))


@inlined
def offsets(counter: Array, size: float) -> Lanes:
    """From lane 0 to points that are scattered about a common anchor, as lane 0 itself is."""
    scatter = normals(counter)
    return size * (scatter - lane(scatter, 0))


@inlined
def below(counter: Array, count: int) -> int:
    """A whole number from 0 to count − 1."""
    return int(uniform(counter) * count)


@piece
def categories(counter: Array, chances: Array, whole: float) -> Lanes:
    """Indices into `chances`, which add up to `whole`."""
    left, index = whole * uniforms(counter), spread(0.0)
    for k in range(len(chances) - 1):
        left -= chances[k]
        index += where(left >= 0, 1.0, 0.0)
    return index


@piece
def accepted(counter: Array, log_ratio: float) -> bool:
    """The Metropolis–Hastings test; NaN fails it."""
    return bool(log_ratio > 0 or (log_ratio > -30 and uniform(counter) < np.exp(log_ratio)))


NONE = WIDTH


@piece
def chosen(counter: Array, log_weights: Lanes, log_of_none: float) -> int:
    """One of eight lanes, or `NONE`, in proportion to their weights. NaN has no weight."""
    log_weights = where(log_weights < np.inf, log_weights, -np.inf)
    top = max(largest(log_weights), log_of_none)
    weights = np.exp(log_weights - top)
    left, choice = uniform(counter) * (total(weights) + np.exp(log_of_none - top)), 0
    for k in range(WIDTH):
        left -= lane(weights, k)
        choice += left >= 0
    return choice
