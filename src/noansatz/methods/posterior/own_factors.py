"""A loose factor that the user wrote, as in c × f, is treated like a loose normalisation.

The chains then sample the product, which the most precise data fix, and it is divided afterwards.
"""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.normalising import SMALL, Divisors, bends, levelled
from noansatz.methods.posterior.first_guess import first_guess
from noansatz.model.evaluation import at_state, is_linear
from noansatz.model.expressions import Apply, Constant, Expression, Linear, as_expression
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Core, Function, Parameter

_CLEAR_SIGNAL = 10.0

type Powers = tuple[tuple[Expression, int], ...]
"""A product of expressions in parameters alone, each to the power 1 or −1."""


def curved_factors(problem: Problem) -> Divisors:
    """Those such as 1 / c, which are taken out at once: as chains cool, f and c would vanish."""
    factors = [_factor_on_cores(observation.values) for observation in problem.observations]
    if all(map(_is_straight, factors)):
        return {}
    leading = _leading_factors(problem, first_guess(problem)[0])
    return {f: factor for f, (factor, _) in leading.items() if not _is_straight(factor)}


def loose_factors(problem: Problem, reference: Array, states: Array) -> Divisors:
    """Those that a warm-up found loose. Before it, their sign is open, and they may be zero."""
    found = {}
    for function, (factor, signal) in _leading_factors(problem, reference).items():
        variance = float(np.var(at_state(problem.lowered(factor), states)))
        if variance > SMALL**2 and bends(variance, signal):
            found[function] = levelled(factor)
    return found


def _is_straight(factor: Expression) -> bool:
    return is_linear(factor, lambda leaf: isinstance(leaf, Parameter))


def _leading_factors(problem: Problem, state: Array) -> dict[Function, tuple[Expression, float]]:
    """From the data that see each function best: its factor, one at `state`, and its signal."""
    factors = [_factor_on_cores(observation.values) for observation in problem.observations]
    if all(isinstance(factor, Constant) for factor in factors):
        return {}
    without_cores = state * (np.arange(len(state)) >= problem.layout.parameter_block.start)
    signals = []
    for term, rows in zip(problem.terms, problem.rows, strict=True):
        whole, rest = at_state(term.prediction, np.array([state, without_cores]))
        signal = whole - np.where(np.isfinite(rest), rest, 0)
        signals.append(float(np.linalg.norm(signal / problem.errors[rows])))
    found: dict[Function, tuple[Expression, float]] = {}
    settled: set[Function] = set()
    for k in np.argsort(signals)[::-1]:
        cores = (node for node in problem.observations[k].values.nodes if isinstance(node, Core))
        functions = {core.function for core in cores}
        if signals[k] > _CLEAR_SIGNAL and not functions & settled:
            usual = at_state(problem.lowered(factors[k]), state)[0]
            found |= dict.fromkeys(functions, (factors[k] / usual, signals[k]))
        settled |= functions
    return found


def _factor_on_cores(values: Expression) -> Expression:
    """What parameters multiply all the cores by, in a prediction that is linear in those."""
    product = as_expression(1)
    if not is_linear(values, lambda leaf: isinstance(leaf, Core)):
        return product
    with_cores: set[Expression] = set()
    powers: dict[Expression, Powers] = {}
    for node in values.nodes:
        if isinstance(node, Core) or with_cores.intersection(node.operands):
            with_cores.add(node)
        powers[node] = ()
        if not (node in with_cores or node.shape or isinstance(node, Constant)):
            powers[node] = ((node, 1),)
        elif isinstance(node, Apply) and node.name in ("multiply", "divide"):
            sign, (first, second) = 1 if node.name == "multiply" else -1, node.operands
            powers[node] = (*powers[first], *((part, sign * n) for part, n in powers[second]))
        elif isinstance(node, Apply | Linear):
            of_terms = {powers[term] for term in node.operands if term in with_cores}
            powers[node] = of_terms.pop() if len(of_terms) == 1 else ()
    for part, power in powers[values]:
        product = product * part**power
    return product
