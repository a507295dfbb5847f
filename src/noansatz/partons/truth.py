"""A set of partons as the truth of a closure test."""

from collections.abc import Callable
from functools import partial

import numpy as np

from noansatz.data.arrays import Array
from noansatz.partons.basis import Partons
from noansatz.partons.model import ENVELOPES, SUM_RULES, quadrature

_LOWEST_X = 1e-7


def closure_truth(partons: Partons, scale: float) -> dict[str, Callable[[Array], Array]]:
    """Each function, continued to x = 0 as its envelope and scaled to meet its sum rule exactly."""

    def values(name: str, factor: float, x: Array) -> Array:
        held = np.maximum(x, _LOWEST_X)
        return factor * partons.xf(name, held, scale) * (x / held) ** ENVELOPES[name].alpha

    nodes, weights = quadrature()
    factors = dict.fromkeys(ENVELOPES, 1.0)
    for names, power, value in SUM_RULES.values():
        *others, last = (weights @ (values(name, 1, nodes) * nodes**power) for name in names)
        factors[names[-1]] = (value - sum(others)) / last
    return {name: partial(values, name, factor) for name, factor in factors.items()}
