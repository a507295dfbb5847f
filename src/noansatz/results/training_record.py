"""What the replicas keep of their training."""

from collections.abc import Mapping
from dataclasses import dataclass

from noansatz.data.arrays import Array


@dataclass(frozen=True, eq=False)
class TrainingRecord:
    """A row for each replica.

    Attributes:
        epochs: (checks,) at which the curves are kept.
        training, validation: (replicas, checks) χ² per point; NaN once a replica has stopped.
        kept_epoch, kept_validation: Where each had its lowest validation χ², and that χ² per point.
        chi2: Of each replica to the real data.
        attempts: One, and one more for each time that it was replaced.
        exponents: By function, the (2, 2) ranges of α and β that the prefactor was drawn from.
        effective_exponents: By function, (replicas, 2) α and β as the replicas came out.
    """

    optimiser: str
    epochs: Array
    training: Array
    validation: Array
    kept_epoch: Array
    kept_validation: Array
    chi2: Array
    attempts: Array
    exponents: Mapping[str, Array]
    effective_exponents: Mapping[str, Array]
