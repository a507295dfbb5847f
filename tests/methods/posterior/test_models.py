"""Several functions, operators, parameters and constraints."""

import numpy as np
import pytest
from scipy.integrate import quad

import noansatz as na
from noansatz.methods.posterior.compression import compress
from noansatz.methods.posterior.convergence import r_hat_and_effective_samples
from noansatz.methods.posterior.preparation import prepare
from noansatz.methods.posterior.warm_up import WarmUp
from noansatz.model.problem import Problem

X = np.linspace(0.05, 0.95, 15)


def measured(values, error, x=None, seed=0):
    return na.Data(x, np.random.default_rng(seed).normal(values, error), error=error)


def test_two_functions_a_parameter_and_constraints():
    f = na.Function("f", positive=True, domain=(0, 1))
    g = na.Function("g", fix={0: 1}, factor=lambda x: (1 + x / 0.71) ** -2)
    c = na.Parameter("c", prior=(0, 1))
    grid = np.linspace(0.01, 0.99, 50)
    matrix = np.exp(-0.5 * ((np.linspace(0, 1, 20)[:, None] - grid) / 0.08) ** 2) / 10

    def true_f(x):
        return 0.5 + 3 * x * (1 - x)

    def true_g(x):
        return (1 + x / 0.71) ** -2 * (1 - (3 - 2 / 0.71) * x)

    fit = na.fit(
        [
            na.Observation(matrix @ f(grid), measured(matrix @ true_f(grid), 0.02)),
            na.Observation(f(X) / g(X) + c, measured(true_f(X) / true_g(X) + 0.3, 0.05, X, 1)),
        ],
        constraints=[na.Exactly(f.integral(0, 1), 1), na.Exactly(g.derivative()(0), -3)],
    )
    np.testing.assert_allclose(fit[g].samples(0), 1, atol=1e-9)
    np.testing.assert_allclose(fit["g"].derivative().samples(0), -3, atol=1e-6)
    np.testing.assert_allclose(fit.predict(f.integral(0, 1)).samples, 1, atol=1e-8)
    assert fit[f].integral(0, 1).std < 2e-5
    assert fit[f].samples(grid).min() > 0
    assert abs(fit[c].value - 0.3) < 3 * fit[c].std < 0.3
    product = fit.predict(f(0.5) * g(0.5))
    assert abs(product.value - true_f(0.5) * true_g(0.5)) < 3 * product.std
    np.testing.assert_allclose(product.samples, fit.propagate(lambda f, g: f(0.5) * g(0.5)).samples)
    with pytest.raises(na.InputError, match="choose one"):
        fit(0.5)


def test_a_nonlinear_constraint_is_the_limit_of_a_precise_datum():
    f = na.Function(y_scale="log")
    data = na.Observation(f, measured(np.exp(X), 0.5, X))
    method = na.Posterior(samples=8000, effective_samples=4000)
    product = f(0.2) * f(0.8)
    exact = na.fit(data, constraints=na.Exactly(product, 3), method=method)
    close = na.fit([data, na.Observation(product, na.Data(y=[3], error=0.03))], method=method)
    np.testing.assert_allclose(exact.predict(product).samples, 3, rtol=1e-7)
    np.testing.assert_array_less(abs(exact(X) - close(X)), 0.25 * close.std(X))
    np.testing.assert_allclose(exact.std([0.2, 0.8]), close.std([0.2, 0.8]), rtol=0.15)


def test_constraints_may_repeat_but_not_contradict_each_other():
    f = na.Function(fix={0: 1})
    data = na.Observation(f, measured(np.exp(X), 0.1, X))
    assert na.fit(data, constraints=na.Exactly(2 * f(0), 2)).std(0) < 1e-9
    with pytest.raises(na.InputError, match="cannot all hold"):
        na.fit(data, constraints=na.Exactly(f(0), 2))


def test_a_square_seen_below_zero_has_its_exact_smooth_posterior():
    c = na.Parameter("c", prior=(0, 3))
    fit = na.fit(na.Observation(c**2, na.Data(y=[-1], error=1)))

    def moment(power):
        return quad(lambda c: c**power * np.exp(-((c * c + 1) ** 2) / 2 - c * c / 18), -5, 5)[0]

    assert fit[c].std == pytest.approx(np.sqrt(moment(2) / moment(0)), rel=0.08)
    assert np.mean(abs(fit[c].samples) < 0.01) < 0.03


def test_a_function_seen_through_its_derivative_alone():
    f = na.Function(fix={0: 2})
    fit = na.fit(na.Observation(f.derivative(), measured(1e6 * np.cos(4 * X), 3e4, X)))
    assert abs(fit(0.9) - 2 - 2.5e5 * np.sin(3.6)) < 3 * fit.std(0.9) < 4e4


def test_a_parameter_in_the_factor_and_a_baseline():
    power = na.Parameter("power", prior=(1, 1))
    data = measured(3 + X**2, 0.01, X)
    fit = na.fit(data, factor=na.x**power, baseline=3)
    assert np.all(abs(fit(X) - 3 - X**2) < 4 * fit.std(X))


def test_x_in_two_columns():
    points = np.random.default_rng(0).uniform(0, 2, (150, 2))

    def truth(p):
        return np.exp(-3 * np.sum((p - 1) ** 2, axis=-1)) + 0.5 * p[..., 0]

    fit = na.fit(measured(truth(points), 0.05, points))
    assert np.sqrt(np.mean((fit(points) - truth(points)) ** 2)) < 0.025
    assert isinstance(fit([1, 1]), float)


def test_compressed_data_have_the_same_chi2_for_smooth_curves():
    random = np.random.default_rng(0)
    x, errors = np.round(random.uniform(0, 3, 20_000), 3), random.uniform(0.1, 1, 20_000)
    data = measured(np.sin(x), errors, x)
    few, counts, remainders = compress(data, errors)
    assert len(few) < 400
    assert counts.sum() == pytest.approx(len(data))
    for curve in (np.sin, lambda x: np.sin(x) + 0.02 * np.cos(20 * x)):
        chi2 = np.sum(((curve(few.x) - few.y) / few.error) ** 2) + remainders.sum()
        assert chi2 == pytest.approx(np.sum(((curve(x) - data.y) / errors) ** 2), abs=0.01)


def test_effective_samples_of_an_autoregressive_chain():
    from scipy.signal import lfilter

    chains = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(8, 20_000, 1)), axis=1)
    r_hat, effective = r_hat_and_effective_samples(chains)
    assert effective == pytest.approx(160_000 * 0.2 / 1.8, rel=0.1)
    assert r_hat < 1.01 < 1.1 < r_hat_and_effective_samples(chains + np.arange(8)[:, None, None])[0]


def test_chains_that_cannot_converge_say_so():
    x = np.linspace(0, 1, 200)
    method = na.Posterior(patience=0.001)
    fit = na.fit(measured(np.sin(120 * x**2) / (0.1 + x), 1e-5, x), method=method)
    assert not fit.verdict.figures["converged"]
    assert "Not converged" in fit.verdict.warnings[0]


def test_no_chain_visits_a_scale_on_which_chi2_is_lost_in_rounding():
    x = np.geomspace(1, 1e6, 40)
    observation = na.Observation(na.Function(), na.Data(x, x**-3, error=0.05 * x**-3))
    chances = WarmUp(prepare(Problem((observation,)))).model.warps[0, :, -1]
    assert chances[0] == -np.inf < chances[-1]
