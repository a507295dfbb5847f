"""Precise data on a combination of f and g tell little about g itself."""

import runpy
from operator import add, mul, truediv
from pathlib import Path

import numpy as np
import pytest

import noansatz as na
from noansatz.api.fitting import as_problem
from noansatz.methods.posterior import warm_up
from noansatz.methods.posterior.confounding import hidden_variations

SIMULATION = runpy.run_path(Path(__file__).parents[3] / "benchmarks/two_functions.py")
observations, trial, X = (SIMULATION[name] for name in ("observations", "trial", "X"))


def hidden(prediction, x, error):
    """With precise data on f + g besides."""
    f, g = na.Function("f"), na.Function("g")
    both = na.Observation(f + g, na.Data(X, 0 * X, 0.001))
    problem = as_problem([both, na.Observation(prediction(f, g), na.Data(x, 0 * x, error))], (), {})
    return hidden_variations(problem, np.sin(2 * np.concatenate(problem.layout.sites)[:, 0]))


def test_a_function_can_hide_as_much_as_its_own_data_allow():
    x = X[::5]
    both = np.r_[X, x]
    tilt = (x - both.mean()) / both.std()
    expected = 0.1 * np.sqrt(np.sum(tilt**2) / np.sum(tilt**4))
    assert hidden(lambda f, g: g, x, 0.1)[1] == pytest.approx(expected, rel=0.01)


def test_functions_that_the_data_tell_apart_hide_nothing():
    assert not hidden(lambda f, g: f - g, X + 0.05, 0.002)


def test_the_band_of_a_loosely_measured_term_covers():
    assert np.mean([trial(add, 0.3, seed)[1] for seed in range(10)]) > 0.8


@pytest.mark.parametrize("combine", [mul, truediv])
def test_a_loosely_measured_factor_keeps_its_size_and_the_verdict_is_clean(combine):
    observed, true_g = observations(combine, 0.3, seed=1)
    fit = na.fit(observed)
    assert np.mean(fit["g"](X) / true_g(X)) == pytest.approx(1, abs=3 * 0.3 / np.sqrt(12))
    assert np.mean(fit["g"].std(X) / true_g(X)) > 0.8 * 0.3 / np.sqrt(12)
    assert not fit.verdict.warnings


def test_the_verdict_is_of_the_mean_product_and_not_the_product_of_the_means():
    observed = observations(mul, 0.3, seed=1)[0]
    fit, errors = na.fit(observed), observed[0].data.error
    mean = fit.predict(observed[0].prediction)(X)
    assert abs((fit["f"](X) * fit["g"](X) - mean) / errors).max() > 1
    assert abs((fit.verdict.sets[0].prediction - mean) / errors).max() < 0.1


def test_following_the_ridge_leaves_the_posterior_as_it_is(monkeypatch):
    """On a ridge so wide that the chains can also do without."""
    observed, found = observations(mul, 0.1, seed=1, precise=0.015)[0], []
    for acceptance in (0, 2):
        monkeypatch.setattr(warm_up, "_STRAIGHT", acceptance)
        method = na.Posterior(samples=16_000, effective_samples=8000, patience=4)
        samples = na.fit(observed, method=method)["g"].samples(X[::5])
        found.append(np.quantile(samples, [0.05, 0.16, 0.5, 0.84, 0.95], axis=0))
    assert (found[0] != found[1]).all()
    assert (abs(found[0] - found[1]) < 0.15 * samples.std(axis=0)).all()
