import pickle

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from scipy import sparse, stats

import noansatz as na
from noansatz.model.evaluation import evaluate
from noansatz.model.operations import COMPOSITES, OPERATIONS, deviance
from noansatz.model.problem import Problem

X = np.array([0.2, 0.7, 1.3])
UNARY = [n for n in [*OPERATIONS, *COMPOSITES] if getattr(getattr(np, n, None), "nin", 0) == 1]


def known(values):
    return evaluate(values, None)


@pytest.mark.parametrize("name", sorted(set(UNARY) - {"positive", "sign"}))
def test_elementary_functions_and_their_derivatives(name):
    curve = getattr(np, name)(0.5 * na.x**2 + 0.1)

    def reference(x):
        return getattr(anp, name)(0.5 * x**2 + 0.1)

    for order in range(3):
        np.testing.assert_allclose(known(curve.derivative(order)(X)), reference(X), rtol=1e-12)
        reference = autograd.elementwise_grad(reference)


def test_integral_of_a_singular_curve_and_over_decades():
    assert known((na.x**-0.5).integral(0, 1)) == pytest.approx(2, rel=1e-5)
    assert known((1 / na.x).integral(1e-9, 10)) == pytest.approx(np.log(1e10), rel=1e-9)
    assert known(np.sin(na.x).integral(np.pi, 0)) == pytest.approx(-2, rel=1e-9)


def test_jacobian_agrees_with_automatic_differentiation():
    f, g, c = na.Function("f"), na.Function("g", factor=1 + na.x), na.Parameter("c", (1, 2))
    matrix = np.arange(6.0).reshape(2, 3)
    prediction = matrix @ (np.exp(f(X)) / g(X) ** c) + sparse.csr_array(matrix) @ f(X) + f(X)[1]
    covariance = np.array([[2, 1], [1, 3.0]])
    data = na.Data(y=[1, 2], covariance=covariance, normalisation=0.1, systematics={"s": [1, -1]})
    problem = Problem((na.Observation(prediction, data),))

    def reference(state):
        f, g, (c, shift, norm) = state[:3], state[3:6] * (1 + X), state[6:]
        values = matrix @ (anp.exp(f) / g**c) + matrix @ f + f[1]
        misfit = values * (1 + 0.1 * norm) + shift * np.array([1, -1]) - data.y
        return np.linalg.inv(np.linalg.cholesky(covariance)) @ misfit

    state = np.random.default_rng(0).uniform(0.5, 1, 9)
    values, jacobian = problem.linearise(state)
    np.testing.assert_allclose(values, reference(state))
    np.testing.assert_allclose(jacobian.toarray(), autograd.jacobian(reference)(state))
    assert not problem.is_linear
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(problem)).residuals(state), values)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_derivative_in_a_fit_is_that_of_the_curve(order):
    f = na.Function(factor=np.exp(na.x))
    problem = Problem((na.Observation(f.derivative(order), na.Data(X, np.zeros(3), error=1)),))
    core = np.sin(3 * problem.layout.sites[0][:, 0])
    exact = known((np.exp(na.x) * np.sin(3 * na.x)).derivative(order)(X))
    np.testing.assert_allclose(problem.residuals(core), exact, rtol=1e-6)


def test_a_bin_is_compared_with_the_average():
    problem = Problem((na.Observation(na.Function(), na.Data(y=[0], bins=[0, 2], error=1)),))
    core = np.exp(-problem.layout.sites[0][:, 0])
    assert problem.residuals(core) == pytest.approx((1 - np.exp(-2)) / 2)


def test_deviance_squared_is_the_poisson_likelihood_ratio():
    counts, expected = np.array([0, 1, 7, 7, 7]), np.array([0.3, 4, 7, 7.0001, 1e-20])
    ratio = stats.poisson.logpmf(counts, counts) - stats.poisson.logpmf(counts, expected)
    np.testing.assert_allclose(deviance(expected, counts) ** 2, 2 * ratio, atol=1e-13)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda f: np.ones((2, 4)) @ f(X), r"shape \(2, 4\) cannot act on 3 values"),
        (lambda f: f(X) + f(X[:2]), "3 and 2 values"),
        (lambda f: f * X, "a curve and a vector"),
        (lambda f: f(3.0), "outside the domain"),
        (lambda f: f(np.nan), "must be finite"),
        (lambda f: np.floor(f), "unknown function 'floor'"),
        (lambda f: na.Exactly(f, 1), "not a curve"),
        (lambda f: na.Parameter("c"), "needs prior"),
        (lambda f: na.Function(factor=lambda x: max(x, 1)), "elementary functions"),
        (lambda f: na.Function(x_scale="ln"), "unknown x_scale"),
        (lambda f: na.Observation(f(X), na.Data(y=[1, 2], error=1)), "3 values, but there are 2"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(na.InputError, match=message):
        build(na.Function(domain=(0, 2)))
