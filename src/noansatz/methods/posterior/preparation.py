"""The problem that the chains sample: noise guessed, data compressed, scale set apart."""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.data.measurements import Data
from noansatz.methods.normalising import Sizes, normalised, without_normalisations
from noansatz.methods.posterior.compression import can_compress, compress
from noansatz.methods.posterior.interpolation import Interpolated, can_interpolate
from noansatz.methods.posterior.merging import can_merge, merged_counts
from noansatz.methods.posterior.modes import with_modes_apart
from noansatz.methods.rounded import half_step
from noansatz.model.observations import Observation
from noansatz.model.problem import Problem
from noansatz.networks.posterior.arrays import NOISE_KNOTS

# Below this part of the spread of y, noise is lost in the rounding of the normal equations.
_LEAST_NOISE = 1e-5
_FEWEST_POINTS_FOR_NOISE = 4
_LEAST_ERROR = 1e-9


class UnknownNoise(NamedTuple):
    """A data set without errors: its noise is `guess` × exp(a line through knots).

    Attributes:
        index: Of its observation.
        knots: The x of the knots, or None for the same noise everywhere.
    """

    observation: int
    guess: float
    knots: Array | None

    def places(self, data: Data) -> Array:
        """Where each point stands among the knots, from 0 to just below the last."""
        last = NOISE_KNOTS - 1 - 1e-9
        if self.knots is None or data.x is None:
            return np.full(len(data), last / 2)
        return np.interp(data.x, self.knots, np.linspace(0, last, NOISE_KNOTS))


class Prepared(NamedTuple):
    """The problem, and what is needed to read its samples.

    Attributes:
        points: How many were given.
        of_curves: Whether all are of curves, or averages of them.
        normalisations: Those by which the samples must be divided.
    """

    problem: Problem
    noises: list[UnknownNoise]
    noise_rows: Array
    points: int
    of_curves: bool
    normalisations: Sizes


def prepare(problem: Problem) -> Prepared:
    """A problem of known errors with the same likelihood, and the rows whose noise may move."""
    if all(o.data.counts is not None and not o.data.counts.any() for o in problem.observations):
        raise InputError(
            "every count is zero, so there is no curve to fit. "
            "The expected total is below 3 events, at 95% confidence"
        )
    observations, noises, tables, row = [], [], [np.zeros((0, 5))], 0
    for index, given in enumerate(problem.observations):
        _require_within_precision(given.data, problem.names[index])
        if (data := with_modes_apart(given.data, index)) is not given.data:
            given = Observation(given.prediction, data)
        observation = given
        errors, counts, remainders = data.point_error, np.ones(len(data)), np.zeros(len(data))
        if errors is None:
            noises.append(_unknown_noise(index, data, problem.names[index]))
            errors = np.full(len(data), noises[-1].guess)
            observation = Observation(given.prediction, data.changed(point_error=errors))
        if can_compress(given):
            few, counts, remainders = compress(data, errors)
            observation = Observation(given.prediction, few)
        elif can_merge(given):
            observation = merged_counts(given)
        elif can_interpolate(given):
            observation = Interpolated(given.prediction, data)
        if data.point_error is None:
            rows = row + np.arange(len(counts))
            places = NOISE_KNOTS * (len(noises) - 1) + noises[-1].places(observation.data)
            floor = max(_LEAST_NOISE * _spread(data.y), half_step(data.y))
            least = np.log(floor / noises[-1].guess) - 1e-6
            tables.append(np.column_stack([rows, places, counts, remainders, 0 * rows + least]))
        observations.append(observation)
        row += len(observation.data)
    points = problem.points
    of_curves = all(given.prediction.is_curve for given in problem.observations)
    if observations != list(problem.observations):
        problem = Problem(tuple(observations), problem.constraints)
    problem, sizes = without_normalisations(problem)
    if not sizes:
        problem, sizes = normalised(problem)
    return Prepared(problem, noises, np.concatenate(tables), points, of_curves, sizes)


def _require_within_precision(data: Data, name: str) -> None:
    if data.point_error is None or data.counts is not None:
        return
    usual, spread = np.median(data.point_error), np.median(abs(data.y - np.median(data.y)))
    if usual < _LEAST_ERROR * spread and len(data) > 8:
        raise InputError(
            f"{name}: the errors are {usual / spread:.0e} of the spread of y, and a fit cannot "
            f"resolve less than {_LEAST_ERROR:g}. Give larger errors, or interpolate with a spline"
        )


def _spread(y: Array) -> float:
    return float(np.std(y) or abs(y[0]) or 1.0)


def _unknown_noise(index: int, data: Data, name: str) -> UnknownNoise:
    if len(data) < _FEWEST_POINTS_FOR_NOISE:
        raise InputError(
            f"{name}: the noise cannot be inferred from {len(data)} points; "
            f"give their errors, or at least {_FEWEST_POINTS_FOR_NOISE} points"
        )
    ordered = data.x is not None and data.x.ndim == 1
    guess, knots = _spread(data.y) / 10, None
    if data.x is not None and ordered:
        bends = np.diff(data.y[np.argsort(data.x, kind="stable")], 2)
        guess = float(np.quantile(abs(bends), 0.68) / np.sqrt(6)) or guess
        knots = np.quantile(np.unique(data.x), np.linspace(0, 1, NOISE_KNOTS))
        knots = knots if knots[-1] > knots[0] else None
    least = max(10 * _LEAST_NOISE * _spread(data.y), 1.2 * half_step(data.y))
    return UnknownNoise(index, max(guess, least), knots)
