"""The default method: the posterior over networks of every size."""

from dataclasses import dataclass
from typing import ClassVar

from noansatz.data.arrays import number, whole_number
from noansatz.data.errors import InputError
from noansatz.methods.running import Runner
from noansatz.model.problem import Problem
from noansatz.results.solution import Solution

_MOST_SAMPLES, _MOST_CHAINS = 200_000, 1000


@dataclass(frozen=True)
class Posterior:
    """The average over all networks, each weighed by the data.

    Args:
        samples: The number of networks that the result keeps, at most 200,000.
        effective_samples: Chains run until their samples are worth this many independent ones,
            or half of `samples` if that is fewer. If that takes long, a quarter will do.
        chains: The number of independent chains.
        patience: A factor on the number of steps after which chains that still disagree stop.
    """

    name: ClassVar[str] = "posterior"
    samples: int = 2000
    effective_samples: int = 400
    chains: int = 8
    patience: float = 1.0

    def __post_init__(self) -> None:
        whole_number(self.chains, "chains", 2, _MOST_CHAINS)
        whole_number(self.samples, "samples", 20 * self.chains, _MOST_SAMPLES)
        whole_number(self.effective_samples, "effective_samples")
        if not number(self.patience, "patience") > 0:
            raise InputError(f"patience must be above zero, not {self.patience}")

    def solve(self, problem: Problem, seed: int, runner: Runner) -> Solution:
        from noansatz.methods.posterior.solving import solve

        return solve(self, problem, seed, runner)
