"""A layer of a network, forwards and backwards."""

import math

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.deep.eights import eight_of, load_eight, plus_dot, plus_product, store_eight
from noansatz.networks.deep.program import ARCTAN, RELU, SIGMOID, SITES_AT_ONCE, TANH
from noansatz.networks.lanes import (
    Lanes,
    _nearest_integer,
    _power_of_two,
    load,
    spread,
    store,
    where,
)
from noansatz.networks.padding import WIDTH


@piece
def forward(layer: Array, weights: Array, values: Array, partials: Array) -> None:
    """outputs = activation(weights · inputs + bias)"""
    fan_in, fan_out, groups, kind = layer[0], layer[1], layer[2], layer[3]
    for group in range(groups):
        inputs = layer[6] + group * fan_in * SITES_AT_ONCE
        outputs = layer[7] + group * fan_out * SITES_AT_ONCE
        for unit in range(fan_out):
            row = layer[5] + unit * (fan_in + 1)
            sums = eight_of(load(weights, row + fan_in))
            for k in range(fan_in):
                sources = load_eight(values, inputs + k * SITES_AT_ONCE)
                sums = plus_product(sums, load(weights, row + k), sources)
            store_eight(values, outputs + unit * SITES_AT_ONCE, sums)
        _activate(kind, outputs, outputs + fan_out * SITES_AT_ONCE, values, partials)


@inlined
def _sigmoid(u: Lanes) -> Lanes:
    """With exp u = 2ᵏ (even + odd) / (even − odd), the Padé form of order five: one division."""
    u = where(u < -60.0, -60.0, u)
    u = where(u > 60.0, 60.0, u)
    twos = _nearest_integer(u * (1 / math.log(2)))
    r = u - twos * math.log(2)
    square = r * r
    even = 1.0 + square * (1 / 9 + square * (1 / 1008))
    odd = r * (1 / 2 + square * (1 / 72 + square * (1 / 30240)))
    upper = _power_of_two(twos) * (even + odd)
    return upper / (upper + (even - odd))


@inlined
def _activate(kind: int, start: int, stop: int, values: Array, partials: Array) -> None:
    if kind in (TANH, SIGMOID):
        # tanh u = 2 σ(2u) − 1
        stretch = 2.0 if kind == TANH else 1.0
        for i in range(start, stop):
            store(values, i, stretch * _sigmoid(stretch * load(values, i)) - (stretch - 1))
    elif kind == RELU:
        for i in range(start, stop):
            store(values, i, where(load(values, i) < 0.0, 0.0, load(values, i)))
    elif kind == ARCTAN:
        for i in range(start, stop):
            store(partials, i, (1 / math.pi) / (1.0 + load(values, i) * load(values, i)))
            for lane in range(WIDTH):
                values[i, lane] = 0.5 + math.atan(values[i, lane]) / math.pi


@inlined
def _slope(kind: int, i: int, values: Array, partials: Array) -> Lanes:
    value = load(values, i)
    if kind == TANH:
        return 1.0 - value * value
    if kind == SIGMOID:
        return value * (1.0 - value)
    if kind == RELU:
        return where(value > 0.0, 1.0, 0.0)
    return load(partials, i)


@piece
def backward(
    layer: Array, weights: Array, values: Array, partials: Array, adjoints: Array, gradient: Array
) -> None:
    """Adds to the gradient, and turns the adjoints of the outputs into those of the inputs."""
    fan_in, fan_out, groups, kind = layer[0], layer[1], layer[2], layer[3]
    for group in range(groups):
        inputs = layer[6] + group * fan_in * SITES_AT_ONCE
        outputs = layer[7] + group * fan_out * SITES_AT_ONCE
        for i in range(outputs, outputs + fan_out * SITES_AT_ONCE * (kind > 0)):
            store(adjoints, i, load(adjoints, i) * _slope(kind, i, values, partials))
        for unit in range(fan_out):
            row = layer[5] + unit * (fan_in + 1)
            deltas = load_eight(adjoints, outputs + unit * SITES_AT_ONCE)
            for k in range(fan_in):
                sources = load_eight(values, inputs + k * SITES_AT_ONCE)
                store(gradient, row + k, plus_dot(load(gradient, row + k), deltas, sources))
            bias = row + fan_in
            store(gradient, bias, plus_dot(load(gradient, bias), deltas, eight_of(spread(1.0))))
        for k in range(0 if layer[4] else fan_in):
            sums = eight_of(spread(0.0))
            for unit in range(fan_out):
                deltas = load_eight(adjoints, outputs + unit * SITES_AT_ONCE)
                sums = plus_product(sums, load(weights, layer[5] + unit * (fan_in + 1) + k), deltas)
            store_eight(adjoints, inputs + k * SITES_AT_ONCE, sums)
        # Steps add to the adjoints of a network's outputs, so these must start from zero.
        for i in range(outputs, outputs + fan_out * SITES_AT_ONCE * (kind == 0)):
            store(adjoints, i, 0.0)
