import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import noansatz as na
from noansatz import events as ev
from noansatz.events.judging.significance import asimov

SIMULATION = runpy.run_path(Path(__file__).parents[2] / "benchmarks/events_coverage.py")


def test_auc_with_ties_and_weights_is_scikit_learns(toy):
    events, weights = toy(500), np.random.default_rng(0).lognormal(size=500)
    scores = events.log_odds.round()
    expected = roc_auc_score(events.y, scores, sample_weight=weights)
    assert ev.Scores(scores, events.y, weights).auc().value == pytest.approx(expected)


def test_auc_keeps_signs_and_its_error_is_the_jackknifes(toy):
    events, w = toy(300), np.random.default_rng(0).choice([1, 2, -1.0], 300, p=[0.5, 0.4, 0.1])
    s, y = events.log_odds, events.y

    def by_pairs(w):
        return w[y] @ (s[y, None] > s[~y]) @ w[~y] / (w[y].sum() * w[~y].sum())

    left_out = [by_pairs(w * (np.arange(300) != i)) for i in range(300)]
    auc = ev.Scores(s, y, w).auc()
    assert auc.value == pytest.approx(by_pairs(w))
    assert auc.error == pytest.approx(np.std(left_out) * 300**0.5, rel=0.03)


def test_working_points_by_hand():
    scores = ev.Scores([1, 2, 3, 4, 2.5, 3.5, 5, 6], [0, 0, 0, 0, 1, 1, 1, 1])
    assert scores.efficiency(0.75).value == pytest.approx(0.75, abs=0.25)
    assert scores.efficiency(0.6).value == 0.75
    assert scores.rejection(0.6).value == 0.75
    assert scores.cut(0.6) == 3.5
    assert scores.misclassification(cut=3.2).value == 0.25
    assert ev.Scores([0, 0, 0, 0], [0, 0, 1, 1]).efficiency(0.9).value == pytest.approx(0.1)


def test_a_perfect_score_still_has_an_error():
    efficiency = ev.Scores(np.arange(100), np.arange(100) >= 50).efficiency(0.5)
    assert efficiency.value == pytest.approx(1) and efficiency.interval(0.95)[0] < 0.97


def test_only_figures_of_the_same_events_are_paired(toy):
    first, second = (ev.Scores(e.log_odds, e.y).auc() for e in (toy(100), toy(100, seed=1)))
    assert (first - first).p_value == 1
    with pytest.raises(na.InputError, match="same events"):
        first - second


def test_asimov_limits():
    assert asimov(10, 1e6) == pytest.approx(0.01, rel=1e-3)
    assert asimov(100, 1e4, systematic=0.02) == pytest.approx(100 / np.hypot(100, 200), rel=0.01)


@pytest.mark.parametrize(("repeats"), [150, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("weighting", ["lognormal", "negative", "by score"])
def test_intervals_cover(weighting, repeats):
    levels = np.array([0.683, 0.95])
    allowed = 0.02 + 3 * np.sqrt(levels * (1 - levels) / repeats)
    for name, shares in SIMULATION["coverage"](weighting, repeats).items():
        assert (abs(shares - levels) < allowed).all(), name


def test_unweighted_agreement_is_kolmogorov_smirnov():
    random = np.random.default_rng(1)
    first, second = random.normal(size=3000), random.normal(0.05, size=2000)
    ours, theirs = ev.agreement(first, second), stats.ks_2samp(first, second)
    assert ours.distance == pytest.approx(theirs.statistic, abs=0.003)
    assert ours.p_value == pytest.approx(theirs.pvalue, abs=0.06)


def test_agreement_sees_missing_values():
    values = np.random.default_rng(0).normal(size=1000)
    assert ev.agreement(values, np.r_[values, np.full(250, np.nan)]).distance == pytest.approx(0.2)


def test_residuals_in_bins_of_the_truth():
    random = np.random.default_rng(0)
    truth = random.uniform(1, 9, 20_000)
    predictions = truth * random.normal(1.02, 0.1, len(truth))
    for one in ev.Residuals(predictions, truth, relative=True).binned(4):
        assert abs(one.bias.value - 0.02) < 3 * one.bias.error
        assert abs(one.resolution.value - 0.1) < 3 * one.resolution.error
    low, high = ev.Residuals(predictions, truth).binned([1, 2, 8, 9])[::2]
    assert (low.resolution.value, high.resolution.value) == pytest.approx((0.153, 0.85), rel=0.05)


@pytest.fixture(scope="module")
def model(toy):
    return ev.Classifier("likelihood").fit(toy(4000).x, toy(4000).y)


def test_importance_ranks_the_inputs(model, toy):
    found = ev.importance(model, toy(3000, 1).x, toy(3000, 1).y)
    assert list(found) == ["x1", "x2", "x3"]
    assert found["x2"].p_value < 1e-6 and abs(found["x3"].value) < 0.003


def test_a_shift_moves_the_efficiencies_as_the_density_says(toy):
    train, test = toy(4000), toy(20_000, 1)
    model = ev.Classifier("fisher").fit(train.x[:, :1], train.y)
    effect = ev.shift_effect(model, test.x[:, :1], test.y, input=0, offset=0.1)
    expected = stats.norm.sf(stats.norm.ppf(0.9) - 0.1) - 0.1
    change = effect["background efficiency"]
    assert abs(change.value - expected) < 3 * change.error
    assert effect["AUC"].value == pytest.approx(0, abs=1e-9)


def test_data_against_simulation_sees_a_correlation_that_no_input_shows(model):
    simulation, data = np.random.default_rng(0).normal(size=(2, 2000, 3))
    assert ev.data_against_simulation(model, data, simulation).joint.interval(0.99)[0] < 0.5
    data[:, 2] = 0.6 * data[:, 0] + 0.8 * data[:, 2]
    check = ev.data_against_simulation(model, data, simulation)
    assert check.joint.interval(0.999)[0] > 0.6
    assert min(one.p_value for one in check.inputs.values()) > 0.01


def test_the_learning_curve_closes_its_gap(toy):
    curve = ev.learning_curve(ev.Classifier("knn"), toy(3000).x, toy(3000).y, sizes=[40, 2000])
    gaps = np.subtract(curve.test, curve.training)[:, 0]
    assert curve.best == 2000 and gaps[0] > gaps[1]
