"""The evidence method from problem to solution."""

from dataclasses import replace

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.methods.evidence.account import diagnostics
from noansatz.methods.evidence.gaussian import members
from noansatz.methods.evidence.options import Evidence
from noansatz.methods.evidence.reduction import Reduction, reduced, standardisation
from noansatz.methods.evidence.scope import require_within_scope
from noansatz.methods.evidence.search import search
from noansatz.methods.normalising import SMALL, Sizes, without_normalisations
from noansatz.methods.running import Runner
from noansatz.model.problem import Problem
from noansatz.networks.evidence.activations import GAINS
from noansatz.results.distribution import Distribution
from noansatz.results.evidence_record import EvidenceRecord
from noansatz.results.laplace import LinearisedNetworks, Standardisation
from noansatz.results.measures import Gaussians
from noansatz.results.solution import Solution

_BRIEF_STARTS = 128
_NEGLIGIBLE_SHARE = 1e-4


def solve(method: Evidence, problem: Problem, seed: int, runner: Runner) -> Solution:
    require_within_scope(problem)
    plain, sizes = without_normalisations(problem, least=SMALL)
    if sizes:
        found = solve(method, plain, seed, runner)
        return replace(found, problem=problem, distribution=_scaled(found.distribution, sizes))
    layout = problem.layout
    name, natural = layout.functions[0].name, standardisation(problem)
    units = natural if method.rescale else Standardisation()
    # On data without structure α would grow for ever, and the band would shrink to nothing.
    largest_alpha = max(1.0, (units.y_scale / natural.y_scale) ** 2)
    normalised = any(nuisance.kind == "normalisation" for nuisance in problem.nuisances)
    core: Array | float = natural.y_centre if normalised else units.y_centre
    # The first passes only find the curve that the normalisations scale.
    brief = [replace(method, starts=min(method.starts, _BRIEF_STARTS))] * 2 if normalised else []
    for options in [*brief, method]:
        reduction = reduced(problem, units, core)
        record = search(options, reduction, largest_alpha, seed, runner)
        if not len(record.chosen.shortlist):
            raise InputError(
                "no start reached a minimum with a positive Hessian, so none has an evidence. "
                "Raise Evidence(starts=...)" + ", or keep rescale=True" * (not method.rescale)
            )
        distribution = _distribution(method, problem, reduction, record, units, seed)
        if options is not method:
            core = distribution.measure.mean(distribution.cores[name].evaluate(layout.sites[0]))
    return Solution(problem, distribution, diagnostics(method, record, name, normalised))


def _scaled(found: Distribution, sizes: Sizes) -> Distribution:
    """With one more direction for each normalisation, in each network's Gaussian."""
    ((name, networks),) = found.cores.items()
    assert isinstance(networks, LinearisedNetworks) and isinstance(found.measure, Gaussians)
    ends = np.cumsum([len(steps) for steps in networks.steps])
    after, centres = np.repeat(ends, len(sizes)), np.repeat(np.r_[0, ends[:-1]], len(sizes))
    parameters = {key: np.insert(row, after, row[centres]) for key, row in found.parameters.items()}
    for key, own in zip(sizes, np.eye(len(sizes)), strict=True):
        parameters[key] = np.insert(np.zeros(ends[-1]), after, np.tile(own, len(ends)))
    networks = networks.with_growths(-np.array([*sizes.values()]))
    measure = replace(found.measure, sizes=tuple(map(len, networks.steps)))
    return Distribution({name: networks}, parameters, measure)


def _distribution(
    method: Evidence,
    problem: Problem,
    reduction: Reduction,
    record: EvidenceRecord,
    units: Standardisation,
    seed: int,
) -> Distribution:
    shares = {record.chosen: 1.0}
    if method.average:
        every = zip(record.sizes, record.probabilities, strict=True)
        shares = {size: float(share) for size, share in every if share > _NEGLIGIBLE_SHARE}
    gain, layout = GAINS[method.activation], problem.layout
    steps, shifts = zip(*(members(reduction, size, gain) for size in shares), strict=True)
    networks = LinearisedNetworks(tuple(size.weights for size in shares), steps, gain, units)
    means, deviations = layout.prior
    values = means + deviations * np.concatenate(shifts)
    weights = tuple(share / sum(shares.values()) for share in shares.values())
    return Distribution(
        {layout.functions[0].name: networks},
        {parameter.name: values[:, k] for k, parameter in enumerate(layout.parameters)},
        Gaussians(tuple(map(len, steps)), weights, seed),
    )
