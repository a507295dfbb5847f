import numpy as np
import pytest
from scipy.optimize import approx_fprime

from noansatz.networks.dense import laplace
from noansatz.networks.dense.activations import ACTIVATIONS
from noansatz.networks.dense.descent import Schedule, descend
from noansatz.networks.dense.losses import CROSS_ENTROPY, SQUARED, SQUARED_PROBABILITY
from noansatz.networks.dense.stack import Stack


@pytest.mark.parametrize("loss", [CROSS_ENTROPY, SQUARED, SQUARED_PROBABILITY])
@pytest.mark.parametrize("activation", sorted(ACTIVATIONS.keys() - {"step", "sign"}))
def test_gradients_are_finite_differences(activation, loss):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 7, 3)), random.integers(2, size=(2, 7))
    stack = Stack(2, [3, 4, 2, 1], ACTIVATIONS[activation], np.float64)
    stack.randomise([random, random])
    stack.backward(loss.slope(stack.forward(x), y))

    def total(parameters):
        stack.parameters[:] = parameters
        return loss.value(stack.forward(x), y).sum()

    assert stack.gradient == pytest.approx(approx_fprime(stack.parameters.copy(), total), abs=1e-5)


def test_a_plain_step_is_the_textbooks():
    stack, random = (
        Stack(1, [2, 1, 1], ACTIVATIONS["sigmoid"], np.float64),
        np.random.default_rng(0),
    )
    stack.parameters[:] = 0.2, -0.3, 0.5, 0, 0
    hidden = 1 / (1 + np.exp(-(0.2 - 0.6)))
    out = 1 / (1 + np.exp(-0.5 * hidden))
    events = np.array([[1.0, 2.0]]), np.ones(1), np.ones(1)
    schedule = Schedule(1, 1, 0.01, 0, is_plain=True)
    descend(stack, events, [np.arange(1)], SQUARED_PROBABILITY, schedule, [random])
    assert stack.parameters[2] == pytest.approx(0.5 + 0.01 * (1 - out) * out * (1 - out) * hidden)


def test_the_jacobian_is_finite_differences():
    random = np.random.default_rng(0)
    parameters, x = random.normal(size=3 * 4 + 1), random.normal(size=(5, 2))
    expected = approx_fprime(parameters, laplace.output, 1e-7, x)
    assert laplace.jacobian(parameters, x) == pytest.approx(expected, abs=1e-5)
