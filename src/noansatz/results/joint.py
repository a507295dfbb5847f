"""Several estimates of one fit, with the correlations between them."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.data.extras import optional
from noansatz.results.measures import Measure, Samples, standard_deviation


class _Estimate(Protocol):
    @property
    def members(self) -> Array: ...
    @property
    def measure(self) -> Measure: ...
    @property
    def shape(self) -> tuple[int, ...]: ...


def joint_deviations(estimates: Sequence[_Estimate]) -> list[Array]:
    """For each estimate, (rows, n) deviations whose products AᵀB are the covariances."""
    if all(one.measure is estimates[0].measure for one in estimates):
        deviations = [one.measure.deviations(one.members) for one in estimates]
    else:
        deviations = [_through_samples(one) for one in estimates]
    if len({len(rows) for rows in deviations}) > 1:
        raise InputError("these estimates come from different fits")
    return deviations


def _through_samples(estimate: _Estimate) -> Array:
    rows = Samples().deviations(estimate.measure.samples(estimate.members))
    sampled = np.linalg.norm(rows, axis=0)
    exact = standard_deviation(estimate.measure, estimate.members)
    return rows * exact / np.where(sampled > 0, sampled, 1)


def joint_moments(estimates: Sequence[_Estimate]) -> tuple[Array, Array]:
    """The means of all entries, one estimate after another, and their covariance."""
    deviations = np.hstack(joint_deviations(estimates))
    means = np.concatenate([one.measure.mean(one.members) for one in estimates])
    return means, deviations.T @ deviations


def as_gvars(estimates: Sequence[_Estimate]) -> list[Any]:
    """A gvar or an array of them for each estimate, all correlated."""
    gvar = optional("gvar", "gvar", "to_gvar")
    flat = gvar.gvar(*joint_moments(estimates), verify=False)
    ends = np.cumsum([one.members.shape[1] for one in estimates])
    parts = np.split(flat, ends[:-1])
    return [part.reshape(one.shape)[()] for one, part in zip(estimates, parts, strict=True)]
