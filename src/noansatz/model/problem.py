"""Observations and constraints, joined into residuals of one vector of unknowns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.data.measurements import OWN_NORMALISATION, label_of
from noansatz.model.evaluation import Slot, at_state, is_linear, linearised
from noansatz.model.expressions import Expression, Linear, Matrix
from noansatz.model.layout import Layout
from noansatz.model.observations import (
    SMEARING_WEIGHTS,
    Exactly,
    Observation,
    decorrelation,
    point_errors,
    pulls,
)
from noansatz.model.unknowns import Core, Function, Parameter


class Nuisance(NamedTuple):
    """A common source of error, as a parameter in units of its standard deviation."""

    kind: Literal["systematic", "normalisation"]
    name: str
    parameter: Parameter


class Term(NamedTuple):
    """One observation, as (n,) expressions in the slots of the state.

    Attributes:
        prediction: Of y, with normalisations and systematics.
        pulls: Prediction minus data, in units of each point's error.
        residuals: The pulls made independent. Their squares sum to −2 ln(likelihood).
    """

    prediction: Expression
    pulls: Expression
    residuals: Expression


@dataclass(frozen=True, eq=False)
class Problem:
    """What every method solves.

    A *state* is one vector: each function's core at its sites, then the parameters and the
    nuisances; `layout` says where. The likelihood is exp(−½ |residuals(state)|²), for Poisson
    counts and asymmetric errors too. Parameters and nuisances have Gaussian priors, and
    `violations(state)` must be zero.

    Attributes:
        added_variance: For each observation None, or the (n,) variances that a method found:
            the effect of errors in x, or the noise of data without errors.
    """

    observations: tuple[Observation, ...]
    constraints: tuple[Exactly, ...] = ()
    added_variance: tuple[Array | None, ...] = ()

    @cached_property
    def names(self) -> list[str]:
        """A distinct name for each data set."""
        given = [observation.data.name for observation in self.observations]
        if len(given) == 1:
            return [given[0] or "data"]
        return [
            name if name and given.count(name) == 1 else f"{name or 'data'} {number}"
            for number, name in enumerate(given, 1)
        ]

    @cached_property
    def functions(self) -> tuple[Function, ...]:
        given = [o.values for o in self.observations] + [c.prediction for c in self.constraints]
        cores = (node for part in given for node in part.nodes if isinstance(node, Core))
        return tuple(dict.fromkeys(core.function for core in cores))

    @cached_property
    def all_constraints(self) -> tuple[Exactly, ...]:
        """The functions' `fix`, then the other constraints."""
        fixed = [Exactly(f(point), value) for f in self.functions for point, value in f.fix]
        return (*fixed, *self.constraints)

    @cached_property
    def nuisances(self) -> tuple[Nuisance, ...]:
        return tuple(dict.fromkeys(n for used in self.nuisances_by_set for n in used))

    @cached_property
    def nuisances_by_set(self) -> list[dict[Nuisance, Array]]:
        """For each observation, its nuisances with their (n,) shifts or relative sizes."""
        known: dict[str, Nuisance] = {}

        def nuisance(kind: Literal["systematic", "normalisation"], key: str, of: str) -> Nuisance:
            if key == OWN_NORMALISATION:
                key = f"of {of}"
            name = label_of(key)
            name += f" of {of}" if name != key and len(self.observations) > 1 else ""
            key = f"{kind} {key}"
            return known.setdefault(key, Nuisance(kind, name, Parameter(key, (0, 1))))

        return [
            {nuisance("systematic", key, name): size for key, size in o.data.systematics.items()}
            | {
                nuisance("normalisation", key, name): size
                for key, size in o.data.normalisations.items()
            }
            for name, o in zip(self.names, self.observations, strict=True)
        ]

    @cached_property
    def layout(self) -> Layout:
        observed = [observation.values for observation in self.observations]
        constrained = [constraint.prediction for constraint in self.all_constraints]
        layout = Layout([*observed, *constrained], [n.parameter for n in self.nuisances])
        if not layout.functions and len(layout.parameters) == len(self.nuisances):
            raise InputError("nothing to fit: the predictions hold no Function and no Parameter")
        return layout

    @property
    def own_parameters(self) -> tuple[Parameter, ...]:
        """Those that are not nuisances. They come first."""
        return self.layout.parameters[: len(self.layout.parameters) - len(self.nuisances)]

    def lowered(self, expression: Expression) -> Expression:
        """A part of the predictions, as a function of the state."""
        return self.layout.lowered(expression)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        terms = []
        for index, observation in enumerate(self.observations):
            added = self.added_variance[index] if self.added_variance else None
            prediction = self._with_nuisances(self.lowered(observation.values), index)
            own = pulls(prediction, observation.data, added)
            matrix = decorrelation(observation.data, added)
            terms.append(Term(prediction, own, own if matrix is None else Linear(matrix, own)))
        return tuple(terms)

    def _with_nuisances(self, prediction: Expression, index: int) -> Expression:
        from scipy import sparse

        every = Slot(self.layout.size - len(self.nuisances), (len(self.nuisances),))
        column = {nuisance: k for k, nuisance in enumerate(self.nuisances)}
        for kind in ("normalisation", "systematic"):
            used = {n: s for n, s in self.nuisances_by_set[index].items() if n.kind == kind}
            if used:
                sizes = np.zeros((prediction.size, len(self.nuisances)))
                sizes[:, [column[n] for n in used]] = np.transpose(list(used.values()))
                shift = Linear(sparse.csr_array(sizes), every)
                prediction = (
                    prediction + shift if kind == "systematic" else prediction * (1 + shift)
                )
        return prediction

    @cached_property
    def conditions(self) -> tuple[Expression, ...]:
        """For each of `all_constraints`, the expression in slots that must be zero."""
        return tuple(self.lowered(c.prediction) - c.value for c in self.all_constraints)

    @cached_property
    def rows(self) -> list[slice]:
        """Where each observation stands among the residuals."""
        ends = np.cumsum([0] + [len(o.data) for o in self.observations]).tolist()
        return [slice(start, end) for start, end in pairwise(ends)]

    @property
    def points(self) -> int:
        return self.rows[-1].stop

    @cached_property
    def is_linear(self) -> bool:
        """Whether residuals and violations are linear in the state."""
        parts = [*(term.residuals for term in self.terms), *self.conditions]
        return all(is_linear(part, lambda leaf: isinstance(leaf, Slot)) for part in parts)

    @cached_property
    def is_linear_in_functions(self) -> bool:
        """Whether the predictions are, and have no parameters of their own."""
        end = self.layout.parameter_block.start
        return not self.own_parameters and all(
            is_linear(term.prediction, lambda leaf: isinstance(leaf, Slot) and leaf.start < end)
            for term in self.terms
        )

    @property
    def errors(self) -> Array:
        """(points,) those of the points alone, with the added variance."""
        added = self.added_variance or [None] * len(self.observations)
        pairs = zip(self.observations, added, strict=True)
        return np.concatenate([point_errors(o.data, variance) for o, variance in pairs])

    def residuals(self, state: Array) -> Array:
        """(..., points) independent residuals, for a state (size,) or states (samples, size)."""
        return np.concatenate([at_state(term.residuals, state) for term in self.terms], axis=-1)

    def violations(self, state: Array) -> Array:
        """(..., constraints) amounts by which the constraints are missed."""
        none = np.empty((*state.shape[:-1], 0))
        return np.concatenate([none, *(at_state(c, state) for c in self.conditions)], axis=-1)

    def linearise(self, state: Array) -> tuple[Array, Matrix]:
        """The residuals and then the violations at one state, and their sparse Jacobian."""
        return stacked([*(term.residuals for term in self.terms), *self.conditions], state)

    def with_added_variance(self, added: Sequence[Array | None]) -> Problem:
        """The same problem and layout, with other `added_variance`."""
        return self.with_this_layout(replace(self, added_variance=tuple(added)))

    def with_this_layout(self, changed: Problem) -> Problem:
        """A new problem of the same observations, given this one's very unknowns."""
        kept = ("functions", "all_constraints", "nuisances", "nuisances_by_set", "layout")
        vars(changed).update({name: getattr(self, name) for name in kept})
        return changed

    def x_error_variance(self, states: Array) -> list[Array | None]:
        """The variance of y that errors in x cause, averaged over (samples, size) states."""
        variances: list[Array | None] = []
        for observation in self.observations:
            variances.append(None)
            if observation.data.x_error is not None:
                values = at_state(self.lowered(observation.smeared), states)
                values = values.reshape(len(states), len(SMEARING_WEIGHTS), -1)
                deviations = values - (SMEARING_WEIGHTS @ values)[:, None]
                variances[-1] = np.mean(SMEARING_WEIGHTS @ deviations**2, axis=0)
        return variances


def stacked(expressions: Sequence[Expression], state: Array) -> tuple[Array, Matrix]:
    """The values of several expressions in slots, one after another, and their Jacobian."""
    from scipy import sparse

    values, jacobians = zip(*(linearised(part, state) for part in expressions), strict=True)
    jacobian = jacobians[0] if len(jacobians) == 1 else sparse.vstack(jacobians, format="csr")
    return np.concatenate(values), jacobian


def columns(jacobian: Matrix, block: slice) -> Matrix:
    """Those of one block of the state. It is not a copy if that is the whole."""
    return jacobian if block.stop - block.start == jacobian.shape[1] else jacobian[:, block]
