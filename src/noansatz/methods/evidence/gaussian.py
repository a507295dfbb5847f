"""The Gaussian about a best network, over its weights and the parameters."""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.methods.evidence.reduction import HARD, Reduction
from noansatz.networks.evidence.training import expand
from noansatz.results.evidence_record import SizeRecord


class Members(NamedTuple):
    """A Gaussian's centre, and the centre moved by one deviation along each direction.

    Attributes:
        steps: (members, W) from the best weights.
        parameters: (members, parameters) from their prior means, in prior deviations.
    """

    steps: Array
    parameters: Array


def members(reduction: Reduction, size: SizeRecord, gain: float) -> Members:
    """With the covariance A⁻¹ of Eq. 32, and the stiff rows at their true precision."""
    scale = size.alphas**-0.5
    hessian = expand(reduction.softened(HARD), gain, size.weights)[2]
    ratios, vectors = np.linalg.eigh(scale[:, None] * hessian * scale)
    # Rounding can push the flattest direction of a very stiff Hessian below zero.
    root = scale[:, None] * vectors / np.sqrt(np.where(ratios > -1, 1 + ratios, 1))
    centre = np.zeros(len(root))
    if len(reduction.stiff):
        centre, root = _hardened(reduction, size, gain, root)
    return _with_parameters(reduction, size.weights, gain, np.vstack([centre, centre + root.T]))


def _hardened(
    reduction: Reduction, size: SizeRecord, gain: float, root: Array
) -> tuple[Array, Array]:
    """Condition on the part of the stiff rows' precision that training left out."""
    stiff = reduction.stiff
    value, gradient = (part[stiff] for part in reduction.misfit.residuals(size.weights, gain))
    factor = reduction.softening(HARD)[stiff]
    noise = np.zeros(len(stiff))
    measured = stiff < reduction.points
    noise[measured] = 1 / np.sqrt(1 - factor[measured] ** 2)
    # Standard normal z, for the weights and for that noise, must satisfy rows · z = wanted.
    rows = factor[:, None] * np.column_stack([gradient @ root, np.diag(noise)])
    wanted = -factor * value
    left, lengths, right = np.linalg.svd(rows)
    rank = np.sum(lengths > 1e-9 * lengths[0])
    mean = right[:rank].T @ (left[:, :rank].T @ wanted / lengths[:rank])
    if np.abs(rows @ mean - wanted).max() > 0.01:
        raise InputError(
            f"a 1-{size.hidden_units}-1 network cannot meet all the constraints: "
            "they contradict each other, or need more hidden units"
        )
    return root @ mean[: len(root)], root @ right[rank:, : len(root)].T


def _with_parameters(reduction: Reduction, weights: Array, gain: float, steps: Array) -> Members:
    """Given the network, the parameters are Gaussian, with a mean that follows it linearly."""
    slopes = reduction.by_parameter
    if not slopes.size:
        return Members(steps, np.empty((len(steps), 0)))
    value, gradient = (part[: len(slopes)] for part in reduction.given.residuals(weights, gain))
    curvatures, vectors = np.linalg.eigh(slopes.T @ slopes)
    root = vectors / np.sqrt(1 + np.maximum(curvatures, 0))
    means = -(value + steps @ gradient.T) @ slopes @ root @ root.T
    return Members(
        np.vstack([steps, np.tile(steps[0], (len(root), 1))]), np.vstack([means, means[0] + root.T])
    )
