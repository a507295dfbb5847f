"""The parton fit for `replicas_peer`: dense tables, one ratio, the sea's prior, constraints."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from scipy import sparse

from benchmarks.replicas import peer_start
from noansatz.methods.replicas.bounds import excesses, without_bounds
from noansatz.methods.replicas.tape import is_affine, without_nuisances
from noansatz.model.problem import stacked


class Affine(NamedTuple):
    """A dense matrix over just the values that it uses."""

    used: np.ndarray
    matrix: np.ndarray
    offset: np.ndarray

    def __call__(self, values):
        return self.matrix @ values[self.used] + self.offset


class Task(NamedTuple):
    """The ratio's data come first. Each row is weighted already."""

    inputs: np.ndarray
    fraction: Affine
    ratios: np.ndarray
    precisions: np.ndarray
    others: tuple[Affine, ...]
    common: np.ndarray
    shrunk: np.ndarray
    sea: Affine
    sum_rules: Affine
    bounds: tuple[Affine, ...]

    def residuals(self, outputs, gains):
        values = (outputs * gains).ravel()
        upper, lower = self.fraction(values).reshape(2, -1)
        first = (upper / lower - self.ratios) * self.precisions
        data = jnp.concatenate([first, *(part(values) for part in self.others)])
        walls = (jnp.minimum(part(values), 0) for part in self.bounds)
        whitened = data - self.shrunk @ (data @ self.common)
        return jnp.concatenate(
            [whitened, jnp.arcsinh(self.sea(values)), self.sum_rules(values), *walls]
        )


def peer_inputs(problem, plan, blocks):
    """The peer's arguments, checked to give the residuals that we get."""
    from benchmarks.replicas_peer import outputs_of

    layout, objective = problem.layout, plan.objective
    size = layout.size - len(problem.nuisances)
    sites, place = np.unique(np.concatenate(layout.sites)[:, 0], return_inverse=True)
    place += len(sites) * np.repeat(range(len(layout.sites)), list(map(len, layout.sites)))
    shape = size, len(layout.sites) * len(sites)
    spread = sparse.csr_array((np.ones(size), (np.arange(size), place)), shape=shape)

    def affine(parts, weights=1.0, margins=0.0):
        offset, matrix = stacked([without_nuisances(one, size) for one in parts], np.zeros(size))
        matrix = ((matrix @ spread).toarray().T * weights).T
        used = np.flatnonzero(matrix.any(axis=0))
        return Affine(used, matrix[:, used], (offset - margins) * weights)

    ratio, *linear = problem.terms
    division = next(node for node in ratio.prediction.nodes if not is_affine(node))
    measured, exact, common = problem.observations[0].data, objective.exact, objective.common
    roots, (table, *flavours) = np.sqrt(exact.weights), excesses(problem)
    rules = len(exact.equalities)
    walls = [np.split(part, [table.size]) for part in (roots[rules:], exact.margins)]
    task = Task(
        np.array([one.series(sites[:, None])[0] for one in plan.design.networks[0].features]),
        affine(division.operands),
        *(measured.y, 1 / measured.point_error),
        tuple(affine([term.residuals]) for term in linear),
        *(common.left, common.left * common.shrinkage),
        affine(layout.lowered(objective.anchors[0].prediction).operands),
        affine(without_bounds(problem).conditions, roots[:rules]),
        tuple(map(affine, ([table], flavours), *walls, strict=True)),
    )
    registers = np.concatenate(list(objective.gains.values()))
    gains = np.zeros((8 * len(blocks), shape[1]))
    gains[:, place] = np.hstack([loss.program.values[registers] for loss, *_ in blocks]).T
    gains = gains.reshape(len(gains), len(layout.sites), -1)
    layers, targets = peer_start(plan, blocks)

    loss, weights, _ = blocks[0]
    ours = (loss.residuals(weights) * np.sqrt(loss.training.weights))[:, 0]
    theirs = task.residuals(outputs_of(task, [(w[0], b[0]) for w, b in layers], True), gains[0])
    np.testing.assert_allclose(theirs, ours, atol=1e-4 * abs(ours).max())
    return task, layers, gains, *targets
