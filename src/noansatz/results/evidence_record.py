"""What the evidence method keeps of its search."""

from dataclasses import dataclass

import numpy as np

from noansatz.data.arrays import Array


@dataclass(frozen=True, eq=False)
class SizeRecord:
    """The starts of one size of network.

    Attributes:
        errors: (starts,) S = χ²/2 + αE_w where each start ended.
        log_evidences: (starts,); NaN where the Hessian of S is not positive.
        shortlist: The starts of lowest error, by falling evidence; none if no start has evidence.
        best: The first of the shortlist, or else the start of lowest error.
        times_found: The starts that ended with the best one's error, or a lower one.
        weights, alphas: (W,) of the best start, which acts on standardised x and y.
        gamma: The number of its weights that the data determine.
        settled: Whether its weights and α had stopped moving.
        course: (rounds, 2 + α's) its iterations so far, S and α after each round of the search.
    """

    hidden_units: int
    errors: Array
    log_evidences: Array
    shortlist: Array
    best: int
    times_found: int
    weights: Array
    alphas: Array
    gamma: float
    settled: bool
    course: Array

    @property
    def log_evidence(self) -> float:
        """The highest of the shortlist; −∞ if there is none."""
        return float(self.log_evidences[self.best]) if len(self.shortlist) else -np.inf


@dataclass(frozen=True, eq=False)
class EvidenceRecord:
    """The search over all sizes, on this number of points."""

    sizes: tuple[SizeRecord, ...]
    points: int

    @property
    def chosen(self) -> SizeRecord:
        """The size of highest evidence."""
        return max(self.sizes, key=lambda size: size.log_evidence)

    @property
    def probabilities(self) -> Array:
        """Of each size, if all were equally likely beforehand."""
        odds = np.exp([size.log_evidence - self.chosen.log_evidence for size in self.sizes])
        return odds / odds.sum()
