"""Several estimates of one fit, with the correlations between them."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.results.measures import Measure, Samples, standard_deviation


class Estimated(Protocol):
    """An `Estimate`."""

    @property
    def members(self) -> Array: ...
    @property
    def measure(self) -> Measure: ...
    @property
    def shape(self) -> tuple[int, ...]: ...


def joint_deviations(estimates: Sequence[Estimated]) -> list[Array]:
    """For each estimate, (rows, n) deviations whose products AᵀB are the covariances."""
    if all(one.measure is estimates[0].measure for one in estimates):
        deviations = [one.measure.deviations(one.members) for one in estimates]
    else:
        deviations = [sampled_deviations(one) for one in estimates]
    if len({len(rows) for rows in deviations}) > 1:
        raise InputError("these estimates come from different fits")
    return deviations


def sampled_deviations(estimate: Estimated) -> Array:
    """Deviations in the basis of the samples, which every estimate of a fit has."""
    rows = Samples().deviations(estimate.measure.samples(estimate.members))
    sampled = np.linalg.norm(rows, axis=0)
    exact = standard_deviation(estimate.measure, estimate.members)
    return rows * exact / np.where(sampled > 0, sampled, 1)


def joint_moments(estimates: Sequence[Estimated]) -> tuple[Array, Array]:
    """The means of all entries, one estimate after another, and their covariance."""
    deviations = np.hstack(joint_deviations(estimates))
    means = np.concatenate([one.measure.mean(one.members) for one in estimates])
    return means, deviations.T @ deviations
