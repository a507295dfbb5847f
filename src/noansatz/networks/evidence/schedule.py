"""What training is asked to do, and what it returns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array

OPTIMISERS = ("levenberg-marquardt", "rprop", "quickprop")
LEVENBERG_MARQUARDT, RPROP, QUICKPROP = range(3)
GROUPS = 3


class Schedule(NamedTuple):
    """Training goes in rounds: some iterations at fixed α, then α ← γ/2E_w (Eq. 35).

    Attributes:
        optimiser: An index into `OPTIMISERS`.
        iterations: In a round, at most; it ends early at a minimum.
        rounds: At most; training ends when both the weights and α have settled.
        tolerance: Levenberg–Marquardt is at a minimum when it expects S to fall by less.
        slack: Added to the tolerance in the first round, and less of it as α settles: while α
            still moves, the minimum for each α is not needed precisely.
        eigenvalue_cut: Smaller eigenvalues of the Hessian of χ²/2 do not count towards γ.
        smallest_alpha, largest_alpha: The limits of α.
        separate: Whether slopes, offsets and linear weights each have an α (Eq. 40).
    """

    optimiser: int = LEVENBERG_MARQUARDT
    iterations: int = 20
    rounds: int = 50
    tolerance: float = 1e-6
    slack: float = 1.0
    eigenvalue_cut: float = 1e-6
    smallest_alpha: float = 1e-12
    largest_alpha: float = 1e4
    separate: bool = False


class Minima(NamedTuple):
    """Where training ended, for each start.

    Attributes:
        weights, alphas: (starts, W); each weight has its α.
        error: (starts,) S = χ²/2 + αE_w.
        log_evidence: (starts,); NaN where the Hessian of S is not positive.
        gamma: (starts, α's) the number of weights that the data determine (Eq. 34).
        settled: (starts,) whether the weights and α had stopped moving.
        course: (starts, rounds, 2 + α's) the iterations so far, S and α after each round;
            NaN after the last. It has no rounds unless it was asked for.
    """

    weights: Array
    alphas: Array
    error: Array
    log_evidence: Array
    gamma: Array
    settled: Array
    course: Array

    @staticmethod
    def joined(parts: Sequence[Minima]) -> Minima:
        """The starts of all the parts."""
        return Minima(*map(np.concatenate, zip(*parts, strict=True)))
