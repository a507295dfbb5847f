"""The posterior, with what physics adds to its prior."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from noansatz.data.errors import InputError
from noansatz.data.measurements import Data
from noansatz.methods.base import Method
from noansatz.methods.replicas import AtLeast
from noansatz.methods.reweighting import selected
from noansatz.methods.running import Runner
from noansatz.model.expressions import Constant, Expression
from noansatz.model.observations import Observation
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Core
from noansatz.partons.model import functions_of, sensitivities, sum_rules
from noansatz.results.solution import Solution

_PRIOR_AT = np.array([1e-5, 1e-3, 0.01, 0.1, 0.3, 0.5, 0.75])
_PRIOR_WIDTH = 2.0
_NEGLIGIBLE = 0.5
_FEWEST_SAMPLES = 30
_SUM_RULE_TOLERANCE = 1e-4


@dataclass(frozen=True)
class PhysicalPosterior:
    """Bounds cut the prior, so samples that break them are left out."""

    posterior: Method
    name: ClassVar[str] = "posterior"

    def solve(self, problem: Problem, seed: int, runner: Runner) -> Solution:
        bounds = [one for one in problem.constraints if isinstance(one, AtLeast)]
        equalities = tuple(one for one in problem.constraints if one not in bounds)
        whole = Problem(tuple(_with_prior(problem)), equalities)
        found = replace(self.posterior.solve(whole, seed, runner), problem=problem)
        return _within(found, bounds)


def _with_prior(problem: Problem) -> list[Observation]:
    """The observations, and further ones that hold each core to 1 ± 2 at a few x.

    Otherwise combinations that the data leave free drift to absurd sizes. The posterior takes a
    function's size from the data that see it, however faintly: so where one cannot move the data,
    its envelope stands in for it in the likelihood.
    """
    faint = {name for name, size in sensitivities(problem).items() if size < _NEGLIGIBLE}

    def held(leaf: Expression) -> Expression:
        is_faint = isinstance(leaf, Core) and leaf.function.name in faint
        return Constant(np.ones(leaf.shape)) if is_faint else leaf

    unit = Data(y=np.ones(len(_PRIOR_AT)), error=_PRIOR_WIDTH)
    prior = [Core(function)(_PRIOR_AT) for function in functions_of(problem).values()]
    real = [Observation(one.prediction.rewritten(held), one.data) for one in problem.observations]
    return real + [Observation(one, unit) for one in prior]


def _within(found: Solution, bounds: list[AtLeast]) -> Solution:
    """Without the samples that break a bound, or hide a spike between a sum rule's nodes."""
    every, account = found.distribution, found.diagnostics
    misses = [every.estimate(rule.prediction).samples - rule.value for rule in sum_rules(fine=True)]
    lowest = [every.estimate(one.excess).samples.min(axis=1) for one in bounds]
    kept = np.flatnonzero(np.min([*lowest, *(_SUM_RULE_TOLERANCE - np.abs(misses))], axis=0) >= 0)
    conditions = "the sum rules" + " and positivity" * bool(bounds)
    note = f"{len(kept)} of the posterior's {len(every)} samples meet {conditions}"
    if len(kept) < _FEWEST_SAMPLES:
        raise InputError(
            f"only {note}, too few for a band. Hold only tables positive, and no flavours; "
            "ask for more samples; or use replicas"
        )
    account = replace(account, notes=(*account.notes, f"{note}, and are kept."))
    return Solution(found.problem, selected(every, every.measure, kept), account)
