import numpy as np
import pytest

import noansatz as na

X = np.geomspace(1, 30, 30)
BETWEEN = np.sqrt(X[1:] * X[:-1])
NOISE = np.random.default_rng(0).normal(size=30)


def spectrum(x, power=5.0):
    return x**-power * (1 + 0.3 * np.sin(2 * np.log(x)))


def measured(y, error):
    return na.Data(X, y + error * NOISE, error)


STEEP = measured(spectrum(X), 0.05 * spectrum(X))


def took_the_logarithm(fit):
    [function] = fit.solution.problem.functions
    assert function.positive == any("four decades" in note for note in fit.verdict.notes)
    return function.positive


@pytest.mark.parametrize("method", ["replicas", "gaussian"])
def test_a_spectrum_over_seven_decades_is_followed_to_its_tail(method):
    fit = na.fit(STEEP, method=method)
    assert took_the_logarithm(fit) and not fit.verdict.warnings
    np.testing.assert_allclose(fit(BETWEEN), spectrum(BETWEEN), rtol=0.1)
    assert (fit.std(BETWEEN) < 0.05 * spectrum(BETWEEN)).all()


def test_a_closure_test_uses_the_same_model():
    found = na.closure(STEEP, truth=spectrum, method="gaussian", trials=4)
    same = na.closure(STEEP, truth=spectrum, method="gaussian", trials=4, positive=True)
    assert str(found) == str(same)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (STEEP, {"positive": False}),
        (STEEP, {"factor": na.x**-5}),
        (STEEP, {"method": na.Gaussian(amplitude=1.0)}),
        (measured(spectrum(X, 2), 0.05 * spectrum(X, 2)), {}),
        (measured(spectrum(X) * np.sign(20 - X), 0.05 * spectrum(X)), {}),
        (measured(np.sqrt(X), np.r_[1e-6, np.full(29, 0.1)]), {}),
    ],
)
def test_anything_else_stays_linear(data, options):
    assert not took_the_logarithm(na.fit(data, **{"method": "gaussian", **options}))
