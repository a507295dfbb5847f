"""Eight sums of lanes at once, which is what keeps a processor's multipliers busy."""

from typing import Any

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined
from noansatz.networks.lanes import Lanes, load, store

type Eight = Any


@inlined
def eight_of(a: Lanes) -> Eight:
    return a, a, a, a, a, a, a, a


@inlined
def load_eight(a: Array, i: int) -> Eight:
    first = load(a, i), load(a, i + 1), load(a, i + 2), load(a, i + 3)
    return first + (load(a, i + 4), load(a, i + 5), load(a, i + 6), load(a, i + 7))  # noqa: RUF005


@inlined
def eight_numbers(a: Array, start: int) -> Eight:
    b = a[start:]
    return b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7]


@inlined
def store_eight(a: Array, i: int, v: Eight) -> None:
    store(a, i, v[0])
    store(a, i + 1, v[1])
    store(a, i + 2, v[2])
    store(a, i + 3, v[3])
    store(a, i + 4, v[4])
    store(a, i + 5, v[5])
    store(a, i + 6, v[6])
    store(a, i + 7, v[7])


@inlined
def plus_product(s: Eight, w: Lanes, v: Eight) -> Eight:
    """s + w v"""
    first = s[0] + w * v[0], s[1] + w * v[1], s[2] + w * v[2], s[3] + w * v[3]
    return first + (s[4] + w * v[4], s[5] + w * v[5], s[6] + w * v[6], s[7] + w * v[7])  # noqa: RUF005


@inlined
def plus_dot(s: Lanes, a: Eight, b: Eight) -> Lanes:
    """s + a · b"""
    s = s + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
    return s + a[4] * b[4] + a[5] * b[5] + a[6] * b[6] + a[7] * b[7]
