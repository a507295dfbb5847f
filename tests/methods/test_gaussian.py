import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern

import noansatz as na


@pytest.fixture
def wave():
    random = np.random.default_rng(0)
    x = np.sort(random.uniform(-3, 3, 30))
    return na.Data(x, np.sin(2 * x) + 0.1 * random.standard_normal(30), error=0.1)


def process(data, kernel, **options):
    regressor = GaussianProcessRegressor(kernel, alpha=data.error**2, **options)
    return regressor.fit(data.x[:, None], data.y)


@pytest.mark.parametrize(
    ("name", "kernel"),
    [("matern52", Matern(0.8, nu=2.5)), ("matern32", Matern(0.8, nu=1.5)), ("rbf", RBF(0.8))],
)
def test_equals_the_process_of_scikit_learn(wave, name, kernel):
    peer = process(wave, 1.5**2 * kernel, optimizer=None)
    fit = na.fit(wave, method=na.Gaussian(name, amplitude=1.5, length=0.8, mean=0))
    mean, covariance = peer.predict(wave.x[:, None], return_cov=True)
    np.testing.assert_allclose(fit(wave.x), mean, atol=1e-7)
    np.testing.assert_allclose(fit.covariance(wave.x), covariance, atol=1e-8)
    assert fit.verdict.figures["log_evidence"] == pytest.approx(peer.log_marginal_likelihood())
    between = np.linspace(-4, 4, 101)
    mean, std = peer.predict(between[:, None], return_std=True)
    assert abs((fit(between) - mean) / std).max() < 0.02
    np.testing.assert_allclose(fit.std(between), std, rtol=0.02)


def test_the_evidence_picks_the_scales_that_scikit_learn_picks(wave):
    found = process(wave, ConstantKernel() * Matern(nu=2.5)).kernel_
    figures = na.fit(wave, method=na.Gaussian(mean=0)).verdict.figures
    assert figures["amplitude of f"] == pytest.approx(found.k1.constant_value**0.5, rel=0.01)
    assert figures["length of f"] == pytest.approx(found.k2.length_scale, rel=0.01)


@pytest.mark.parametrize("positive", [False, True])
def test_both_axes_are_mixed_by_their_evidence(positive, tmp_path):
    x = np.linspace(0.05, 3, 30)
    data = na.Data(x, np.random.default_rng(0).normal(2 + np.exp(-x) * np.cos(2 * x), 0.05), 0.05)
    fit, *parts = (
        na.fit(data, method="gaussian", positive=positive, **options)
        for options in ({}, {"x_scale": "linear"}, {"x_scale": "log"})
    )
    odds = np.exp([part.verdict.figures["log_evidence"] for part in parts])
    shares, at = odds / odds.sum(), np.linspace(0, 4, 9)
    assert shares.min() > 0.02 and f"weight {shares[0]:.0%}" in str(fit).replace("\n", " ")
    mean = shares @ [part(at) for part in parts]
    std = np.sqrt(shares @ [part.std(at) ** 2 + (part(at) - mean) ** 2 for part in parts])
    tolerance = 0.1 if positive else 1e-8  # A positive function is known by its samples.
    assert abs((fit(at) - mean) / std).max() < tolerance
    np.testing.assert_allclose(fit.std(at), std, rtol=tolerance)
    core, some = fit.distribution.cores["f"], slice(3, None, 50)
    whole = core.evaluate(at[:, None], 1)
    np.testing.assert_allclose(core.evaluate(at[:, None], 1, some), whole[some], atol=1e-10)
    fit.save(tmp_path / "mixed.fit")
    np.testing.assert_array_equal(na.load(tmp_path / "mixed.fit").samples(at), fit.samples(at))


def test_a_given_prior_and_theory_covariance_give_the_closed_form():
    random = np.random.default_rng(1)
    grid, matrix, y = np.linspace(0, 1, 12), random.random((7, 12)), random.normal(5, 1, 7)
    theory = 0.3 * np.outer(y, y) / 25

    def kernel(a, b):
        return np.exp(-abs(a - b))

    f = na.Function()
    data = na.Data(y=y, error=0.5, extra_covariance=theory)
    method = na.Gaussian(grid=grid, mean=np.cos, covariance=kernel)
    fit = na.fit(na.Observation(matrix @ f(grid), data), method=method)
    noise = np.linalg.inv(0.25 * np.eye(7) + theory)
    prior = np.linalg.inv(kernel(grid[:, None], grid))
    covariance = np.linalg.inv(matrix.T @ noise @ matrix + prior)
    np.testing.assert_allclose(fit.covariance(grid), covariance, atol=1e-10)
    np.testing.assert_allclose(
        fit(grid), covariance @ (matrix.T @ noise @ y + prior @ np.cos(grid))
    )
    assert isinstance(method.covariance, np.ndarray) and isinstance(method.mean, np.ndarray)


def test_a_flat_prior_gives_least_squares_or_is_refused():
    random = np.random.default_rng(2)
    grid, matrix, y = np.arange(5.0), random.random((9, 5)), random.random(9)
    f, flat = na.Function(), na.Gaussian("flat")
    fit = na.fit(na.Observation(matrix @ f(grid), na.Data(y=y, error=0.1)), method=flat)
    np.testing.assert_allclose(fit(grid), np.linalg.lstsq(matrix, y)[0])
    np.testing.assert_allclose(fit.covariance(grid), 0.01 * np.linalg.inv(matrix.T @ matrix))
    with pytest.raises(na.InputError, match="must determine every value"):
        na.fit(na.Observation(matrix[:3] @ f(grid), na.Data(y=y[:3], error=0.1)), method=flat)


def test_each_function_can_have_its_own_prior(wave):
    f, g = na.Function("f"), na.Function("g")
    method = na.Gaussian(length={"g": 0.7})
    fit = na.fit([na.Observation(f, wave), na.Observation(g, wave)], method=method)
    assert fit.verdict.figures["length of g"] == pytest.approx(0.7)
    alone = na.fit(wave, method="gaussian").verdict.figures["length of f"]
    assert fit.verdict.figures["length of f"] == pytest.approx(alone, rel=0.01)
    with pytest.raises(na.InputError, match="unknown function 'g'"):
        na.fit(wave, method=method)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "matern"}, "Did you mean"),
        ({"length": -1}, "above zero"),
        ({"covariance": np.eye(3)}, "needs grid="),
        ({"covariance": np.eye(3), "grid": [0, 1]}, "shape"),
        ({"covariance": [[1, 2], [2, 1]], "grid": [0, 1]}, "not positive definite"),
        ({"covariance": np.eye(2), "grid": [0, 1], "length": 1}, "replaces"),
        ({"grid": [1, 0]}, "increasing"),
        ({"grid": [0, 1]}, "the grid of 'f' ends"),
    ],
)
def test_bad_options_are_named(wave, options, message):
    with pytest.raises(na.InputError, match=message):
        na.fit(wave, method=na.Gaussian(**options))


def test_several_columns_are_refused_by_name():
    with pytest.raises(na.InputError, match="one column"):
        na.fit(na.Data(np.eye(3), [1, 2, 3], error=1), method="gaussian")
