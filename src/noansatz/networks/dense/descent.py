"""Training by steps along the gradient of small batches."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.dense.losses import Loss
from noansatz.networks.dense.stack import Stack

_MEMORY, _SQUARES_MEMORY = 0.9, 0.99
_WARM_UP = 0.05


@dataclass(frozen=True)
class Schedule:
    """How to descend.

    Attributes:
        decay: The share of each weight that a step removes, over the rate.
        sparsity: The length that a step takes off each input's weights, over the rate. It
            switches off inputs that do not help.
        is_plain: Back-propagation as in the textbooks: each step is the rate times the gradient
            summed over the batch. Otherwise AdamW, with a rate that rises and then falls to zero.
    """

    steps: int
    batch: int
    rate: float
    decay: float
    sparsity: float = 0.0
    is_plain: bool = False


def descend(
    stack: Stack,
    events: tuple[Array, Array, Array],
    rows: Sequence[Array],
    loss: Loss,
    schedule: Schedule,
    streams: Sequence[np.random.Generator],
) -> None:
    """Train each network on its rows of (inputs, targets, weights); the weights average 1."""
    x, y, w = events
    decays = np.zeros_like(stack.parameters)
    for layer in stack.layers_of(decays)[0]:
        layer[:] = schedule.decay
    mean, squares = np.zeros((2, len(decays)), decays.dtype)
    batches = [_batches(*pair, schedule.batch) for pair in zip(rows, streams, strict=True)]
    for step in range(1, schedule.steps + 1):
        chosen = np.array([next(source) for source in batches])
        slopes = loss.slope(stack.forward(x.take(chosen, axis=0)), y[chosen]) * w[chosen]
        stack.backward(slopes.astype(x.dtype))
        if schedule.is_plain:
            stack.parameters -= schedule.rate * (stack.gradient + decays * stack.parameters)
            continue
        mean += (1 - _MEMORY) * (stack.gradient - mean)
        # The small terms keep the memories of a dead unit clear of slow subnormal numbers.
        mean += 1e-20
        squares += (1 - _SQUARES_MEMORY) * (stack.gradient**2 + 1e-12 - squares)
        unbiased = math.sqrt(1 - _SQUARES_MEMORY**step) / (1 - _MEMORY**step)
        progress = step / (schedule.steps + 1)
        rate = schedule.rate * min(progress / _WARM_UP, math.cos(progress * math.pi / 2) ** 2)
        stack.parameters -= rate * (unbiased * mean / np.sqrt(squares) + decays * stack.parameters)
        _shorten(stack.weights[0], rate * schedule.sparsity)


def _shorten(weights: Array, length: float) -> None:
    lengths = np.sqrt(np.mean(weights**2, axis=2, keepdims=True))
    weights *= np.maximum(1 - length / (lengths + 1e-12), 1e-3)


def _batches(rows: Array, stream: np.random.Generator, size: int) -> Iterator[Array]:
    waiting = rows[:0]
    while True:
        while len(waiting) < size:
            waiting = np.concatenate([waiting, stream.permutation(rows)])
        yield waiting[:size]
        waiting = waiting[size:]
