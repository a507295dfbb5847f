import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import autograd
import autograd.numpy as anp
import numpy as np
import pytest

import noansatz as na
from noansatz.methods.evidence import search
from noansatz.nucleon.datasets import dataset

GRID = np.linspace(0.1, 2.9, 9)


def truth(x):
    return 1 + np.sin(1.5 * x)


def noisy(values, error, seed=0):
    return values + error * np.random.default_rng(seed).standard_normal(len(values))


def table(count=30, error=0.05, **more):
    x = np.linspace(0, 3, count)
    return na.Data(x, noisy(truth(x), error), error, **more)


def fitted(data, options=None, **keywords):
    method = na.Evidence(**{"hidden": range(1, 5), "starts": 48, **(options or {})})
    return na.fit(data, method=method, **{"workers": 1, **keywords})


def record(fit):
    return fit.solution.diagnostics.record


def assert_covers(curve, expected=truth, widest=0.1):
    assert np.all(abs(curve(GRID) - expected(GRID)) < 3.5 * curve.std(GRID))
    assert np.all(curve.std(GRID) < widest)


def assert_same(one, other, tolerance=0.01):
    assert np.all(abs(one(GRID) - other(GRID)) < tolerance * one.std(GRID))
    np.testing.assert_allclose(one.std(GRID), other.std(GRID), rtol=tolerance)


def test_the_covariance_is_equation_32():
    data = table()
    fit = fitted(data, {"rescale": False})
    best = record(fit).chosen

    def network(w, x):
        return anp.dot(1 / (1 + anp.exp(-anp.outer(x, w[0:-1:3]) - w[1:-1:3])), w[2:-1:3]) + w[-1]

    def error(w):
        pulls = (network(w, data.x) - data.y) / data.error
        return (anp.sum(pulls**2) + anp.sum(best.alphas * w**2)) / 2

    slopes = autograd.jacobian(network)(best.weights, GRID)
    expected = slopes @ np.linalg.solve(autograd.hessian(error)(best.weights), slopes.T)
    np.testing.assert_allclose(fit(GRID), network(best.weights, GRID), rtol=1e-12)
    np.testing.assert_allclose(fit.covariance(GRID), expected, atol=1e-10)


def test_the_best_network_has_the_highest_evidence_of_the_ten_lowest_errors():
    for size in record(fitted(table())).sizes:
        assert len(size.shortlist) == 10
        assert size.errors[size.shortlist].max() <= np.sort(size.errors)[9] + 1e-12
        assert size.log_evidence == size.log_evidences[size.shortlist].max()
        assert size.course[0, 2] == 1e-3
        assert size.course[-1, 2] == pytest.approx(size.alphas[0], rel=0.01)


@pytest.mark.parametrize("options", [{}, {"activation": "tanh"}, {"prior": "three"}])
def test_curve_and_derivative_cover_the_truth(options):
    fit = fitted(table(), options)
    assert_covers(fit, widest=0.05)
    assert_covers(fit.derivative(), lambda x: 1.5 * np.cos(1.5 * x), widest=0.4)


def test_samples_of_an_oversized_network_agree_with_the_band():
    fit = fitted(table(), {"hidden": 8})
    np.testing.assert_allclose(fit.samples(GRID).std(axis=0), fit.std(GRID), rtol=0.1)


def test_the_average_over_sizes_is_their_mixture():
    mixture = fitted(table(), {"average": True})
    shares = record(mixture).probabilities
    assert np.sort(shares)[-2] > 0.01
    parts = [fitted(table(), {"hidden": size}) for size in range(1, 5)]
    mean = shares @ [part(GRID) for part in parts]
    variance = shares @ [part.std(GRID) ** 2 + (part(GRID) - mean) ** 2 for part in parts]
    np.testing.assert_allclose(mixture(GRID), mean, rtol=1e-4)
    np.testing.assert_allclose(mixture.std(GRID) ** 2, variance, rtol=1e-2)


@pytest.mark.parametrize(("shift", "x_unit", "y_unit"), [(0, 1000, 1e-38), (1e9, 1, 1)])
def test_units_do_not_matter(shift, x_unit, y_unit):
    data = table()
    plain = fitted(data)
    other = fitted(na.Data(shift + data.x * x_unit, data.y * y_unit, data.error * y_unit))
    np.testing.assert_allclose(other(shift + GRID * x_unit) / y_unit, plain(GRID), atol=2e-4)
    np.testing.assert_allclose(other.std(shift + GRID * x_unit) / y_unit, plain.std(GRID), 0.01)


def test_results_depend_on_the_seed_and_not_on_the_workers():
    one, two = (fitted(table(), {"starts": 300, "hidden": [1, 2]}, workers=n) for n in (1, 2))
    np.testing.assert_array_equal(one.samples(GRID), two.samples(GRID))
    other = fitted(table(), {"starts": 300, "hidden": [1, 2]}, seed=1)
    assert not np.array_equal(record(one).chosen.errors, record(other).chosen.errors)


@pytest.mark.slow
def test_other_processes_give_the_same_result():
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        there = fitted(table(), executor=pool)
    np.testing.assert_array_equal(there.samples(GRID), fitted(table()).samples(GRID))


@pytest.mark.parametrize("rescale", [True, False])
@pytest.mark.parametrize("y", [[0.0, 0.0, 0.0], [0.3]])
def test_data_without_structure_keep_an_honest_band(y, rescale):
    fit = fitted(na.Data(np.arange(len(y)), y, 0.1), {"rescale": rescale})
    assert fit(0.0) == pytest.approx(y[0], abs=0.1)
    assert 0.6 < fit.std(0.0) / (0.1 / np.sqrt(len(y))) < 1.5


def test_constraints_hold_in_every_sample():
    f = na.Function(fix={0: 1})
    area = 3 + (1 - np.cos(4.5)) / 1.5
    conditions = [na.Exactly(f.derivative()(0), 1.5), na.Exactly(f.integral(0, 3), area)]
    fit = fitted(na.Observation(f, table()), {"average": True}, constraints=conditions)
    np.testing.assert_allclose(fit.samples(0.0), 1, atol=1e-9)
    np.testing.assert_allclose(fit.derivative().samples(0.0), 1.5, atol=1e-5)
    np.testing.assert_allclose(fit.integral(0, 3).samples, area, atol=1e-6)
    assert_covers(fit)


def test_contradictory_constraints_are_refused():
    f = na.Function(fix={0: 1})
    with pytest.raises(na.InputError, match="contradict"):
        fitted(na.Observation(f, table()), constraints=na.Exactly(f(0), 2))


def test_a_tiny_error_acts_like_a_fixed_value():
    data = table()
    fit = fitted(na.Data(data.x, data.y, np.where(np.arange(30) == 7, 1e-10, 0.05)))
    assert fit(data.x[7]) == pytest.approx(data.y[7], abs=1e-10)
    assert fit.std(data.x[7]) == pytest.approx(1e-10, rel=0.01)
    assert fit.chi2 < 60


def test_a_systematic_is_the_same_as_its_covariance():
    shifts = 0.05 * np.linspace(0, 3, 30)
    named = table(systematics={"tilt": shifts})
    fit = fitted(named)
    assert_same(fit, fitted(na.Data(named.x, named.y, covariance=named.covariance)))
    assert fit.std(2.9) > 3 * fitted(table()).std(2.9)


@pytest.mark.parametrize("smallest", [0.05, 1e-7])
def test_systematics_of_many_points_with_a_fixed_value_and_a_precise_point(smallest):
    plain = table(200)
    error = np.where(np.isin(np.arange(200), [70, 130]), smallest, 0.05)
    y = np.where(error < 0.05, truth(plain.x), plain.y)
    named = na.Data(plain.x, y, error, systematics={"tilt": 0.02 * plain.x})
    fit = fitted(named, {"hidden": 2}, fix={0: 1})
    whole = na.Data(named.x, named.y, covariance=named.covariance)
    assert_same(fit, fitted(whole, {"hidden": 2}, fix={0: 1}), tolerance=0.05)


def test_a_parameter_is_fitted_with_its_correlation():
    f, offset, data = na.Function(), na.Parameter("offset", prior=(0, 1)), table()
    raised = na.Data(data.x, noisy(truth(data.x) + 0.4, 0.05, seed=1), 0.05)
    fit = fitted([na.Observation(f, data), na.Observation(f + offset, raised)])
    assert fit[offset].value == pytest.approx(np.mean(raised.y - data.y), abs=1e-3)
    assert fit[offset].std == pytest.approx(0.05 * np.sqrt(2 / 30), rel=0.01)
    assert fit.predict(f(1.5) + offset).std == pytest.approx(fit.std(1.5), rel=0.01)


def test_a_normalisation_scales_the_prediction():
    data = na.Data([1, 1], [1.5, 1.0], [0.15, 0.10], normalisation=0.2)
    assert 1.1 < fitted(data)(1.0) < 1.3


def test_bins_are_averages():
    edges = np.linspace(0, 3, 7)
    averages = -np.diff(np.exp(-2 * edges)) / 2 / np.diff(edges)
    fit = fitted(na.Data(y=averages, bins=edges, error=1e-3))
    assert fit.integral(0, 0.5).value / 0.5 == pytest.approx(averages[0], abs=2e-3)
    assert fit(0.25) == pytest.approx(np.exp(-0.5), abs=0.01)


def test_an_operator_is_inverted():
    grid, f = np.linspace(0, 3, 200), na.Function()
    blur = np.exp(-((np.linspace(0, 3, 40)[:, None] - grid) ** 2) / 0.2)
    blur *= 1e3 / blur.sum(axis=1, keepdims=True)
    data = na.Data(y=noisy(blur @ truth(grid), 10.0), error=10.0)
    assert_covers(fitted(na.Observation(blur @ f(grid), data)))


def test_factor_and_baseline():
    def whole(x):
        return 5 * x + np.exp(-3 * x) * truth(x)

    x = np.linspace(0, 3, 30)
    data = na.Data(x, noisy(whole(x), 0.05 * np.exp(-3 * x)), 0.05 * np.exp(-3 * x))
    fit = fitted(data, factor=np.exp(-3 * na.x), baseline=5 * na.x)
    assert_covers(fit, whole)
    assert fit.std(2.9) < 1e-5


@pytest.mark.parametrize("width", [0.5, 0.02])
def test_many_points_give_the_fit_of_the_full_search(width, monkeypatch):
    x = np.linspace(0, 3, 600)
    data = na.Data(x, noisy(np.tanh((x - 1.3) / width) + x**2 / 9, 0.02), 0.02)
    quick = fitted(data, {"hidden": [2, 3]})
    monkeypatch.setattr(search, "coarsened", lambda misfit, *_: misfit)
    assert_same(quick, fitted(data, {"hidden": [2, 3]}), tolerance=0.05)


def test_a_coarse_search_finds_its_minimum_about_as_often_as_the_full_one(monkeypatch):
    def times_found():
        fit = fitted(dataset("gmn_2009"), {"hidden": 3, "starts": 1000}, fix={0: 1})
        return record(fit).chosen.times_found

    quick = times_found()
    monkeypatch.setattr(search, "coarsened", lambda misfit, *_: misfit)
    assert 0.5 < quick / times_found() < 2


def test_a_narrow_peak_is_found_by_many_starts():
    x = np.linspace(0.2, 5, 30)
    data = na.Data(x, noisy(np.exp(-x / 3) + 0.2 * np.exp(-4 * (x - 2) ** 2), 0.02), 0.02)
    # Two units can make the peak, or miss it and end with an error of 31.
    assert np.mean(record(fitted(data, {"hidden": 2, "starts": 400})).chosen.errors < 25) > 0.03


def test_the_verdict_says_when_the_search_is_not_to_be_trusted():
    assert not fitted(table()).verdict.warnings
    assert "too few to trust" in fitted(table(), {"starts": 3}).verdict.warnings[0]
    assert "still rising" in fitted(table(), {"hidden": [1, 2]}).verdict.warnings[0]


def refused():
    x, y = np.arange(1.0, 5), np.ones(4)
    f, g, data = na.Function(), na.Function("g"), na.Data(x, y, 0.1)
    c = na.Parameter("c", prior=(0, 1))
    return {
        "Poisson counts": (na.Data(x, counts=y), {}),
        "without errors": (na.Data(x, y), {}),
        "asymmetric errors": (na.Data(x, y, na.Asymmetric(0.1, 0.2)), {}),
        "errors in x": (na.Data(x, y, 0.1, x_error=0.1), {}),
        "several columns": (na.Data(np.c_[x, x], y, 0.1), {}),
        "positive=True": (data, {"positive": True}),
        "x_scale='log'": (data, {"x_scale": "log"}),
        "several functions": (na.Observation(f + g, data), {}),
        "without a Function": (na.Observation(c, data), {}),
        "prediction that is not linear": (na.Observation(f * f, data), {}),
        "constraint that is not": (
            na.Observation(f, data),
            {"constraints": na.Exactly(f(0) * f(1), 1)},
        ),
        "holds a Parameter": (na.Observation(f, data), {"constraints": na.Exactly(f(0) + c, 1)}),
    }


@pytest.mark.parametrize("name", refused())
def test_what_it_cannot_do_is_refused_by_name(name):
    data, keywords = refused()[name]
    with pytest.raises(na.InputError, match=name):
        fitted(data, **keywords)


@pytest.mark.parametrize(
    "options",
    [
        {"hidden": []},
        {"hidden": [0, 1]},
        {"hidden": 2.5},
        {"starts": 0},
        {"iterations": -1},
        {"optimiser": "adam"},
        {"activation": "relu"},
        {"prior": 3},
        {"initial_alpha": 0},
        {"eigenvalue_cut": "small"},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(na.InputError, match=next(iter(options))):
        na.Evidence(**options)


def test_options_and_finished_fits_do_not_import_numba():
    fit = fitted(table())
    script = (
        "import pickle, sys, noansatz as na; na.Evidence()\n"
        "core = pickle.load(sys.stdin.buffer)\n"
        "import numpy as np; print(core.evaluate(np.ones((1, 1)))[0, 0])\n"
        "assert not {'numba', 'matplotlib'} & set(sys.modules)"
    )
    given = pickle.dumps(fit.distribution.cores["f"])
    run = subprocess.run([sys.executable, "-c", script], input=given, capture_output=True)
    assert run.returncode == 0, run.stderr
    assert float(run.stdout) == pytest.approx(fit(1.0))


@pytest.mark.parametrize(
    "option",
    [{"hidden": range(1, 10**9)}, {"starts": 10**9}, {"rescale": "no"}, {"prior": np.ones(2)}],
)
def test_absurd_options_are_refused_at_once(option):
    with pytest.raises(na.InputError, match=next(iter(option))):
        na.Evidence(**option)
