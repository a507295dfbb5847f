"""Precise data with a far larger common error: the band must keep all of that error."""

import numpy as np
import pytest

import noansatz as na
from noansatz.methods.posterior import warm_up

X, PRECISION = np.linspace(0, 10, 50), 0.003


def truth(x):
    return 100 * np.exp(-0.7 * x) * (1 + 0.5 * np.exp(-((x - 5) ** 2)))


def measured(rows=slice(None), curve=truth, **sources):
    y = curve(X[rows]) * np.random.default_rng(0).normal(1, PRECISION, 50)[rows]
    return na.Data(X[rows], y, PRECISION * y, **sources)


def assert_relative_error(fit, size, pull=0.5):
    low, high = fit.at(2.5).interval(0.95)
    assert (high - low) / truth(2.5) == pytest.approx(2 * 1.96 * size, rel=0.15)
    assert fit(2.5) == pytest.approx(truth(2.5), rel=pull * size)
    assert fit.chi2 < 80


@pytest.mark.parametrize(
    ("sources", "options"),
    [
        ({"normalisation": 0.05}, {}),
        ({"normalisation": 0.05}, {"fix": {-20: 1}}),
        ({"systematics": {"flux": 0.05 * truth(X)}}, {}),
        ({"extra_covariance": 0.05**2 * np.outer(truth(X), truth(X))}, {}),
    ],
)
def test_each_form_of_a_common_error_is_kept(sources, options):
    fit = na.fit(measured(**sources), **options)
    # A shift that shrinks the curve makes it less precise, which a dozen weights favour by 12 × 5%.
    assert_relative_error(fit, 0.05, pull=0.5 if "normalisation" in sources else 0.5 + 12 * 0.05)
    assert len(fit.solution.distribution.parameters) == len(fit.solution.problem.nuisances)


@pytest.mark.parametrize("positive", [False, True])
def test_the_gaussian_method_does_not_shrink_the_curve(positive):
    fit = na.fit(measured(normalisation=0.1), method="gaussian", positive=positive)
    assert_relative_error(fit, 0.1, pull=0.2)


@pytest.mark.parametrize("method", ["posterior", "gaussian", "replicas", "evidence"])
def test_every_method_keeps_a_large_normalisation(method):
    y = np.random.default_rng(0).normal(5 + 4 * np.tanh(X - 5), 0.1)
    data = na.Data(X, y, 0.1, normalisation=0.2, systematics={"offset": 0.01})
    fit = na.fit(data, method=na.Evidence(average=True) if method == "evidence" else method)
    np.testing.assert_allclose(fit([0, 10]), [1, 9], rtol=0.1)
    np.testing.assert_allclose(fit.std([5, 10]), 0.2 * fit([5, 10]), rtol=0.2)
    assert fit.verdict.effective_parameters < 15
    assert not fit.verdict.warnings


def test_following_the_ridge_leaves_the_posterior_as_it_is(monkeypatch):
    """Where the ridge is so gentle that the chains can also do without."""
    y = truth(X) * np.random.default_rng(0).normal(1, 0.02, len(X))
    data, found = na.Data(X, y, 0.02 * y, systematics={"flux": 0.03 * truth(X)}), []
    for acceptance in (0, 2):
        monkeypatch.setattr(warm_up, "_STRAIGHT", acceptance)
        fit = na.fit(data, method=na.Posterior(samples=8000, effective_samples=4000))
        shifts = fit.solution.distribution.parameters["systematic flux"]
        found.append([shifts.mean(), shifts.std()])
    assert found[0] != found[1]
    assert found[0] == pytest.approx(found[1], abs=0.07)


@pytest.mark.parametrize("method", ["posterior", "gaussian"])
def test_normalisations_of_overlapping_sets_combine(method):
    early = measured(slice(0, None, 2), normalisation=0.15)
    late = measured(slice(1, None, 2), normalisation=0.08)
    assert_relative_error(na.fit([early, late], method=method), (0.15**-2 + 0.08**-2) ** -0.5)


def test_a_square_has_half_of_the_normalisation():
    data = measured(curve=lambda x: truth(x) ** 2, normalisation=0.1)
    assert_relative_error(na.fit(na.Observation(na.Function(positive=True) ** 2, data)), 0.05)


def test_a_parameter_that_scales_the_curve_keeps_its_prior():
    scale = na.Parameter("scale", prior=(1, 0.05))
    fit = na.fit(na.Observation(scale * na.Function(), measured()))
    assert_relative_error(fit, 0.05)
    assert fit[scale].std == pytest.approx(0.05, rel=0.1)


def test_a_normalised_fit_keeps_its_ratios_and_its_budget_when_saved(tmp_path):
    na.fit(measured(normalisation=0.1)).save(tmp_path / "kept.fit")
    fit = na.load(tmp_path / "kept.fit")
    assert_relative_error(fit, 0.1)
    first, second = fit.samples([1.0, 4.0]).T
    assert np.std(np.log(first / second)) < PRECISION
    np.testing.assert_allclose(fit.derivative()(2.5), (fit(2.501) - fit(2.499)) / 0.002, rtol=1e-3)
    budget = fit.error_budget(2.5)
    assert max(budget, key=budget.get).startswith("normalisation")
