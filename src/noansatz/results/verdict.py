"""The facts by which a fit is judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from noansatz.data.arrays import Array
from noansatz.model.evaluation import at_state, linearised
from noansatz.model.expressions import Expression
from noansatz.model.observations import counts_per_y, point_errors
from noansatz.model.operations import deviance
from noansatz.model.support import supports
from noansatz.results.anomalies import Outlier, offset_significance, outliers
from noansatz.results.estimate import Estimate
from noansatz.results.objections import objections
from noansatz.results.solution import Solution
from noansatz.results.states import central_state, mean_and_samples


@dataclass(frozen=True, eq=False)
class SetVerdict:
    """How one data set agrees with the fit.

    Attributes:
        chi2: Of the mean, without the penalties of nuisances.
        degrees_of_freedom: The χ² to expect: the points, less the effective parameters that they
            determine. A bin with few counts adds less or more than one.
        probability: Of a higher χ²; None where the noise was inferred.
        offset: The significance, in σ, of the data's common shift from the fit.
        prediction: (n,) of the mean, with the fitted normalisations and systematics.
        errors: (n,) of the points as fitted: with the effect of errors in x, or as inferred.
        pulls: (n,) data minus prediction, in units of those.
    """

    name: str
    points: int
    chi2: float
    effective_parameters: float
    degrees_of_freedom: float
    probability: float | None
    offset: float
    noise_inferred: bool
    outliers: tuple[Outlier, ...]
    prediction: Array
    errors: Array
    pulls: Array


@dataclass(frozen=True)
class Shift:
    """A fitted systematic or normalisation.

    Attributes:
        value, std: In units of its stated error.
        size: A normalisation's relative error, if it is the same for all its points.
    """

    kind: str
    name: str
    value: float
    std: float
    size: float | None


@dataclass(frozen=True, eq=False)
class Verdict:
    """Whether a fit describes its data, and what it decided.

    Attributes:
        chi2: Of the mean, with the penalties of normalisations and systematics.
        effective_parameters: How many numbers the data determine, nuisances aside.
        support: For each function, the (columns,) low and high ends of the x that the data see.
        notes: What was decided, by the readers and the method.
        warnings: What is wrong, worst first. None means a good fit.
    """

    method: str
    points: int
    chi2: float
    penalty: float
    effective_parameters: float
    degrees_of_freedom: float
    probability: float | None
    sets: tuple[SetVerdict, ...]
    shifts: tuple[Shift, ...]
    parameters: Mapping[str, Estimate]
    hidden_units: Mapping[str, float]
    support: Mapping[str, tuple[Array, Array]]
    figures: Mapping[str, float]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def judge(solution: Solution) -> Verdict:
    """The verdict on a solution."""
    problem, distribution, diagnostics = (
        solution.problem,
        solution.distribution,
        solution.diagnostics,
    )
    mean, samples = mean_and_samples(problem.layout, distribution)
    state = central_state(problem, mean, samples)
    sets = tuple(_judge_set(solution, k, state, samples) for k in range(len(problem.terms)))

    estimates = {p.name: distribution.estimate(p) for p in problem.layout.parameters}
    shifts = []
    for nuisance in problem.nuisances:
        sizes = {size for used in problem.nuisances_by_set for size in used.get(nuisance, ())} - {0}
        is_factor = nuisance.kind == "normalisation" and sizes and _are_alike(sizes)
        size = float(np.median(list(sizes))) if is_factor else None
        estimate = estimates.pop(nuisance.parameter.name)
        shifts.append(Shift(nuisance.kind, nuisance.name, estimate.value, estimate.std, size))
    penalty = float(np.sum(state[len(state) - len(shifts) :] ** 2))
    chi2 = sum(one.chi2 for one in sets) + penalty
    # A nuisance is a datum too, and the fit uses up the part of it that stays uncertain.
    returned = sum(1 - shift.std**2 for shift in shifts)
    freedom = max(sum(one.degrees_of_freedom for one in sets) + returned, 0.0)
    inferred = any(one.noise_inferred for one in sets)
    probability = None if inferred else _tail_probability(chi2, freedom)

    notes = [note for observation in problem.observations for note in observation.data.notes]
    notes += [_noise_note(one) for one in sets if one.noise_inferred]
    warnings = objections(problem, sets, shifts, chi2, freedom, probability)
    ranges = zip(problem.layout.functions, supports(problem), strict=True)
    return Verdict(
        method=diagnostics.method,
        points=problem.points,
        chi2=chi2,
        penalty=penalty,
        effective_parameters=max(sum(one.effective_parameters for one in sets) - returned, 0.0),
        degrees_of_freedom=freedom,
        probability=probability,
        sets=sets,
        shifts=tuple(shifts),
        parameters=estimates,
        hidden_units=diagnostics.hidden_units,
        support={function.name: (seen.low, seen.high) for function, seen in ranges},
        figures=diagnostics.figures,
        notes=(*dict.fromkeys(notes), *diagnostics.notes),
        warnings=(*diagnostics.warnings, *warnings),
    )


def _are_alike(sizes: set[float]) -> bool:
    """Whether relative errors differ only as those of a rounded table do."""
    return max(sizes) - min(sizes) <= 0.05 * abs(max(sizes))


def _judge_set(solution: Solution, index: int, state: Array, samples: Array) -> SetVerdict:
    problem = solution.problem
    term, observation = problem.terms[index], problem.observations[index]
    data = observation.data
    of_samples = partial(_of_samples, state, samples, is_scaled=bool(data.normalisations))
    residuals, sampled = at_state(term.residuals, state), of_samples(term.residuals)
    pulls, prediction = -at_state(term.pulls, state), at_state(term.prediction, state)
    errors = point_errors(data, problem.added_variance[index] if problem.added_variance else None)
    leverage = np.minimum(_variance(sampled), 1)
    usual, bias = len(data), np.zeros(len(data))
    if data.counts is not None:
        expected = prediction * counts_per_y(data)
        usual, bias = _usual_deviance(expected, 2).sum(), _usual_deviance(expected, 1)
    chi2, freedom = float(residuals @ residuals), max(float(usual - leverage.sum()), 0.0)
    inferred = data.point_error is None
    own = leverage if term.pulls is term.residuals else _variance(of_samples(term.pulls))
    return SetVerdict(
        name=problem.names[index],
        points=len(data),
        chi2=chi2,
        effective_parameters=float(leverage.sum()),
        degrees_of_freedom=freedom,
        probability=None if inferred else _tail_probability(chi2, freedom),
        offset=offset_significance(term, residuals - bias, sampled),
        noise_inferred=inferred,
        outliers=outliers(observation, errors, pulls, own),
        prediction=prediction,
        errors=errors,
        pulls=pulls,
    )


def _of_samples(state: Array, samples: Array, misfits: Expression, is_scaled: bool) -> Array:
    """If a method has linearised the normalisations, its samples are read on the tangent."""
    exact = at_state(misfits, samples)
    if not is_scaled:
        return exact
    values, slopes = linearised(misfits, state)
    return min(exact, values + (samples - state) @ slopes.T, key=lambda rows: _variance(rows).sum())


def _usual_deviance(expected: Array, power: int) -> Array:
    """The mean residual of Poisson counts about these expectations, or its mean square."""
    from scipy.special import factorial

    counts, grid = np.arange(60.0), np.geomspace(1e-6, 20, 200)[:, None]
    chances = np.exp(-grid) * grid**counts / factorial(counts)
    means = np.sum(chances * deviance(grid, counts) ** power, axis=1)
    of_many = 1.0 if power == 2 else 1 / (6 * np.sqrt(np.maximum(expected, 1)))
    return np.where(expected > grid[-1], of_many, np.interp(expected, grid[:, 0], means))


def _variance(samples: Array) -> Array:
    usable = samples[np.isfinite(samples).all(axis=1)]
    return usable.var(axis=0, ddof=1) if len(usable) > 1 else np.zeros(samples.shape[1])


def _tail_probability(chi2: float, freedom: float) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(max(freedom, 1), chi2))


def _noise_note(one: SetVerdict) -> str:
    low, high = one.errors.min(), one.errors.max()
    level = f"{np.median(one.errors):.3g}" if high < 1.3 * low else f"{low:.2g} to {high:.2g}"
    return f"{one.name} has no errors, so its noise was inferred from the scatter: {level}."
