"""The Gaussian method and the replicas, on each kind of model and error."""

import numpy as np
import pytest

import noansatz as na

X = np.linspace(0.1, 3, 40)
NOISE = np.random.default_rng(0).standard_normal(40)


@pytest.fixture(params=[na.Gaussian(), na.Replicas(count=24)], ids=lambda method: method.name)
def method(request):
    return request.param


def decay(error=0.02, **errors):
    return na.Data(X, np.exp(-X) + 0.02 * NOISE, error=error, **errors)


def assert_follows(curve, truth, x=X):
    pulls = (curve(x) - truth) / curve.std(x)
    assert np.sqrt(np.mean(pulls**2)) < 2
    assert np.median(curve.std(x) / abs(truth).max()) < 0.1


@pytest.mark.parametrize("positive", [False, True])
def test_constraints_hold_in_every_sample(method, positive):
    f = na.Function(fix={0: 1}, positive=positive)
    constraints = [na.Exactly(f.integral(0, 3), 1 - np.exp(-3)), na.Exactly(f.derivative()(0), -1)]
    fit = na.fit(na.Observation(f, decay()), constraints=constraints, method=method)
    np.testing.assert_allclose(fit.samples(0.0), 1, atol=1e-9)
    np.testing.assert_allclose(fit.predict(f.integral(0, 3)).samples, 1 - np.exp(-3), atol=1e-9)
    np.testing.assert_allclose(fit.derivative().samples(0.0), -1, atol=1e-5)
    assert not positive or fit.samples(np.linspace(0, 6, 50)).min() > 0
    assert_follows(fit, np.exp(-X))


def test_contradictory_constraints_are_refused(method):
    f = na.Function(fix={0: 1})
    with pytest.raises(na.InputError, match="constraints cannot all be met"):
        na.fit(na.Observation(f, decay()), constraints=na.Exactly(f(0.0), 2), method=method)


def test_ratios_of_two_functions_and_a_parameter(method):
    f, g, c = na.Function("f"), na.Function("g"), na.Parameter("c", prior=(0, 10))
    observations = [
        na.Observation(f, decay()),
        na.Observation(f / g, na.Data(X, np.exp(-X) / (1 + X) + 0.01 * NOISE[::-1], error=0.01)),
        na.Observation(g + c, na.Data(X, 3 + X + 0.05 * np.roll(NOISE, 9), error=0.05)),
    ]
    fit = na.fit(observations, method=method)
    assert_follows(fit[g], 1 + X)
    assert abs(fit[c].value - 2) < 3 * fit[c].std < 0.3


def test_sparse_counts_are_unbiased(method):
    counts = np.random.default_rng(1).poisson(3, 200)
    fit = na.fit(na.Data(counts=counts, bins=np.arange(201)), method=method)
    assert fit.integral(0, 200).value == pytest.approx(counts.sum(), rel=0.04)


def test_a_normalisation_scales_the_prediction(method):
    data = na.Data([1, 1], [1.5, 1.0], error=[0.15, 0.1], normalisation=0.2)
    fit = na.fit(data, method=na.Replicas(count=400) if method.name == "replicas" else method)
    assert fit(1.0) == pytest.approx(1.154, abs=0.05)
    assert 0.2 < fit.std(1.0) < 0.33


def test_a_shared_systematic_widens_the_band_and_is_fitted(method):
    shifted = na.Data(X, np.exp(-X) + 0.1 + 0.02 * NOISE[::-1], 0.02, systematics={"s": 0.1})
    assert na.fit(shifted, method=method).std(1.0) == pytest.approx(0.1, rel=0.35)
    (shift,) = na.fit([decay(), shifted], method=method).verdict.shifts
    assert shift.value == pytest.approx(1, abs=0.1) and 0.02 < shift.std < 0.09


def test_the_noise_of_data_without_errors_is_inferred(method):
    fit = na.fit(decay(error=None), method=method)
    assert fit.verdict.sets[0].errors[0] == pytest.approx(0.02 * NOISE.std(), rel=0.25)
    assert_follows(fit, np.exp(-X))


def test_errors_in_x_count_by_the_slope(method):
    errors = na.fit(decay(x_error=0.1), method=method).verdict.sets[0].errors
    np.testing.assert_allclose(errors[5:], np.hypot(0.02, 0.1 * np.exp(-X[5:])), rtol=0.25)


@pytest.mark.parametrize(("x_unit", "x_zero", "y_unit"), [(1000, 0, 1e-38), (1, 1e9, 1e12)])
def test_units_do_not_matter(method, x_unit, x_zero, y_unit):
    x = x_zero + x_unit * X
    fit = na.fit(na.Data(x, y_unit * decay().y, error=0.02 * y_unit), method=method)
    assert_follows(fit, y_unit * np.exp(-X), x)


def test_a_spectrum_over_many_decades(method):
    x = np.geomspace(1, 1000, 40)
    data = na.Data(x, x**-3 * (1 + 0.05 * NOISE), error=0.05 * x**-3)
    fit = na.fit(data, method=method, positive=True)
    assert_follows(fit, x**-3, x)
    assert np.median(fit.std(x) * x**3) < 0.05


@pytest.mark.parametrize("y", [[0, 0, 0], [2.0]])
def test_flat_data_and_a_single_point_get_a_band(method, y):
    fit = na.fit(na.Data(np.arange(len(y)), y, error=0.1), method=method)
    assert abs(fit(0.0) - y[0]) < 0.1 and 0.04 < fit.std(0.0) < 0.2


def test_a_very_precise_point_is_passed_through(method):
    data = decay(error=np.where(np.arange(40) == 10, 1e-10, 0.02))
    fit = na.fit(data, method=method)
    assert fit(X[10]) == pytest.approx(data.y[10], abs=1e-9) and fit.chi2 < 80


def test_derivatives_are_those_of_the_samples(method):
    fit, step = na.fit(decay(), method=method, positive=True, x_scale="log"), 1e-5
    x = np.array([0.512, 1.987])
    for order in (1, 2):
        lower = fit.derivative(order - 1)
        difference = (lower.samples(x + step) - lower.samples(x - step)) / (2 * step)
        np.testing.assert_allclose(fit.derivative(order).samples(x), difference, atol=1e-5)
