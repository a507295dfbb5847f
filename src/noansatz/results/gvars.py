"""Estimates as gvars, which stay correlated with all that were made from the same fit before."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.extras import optional
from noansatz.results.joint import Estimated, joint_moments, sampled_deviations


class _Spread:
    def __init__(self, estimate: Estimated) -> None:
        self.measure = estimate.measure
        self.deviations = self.measure.deviations(estimate.members)
        self.sampled = sampled_deviations(estimate)

    def covariance(self, other: _Spread) -> Array:
        if self.measure is other.measure:
            return self.deviations.T @ other.deviations
        return self.sampled.T @ other.sampled


class Ledger:
    """The gvars that were made from one distribution. Its estimates all hold the same ledger."""

    def __init__(self) -> None:
        self._converted: list[tuple[Array, _Spread]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Ledger, ()  # Gvars keep their correlations only within a process.

    def gvars(self, estimates: Sequence[Estimated]) -> list[Any]:
        """A gvar or an array of them for each estimate."""
        gvar = optional("gvar", "gvar", "to_gvar").gvar
        spreads = [_Spread(one) for one in estimates]
        # After gvar.switch_gvar, earlier gvars belong to another covariance matrix.
        old = [pair for pair in self._converted if pair[0].size and pair[0][0].cov is gvar.cov]
        linked = []
        if old:
            between = np.block([[spread.covariance(new) for new in spreads] for _, spread in old])
            linked = [np.concatenate([gvars for gvars, _ in old]), between]
        flat = gvar(*joint_moments(estimates), *linked, verify=False)
        parts = np.split(flat, np.cumsum([one.members.shape[1] for one in estimates])[:-1])
        self._converted += zip(map(np.copy, parts), spreads, strict=True)
        return [part.reshape(one.shape)[()] for one, part in zip(estimates, parts, strict=True)]
