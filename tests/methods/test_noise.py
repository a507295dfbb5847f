"""Noise that is not simply a Gaussian error of y."""

import numpy as np
import pytest

import noansatz as na
from noansatz.methods.rounded import half_step
from noansatz.model.dilution import expected_x


@pytest.mark.parametrize("method", ["posterior", "gaussian"])
@pytest.mark.parametrize("law", ["normal", "uniform"])
def test_errors_in_x_do_not_flatten_a_line(method, law):
    random = np.random.default_rng(0)
    true_x = random.normal(0, 1, 1000) if law == "normal" else random.uniform(-1.7, 1.7, 1000)
    data = na.Data(random.normal(true_x, 0.3), random.normal(2 * true_x, 0.2), 0.2, x_error=0.3)
    fit = na.fit(data, method=method)
    assert np.polyfit(data.x, data.y, 1)[0] < 1.9
    assert (fit(1.2) - fit(-1.2)) / 2.4 == pytest.approx(2, abs=0.07)
    np.testing.assert_array_equal(fit.solution.problem.observations[0].data.x, data.x)


@pytest.mark.parametrize(
    "x", [np.delete(np.linspace(0, 1, 30), 7), np.geomspace(1, 9, 8).round(2).repeat(3)[1:]]
)
def test_x_on_a_grid_was_set_and_stays(x):
    np.testing.assert_array_equal(expected_x(x, np.full(len(x), 0.2)), x)


def test_expected_x_is_nearer_the_truth_in_clusters_and_no_further_for_relative_errors():
    random = np.random.default_rng(0)
    for true_x, size, most in [
        (np.arange(8.0).repeat(10), lambda x: np.full(len(x), 0.1), 0.5),
        (10 ** random.uniform(0, 2, 200), lambda x: 0.1 * x, 1.1),
    ]:
        x = random.normal(true_x, size(true_x))
        new, old = (np.sum(((at - true_x) / size(x)) ** 2) for at in (expected_x(x, size(x)), x))
        assert new < most * old


def test_digitised_x_raises_no_alarm_and_is_saved(tmp_path):
    random = np.random.default_rng(0)
    true_x = random.normal(0, 1, 400)
    x = np.round(2 * random.normal(true_x, 0.4)) / 2
    fit = na.fit(na.Data(x, random.normal(2 * true_x, 0.2), 0.2, x_error=0.425))
    assert not fit.verdict.warnings
    fit.save(tmp_path / "a.fit")
    assert na.load(tmp_path / "a.fit").chi2 == fit.chi2


def test_a_step_is_found_through_conversions_but_not_in_a_plateau():
    readings, tare = np.arange(60.0, 70).repeat(5), np.arange(50) / 10
    assert half_step(np.round((readings - 32) / 1.8, 1)) == pytest.approx(0.25)
    assert half_step((readings / 10 + tare) - tare) == pytest.approx(0.05)
    assert half_step(np.clip(np.arange(-20.0, 30), 0, 10)) == 0


@pytest.mark.parametrize("method", ["posterior", "gaussian"])
def test_rounded_readings_are_no_staircase(method):
    x = np.linspace(0, 10, 100)
    truth = 20 + 5 * np.exp(-x / 3)
    fit = na.fit(na.Data(x, np.round(truth)), method=method)
    assert np.mean(abs(fit(x) - truth) < 2 * fit.std(x)) > 0.7


def test_the_gaussian_method_keeps_some_noise_among_few_points():
    x = np.linspace(0.1, 3, 10)
    for seed in range(10):
        y = np.random.default_rng(seed).normal(2 + np.sin(x), 0.005)
        assert na.fit(na.Data(x, y), method="gaussian").verdict.sets[0].errors[0] > 0.0005


def test_sets_of_few_counts_are_not_in_tension():
    x, random = np.linspace(0, 10, 100), np.random.default_rng(0)
    fit = na.fit([na.Data(x, counts=random.poisson(0.6 * np.exp(-x / 8))) for _ in range(2)])
    assert max(abs(one.offset) for one in fit.verdict.sets) < 2
