"""Integrals over narrow features, of the fitted curve or of a known factor."""

import numpy as np
import pytest

import noansatz as na
from noansatz.model.quadrature import refined

X = np.linspace(0, 100, 2000)


def line(x, width):
    return np.exp(-0.5 * ((x - 43.7) / width) ** 2) / (width * np.sqrt(2 * np.pi))


@pytest.fixture(scope="module")
def fit():
    y = np.random.default_rng(0).normal(1 + 7 * line(X, 0.12), 0.1)
    return na.fit(na.Data(X, y, 0.1), method=na.Posterior(samples=200))


def test_a_predicted_integral_follows_a_narrow_line(fit):
    (f,), x = fit.functions, np.linspace(0, 100, 10_001)
    exact = np.trapezoid(fit.samples(x), x)
    np.testing.assert_allclose(fit.predict(f.integral(0, 100)).samples, exact, atol=2e-3)
    density = fit.predict(f / f.integral(100, 0)).samples(20.0)
    np.testing.assert_allclose(density, -fit.samples(20.0) / exact, rtol=1e-4)


def test_an_integral_inside_a_fit_follows_a_narrow_kernel():
    c = na.Parameter("c", (0, 10))
    folded = (c * (1 + na.x) * line(na.x, 0.05)).integral(0, 100)
    fit = na.fit(na.Observation(folded, na.Data(y=[44.7], error=0.0447)), method="gaussian")
    assert fit[c].value == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("pole", "message"), [(0, "near x = 0"), (1.3, "near x = 1.3")])
def test_a_divergent_integral_is_refused(fit, pole, message):
    with pytest.raises(na.InputError, match=message):
        fit.predict(fit.functions[0] / (na.x - pole)).integral(0, 3)


def test_edges_may_be_neighbouring_floats():
    edges = np.array([0, 1, np.nextafter(1, 2), 2])
    found = refined(lambda x: x[None] ** 2, edges, lambda _: 1e-12, finest=1e-30)
    assert found.integrals == pytest.approx([8 / 3])
