"""A loose factor in the user's own prediction, against its distribution in closed form."""

import numpy as np
import pytest

import noansatz as na

X, ANCHORS = np.linspace(0, 8, 40), np.linspace(0.5, 7.5, 4)
SIGMAS = 2 * 1.96


def truth(x):
    return 2 * np.exp(-x / 3) + 0.8 * np.exp(-((x - 4) ** 2) / 1.5) + 0.3


def precise(factor):
    y = factor * truth(X)
    return na.Data(X, y * np.random.default_rng(0).normal(1, 0.01, len(X)), 0.01 * abs(y))


@pytest.mark.parametrize(
    ("form", "prior"), [(lambda c: c, (1, 0.3)), (lambda c: 1 / c, (1, 0.2)), (np.exp, (0, 0.7))]
)
def test_a_factor_that_no_data_see_keeps_its_prior(form, prior):
    f, c = na.Function(), na.Parameter("c", prior)
    fit = na.fit(na.Observation(form(c) * f, precise(1)))
    low, high = fit[c].interval(0.95)
    assert (high - low) / SIGMAS == pytest.approx(prior[1], rel=0.15)
    assert fit[c].value == pytest.approx(prior[0], abs=0.2 * prior[1])
    product = fit.predict(form(c) * f).at(3.0)
    assert product.value == pytest.approx(truth(3.0), rel=0.015)
    assert product.std < 0.01 * truth(3.0)


@pytest.mark.parametrize(
    ("form", "prior", "value"),
    [
        (lambda c: c, (0, 1e4), 3700),
        (lambda c: c, (0, 1e4), -3700),
        (lambda c: 1 / c, (1, 10), 2.5),
    ],
)
def test_a_free_normalisation_is_as_well_known_as_the_loose_data_make_it(form, prior, value):
    f, c = na.Function(), na.Parameter("c", prior)
    loose = na.Data(ANCHORS, truth(ANCHORS), 0.2 * truth(ANCHORS))
    fit = na.fit([na.Observation(form(c) * f, precise(form(value))), na.Observation(f, loose)])
    low, high = fit.at(3.0).interval(0.95)
    assert (high - low) / SIGMAS == pytest.approx(0.2 / np.sqrt(4) * truth(3.0), rel=0.2)
    assert fit[c].value == pytest.approx(value, rel=0.07)


def test_a_signal_strength_can_be_zero():
    f, strength = na.Function(), na.Parameter("strength", (0, 10))
    flat = na.Data(X, np.full(len(X), 50.0), 0.5)
    fit = na.fit([na.Observation(50 + strength * f, flat), na.Observation(f, precise(1))])
    error = 0.5 / np.linalg.norm(truth(X))
    assert fit[strength].value == pytest.approx(0, abs=0.2 * error)
    assert fit[strength].std == pytest.approx(error, rel=0.1)
