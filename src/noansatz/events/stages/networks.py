"""Trained networks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.events.stages.base import Stage
from noansatz.networks.dense import laplace
from noansatz.networks.dense.activations import ACTIVATIONS


@dataclass(frozen=True, eq=False)
class Layers(Stage):
    """A dense network with one linear output."""

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]
    activation: str

    def __call__(self, x: Any) -> Any:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = ACTIVATIONS[self.activation].value(x @ weights + biases)
        return x @ self.weights[-1] + self.biases[-1]


@dataclass(frozen=True, eq=False)
class UncertainNetwork(Stage):
    """A network of one tanh layer, and a root of the covariance of its parameters."""

    parameters: Array
    root: Array

    def __call__(self, x: Any) -> Any:
        return np.expand_dims(laplace.output(self.parameters, x), 1)


@dataclass(frozen=True, eq=False)
class Spread(Stage):
    """The standard deviation of an uncertain network's output."""

    network: UncertainNetwork

    def __call__(self, x: Any) -> Any:
        shifts = laplace.jacobian(self.network.parameters, x) @ self.network.root
        return np.linalg.norm(shifts, axis=1, keepdims=True)
