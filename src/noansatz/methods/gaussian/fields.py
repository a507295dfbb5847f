"""The unknowns of a regression as one vector: a few values for each function, then parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag
from scipy.linalg.lapack import dpstrf

from noansatz.data.arrays import Array
from noansatz.data.covariance import correlation_of
from noansatz.methods.gaussian.kernels import FLAT, KERNELS
from noansatz.model.expressions import Expression
from noansatz.model.problem import Problem, stacked


@dataclass(frozen=True, eq=False)
class Field:
    """One function's values and their prior.

    Attributes:
        basis: (sites, values), which gives the core, or its logarithm, at the sites.
        nodes: (values,) where they stand on the kernel's axis.
        kernel: A name, or the covariance itself.
        free: Whether the evidence chooses the amplitude, and the length.
        offset: The prior deviation of an unknown constant, beyond one amplitude; None for none.
    """

    basis: Array
    logarithmic: bool
    mean: Array
    nodes: Array
    kernel: str | Array
    amplitude: float
    length: float
    free: tuple[bool, bool]
    offset: float | None

    @property
    def is_flat(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == FLAT

    @property
    def covariance(self) -> Array:
        """For a flat prior, only a unit for the values."""
        if not isinstance(self.kernel, str):
            return self.kernel
        if self.is_flat:
            return self.amplitude**2 * np.eye(len(self.nodes))
        distance = abs(self.nodes[:, None] - self.nodes) / self.length
        constant = 0 if self.offset is None else self.amplitude**2 + self.offset**2
        return self.amplitude**2 * KERNELS[self.kernel](distance) + constant

    @cached_property
    def root(self) -> Array:
        """(values, rank) L with L Lᵀ = covariance."""
        covariance = self.covariance
        factor, order, rank, _ = dpstrf(correlation_of(covariance), lower=True)
        return np.sqrt(np.diag(covariance))[:, None] * np.tril(factor)[np.argsort(order), :rank]


@dataclass(frozen=True, eq=False)
class Chart:
    """A problem in terms of its fields' values."""

    problem: Problem
    fields: tuple[Field, ...]

    @cached_property
    def blocks(self) -> list[slice]:
        """Each field's entries of the values, and then those of the parameters."""
        sizes = [*(len(field.mean) for field in self.fields), len(self.problem.layout.parameters)]
        return [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]).tolist())]

    @cached_property
    def mean(self) -> Array:
        return np.concatenate(
            [*(field.mean for field in self.fields), self.problem.layout.prior[0]]
        )

    @cached_property
    def root(self) -> Array:
        """values = mean + root @ z, where z has a standard normal prior unless it is flat."""
        deviations = np.diag(self.problem.layout.prior[1])
        return block_diag(*(field.root for field in self.fields), deviations)

    @cached_property
    def has_prior(self) -> Array:
        """For each entry of z."""
        parts = [np.full(field.root.shape[1], not field.is_flat) for field in self.fields]
        return np.concatenate([*parts, np.ones(len(self.problem.layout.parameters), bool)])

    @cached_property
    def is_linear(self) -> bool:
        return self.problem.is_linear and not any(field.logarithmic for field in self.fields)

    def state(self, values: Array) -> Array:
        """For (values,) or (samples, values)."""
        parts = []
        for field, block in zip(self.fields, self.blocks, strict=False):
            core = values[..., block] @ field.basis.T
            parts.append(np.exp(np.minimum(core, 300)) if field.logarithmic else core)
        return np.concatenate([*parts, values[..., self.blocks[-1]]], axis=-1)

    def values_near(self, state: Array) -> Array:
        """Those that give about this state."""
        values, layout = self.mean.copy(), self.problem.layout
        for field, own, sites in zip(self.fields, self.blocks, layout.blocks, strict=False):
            core = np.log(np.maximum(state[sites], 1e-300)) if field.logarithmic else state[sites]
            values[own] += np.linalg.lstsq(field.basis, core - field.basis @ field.mean)[0]
        values[self.blocks[-1]] = state[layout.parameter_block]
        return values

    def linearise(self, values: Array, rows: Sequence[Expression] = ()) -> tuple[Array, Array]:
        """Expressions in slots, by default residuals and violations, and their dense Jacobian."""
        state, layout = self.state(values), self.problem.layout
        found, by_state = stacked(rows, state) if rows else self.problem.linearise(state)
        parts = [
            by_state[:, block] @ (field.basis * (state[block, None] if field.logarithmic else 1))
            for field, block in zip(self.fields, layout.blocks, strict=True)
        ]
        return found, np.hstack([*parts, by_state[:, layout.parameter_block].toarray()])
