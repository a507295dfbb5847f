"""Past the last point, the mean and the standard deviation still describe the band."""

import numpy as np
import pytest

import noansatz as na

EDGES = np.array([20, 30, 45, 70, 100, 150, 250, 400, 1500.0])


def spectrum(sign):
    averages = sign * -np.diff(EDGES**-4.0) / 4 / np.diff(EDGES)
    y = averages * np.random.default_rng(0).normal(1, 0.05, len(averages))
    return na.Data(y=y, bins=EDGES, error=0.05 * abs(averages))


def line():
    x = np.linspace(0, 6, 12)
    return na.Data(x, np.random.default_rng(0).normal(x, 0.1), error=0.1)


@pytest.mark.parametrize(("data", "x"), [(spectrum(1), [15, 1800]), (line(), [-0.6, 6.6, 7.2])])
def test_no_rare_sample_sets_the_mean_or_the_error(data, x):
    fit = na.fit(data)
    low, high = fit.interval(x, 0.95)
    assert (low < fit(x)).all() and (fit(x) < high).all()
    assert (fit.std(x) < (high - low) / 2).all()
    assert fit.samples(x).shape == (2000, len(x))
    assert fit.solution.diagnostics.figures["left_out"] < 0.1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_steep_spectrum_keeps_its_sign_through_a_wide_last_bin(sign):
    x = np.array([500.0, 1000, 1500])
    fit = na.fit(spectrum(sign))
    low, high = fit.interval(x, 0.95)
    assert (sign * fit(x) > 0).all()
    assert (low < sign * x**-5).all() and (sign * x**-5 < high).all()
