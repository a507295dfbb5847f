"""Several networks of one shape, which go forwards and backwards together."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.dense.activations import Activation


class Stack:
    """Networks with one linear output. Their parameters are views of one flat array.

    Attributes:
        weights: For each layer, (networks, inputs, outputs).
        biases: For each layer, (networks, 1, outputs).
    """

    def __init__(
        self, count: int, sizes: Sequence[int], activation: Activation, dtype: type = np.float32
    ) -> None:
        self.activation = activation
        self._shapes = [(count, *pair) for pair in pairwise(sizes)]
        self._shapes += [(count, 1, size) for size in sizes[1:]]
        self.parameters: Array = np.zeros(sum(map(np.prod, self._shapes)), dtype)
        self.gradient = np.zeros_like(self.parameters)
        self.weights, self.biases = self.layers_of(self.parameters)
        self._gradients = self.layers_of(self.gradient)

    def layers_of(self, flat: Array) -> tuple[list[Array], list[Array]]:
        """The weights and the biases in an array laid out like `parameters`."""
        pieces = np.split(flat, np.cumsum([np.prod(shape) for shape in self._shapes])[:-1])
        views = [piece.reshape(shape) for piece, shape in zip(pieces, self._shapes, strict=True)]
        return views[: len(views) // 2], views[len(views) // 2 :]

    def randomise(self, streams: Sequence[np.random.Generator]) -> None:
        """Start each network from its own stream."""
        for weights, biases in zip(self.weights, self.biases, strict=True):
            reach = weights.shape[1] ** -0.5
            for member, stream in enumerate(streams):
                weights[member] = stream.uniform(-reach, reach, weights.shape[1:])
                biases[member] = stream.uniform(-reach, reach, biases.shape[1:])

    def forward(self, x: Array) -> Array:
        """(networks, events) outputs for (networks, events, inputs). `backward` may follow."""
        self._values, self._slopes = [x], []
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            net_input = self._values[-1] @ weights
            net_input += biases
            value, slope = self.activation.with_slope(net_input)
            self._values.append(value)
            self._slopes.append(slope)
        return (self._values[-1] @ self.weights[-1] + self.biases[-1])[..., 0]

    def backward(self, slopes: Array) -> None:
        """Fill `gradient`, from the slope of the loss in each output."""
        delta = slopes[..., None]
        ones = np.ones((1, slopes.shape[1]), slopes.dtype)
        for layer in reversed(range(len(self.weights))):
            np.matmul(self._values[layer].mT, delta, out=self._gradients[0][layer])
            np.matmul(ones, delta, out=self._gradients[1][layer])
            if layer:
                back = np.ascontiguousarray(self.weights[layer].mT)
                delta = delta * back if delta.shape[2] == 1 else delta @ back
                delta *= self._slopes[layer - 1]
