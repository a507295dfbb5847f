"""The part of the prior that networks know nothing of: a form factor has no sharp bends.

It is analytic for |Im ln Q²| < π, so it cannot turn much within one e-fold of Q². Samples that do
are dropped. That gives the posterior under a prior without them.
"""

from dataclasses import replace
from typing import cast

import numpy as np

from noansatz.data.arrays import Array
from noansatz.nucleon.constants import SACHS
from noansatz.nucleon.interface import FormFactors
from noansatz.results.distribution import Distribution
from noansatz.results.networks import Networks

SHARPEST_BEND = 2.0
"""Of G/G_D, as its second derivative by ln Q². Kelly's and Ye's curves stay below 0.5."""

_STEP = 0.05
_Q2 = np.exp(np.arange(np.log(1e-3), np.log(1e5), _STEP))


def is_smooth(fitted: FormFactors) -> Array:
    """(samples,) whether all the Sachs form factors of each bend gently enough."""
    ratios = (fitted[f"{name}_over_dipole"].samples(_Q2) for name in SACHS if name in fitted.names)
    bends = [abs(np.diff(ratio, 2)).max(axis=1) / _STEP**2 for ratio in ratios]
    return np.max(bends, axis=0) < SHARPEST_BEND


def kept_samples(posterior: Distribution, kept: Array) -> Distribution:
    """Some of a posterior's samples, to seven digits: plenty for a draw, and half the file."""
    cores, members = cast("dict[str, Networks]", posterior.cores), np.flatnonzero(kept)
    return Distribution(
        {name: _shortened(networks.take(members)) for name, networks in cores.items()},
        {n: v[kept].astype(np.float32).astype(float) for n, v in posterior.parameters.items()},
        posterior.measure,
    )


def _shortened(networks: Networks) -> Networks:
    of_units = ("weights", "frequencies", "phases", "centres", "slopes")
    return replace(networks, **{n: getattr(networks, n).astype(np.float32) for n in of_units})
