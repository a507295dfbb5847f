"""From a problem to its posterior."""

from collections.abc import Sequence

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.methods.normalising import common_factor
from noansatz.methods.posterior import Posterior
from noansatz.methods.posterior.account import account
from noansatz.methods.posterior.jumps import jumped
from noansatz.methods.posterior.modes import MODE
from noansatz.methods.posterior.preparation import Prepared, UnknownNoise, prepare
from noansatz.methods.posterior.sampling import merged, sample
from noansatz.methods.posterior.starting import started
from noansatz.methods.posterior.taming import tame_samples
from noansatz.methods.posterior.warm_up import WarmUp
from noansatz.methods.running import Runner, stream
from noansatz.methods.scanning import needs_search
from noansatz.model.problem import Problem, stacked
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Prior, Record
from noansatz.results.distribution import Distribution
from noansatz.results.measures import Samples
from noansatz.results.networks import Networks
from noansatz.results.solution import Solution

PRIOR = Prior()


def solve(options: Posterior, problem: Problem, seed: int, runner: Runner) -> Solution:
    prepared = prepare(problem)
    warm, chains, late, divisors = started(prepared, PRIOR, options.chains, seed, runner)
    _require_constraints(warm, late)
    layout = warm.problem.layout
    each = -(-options.samples // options.chains)
    wanted = min(options.effective_samples, options.samples / 2)
    sampled = sample(chains, warm, each, wanted, options.patience * max(len(layout.functions), 1))

    record = merged(sampled.records)
    every = {
        function.name: networks(record, k, warm.x_scales[k].axes, warm.ladders[k])
        for k, function in enumerate(layout.functions)
    }
    count = len(record.counts)
    tame = tame_samples(layout.functions, list(every.values()), count)
    # Evenly spread repeats of the others keep the number of samples.
    kept = tame[np.arange(count) * len(tame) // count]
    cores = {name: core.take(kept) for name, core in every.items()}
    values = record.values[kept, record.values.shape[1] - len(layout.parameters) :].T
    parameters = {p.name: row.copy() for p, row in zip(layout.parameters, values, strict=True)}
    if needs_search(warm.problem) and not (divisors or warm.problem.conditions):
        states = Distribution(cores, parameters, Samples()).states(layout)
        weights = _noise_weights(prepared, record.noise)
        values = jumped(warm.problem, states, weights, stream(seed, 0)).T
        parameters = {name: row.copy() for name, row in zip(parameters, values, strict=True)}
    diagnostics = account(cores, sampled, chains, len(tame))
    for function, divisor in divisors.items():
        factors = Distribution({}, parameters, Samples()).estimate(divisor).samples
        cores[function.name] = cores[function.name].divided(factors)
    if sizes := prepared.normalisations:
        unseen = stream(seed, 0).standard_normal((len(sizes), count))
        parameters = dict(zip(sizes, unseen, strict=True)) | parameters
        factors = common_factor(sizes, parameters)
        cores = {name: core.divided(factors) for name, core in cores.items()}
    parameters = {name: row for name, row in parameters.items() if MODE not in name}
    distribution = Distribution(cores, parameters, Samples())
    added = _added_variance(problem, warm.problem, prepared.noises, record.noise[kept])
    solved = problem.with_added_variance(added) if any(a is not None for a in added) else problem
    return Solution(solved, distribution, diagnostics)


def networks(record: Record, function: int, axes: Array, ladder: Array) -> Networks:
    """One function's part of the samples."""
    own, kinds = record.units[:, at.FUNCTION] == function, record.units[:, at.KIND].astype(np.int8)
    hidden = own & (kinds >= 0)
    rows, fields = np.flatnonzero(hidden), at.AXIS_FIELDS * np.arange(len(axes))
    is_wave = shapes.is_wave(kinds[rows])

    def read(field: int | Array) -> Array:
        return record.units.take(np.add.outer(rows * record.units.shape[1], field))

    return Networks(
        axes=axes[..., : at.SCALE_CHANCE].copy(),
        warps=ladder[:, : at.LOG_RUNG_CHANCE].copy(),
        rungs=record.rungs[:, function].astype(np.int8),
        biases=record.units[own & (kinds == shapes.BIAS), at.WEIGHT],
        sizes=np.add.reduceat(hidden.astype(int), np.cumsum(record.counts) - record.counts),
        kinds=kinds[rows],
        weights=read(at.WEIGHT),
        frequencies=np.where(is_wave, read(at.FREQUENCY) / read(at.SLOPE), 0),
        phases=np.where(is_wave, read(at.PHASE), 0),
        scales=read(fields + at.SCALE).astype(np.int8),
        centres=read(fields + at.PLACE),
        slopes=read(fields + at.SLOPE) * read(fields + at.SIGN),
    )


def _noise_weights(prepared: Prepared, knots: Array) -> Array:
    """For each row, the first guess of its noise over what the chains found."""
    weights, (rows, places) = np.ones(prepared.problem.points), prepared.noise_rows[:, :2].T
    if len(rows):
        levels = np.interp(places, np.arange(knots.shape[1]), knots.mean(axis=0))
        weights[rows.astype(int)] = np.exp(-levels)
    return weights


def _added_variance(
    problem: Problem, sampled: Problem, noises: Sequence[UnknownNoise], knots: Array
) -> list[Array | None]:
    added = list(sampled.added_variance or [None] * len(problem.observations))
    for noise, levels in zip(noises, knots.T.reshape(-1, at.NOISE_KNOTS, len(knots)), strict=True):
        places = noise.places(problem.observations[noise.observation].data)
        level = np.interp(places, np.arange(at.NOISE_KNOTS), levels.mean(axis=1))
        added[noise.observation] = (noise.guess * np.exp(level)) ** 2
    return added


def _require_constraints(warm: WarmUp, record: Record) -> None:
    """Refuse constraints that the chains could not meet."""
    problem = warm.problem
    if not problem.conditions:
        return
    misses, jacobian = stacked(problem.conditions, record.values[-1])
    # The size of the terms that must cancel sets the size of their rounding.
    usual = np.abs(record.values[-1])
    for block in problem.layout.blocks:
        usual[block] += np.median(usual[block])
    if not (abs(misses) <= 1e-6 * (abs(jacobian) @ usual)).all():
        raise InputError(
            "the constraints cannot all hold: look for two that contradict each other, "
            "or one that contradicts positive= or a zero of factor="
        )
