"""Where an uncertainty comes from."""

from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.model.evaluation import at_state
from noansatz.model.expressions import Linear
from noansatz.model.observations import point_errors
from noansatz.results.estimate import Estimate, shaped
from noansatz.results.solution import Solution
from noansatz.results.states import mean_and_samples, spread_indices

SHAPE = "freedom of the curve"


def error_budget(solution: Solution, estimate: Estimate) -> dict[str, Any]:
    """Standard deviations by source, whose squares sum to the estimate's variance.

    The mean moves with a datum by its covariance with that datum's residual, and with a prior's
    centre likewise. What no input explains is the freedom that the data leave to the curve.
    """
    problem, distribution = solution.problem, solution.distribution
    if estimate.ledger is not distribution.ledger:
        raise InputError("this estimate comes from another fit")
    states = mean_and_samples(problem.layout, distribution)[1]
    values = estimate.measure.samples(estimate.members)
    values = values[spread_indices(len(values), len(states))]
    values = values - values.mean(axis=0)

    def response(inputs: Array) -> Array:
        return (inputs - inputs.mean(axis=0)).T @ values / len(values)

    variances: dict[str, Array] = {}
    for index, (name, term) in enumerate(zip(problem.names, problem.terms, strict=True)):
        data = problem.observations[index].data
        by_residual = response(at_state(term.residuals, states))
        variances[name] = np.sum(by_residual**2, axis=0)
        if data.extra_covariance is not None:
            added = problem.added_variance[index] if problem.added_variance else None
            mixing = term.residuals.matrix.T if isinstance(term.residuals, Linear) else None
            by_pull = by_residual if mixing is None else mixing @ by_residual
            by_y = by_pull / point_errors(data, added)[:, None]
            extra = np.sum(by_y * (data.extra_covariance @ by_y), axis=0)
            variances[name] = np.maximum(variances[name] - extra, 0)
            variances[f"extra covariance of {name}"] = np.maximum(extra, 0)
    standardised = states[:, problem.layout.parameter_block] / problem.layout.prior[1]
    titles = {one.parameter.name: f"{one.kind} {one.name}" for one in problem.nuisances}
    for parameter, row in zip(problem.layout.parameters, response(standardised), strict=True):
        variances[titles.get(parameter.name, parameter.name)] = row**2

    # Sampling noise and nonlinearity can make the parts exceed the whole by a little.
    explained = np.sum(list(variances.values()), axis=0)
    variances[SHAPE] = np.maximum(np.mean(values**2, axis=0) - explained, 0)
    whole = explained + variances[SHAPE]
    scale = np.ravel(estimate.std) / np.sqrt(np.where(whole > 0, whole, 1))
    return {key: shaped(np.sqrt(part) * scale, estimate.shape) for key, part in variances.items()}
