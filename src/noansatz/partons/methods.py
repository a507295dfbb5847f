"""The general methods, set up for parton distributions."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from noansatz.api.fitting import as_method
from noansatz.data.errors import InputError, unknown_name
from noansatz.data.measurements import Data
from noansatz.methods.base import Method
from noansatz.methods.replicas import AtLeast, Replicas
from noansatz.methods.replicas.bounds import shortfall
from noansatz.methods.running import Runner
from noansatz.model.observations import Observation
from noansatz.model.problem import Problem
from noansatz.partons.model import ENVELOPES, FUNCTIONS
from noansatz.results.solution import Solution

SCALINGS: dict[str, dict[str, Any]] = {
    "prefactor": {
        "alpha": {name: (0.0, one.more_alpha) for name, one in ENVELOPES.items()},
        "beta": {name: (0.0, one.more_beta) for name, one in ENVELOPES.items()},
    },
    "features": {"inputs": "ecdf"},
}
_NETWORK: dict[str, Any] = {"hidden": (25, 20), "shared": True, "size": 1.0, "iterations": 0}
_WALL = 1e-4
_WALL_DEPTH = 5
_PRIOR_AT = np.array([1e-5, 1e-3, 0.01, 0.1, 0.3, 0.5, 0.75])


def replicas(scaling: str = "prefactor", **options: Any) -> Replicas:
    """`Replicas` with one network of 25 and 20 hidden units for all the distributions.

    Args:
        scaling: "prefactor": inputs x and log x, and a factor x^α (1−x)^β drawn for each replica.
            "features": no such factor, and x scaled by where the data see it.
        **options: Any of `Replicas`.
    """
    if scaling not in list(SCALINGS):
        raise unknown_name("scaling", scaling, SCALINGS)
    return Replicas(**(_NETWORK | SCALINGS[scaling] | options))


def as_parton_method(method: str | Method) -> Method:
    """The method of a name. Replicas start from the envelopes, since data leave much undecided."""
    chosen = replicas() if method == "replicas" else as_method(method)
    if isinstance(chosen, Replicas):
        return replace(chosen, size=chosen.size or 1.0)
    if chosen.name != "posterior":
        raise InputError(f"partons are fitted by replicas or the posterior, not by {chosen.name!r}")
    return chosen


def ready(method: Method) -> Method:
    """What solves a parton problem by this method."""
    return method if isinstance(method, Replicas) else _WithPrior(method)


@dataclass(frozen=True)
class _WithPrior:
    """The posterior, with the physical part of its prior given to it as further data.

    A bound becomes a steep wall. Each core is 1 ± 1 at a few x, as a replica's is at its start.
    """

    posterior: Method
    name: ClassVar[str] = "posterior"

    def solve(self, problem: Problem, seed: int, runner: Runner) -> Solution:
        prior = [
            Observation((f / f.factor)(_PRIOR_AT), Data(y=np.ones(len(_PRIOR_AT)), error=1))
            for f in FUNCTIONS.values()
        ]
        walls = [
            Observation(
                shortfall(c.excess / _WALL - _WALL_DEPTH), Data(y=np.zeros(c.excess.size), error=1)
            )
            for c in problem.constraints
            if isinstance(c, AtLeast)
        ]
        equalities = tuple(c for c in problem.constraints if not isinstance(c, AtLeast))
        whole = Problem((*problem.observations, *prior, *walls), equalities)
        return replace(self.posterior.solve(whole, seed, runner), problem=problem)
