"""The errors that real measurements have, and the ways in which they mislead."""

import numpy as np
import pytest
from scipy import stats

import noansatz as na

X = np.linspace(0, 5, 30)


def truth(x):
    return np.sin(x) + 2


def noisy(x=X, error=0.1, seed=0):
    return np.random.default_rng(seed).normal(truth(x), error)


@pytest.fixture(scope="module")
def plain():
    return na.fit(na.Data(X, noisy(), error=0.1))


def assert_same_band(values, errors, fit):
    np.testing.assert_array_less(abs(values - fit(X)), 0.35 * fit.std(X))
    np.testing.assert_allclose(errors, fit.std(X), rtol=0.25)


def test_the_default_fit_finds_the_curve_and_says_that_all_is_well(plain):
    assert np.all(abs(plain(X) - truth(X)) < 3.5 * plain.std(X))
    assert np.all(plain.std(X) < 0.1)
    assert plain.verdict.warnings == ()
    assert plain.verdict.figures["converged"]
    assert 3 < plain.verdict.effective_parameters < 10


def test_a_seed_gives_one_result_on_any_number_of_workers(plain):
    data = na.Data(X, noisy(), error=0.1)
    np.testing.assert_array_equal(na.fit(data, workers=1).samples(X), plain.samples(X))
    assert not np.array_equal(na.fit(data, seed=1).samples(X), plain.samples(X))


@pytest.mark.parametrize(
    ("shift", "x_unit", "y_unit"), [(0, 1e3, 1e-38), (0, 1e-9, -1e30), (1e9, 1, 1)]
)
def test_units_and_time_stamps_do_not_matter(plain, shift, x_unit, y_unit):
    x = X * x_unit + shift
    fit = na.fit(na.Data(x, noisy() * y_unit, error=0.1 * abs(y_unit)))
    if shift:
        assert np.mean((fit(x) - truth(X)) ** 2) < 1.5 * np.mean((plain(X) - truth(X)) ** 2)
    else:
        assert_same_band(fit(x) / y_unit, fit.std(x) / abs(y_unit), plain)


def test_unsorted_repeated_and_split_data_are_ordinary(plain):
    order = np.random.default_rng(1).permutation(len(X))
    half = na.Data(X[order], noisy()[order], error=0.1 * np.sqrt(2))
    fit = na.fit([half, half])
    assert_same_band(fit(X), fit.std(X), plain)


def test_given_errors_are_never_rescaled(plain):
    fit = na.fit(na.Data(X, noisy(), error=1.0))
    assert np.all(fit.std(X) > 3 * plain.std(X))
    assert "implausibly low" in fit.verdict.warnings[0]
    assert "percentages" in fit.verdict.warnings[0]


def test_variances_given_as_errors_are_called_implausible():
    fit = na.fit(na.Data(X, noisy(), error=0.01), method=na.Posterior(patience=0.05))
    assert any("implausibly high" in w and "variances" in w for w in fit.verdict.warnings)


def test_a_large_offset_does_not_matter(plain):
    fit = na.fit(na.Data(X, noisy() + 1e12, error=0.1))
    assert_same_band(fit(X) - 1e12, fit.std(X), plain)
    assert fit.verdict.warnings == ()
    assert not str(fit.at(1.0)).endswith("± 0")


def test_negative_data_for_a_positive_function_are_named():
    fit = na.fit(na.Data(X, noisy() - 2, error=0.1), positive=True)
    assert any("far below zero" in warning for warning in fit.verdict.warnings)


def test_a_tiny_error_pins_the_curve():
    error, y = np.where(np.arange(30) == 10, 1e-10, 0.1), noisy()
    fit = na.fit(na.Data(X, y, error=error))
    assert fit(X[10]) == pytest.approx(y[10], abs=2e-11)
    assert fit.std(X[10]) == pytest.approx(1e-10, rel=0.15)
    assert fit.chi2 < 45


def test_flat_data_and_a_single_point_get_honest_bands():
    flat = na.fit(na.Data([1, 2, 3], [0, 0, 0], error=0.1))
    assert abs(flat(2.0)) < 0.01
    assert 0.1 / np.sqrt(3) * 0.9 < flat.std(2.0) < 0.1
    single = na.fit(na.Data([1], [5], error=0.1))
    assert (single(1.0), single.std(1.0)) == pytest.approx((5, 0.1), abs=0.01)
    assert np.diff(single.interval(2.0, 0.95)) > 5


@pytest.mark.parametrize("sigmas", [8, 30])
def test_an_outlier_is_named(sigmas):
    y = noisy()
    y[12] = truth(X[12]) + 0.1 * sigmas
    fit = na.fit(na.Data(X, y, error=0.1))
    assert [outlier.row for outlier in fit.verdict.sets[0].outliers] == [13]
    assert "row 13" in str(fit)


def test_experiments_that_disagree_are_named_and_a_normalisation_reconciles_them():
    sets = {"Ada": noisy(), "Bohr": 1.15 * noisy(seed=1)}
    fit = na.fit([na.Data(X, y, error=0.1, name=name) for name, y in sets.items()])
    (warning,) = (w for w in fit.verdict.warnings if "tension" in w)
    assert "Ada" in warning and "Bohr" in warning
    fit = na.fit([na.Data(X, y, 0.1, name=name, normalisation=0.1) for name, y in sets.items()])
    first, second = (1 + 0.1 * shift.value for shift in fit.verdict.shifts)
    assert second / first == pytest.approx(1.15, abs=0.04)
    assert fit.verdict.warnings == ()


def test_a_normalisation_scales_the_prediction():
    fit = na.fit(na.Data([1, 1], [1.5, 1.0], error=[0.15, 0.1], normalisation=0.2))
    assert 1.15 < fit(1.0) < 1.32


def test_a_shared_systematic_equals_its_covariance():
    shifts, y = 0.1 * X, noisy()
    halves = [na.Data(X[k::2], y[k::2], 0.1, systematics={"tilt": shifts[k::2]}) for k in (0, 1)]
    covariance = 0.01 * np.eye(30) + np.outer(shifts, shifts)
    named, whole = na.fit(halves), na.fit(na.Data(X, y, covariance=covariance))
    assert_same_band(named(X), named.std(X), whole)
    misfit = named(X) - y
    assert named.chi2 == pytest.approx(misfit @ np.linalg.solve(covariance, misfit))


def test_asymmetric_errors_follow_the_recorded_rule():
    fit = na.fit(na.Data([1], [1.0], error=na.Asymmetric(0.3, 0.1)))
    assert np.mean(fit.samples(1.0) > 1) == pytest.approx(0.75, abs=0.04)
    assert fit(1.0) == pytest.approx(1 + 0.2 * np.sqrt(2 / np.pi), abs=0.025)
    assert "Asymmetric errors" in str(fit)


def test_many_asymmetric_points_give_the_exact_posterior():
    y, grid = np.random.default_rng(0).normal(1, 0.2, 100), np.linspace(0.9, 1.3, 2001)
    level = na.Parameter("level", prior=(1, 1))
    fit = na.fit(na.Observation(level * np.ones(100), na.Data(y=y, error=na.Asymmetric(0.3, 0.1))))
    misses = grid[:, None] - y
    chi2 = np.sum((misses / np.where(misses > 0, 0.3, 0.1)) ** 2, axis=1) + (grid - 1) ** 2
    density = np.exp((chi2.min() - chi2) / 2)
    mean = np.average(grid, weights=density)
    std = np.sqrt(np.average((grid - mean) ** 2, weights=density))
    assert fit[level].value == pytest.approx(mean, abs=0.1 * std)
    assert fit[level].std == pytest.approx(std, rel=0.06)


def test_errors_in_x_count_by_the_slope():
    x = np.random.default_rng(3).normal(X, 0.1)
    fit = na.fit(na.Data(x, np.random.default_rng(4).normal(3 * X, 0.05), 0.05, x_error=0.1))
    np.testing.assert_allclose(np.median(fit.verdict.sets[0].errors), np.hypot(0.05, 0.3), rtol=0.1)
    assert abs(fit(2.5) - 7.5) < 3 * fit.std(2.5) < 0.3


def test_bins_are_averages():
    edges = np.arange(0, 13, 2.0)
    averages = -np.diff(np.exp(-edges)) / 2
    fit = na.fit(na.Data(y=averages, bins=edges, error=0.005 * averages))
    assert fit.integral(0, 2).value / 2 == pytest.approx(0.432, abs=0.004)
    assert fit(3.0) == pytest.approx(np.exp(-3), rel=0.05)


def test_few_counts_give_no_bias():
    counts = np.random.default_rng(5).poisson(3, 200)
    fit = na.fit(na.Data(counts=counts, bins=np.arange(201.0)))
    total = fit.integral(0, 200)
    assert (counts == 0).any()
    assert total.value == pytest.approx(counts.sum(), abs=0.25 * total.std)
    assert total.std == pytest.approx(np.sqrt(counts.sum()), rel=0.15)
    assert fit.verdict.warnings == ()


def test_empty_tails_are_positive_and_plausible():
    edges = np.linspace(-10, 10, 61)
    counts = np.histogram(np.random.default_rng(6).normal(size=1000), edges)[0]
    fit = na.fit(na.Data(counts=counts, bins=edges))
    assert fit.samples(edges).min() >= 0
    assert fit(0.0) == pytest.approx(1000 * stats.norm.pdf(0), abs=3 * fit.std(0.0))
    assert not any("implausibly" in warning for warning in fit.verdict.warnings)


def test_chains_agree_where_most_bins_are_empty():
    edges = np.linspace(0, 25, 51)
    expected = 2000 * np.diff(stats.gamma.cdf(edges, 3, loc=3))
    for seed in range(6):
        counts = np.random.default_rng(seed).poisson(expected)
        fit = na.fit(na.Data(counts=counts, bins=edges), seed=seed)
        assert fit.solution.diagnostics.figures["converged"]
        total = fit.integral(0, 25)
        assert total.value == pytest.approx(counts.sum(), abs=0.5 * total.std)


def test_noise_is_inferred_where_it_varies():
    x = np.linspace(0, 5, 300)
    noise = 0.03 * 10 ** (x / 5)
    fit = na.fit(na.Data(x, noisy(x, noise)))
    np.testing.assert_allclose(fit.verdict.sets[0].errors, noise, rtol=0.4)
    assert fit.std(4.5) > 2.5 * fit.std(0.5)
    assert fit.verdict.probability is None
    assert "inferred" in str(fit)


def test_the_band_widens_in_a_gap_and_outside():
    x = np.r_[np.linspace(-4, -1, 12), np.linspace(1, 4, 12)]
    fit = na.fit(na.Data(x, np.random.default_rng(7).normal(2 * x**2 + 2, 0.5), error=0.5))
    among = fit.std(x).mean()
    assert fit.std(0.0) > 1.3 * among
    assert min(fit.std([-6, 6])) > 10 * among
    np.testing.assert_array_equal(fit.verdict.support["f"], [[-4], [4]])


@pytest.mark.parametrize("error", [0.1, None])
def test_many_points_resolve_a_narrow_peak(error):
    random = np.random.default_rng(8)
    x = random.uniform(0, 5, 40_000)

    def peaked(x):
        return truth(x) + 0.2 * np.exp(-(((x - 2) / 0.01) ** 2))

    y = random.normal(peaked(x), 0.1)
    fit = na.fit(na.Data(x, y, error=error))
    where = np.array([0.5, 1.99, 2, 2.01, 4])
    assert np.all(abs(fit(where) - peaked(where)) < 4 * fit.std(where))
    assert fit.std(0.5) < 0.003
    np.testing.assert_allclose(fit.verdict.sets[0].errors, 0.1, rtol=0.03)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (na.Data([1, 2], [1, 2]), {}, "noise cannot be inferred from 2 points"),
        (na.Data(counts=[0, 0], bins=[0, 1, 2]), {}, "every count is zero"),
        (na.Data(X, noisy(), 0.1), {"positive": True, "fix": {0: 0}}, "cannot be fixed at zero"),
        (na.Data(X, noisy(), 0.1), {"factor": 1 / na.x}, "row 1: the prediction is not finite"),
        (na.Data(X, noisy(), 0.1), {"factor": na.x, "fix": {0: 1}}, "cannot all hold"),
        (na.Data(X, X, 1e-12), {}, "cannot resolve less than 1e-09"),
        (na.Data(X, np.exp(40 * X), 0.1 * np.exp(40 * X)), {}, "over 60 decades"),
        (na.Data(X, 1e-300 * noisy(), 1e-301), {}, "change the units"),
        (na.Data(X, noisy(), 0.1), {"fixed": {0: 1}}, "Did you mean 'fix'"),
    ],
)
def test_what_cannot_be_fitted_is_refused(data, options, message):
    with pytest.raises(na.InputError, match=message):
        na.fit(data, **options)


@pytest.mark.parametrize("binned", [False, True])
def test_many_correlated_points_resolve_a_narrow_peak(binned):
    def peaked(x):
        return truth(x) + np.exp(-0.5 * ((x - 2) / 0.03) ** 2)

    random, edges = np.random.default_rng(0), np.linspace(0, 5, 401)
    order = random.permutation(400)
    bins = np.column_stack([edges[:-1], edges[1:]])[order]
    x = bins.mean(axis=1)
    covariance = 0.02**2 * np.eye(400) + 0.3**2 * np.exp(-0.5 * (x[:, None] - x) ** 2)
    exact = peaked(x + 0.0125 * binned * np.linspace(-0.495, 0.495, 100)[:, None]).mean(axis=0)
    y = exact + np.linalg.cholesky(covariance) @ random.standard_normal(400)
    fit = na.fit(na.Data(y=y, covariance=covariance, **{"bins": bins} if binned else {"x": x}))
    height = fit.propagate(lambda f: f(2.0) - f(2.15))
    assert fit.verdict.probability > 0.001
    assert abs(height.value - (peaked(2) - peaked(2.15))) < 3 * height.std
    # The correlated error alone tilts the curve by this much over that distance.
    assert height.std < 1.1 * 0.3 * 0.15


def test_a_candidate_that_overflows_leaves_the_other_units_alone():
    x = np.linspace(0.03, 0.3, 6)
    correlation = 0.3 * np.exp(-18 * abs(x[:, None] - x)) + 0.7 * np.eye(6)
    data = na.Data(x, 0.13 + 0.14 * x, error=0.0015, correlation=correlation)
    for seed in range(6):
        fit = na.fit(data, seed=seed, workers=1)
        assert fit.verdict.figures["converged"]
        assert fit(0.15) == pytest.approx(0.151, abs=0.001)
