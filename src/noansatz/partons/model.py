"""The distributions at the fitting scale, their sum rules, and predictions made of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.methods.replicas import AtLeast
from noansatz.model.evaluation import evaluate
from noansatz.model.expressions import Expression, x
from noansatz.model.observations import Exactly, Observation
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Function
from noansatz.partons.basis import EVOLUTION, Partons, in_evolution_basis
from noansatz.partons.datasets import DataSet
from noansatz.partons.tables import Table, common_grid, table


class Envelope(NamedTuple):
    """x f = constant × x^alpha (1−x)^beta × core, so that a core of one carries `momentum`.

    The exponents are the least that a function can have at the ends, since its core is bounded.
    So the momentum of all, and the first moments of V, V3, V8, T3 and T8, are finite. A
    replica's prefactor adds up to `more_alpha` and `more_beta` to them.
    """

    alpha: float
    beta: float
    momentum: float
    more_alpha: float
    more_beta: float

    @property
    def curve(self) -> Expression:
        size = self.momentum / special.beta(self.alpha + 1, self.beta + 1)
        return size * x**self.alpha * (1 - x) ** self.beta


ENVELOPES = {
    "Sigma": Envelope(-0.2, 2.5, 0.58, 0.2, 1.0),
    "g": Envelope(-0.3, 3.0, 0.42, 0.6, 3.0),
    "V": Envelope(0.4, 2.5, 0.35, 0.8, 1.0),
    "V3": Envelope(0.4, 2.5, 0.14, 0.8, 1.0),
    "V8": Envelope(0.4, 2.5, 0.35, 0.8, 1.0),
    "T3": Envelope(0.4, 2.5, 0.14, 0.8, 1.0),
    "T8": Envelope(0.2, 2.5, 0.42, 0.6, 1.0),
    "T15": Envelope(-0.2, 2.5, 0.55, 0.2, 1.0),
}
FUNCTIONS = {
    name: Function(name, domain=(0, 1), factor=envelope.curve, x_floor=1e-5)
    for name, envelope in ENVELOPES.items()
}
"""x f(x) of what is fitted. Charm equals anticharm, so V15 is V."""
POSITIVE_AT = np.r_[0.01, 0.02, 0.04, 0.07, np.linspace(0.1, 0.9, 17)]
"""The x at which a flavour is held above zero."""
_NODES = 96
_FINE_NODES = 500
_POWER = 5


def functions_of(problem: Problem) -> dict[str, Function]:
    """A problem that was saved, or sent to a worker, has its own copies of `FUNCTIONS`."""
    return FUNCTIONS | {function.name: function for function in problem.functions}


def curve(parton: str | int, functions: Mapping[str, Function] = FUNCTIONS) -> Expression:
    """x f(x) of a flavour, a PDG id or a member of the evolution basis."""
    weights = dict(zip(EVOLUTION, in_evolution_basis(parton), strict=True))
    weights["V"] += weights.pop("V15")
    terms = [weight * functions[name] for name, weight in weights.items() if weight]
    return sum(terms[1:], terms[0]) if terms else 0.0 * functions["g"]


class SumRule(NamedTuple):
    """The integral of x^power × x f, summed over the partons, has this value."""

    partons: tuple[str, ...]
    power: int
    value: float

    @property
    def integrand(self) -> Expression:
        return sum(map(curve, self.partons[1:]), curve(self.partons[0])) * x**self.power


SUM_RULES = {
    "momentum": SumRule(("Sigma", "g"), 0, 1.0),
    "V": SumRule(("V",), -1, 3.0),
    "V3": SumRule(("V3",), -1, 1.0),
    "V8": SumRule(("V8",), -1, 3.0),
}


@cache
def quadrature(count: int = _NODES) -> tuple[Array, Array]:
    """Nodes and weights on (0, 1): Gauss–Legendre in a root of x, which tames powers of x."""
    nodes, weights = special.roots_sh_legendre(count)
    return nodes**_POWER, _POWER * nodes ** (_POWER - 1) * weights


def sum_rules(fine: bool = False) -> list[Exactly]:
    """The fit holds them exact; the `fine` ones then check its quadrature."""
    nodes, weights = quadrature(_FINE_NODES if fine else _NODES)
    return [Exactly(weights @ rule.integrand(nodes), rule.value) for rule in SUM_RULES.values()]


class Model:
    """Predictions that share one grid, so that each function is taken once at each node."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._grid = grid = common_grid(tables)
        values = {name: function(grid) for name, function in FUNCTIONS.items()}
        place = sparse.eye_array(len(EVOLUTION) * len(grid), format="csr")
        parts = [
            values.get(name, values["V"]) @ place[k * len(grid) : (k + 1) * len(grid)]
            for k, name in enumerate(EVOLUTION)
        ]
        self._values = sum(parts[1:], parts[0])

    def prediction(self, of: Table | DataSet) -> Expression:
        if isinstance(of, DataSet):
            return of.combined([self.prediction(one) for one in of.tables])
        return of.on(self._grid).of(self._values)

    def positivity(self, of: Table) -> AtLeast:
        """Each row is in units of its usual size, that of Σ's envelope in every channel."""
        usual = np.tile(evaluate(ENVELOPES["Sigma"].curve(of.x), np.asarray), len(EVOLUTION))
        size = replace(of, matrix=abs(of.matrix)).of(usual)
        return AtLeast(self.prediction(of.rows(size > 0)) / size[size > 0], 0)

    def observations(self, sets: Sequence[DataSet], t0: Partons | None) -> list[Observation]:
        return [Observation(self.prediction(one), one.data(t0)) for one in sets]


def sensitivities(problem: Problem) -> dict[str, float]:
    """For each function, how many σ the data move in all if it changes by its envelope."""
    layout = problem.layout
    state = (np.arange(layout.size) < layout.parameter_block.start).astype(float)
    slopes = problem.linearise(state)[1][: problem.points]
    return {
        function.name: float(np.linalg.norm(slopes[:, block].sum(axis=1)))
        for function, block in zip(layout.functions, layout.blocks, strict=True)
    }


def positivity_table(given: Any, scale: float) -> Table:
    """A table unchanged; for a flavour, the table of its values at `POSITIVE_AT`."""
    if isinstance(given, Table):
        return given
    if not isinstance(given, str | int):
        raise InputError(f"positive takes tables and the names of partons, not {given!r}")
    return table(np.eye(len(POSITIVE_AT)), POSITIVE_AT, [given], scale=scale, name=str(given))
