"""Residuals, and gradient descent on the loss ½ Σ weight × (residual − target)²."""

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import kernel, piece
from noansatz.networks.deep import layers, steps
from noansatz.networks.deep.program import SPARSE, Program
from noansatz.networks.lanes import Lanes, load, spread, store

ADAM, ADADELTA, MOMENTUM = range(3)
_ADAM_MEMORY = 0.99
_ADADELTA_MEMORY = 0.95
_ADADELTA_FLOOR = 1e-7


@piece
def _forward(p: Program, weights: Array) -> None:
    for number in range(len(p.layers)):
        layers.forward(p.layers[number], weights, p.values, p.partials)
    for number in range(len(p.steps)):
        if p.steps[number, 0] <= SPARSE:
            steps.affine(p.steps[number], p.indices, p.entries, p.values, number < 0)
        else:
            steps.elementwise(p.steps[number], p.indices, p.values, p.partials)


@piece
def _clear_adjoints(p: Program) -> None:
    for i in range(p.layers[-1, 7], len(p.adjoints)):
        store(p.adjoints, i, 0.0)


@piece
def _backward(p: Program, weights: Array, out: Array) -> None:
    """The gradient, from the adjoints of the residuals."""
    for number in range(len(p.reverse_steps)):
        if p.reverse_steps[number, 0] <= SPARSE:
            steps.affine(p.reverse_steps[number], p.indices, p.entries, p.adjoints, number >= 0)
        else:
            steps.elementwise_reverse(p.reverse_steps[number], p.indices, p.partials, p.adjoints)
    for i in range(len(out)):
        store(out, i, 0.0)
    for number in range(len(p.layers) - 1, -1, -1):
        layers.backward(p.layers[number], weights, p.values, p.partials, p.adjoints, out)


@piece
def loss_and_gradient(
    p: Program, weights: Array, weighting: Array, targets: Array, gradient: Array
) -> Lanes:
    _forward(p, weights)
    _clear_adjoints(p)
    loss = spread(0.0)
    for row, i in enumerate(p.residuals):
        miss = load(p.values, i) - load(targets, row)
        store(p.adjoints, i, load(weighting, row) * miss)
        loss = loss + 0.5 * load(weighting, row) * miss * miss
    _backward(p, weights, gradient)
    return loss


@kernel
def find_residuals(program: Program, population: Array, out: Array) -> None:
    """(any, rows, lanes) residuals for (any, weights, lanes)."""
    for member in range(len(population)):
        _forward(program, population[member])
        for row in range(len(program.residuals)):
            store(out, (member, row), load(program.values, program.residuals[row]))


@kernel
def find_slopes(program: Program, weights: Array, out: Array) -> None:
    """(rows, weights, lanes) derivatives of the residuals, by one backward pass each."""
    _forward(program, weights)
    for row, i in enumerate(program.residuals):
        _clear_adjoints(program)
        store(program.adjoints, i, 1.0)
        _backward(program, weights, out[row])


@kernel
def descend(
    program: Program,
    memory: Array,
    batches: Array,
    targets: Array,
    rule: int,
    rates: Array,
    momentum: float,
    done: int,
    count: int,
) -> None:
    """Take `count` steps, after `done` earlier ones.

    Args:
        memory: (4, weights, lanes): the weights, the gradient and two running means.
        batches: (any, rows, lanes) weights of the residuals, which the steps use in turn.
    """
    weights, gradient, first, second = memory[0], memory[1], memory[2], memory[3]
    for step in range(done, done + count):
        loss_and_gradient(program, weights, batches[step % len(batches)], targets, gradient)
        rate = load(rates, 0)
        if rule == ADAM:
            rate = rate * (
                np.sqrt(1 - _ADAM_MEMORY ** (step + 1.0)) / (1 - momentum ** (step + 1.0))
            )
        for i in range(len(weights)):
            g, m, v = load(gradient, i), load(first, i), load(second, i)
            if rule == ADAM:
                m, v = g + momentum * (m - g), g * g + _ADAM_MEMORY * (v - g * g)
                change = m / np.sqrt(v + 1e-16)
            elif rule == ADADELTA:
                v = g * g + _ADADELTA_MEMORY * (v - g * g)
                change = g * np.sqrt((m + _ADADELTA_FLOOR) / (v + _ADADELTA_FLOOR))
                m = change * change + _ADADELTA_MEMORY * (m - change * change)
            else:
                change = m = momentum * m + g
            store(first, i, m)
            store(second, i, v)
            store(weights, i, load(weights, i) - rate * change)
