"""Adds data to a solution by weighting its samples with their likelihood."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, unknown_name
from noansatz.methods.running import stream
from noansatz.model.evaluation import at_state
from noansatz.model.expressions import Expression
from noansatz.model.observations import Observation
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Core, Function, Parameter
from noansatz.results.distribution import Distribution
from noansatz.results.measures import Measure, Samples
from noansatz.results.solution import Solution
from noansatz.results.weighted import Selection, Weighted

FORMULAS = ("likelihood", "nnpdf")
_FEW = 100
_MOST_NUMBERS = 2_000_000
_NOTE = "Reweighted"


def reweighted(
    solution: Solution, new: Sequence[Observation], formula: str, least: float, seed: int
) -> Solution:
    """Refused if fewer than `least` effective samples are left."""
    old = solution.problem
    joint = Problem((*old.observations, *(_rebound(one, old) for one in new)), old.constraints)
    before = _as_samples(solution.distribution)
    # A normalisation is named after its data set, whose name may have gained a number.
    names = zip(old.nuisances, joint.nuisances, strict=False)
    renamed = {was.parameter.name: now.parameter.name for was, now in names}
    known = {renamed.get(name, name): values for name, values in before.parameters.items()}
    states = replace(before, parameters=known).states(joint.layout)
    added = joint.x_error_variance(states)[len(old.observations) :]
    joint = joint.with_added_variance([*(old.added_variance or [None] * len(old.terms)), *added])

    layout = joint.layout
    columns = {p.name: k for k, p in enumerate(layout.parameters, layout.parameter_block.start)}
    unknown = [p for p in layout.parameters if p.name not in known]
    normal = stream(seed, len(joint.observations)).standard_normal((len(states), len(unknown)))
    integral = _Integral(joint, len(new), [columns[p.name] for p in unknown], unknown)
    points = sum(len(one.data) for one in new)
    size = (len(unknown) + 1) * max(layout.size, points)
    parts = np.array_split(
        np.arange(len(states)), min(len(states), 1 + len(states) * size // _MOST_NUMBERS)
    )
    results = zip(*(integral(states[part], normal[part]) for part in parts), strict=True)
    chi2, log_volume, drawn = map(np.concatenate, results)

    measure = _weights(chi2, log_volume, points if formula == "nnpdf" else 1, before.measure)
    if (left := measure.effective_samples) < least:
        raise InputError(
            f"reweighting leaves {left:.1f} effective samples of {len(states)}, too few for a "
            "band: the new data are too precise for this fit, or disagree with it. "
            "Fit all the data together"
        )
    parameters = known | {p.name: values for p, values in zip(unknown, drawn.T, strict=True)}
    account = solution.diagnostics
    note = (
        f"{_NOTE} by {points} new points: {left:.0f} effective samples of {len(states)} are left."
    )
    rough = [f"{note} The band is rough; a refit would be better."] if left < _FEW else []
    account = replace(
        account,
        notes=(*account.notes, note + " The NNPDF formula was used." * (formula == "nnpdf")),
        warnings=(*(w for w in account.warnings if not w.startswith(_NOTE)), *rough),
        figures={**account.figures, "effective_samples": left},
    )
    return Solution(joint, Distribution(before.cores, parameters, measure), account)


def selected(distribution: Distribution, measure: Measure, chosen: Array) -> Distribution:
    """Equally weighted members: the chosen samples of a distribution's members under a measure."""
    return Distribution(
        {name: Selection(core, measure, chosen) for name, core in distribution.cores.items()},
        {n: measure.samples(v[:, None])[chosen, 0] for n, v in distribution.parameters.items()},
        Samples(),
    )


def _as_samples(distribution: Distribution) -> Distribution:
    if isinstance(distribution.measure, Samples | Weighted):
        return distribution
    return selected(distribution, distribution.measure, np.arange(distribution.sample_count))


def _rebound(observation: Observation, old: Problem) -> Observation:
    """The observation in the fit's own unknowns, which those of a loaded fit match by name."""
    if observation.data.point_error is None:
        raise InputError("reweighting needs data with errors; without them, fit all data together")
    functions = {function.name: function for function in old.functions}
    parameters = {parameter.name: parameter for parameter in old.layout.parameters}

    def own(leaf: Expression) -> Expression:
        function = leaf.function if isinstance(leaf, Core) else leaf
        if not isinstance(function, Function):
            return parameters.get(leaf.name, leaf) if isinstance(leaf, Parameter) else leaf
        if function.name not in functions:
            raise unknown_name("function", function.name, functions)
        known = functions[function.name]
        return replace(leaf, function=known) if isinstance(leaf, Core) else known

    return Observation(observation.prediction.rewritten(own), observation.data)


class _Integral:
    """Integrates the new data's own parameters and nuisances out, sample by sample."""

    def __init__(
        self, joint: Problem, sets: int, columns: list[int], unknown: list[Parameter]
    ) -> None:
        self._residuals = [term.residuals for term in joint.terms[-sets:]]
        self._units = np.zeros((len(columns), joint.layout.size))
        self._units[range(len(columns)), columns] = [parameter.prior[1] for parameter in unknown]
        self._columns, self._steps = columns, 1 if joint.is_linear or not columns else 4

    def _at(self, states: Array) -> Array:
        flat = states.reshape(-1, states.shape[-1])
        found = np.hstack([at_state(part, flat) for part in self._residuals])
        return np.nan_to_num(found, nan=1e100, posinf=1e100, neginf=-1e100).reshape(
            *states.shape[:-1], -1
        )

    def __call__(self, states: Array, normal: Array) -> tuple[Array, Array, Array]:
        """χ² at their best values, the logarithm of their posterior volume, and a draw of them."""
        best, curvature = np.zeros_like(normal), np.zeros((len(states), 0, 0))
        for _ in range(self._steps * bool(self._columns)):
            moved = states + best @ self._units
            residuals = self._at(moved)[:, None]
            slopes = (self._at(moved[:, None] + 1e-6 * self._units) - residuals) / 1e-6
            slopes[abs(slopes).max(axis=(1, 2)) > 1e90] = 0
            curvature = slopes @ slopes.swapaxes(1, 2) + np.eye(len(self._columns))
            gradient = slopes @ residuals.swapaxes(1, 2) + best[:, :, None]
            best = best - np.linalg.solve(curvature, gradient)[:, :, 0]
        chi2 = np.sum(self._at(states + best @ self._units) ** 2, axis=1) + np.sum(best**2, axis=1)
        root = np.linalg.cholesky(curvature)
        drawn = best + np.linalg.solve(root.swapaxes(1, 2), normal[:, :, None])[:, :, 0]
        log_volume = -np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        return chi2, log_volume, (states + drawn @ self._units)[:, self._columns]


def _weights(chi2: Array, log_volume: Array, points: int, before: Measure) -> Weighted:
    """w ∝ (χ²)^((points − 1)/2) exp(−χ²/2), times any earlier weight."""
    logarithms = log_volume - chi2 / 2 + (points - 1) / 2 * np.log(np.maximum(chi2, 1e-300))
    if isinstance(before, Weighted):
        logarithms += np.log(np.maximum(before.weights, 1e-300))
    if chi2.min() > 1e190:
        raise InputError("no sample of the fit gives a finite prediction for the new data")
    weights = np.exp(logarithms - logarithms.max())
    return Weighted(weights / weights.sum())
