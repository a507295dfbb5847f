"""The options of the evidence method."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar, cast

import numpy as np

from noansatz.data.arrays import flag, whole_number
from noansatz.data.errors import InputError, one_of
from noansatz.methods.running import Runner
from noansatz.model.problem import Problem
from noansatz.networks.evidence.activations import GAINS
from noansatz.networks.evidence.schedule import OPTIMISERS
from noansatz.results.solution import Solution

_NAMES = {"activation": tuple(GAINS), "optimiser": OPTIMISERS, "prior": ("single", "three")}
_MOST_UNITS, _MOST = 100, 1_000_000


def _size(units: object) -> int:
    return whole_number(units, "hidden", 1, _MOST_UNITS)


@dataclass(frozen=True)
class Evidence:
    """The 1-M-1 network of highest evidence, with a Gaussian band (Graczyk et al. 2010).

    Args:
        hidden: The numbers of hidden units to compare, or one number; at most 100.
        starts: Random starts for each of them, at most a million.
        activation: "sigmoid" or "tanh".
        optimiser: "levenberg-marquardt", "rprop" or "quickprop".
        prior: "single", one α for all weights; or "three", one each for the hidden slopes, the
            hidden offsets and the linear weights (Eq. 40).
        initial_alpha: α₀.
        hold_alpha: Keep α at α₀.
        update_every: The iterations between two estimates of α (Eq. 35).
        iterations: The most for one start; by default 1,000, or 5,000 for Rprop and Quickprop.
        eigenvalue_cut: Smaller eigenvalues of the Hessian do not count towards γ (Eq. 34).
        shortlist: Of each size, the evidence chooses among this many lowest errors.
        average: Mix the sizes' best networks by their evidence, in place of choosing one.
        rescale: Standardise x and y, so that their units do not matter. The paper does not.
    """

    name: ClassVar[str] = "evidence"

    hidden: Sequence[int] | int = (1, 2, 3, 4, 5)
    starts: int = 1000
    activation: str = "sigmoid"
    optimiser: str = "levenberg-marquardt"
    prior: str = "single"
    initial_alpha: float = 1e-3
    hold_alpha: bool = False
    update_every: int = 20
    iterations: int | None = None
    eigenvalue_cut: float = 1e-6
    shortlist: int = 10
    average: bool = False
    rescale: bool = True

    def __post_init__(self) -> None:
        several = isinstance(self.hidden, Iterable) and not isinstance(self.hidden, str)
        sizes = set(map(_size, cast(Iterable[int], self.hidden))) if several else None
        if sizes is not None and not sizes:
            raise InputError("hidden needs at least one number of units, such as range(1, 6)")
        vars(self)["hidden"] = tuple(sorted(sizes or [_size(self.hidden)]))
        for option in ("starts", "update_every", "shortlist", "iterations"):
            if option != "iterations" or self.iterations is not None:
                vars(self)[option] = whole_number(getattr(self, option), option, 1, _MOST)
        for option, known in _NAMES.items():
            one_of(option, getattr(self, option), known)
        for option in ("hold_alpha", "average", "rescale"):
            vars(self)[option] = flag(getattr(self, option), option)
        for option in ("initial_alpha", "eigenvalue_cut"):
            value = getattr(self, option)
            if not isinstance(value, Real) or not 0 < float(value) < np.inf:
                raise InputError(f"{option} must be a number above zero, not {value!r}")
            vars(self)[option] = float(value)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The numbers of hidden units, in rising order."""
        return tuple(self.hidden) if isinstance(self.hidden, Iterable) else (self.hidden,)

    def solve(self, problem: Problem, seed: int, runner: Runner) -> Solution:
        from noansatz.methods.evidence.solving import solve

        return solve(self, problem, seed, runner)
