import argparse
import json

import numpy as np
import pytest

import noansatz as na
from noansatz.api.fitting import as_problem
from noansatz.api.truths import given_truth
from noansatz.cli.closure import register
from noansatz.model.pseudodata import pseudo_problem

X = np.linspace(0, 2, 15)
DATA = na.Data(X, np.exp(-X), error=0.05)


def line():
    a, b = na.Parameter("a", prior=(0, 100)), na.Parameter("b", prior=(0, 100))
    return na.Observation(a + b * na.x, DATA)


def copies(data, truth, count=4000):
    problem, random = as_problem(data, (), {}), np.random.default_rng(0)
    known = given_truth(problem, truth)
    drawn = (pseudo_problem(problem, known, random).observations for _ in range(count))
    return np.array([np.concatenate([one.data.y for one in sets]) for sets in drawn])


def test_copies_carry_correlations_shared_systematics_and_normalisations():
    first = na.Data([0, 1], [0, 0], covariance=[[1, 0.6], [0.6, 1]], systematics={"s": [1, -1]})
    second = na.Data([2], [0], error=0.5, systematics={"s": 2}, normalisation=0.1)
    y = copies([first, second], lambda x: 10 * x)
    np.testing.assert_allclose(y.mean(axis=0), [0, 10, 20], atol=0.15)
    expected = [[2, -0.4, 2], [-0.4, 2, -2], [2, -2, 8.25]]
    np.testing.assert_allclose(np.cov(y.T), expected, rtol=0.07, atol=0.1)


def test_copies_of_counts_asymmetric_errors_and_errors_in_x():
    counts = copies(na.Data(counts=[0], bins=[0, 2], exposure=3), lambda x: x, 1000) * 6
    assert (counts.mean(), counts.var()) == pytest.approx((6, 6), rel=0.12)
    y = copies(na.Data([0], [0], error=na.Asymmetric(0.3, 0.1)), lambda x: 0 * x)
    assert np.mean(y < 0) == pytest.approx(0.75, abs=0.03)
    assert np.sqrt(np.mean(y[y < 0] ** 2)) == pytest.approx(0.3, rel=0.05)
    y = copies(na.Data([1], [0], error=0.3, x_error=0.2), lambda x: 2 * x, 1000)
    assert y.std() == pytest.approx(0.5, rel=0.08)


def test_an_exact_method_is_found_right_within_the_quoted_errors():
    outcome = na.closure(line(), {"a": 1, "b": -2}, method="gaussian", trials=200, workers=1)
    one = outcome["predictions"]
    ideals = {"coverage68": 0.6827, "coverage95": 0.95, "mean_pull": 0, "bias_to_variance": 1}
    for name, ideal in ideals.items():
        value, error = getattr(one, name)
        assert abs(value - ideal) < 3 * error < 0.2
    assert outcome.chi2.mean() == pytest.approx(13, abs=1.1)
    assert not outcome.warnings and "bands are right" in str(outcome)


def test_a_prior_that_cannot_follow_the_truth_is_caught(tmp_path):
    stiff = na.Gaussian("rbf", amplitude=1, length=5)
    outcome = na.closure(DATA, lambda x: np.sin(5 * x), method=stiff, trials=10)
    assert outcome["f"].coverage95.value < 0.5
    assert "f: the band is too narrow" in str(outcome)
    assert len(outcome.plot(tmp_path / "closure.png").axes) == 3
    assert (tmp_path / "closure.png").stat().st_size > 10_000


def test_by_default_each_trial_has_another_sample_of_the_fit_as_its_truth():
    outcome = na.closure(DATA, method="gaussian", trials=8, fix={0: 1})
    assert outcome["f"].x.min() > 0, "the fixed point has no band to test"
    assert outcome["f"].truth.std(axis=0).min() > 1e-3
    assert abs(outcome["f"].truth - np.exp(-outcome["f"].x)).max() < 0.15


def test_the_levels_add_noise_to_the_data_and_then_to_the_replicas():
    method = na.Replicas(count=40)
    zero, one, two = (
        na.closure(line(), {"a": 1, "b": -2}, method=method, trials=3, level=n) for n in range(3)
    )
    assert zero.chi2.max() < 1e-6 and one.chi2.min() > 3
    np.testing.assert_allclose(two.chi2, one.chi2, atol=0.5)
    assert two["b"].std.mean() == pytest.approx(0.05 / np.sqrt(15 * X.var()), rel=0.25)
    assert one["b"].std.max() < 0.01 * two["b"].std.min()


def test_data_without_errors_take_the_noise_of_their_fit():
    y = np.sin(X) + 0.05 * np.random.default_rng(0).standard_normal(15)
    outcome = na.closure(na.Data(X, y), np.sin, method="gaussian", trials=5)
    assert 0.005 < outcome["f"].std.mean() < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 3}, "0, 1 or 2"),
        ({"trials": 0}, "trials must be"),
        ({"truth": 3.0}, "needs a callable for 'f'"),
        ({"truth": {"g": np.sin}}, "unknown function"),
        ({"truth": lambda x: x[:2]}, "one value for each x"),
        ({"truth": np.sin, "fix": {0: 1}}, "misses a constraint"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(na.InputError, match=message):
        na.closure(DATA, method="gaussian", **options)


def test_the_command(tmp_path, capsys):
    np.savetxt(tmp_path / "d.csv", np.c_[X, DATA.y, DATA.error], delimiter=",", header="x,y,error")
    words = ["closure", str(tmp_path / "d.csv"), "--method", "gaussian", "--trials", "4"]
    words += ["--truth", "exp(-x)", "--json", "--plot", str(tmp_path / "c.pdf")]
    parser = argparse.ArgumentParser()
    register(parser.add_subparsers())
    arguments = parser.parse_args(words)
    arguments.run(arguments)
    facts = json.loads(capsys.readouterr().out)
    direct = na.closure(DATA, lambda x: np.exp(-x), method="gaussian", trials=4)
    assert (facts["points"], facts["trials"]) == (15, 4) and (tmp_path / "c.pdf").exists()
    assert facts["chi2"] == pytest.approx(direct.chi2.mean())
