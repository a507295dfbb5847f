"""How much a function could vary unseen, because other functions would make up for it.

Precise data on f + g resolve g finely only if f is known. A prior scaled to that resolution would
hold g flat, and leave all the structure to f.
"""

from collections.abc import Mapping

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.posterior.surrogate import tangent
from noansatz.model.evaluation import at_state
from noansatz.model.problem import Problem, columns
from noansatz.networks.posterior.arrays import Prior

_MOST_SPLINES = 20
_CONFOUNDED = 5.0
_FAR_OFF = 10.0
_REPELLING_CHI2, _MOST_POWER = 1000.0, 15.0


def hidden_variations(problem: Problem, state: Array) -> dict[int, float]:
    """By the number of each function for which the others can stand in."""
    layout = problem.layout
    if len(layout.functions) < 2:
        return {}
    jacobian = tangent([term.prediction for term in problem.terms], state)[1]
    freedoms, gentle, structures = [], [], []
    for sites, block in zip(layout.sites, layout.blocks, strict=True):
        part, x = columns(jacobian, block) / problem.errors[:, None], sites[:, 0]
        freedoms.append(part @ _splines(x))
        gentle.append(part @ ((x - x.mean()) / (x.std() or 1)))
        structures.append(part @ (state[block] - state[block].mean()))
    found = {}
    for k, own in enumerate(gentle):
        others = np.hstack(freedoms[:k] + freedoms[k + 1 :])
        others = others / np.maximum(np.linalg.norm(others, axis=0), 1e-300)
        left = own - others @ np.linalg.lstsq(others, own)[0]
        if not np.linalg.norm(own) > _CONFOUNDED * np.linalg.norm(left):
            continue
        # It can take over no more structure than the others have where it is seen.
        borrowed = np.sqrt(own**2 @ (sum(structures) - structures[k]) ** 2 / np.sum(own**4))
        with np.errstate(all="ignore"):
            resolution = np.sqrt(np.sum(left**2) / np.sum(left**4))
        found[k] = float(np.fmin(resolution, borrowed))
    return found


def loose_sets(problem: Problem, first_guess: Array) -> dict[int, float]:
    """The data sets that need no cooling, with the power that each keeps while the others cool.

    On the tangent of f / g, zero for both gives the reference's curve at no cost. Only these sets
    keep the chains from going there.
    """
    if problem.is_linear_in_functions:
        return {}
    found = {}
    for index, observation in enumerate(problem.observations):
        data, residuals = observation.data, at_state(problem.terms[index].residuals, first_guess)
        if data.point_error is not None and np.mean(residuals**2) < _FAR_OFF:
            chi2_of_zero = np.sum((data.y / problem.errors[problem.rows[index]]) ** 2)
            found[index] = _REPELLING_CHI2 / max(chi2_of_zero, _REPELLING_CHI2 / _MOST_POWER)
    return found


def emphasis(loose: Mapping[int, float], first_power: float, last_power: float) -> dict[int, float]:
    """Factors on the residuals of loose sets, for one stage of cooling."""
    usual = np.sqrt(first_power * last_power)
    return {k: np.sqrt(max(power / usual, 1 / last_power)) for k, power in loose.items()}


def never_flat(prior: Prior) -> Prior:
    """Otherwise it would cost least for one function to take all the structure."""
    return prior._replace(fewest_units=2, log_variance_spread=1.0)


def _splines(x: Array) -> Array:
    """(sites, splines) cubics, about one for every two different x."""
    from scipy.interpolate import BSpline

    different = np.unique(x)
    if len(different) == 1:
        return np.ones((len(x), 1))
    count = np.clip(len(different) // 2, 4, _MOST_SPLINES)
    knots = np.quantile(different, np.linspace(0, 1, count - 2))
    return BSpline.design_matrix(x, np.pad(knots, 3, "edge"), 3).toarray()
