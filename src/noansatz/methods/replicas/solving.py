"""Trial runs settle all that replicas share; then the replicas are trained, and poor ones replaced.

Nothing shared depends on the seed or on which replicas are asked for. So a replica is the same in
any run, and the replicas of all seeds have one distribution.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple, cast

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.methods.constraints import UNMET
from noansatz.methods.gaussian.regression import with_fitted_errors
from noansatz.methods.normalising import SMALL, Sizes, common_factor, without_normalisations
from noansatz.methods.replicas.account import account
from noansatz.methods.replicas.blocks import Plan, Replica, train_all
from noansatz.methods.replicas.choosing import first_choice, trial_run
from noansatz.methods.replicas.design import design
from noansatz.methods.replicas.exponents import (
    effective_exponents,
    given_ranges,
    have_settled,
    next_ranges,
)
from noansatz.methods.replicas.objective import objective
from noansatz.methods.replicas.options import Replicas
from noansatz.methods.replicas.rough import rough_fit
from noansatz.methods.replicas.spikes import SpikeFinder
from noansatz.methods.replicas.splitting import choose_split
from noansatz.methods.running import Runner, stream
from noansatz.model.problem import Problem
from noansatz.model.support import supports
from noansatz.networks.padding import WIDTH
from noansatz.results.deep import DeepNetworks
from noansatz.results.distribution import Distribution
from noansatz.results.measures import Samples
from noansatz.results.solution import Solution

_MOST_ATTEMPTS = 5
_POOR = 4.0
_TRIAL_SEED = 0
_ERROR_ROUNDS = 2
_MOST_NOISE_ROUNDS = 6


class Settled(NamedTuple):
    """`limit` is the χ² above which a replica is poor; `steady`, whether the exponents settled."""

    problem: Problem
    plan: Plan
    limit: float
    steady: bool
    spikes: SpikeFinder


def solve(options: Replicas, problem: Problem, seed: int, runner: Runner) -> Solution:
    numbers = np.arange(options.count) + options.first
    plain, sizes = without_normalisations(problem, least=SMALL)
    if sizes and options.fluctuate:
        alone = solve(options, plain, seed, runner)
        shifts = np.array([stream(seed, int(k)).standard_normal(len(sizes)) for k in numbers])
        solved = problem.with_added_variance(alone.problem.added_variance)
        return Solution(solved, _scaled(alone.distribution, sizes, shifts), alone.diagnostics)
    settled = settle(options, problem, seed, runner)
    problem, plan, limit, steady, _ = settled
    replicas, attempts = _good_replicas(settled, numbers, runner)
    if not all(np.isfinite(replica.chi2) for replica in replicas):
        raise _failure(problem)
    found = _distribution(problem, plan, replicas)
    effective = _effective(problem, plan, found)
    return Solution(
        problem, found, account(problem, plan, replicas, attempts, effective, limit, steady)
    )


def _good_replicas(settled: Settled, numbers: Array, runner: Runner) -> tuple[list[Replica], Array]:
    """The best attempt at each replica, and how many attempts it took."""
    problem, plan, limit, _, spikes = settled

    def attempt(which: Array, number: int, label: str) -> tuple[list[Replica], Array]:
        """With their faults: a high χ² is worse than a spike."""
        trained = train_all(plan, [(int(k), number) for k in numbers[which]], runner, label)
        high = np.array([one.chi2 > limit for one in trained])
        return trained, np.where(high, 2, spikes(_networks(problem, plan, trained), len(which)))

    replicas, faults = attempt(np.arange(len(numbers)), 0, "replicas")
    attempts = np.ones(len(numbers), int)
    for number in range(1, _MOST_ATTEMPTS):
        if not len(poor := np.flatnonzero(faults)):
            break
        attempts[poor] += 1
        for k, other, fault in zip(poor, *attempt(poor, number, "replacements"), strict=True):
            if (fault, other.chi2) < (faults[k], replicas[k].chi2):
                replicas[k], faults[k] = other, fault
    return replicas, attempts


def settle(options: Replicas, problem: Problem, seed: int, runner: Runner) -> Settled:
    """Iterate the t0 prediction, the errors that depend on the fit, and the exponents."""
    ranges, seen = given_ranges(options, problem), supports(problem)
    problem, reference, deviations = rough_fit(problem, seen, options.size)
    shape = design(options, problem, seen, (reference, deviations), list(ranges))
    options = options if problem.functions else replace(options, validation=0.0)
    data = [observation.data for observation in problem.observations]
    errors_known = all(one.point_error is not None for one in data)
    errors_move = not errors_known or any(
        one.x_error is not None or one.normalisations for one in data
    )
    # The genetic algorithm weighs the data sets, so it needs their own rows.
    compress = errors_known and not (options.optimiser == "genetic" and len(data) > 1)
    keys = [(0, k) for k in range(WIDTH * (3 if ranges and options.iterations else 1))]
    errors_settled = not errors_move
    for done in count():
        target = objective(problem, shape, reference, compress)
        how = choose_split(options, target, errors_known)
        noise_known = errors_known or errors_settled
        tried = replace(options, optimiser=first_choice(options, shape, noise_known))
        first = Plan(tried, shape, target, ranges, how, _TRIAL_SEED, penalised=noise_known)
        plan, trial = trial_run(first, keys, runner)
        options = plan.options if noise_known else options
        trial = [one for one in trial if np.isfinite(one.chi2)]
        if len(trial) < 2:
            raise _failure(problem)
        found = _distribution(problem, plan, trial)
        moved = {
            number: next_ranges(
                ranges[number], effective, problem.functions[number], shape.scalings[number]
            )
            for number, effective in _effective(problem, plan, found).items()
        }
        steady = not options.iterations or all(have_settled(ranges[k], moved[k]) for k in ranges)
        if errors_settled and (steady or done >= options.iterations):
            break
        ranges = moved if done < options.iterations else ranges
        states = found.states(problem.layout)
        reference = np.median(states, axis=0)
        if errors_move:
            leverage = np.minimum(problem.residuals(states).var(axis=0, ddof=1), 0.5)
            fitted = with_fitted_errors(problem, states.mean(axis=0)[None], leverage)
            needed = _MOST_NOISE_ROUNDS if _noise_fell(problem, fitted) else _ERROR_ROUNDS
            problem, errors_settled = fitted, errors_settled or done + 1 >= needed
    limit = _limit([one.chi2 for one in trial], problem.points)
    # Without validation or pseudo-data, the user has asked for the networks as they come.
    is_usual = options.validation and options.fluctuate
    spikes = SpikeFinder.from_trial(problem.layout, found) if is_usual else SpikeFinder()
    return Settled(problem, replace(plan, seed=seed), limit, steady, spikes)


def _noise_fell(before: Problem, after: Problem) -> bool:
    """Whether the last trial run found structure in what had been taken for noise."""
    variances: Any = zip(
        after.observations, before.added_variance, after.added_variance, strict=False
    )
    return any(
        one.data.point_error is None and new.mean() < 0.7 * old.mean()
        for one, old, new in variances
    )


def _limit(chi2: Sequence[float], points: int) -> float:
    middle = np.median(chi2)
    scatter = 1.4826 * np.median(abs(np.subtract(chi2, middle)))
    return float(middle + _POOR * max(np.sqrt(2 * max(points, middle, 8)), scatter))


def _failure(problem: Problem) -> InputError:
    if problem.conditions:
        return InputError(f"{UNMET} If not, try wider layers")
    return InputError(
        "the replicas' predictions are not finite: try positive=True, or a lower rate"
    )


def _networks(problem: Problem, plan: Plan, replicas: Sequence[Replica]) -> Distribution:
    """Without the nuisances."""
    layout = problem.layout
    weights = np.array([one.weights for one in replicas])
    exponents = {k: np.array([one.exponents[k] for one in replicas]) for k in plan.ranges}
    cores = {layout.functions[k].name: c for k, c in plan.design.cores(weights, exponents).items()}
    names = [parameter.name for parameter in layout.parameters]
    values = plan.design.parameters(weights)
    return Distribution(cores, dict(zip(names, values.T, strict=False)), Samples())


def _distribution(problem: Problem, plan: Plan, replicas: Sequence[Replica]) -> Distribution:
    layout, found = problem.layout, _networks(problem, plan, replicas)
    if not problem.nuisances:
        return found
    residuals = problem.residuals(found.states(layout))
    nuisances = plan.objective.common.nuisances(residuals, np.array([r.normal for r in replicas]))
    names = [parameter.name for parameter in layout.parameters]
    values = [*found.parameters.values(), *nuisances.T]
    return replace(found, parameters=dict(zip(names, values, strict=True)))


def _scaled(found: Distribution, sizes: Sizes, shifts: Array) -> Distribution:
    """By (replicas, normalisations) shifts, to first order as in the t0 method."""
    factors = common_factor(sizes, dict(zip(sizes, -shifts.T, strict=True)))
    cores = {name: cast(DeepNetworks, core).scaled(factors) for name, core in found.cores.items()}
    parameters = {**found.parameters, **dict(zip(sizes, shifts.T, strict=True))}
    return replace(found, cores=cores, parameters=parameters)


def _effective(problem: Problem, plan: Plan, found: Distribution) -> dict[int, Array]:
    return {
        k: effective_exponents(found.cores[problem.functions[k].name], plan.design.scalings[k])
        for k in plan.ranges
    }
