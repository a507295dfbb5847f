"""Limited-memory BFGS. A failed step is halved in the next epoch, so no lane waits."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, kernel, piece
from noansatz.networks.deep.kernels import loss_and_gradient
from noansatz.networks.deep.loss import Loss
from noansatz.networks.deep.program import Program
from noansatz.networks.lanes import Lanes, load, spread, store, where
from noansatz.networks.padding import WIDTH, aligned_zeros, padded, padded_size

STRIDE = 10
_PAIRS = (16, 64)
_REMEMBERED_NUMBERS = 6000
_FIRST_STEP = 0.1
_EASED = 0.1
_GROWTH = 3.0


class _Memory(NamedTuple):
    """Vectors are (weights, lanes), padded with zeros; numbers are (lanes,).

    Attributes:
        moves, changes: (pairs,) vectors: the latest steps, and how each changed the gradient.
        inverses: (pairs,) one over their product; zero where the curvature was not positive.
        scale: The guess of the inverse curvature in all other directions.
        reach: The part of a full step that is tried next.
    """

    weights: Array
    gradient: Array
    trial: Array
    trial_gradient: Array
    moves: Array
    changes: Array
    inverses: Array
    projections: Array
    loss: Array
    scale: Array
    reach: Array


def lbfgs(loss: Loss, weights: Array, rate: float | None) -> Iterator[Array]:
    size = padded_size(len(weights))
    pairs = int(np.clip(_REMEMBERED_NUMBERS // size, *_PAIRS))
    shapes = [*[(size,)] * 4, *[(pairs, size)] * 2, *[(pairs,)] * 2, *[()] * 3]
    memory = _Memory(*(aligned_zeros(*shape, WIDTH) for shape in shapes))
    memory.loss[:], memory.scale[:] = np.inf, rate or _FIRST_STEP
    memory.weights[: len(weights)] = weights
    weighting, targets = padded(loss.training.weights), padded(loss.training.targets)
    for stride in count():
        _iterate(loss.program, memory, weighting, targets, stride * STRIDE)
        yield memory.weights[: len(weights)].copy()


@inlined
def _dot(a: Array, b: Array) -> Lanes:
    first = second = third = fourth = spread(0.0)
    for i in range(0, len(a), 4):
        first, second = first + load(a, i) * load(b, i), second + load(a, i + 1) * load(b, i + 1)
        third = third + load(a, i + 2) * load(b, i + 2)
        fourth = fourth + load(a, i + 3) * load(b, i + 3)
    return (first + second) + (third + fourth)


@inlined
def _combine(out: Array, p: Lanes, a: Array, q: Lanes, b: Array) -> None:
    """out = p a + q b"""
    for i in range(len(out)):
        store(out, i, p * load(a, i) + q * load(b, i))


@piece
def _propose(m: _Memory, epoch: int) -> None:
    """trial = weights − reach × (inverse Hessian) gradient, by the two-loop recursion."""
    one, zero, step = spread(1.0), spread(0.0), m.trial
    _combine(step, one, m.gradient, zero, m.gradient)
    known = min(epoch, len(m.moves))
    for age in range(1, known + 1):
        k = (epoch - age) % len(m.moves)
        store(m.projections, k, load(m.inverses, k) * _dot(m.moves[k], step))
        _combine(step, one, step, -load(m.projections, k), m.changes[k])
    _combine(step, load(m.scale, 0), step, zero, step)
    for age in range(known, 0, -1):
        k = (epoch - age) % len(m.moves)
        amount = load(m.projections, k) - load(m.inverses, k) * _dot(m.changes[k], step)
        _combine(step, one, step, amount, m.moves[k])
    _combine(m.trial, one, m.weights, -load(m.reach, 0), step)


@piece
def _learn(m: _Memory, epoch: int, loss: Lanes) -> None:
    move, change = m.moves[epoch % len(m.moves)], m.changes[epoch % len(m.moves)]
    before = load(m.loss, 0)
    # A wild step says nothing of the curvature here.
    is_better, is_near = loss < before, loss < 10.0 * before
    fall = spread(0.0)
    for i in range(len(move)):
        weight, gradient = load(m.weights, i), load(m.gradient, i)
        fall = fall + (weight - load(m.trial, i)) * gradient
        store(move, i, where(is_near, load(m.trial, i) - weight, 0.0))
        store(change, i, where(is_near, load(m.trial_gradient, i) - gradient, 0.0))
        store(m.weights, i, where(is_better, load(m.trial, i), weight))
        store(m.gradient, i, where(is_better, load(m.trial_gradient, i), gradient))
    product, square = _dot(move, change), _dot(change, change)
    is_curved = product > 1e-100
    store(m.inverses, epoch % len(m.moves), where(is_curved, 1.0 / product, 0.0))
    scale = load(m.scale, 0) / np.sqrt(square + 1e-100) if epoch == 0 else load(m.scale, 0)
    store(m.scale, 0, where(is_curved, product / square, scale))
    # Where the slope has hardly eased, as on a plateau, the next step goes further.
    reach = load(m.reach, 0)
    further = where(product < _EASED * fall, _GROWTH * where(reach > 1.0, reach, 1.0), 1.0)
    shorter = where(reach > 1.0, 1.0, reach * where(is_near, 0.5, 0.2) + 1e-30)
    store(m.reach, 0, where(is_better, further, shorter))
    store(m.loss, 0, where(is_better, loss, before))


@kernel
def _iterate(program: Program, m: _Memory, weighting: Array, targets: Array, done: int) -> None:
    for epoch in range(done, done + STRIDE):
        _propose(m, epoch)
        _learn(m, epoch, loss_and_gradient(program, m.trial, weighting, targets, m.trial_gradient))
