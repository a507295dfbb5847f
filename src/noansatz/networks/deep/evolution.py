"""Optimisers that need no gradient. Each yields its weights after every stride of generations."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.extras import optional
from noansatz.networks.deep.loss import Loss
from noansatz.networks.padding import WIDTH

STRIDE = 10
_MUTANTS = 40
_NODES_MUTATED = 2.0
_REWEIGHTED_GENERATIONS = 500


def genetic(loss: Loss, weights: Array, rate: float | None) -> Iterator[Array]:
    """Keeps the fittest of a parent and its mutants.

    A mutation moves all the weights of a node, by up to rate ÷ generationᵘ with u uniform in
    (0, 1). At first, data sets that fit badly count for more.
    """
    sizes = np.repeat(loss.program.layers[:, 0] + 1, loss.program.layers[:, 1])
    node = np.repeat(np.arange(len(sizes)), sizes)
    for generation in count(1):
        urges = loss.draw("random", (_MUTANTS, len(sizes)))
        chosen = (urges < _NODES_MUTATED / len(sizes)) | (urges == urges.min(axis=1)[:, None])
        reach = (rate or 1.0) / generation ** loss.draw("random", (_MUTANTS, 1))
        moves = loss.draw("uniform", -1, 1, (_MUTANTS, len(weights))) * reach * chosen[:, node]
        population = np.concatenate([weights[None], weights + moves])
        residuals = loss.residuals(population)
        emphasis = _emphasis(loss, residuals[0]) if generation < _REWEIGHTED_GENERATIONS else 1.0
        fittest = loss.training.chi2(residuals, emphasis).argmin(axis=0)
        weights = np.take_along_axis(population, fittest[None, None], axis=0)[0]
        if generation % STRIDE == 0:
            yield weights


def _emphasis(loss: Loss, residuals: Array) -> Array | float:
    """(rows, lanes): each data set's χ² per point, over that of the worst set."""
    if loss.sets.max() < 1:
        return 1.0
    weights, targets, _ = loss.training
    terms = weights * (residuals - targets) ** 2
    rows = [loss.sets == number for number in range(loss.sets.max() + 1)]
    means = np.array([terms[own].sum(axis=0) / (weights[own].sum(axis=0) + 1e-9) for own in rows])
    relative = np.clip(np.nan_to_num(means / means.max(axis=0), nan=1.0), 0.05, 1)
    return np.vstack([relative, np.ones(WIDTH)])[loss.sets]


def cma_es(loss: Loss, weights: Array, rate: float | None) -> Iterator[Array]:
    """Covariance matrix adaptation, by Hansen's package `cma`."""
    cma = optional("cma", "cma", "the optimiser 'cma'")
    quiet = {"verbose": -9, "verb_log": 0, "seed": np.nan}
    searches = [
        cma.CMAEvolutionStrategy(
            start, rate or 0.1, quiet | {"randn": lambda *shape, r=random: r.standard_normal(shape)}
        )
        for start, random in zip(weights.T, loss.streams, strict=True)
    ]
    for generation in count(1):
        asked = [search.ask() for search in searches]
        fitness = loss.training.chi2(loss.residuals(np.moveaxis(np.array(asked), 0, -1)))
        for search, members, values in zip(searches, asked, fitness.T, strict=True):
            search.tell(members, np.minimum(values, 1e300).tolist())
        if generation % STRIDE == 0:
            yield np.transpose([search.mean for search in searches])
