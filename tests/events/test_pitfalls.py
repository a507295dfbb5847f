"""What goes wrong for people who classify events."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import noansatz as na
from noansatz import events as ev
from noansatz.events.judging.significance import asimov

SIMULATION = runpy.run_path(Path(__file__).parents[2] / "benchmarks/events_coverage.py")
QUICK_BOOSTING = ev.Boosting(rate=0.15)


@pytest.mark.parametrize("method", [QUICK_BOOSTING, pytest.param("blend", marks=pytest.mark.slow)])
def test_flipped_signs_of_weights_cost_little(method, magic):
    train, test = magic
    weights = np.where(np.random.default_rng(0).random(len(train.y)) < 0.13, -1, 1)
    model = ev.Classifier(method, workers=1).fit(train.x, train.y, weights)
    assert ev.Scores(model.scores(test.x), test.y).auc().value >= 0.926


def test_classes_are_balanced_for_training_and_physical_for_judging(atlas):
    train, test = atlas
    assert train.w[~train.y].sum() > 100 * train.w[train.y].sum()
    model = ev.Classifier(ev.Forest(trees=50), workers=1).fit(train.x, train.y, train.w)
    scores = ev.Scores(model.scores(test.x), test.y, test.w)
    assert scores.auc().value > 0.905
    found = scores.significance()
    assert found.signal < test.w[test.y].sum() < found.background


def test_the_quoted_significance_is_the_delivered_one():
    random, claims = np.random.default_rng(0), []
    for _ in range(100):
        x, y, w, _ = SIMULATION["draw"](random, 4000, "lognormal")
        scores = ev.Scores(x, y, w)
        found = scores.significance(expected=(150, 10_000))
        _, background, signal = scores.roc
        free = asimov(150 * signal[background > 0], 10_000 * background[background > 0]).max()
        delivered = asimov(150 * norm.sf(found.cut - 1.5), 10_000 * norm.sf(found.cut))
        claims.append((free / delivered, found.z.value / delivered))
    free, ours = np.mean(claims, axis=0)
    assert free > 1.3 and ours == pytest.approx(1, abs=0.04)
    with pytest.raises(na.InputError, match="25 effective background"):
        ev.Scores(x[:80], y[:80]).significance()


@pytest.mark.parametrize(
    ("weighting", "repeats"),
    [
        ("lognormal", 150),
        *(pytest.param(w, 1000, marks=pytest.mark.slow) for w in SIMULATION["WEIGHTINGS"]),
    ],
)
def test_overtraining_has_its_false_alarm_rate(weighting, repeats):
    rate = SIMULATION["false_alarms"](weighting, repeats)
    assert rate == pytest.approx(0.05, abs=2.6 * np.sqrt(0.05 * 0.95 / repeats))


def test_overtraining_is_found_with_its_size(toy):
    train, test = toy(1000), toy(1000, seed=1)
    model = ev.Classifier(ev.Neighbours(neighbours=3)).fit(train.x, train.y)
    check = ev.overtraining(*(ev.Scores(model.scores(e.x), e.y) for e in (train, test)))
    assert check.p_value < 0.01 and check.signal.distance > 0.1 and check.auc_gap.value > 0.1


def test_a_score_that_uses_alpha_fakes_a_peak(magic):
    train, test = magic
    checks = []
    for columns in (np.arange(10), np.delete(np.arange(10), 8)):
        model = ev.Classifier(QUICK_BOOSTING, workers=1).fit(train.x[:, columns], train.y)
        scores = ev.Scores(model.scores(test.x[:, columns]), test.y)
        checks.append(ev.sculpting(scores, test.x[:, 8], rejection=0.97))
    before, after = checks[0].shares(-1, 10)
    assert before == pytest.approx(0.12, abs=0.015) and after > 0.5
    assert checks[0].p_value < 0.001 and checks[1].shares(-1, 10)[1] < 0.25


def test_minus_999_and_nan_are_alike(toy):
    events = toy(600)
    is_missing = (np.arange(600) % 3 == 0) & events.y
    marked, blank = (
        np.where(is_missing[:, None] & [False, False, True], v, events.x) for v in (-999, np.nan)
    )
    first, second = (ev.Classifier("logistic").fit(x, events.y) for x in (marked, blank))
    assert np.array_equal(first.scores(blank), second.scores(marked))
    assert first.scores(blank)[is_missing].mean() > 0.9


def test_inputs_that_reveal_the_label_are_named_before_training(atlas_files):
    events = ev.read_events(**atlas_files, weight="KaggleWeight")
    with pytest.raises(na.InputError, match=r"'EventId' .*'Weight' ") as refusal:
        ev.compare(events)
    assert "DER_" not in str(refusal.value) and "PRI_" not in str(refusal.value)
    with pytest.warns(ev.RevealingInputWarning, match="'x1'.*'x32'"):
        ev.Classifier("fisher").fit(events.x, events.y)


def test_a_copy_of_the_target_is_named(toy):
    x = toy(500).x
    with pytest.warns(ev.RevealingInputWarning, match="'x2'"):
        ev.Regressor("linear").fit(x, np.exp(x[:, 1]))


@pytest.mark.parametrize("first", [2**53, 2**63 - 300])
def test_huge_event_numbers_give_exact_folds(first, toy, tmp_path):
    events, numbers = toy(600), [first + i for i in range(600)]
    rows = (
        f"{n},{a!r},{b!r},{int(y)}"
        for n, (a, b, _), y in zip(numbers, events.x.tolist(), events.y, strict=True)
    )
    (tmp_path / "in.csv").write_text("\n".join(["event,a,b,y", *rows]))
    read = ev.read_events(tmp_path / "in.csv", label="y", event="event")
    entry = ev.compare(read, ["knn"]).entries["knn"]
    assert entry.model.fold_of(read.x, read.numbers).tolist() == [n % 3 for n in numbers]

    unseen = np.array([n % 3 == 1 for n in numbers])
    y = read.y[~unseen]
    whole_prior = np.where(y, read.y.sum() / y.sum(), (~read.y).sum() / (~y).sum())
    alone = ev.Classifier("knn").fit(read.x[~unseen], y, whole_prior)
    assert entry.scores[unseen] == pytest.approx(alone.scores(read.x[unseen]))

    entry.model.save(tmp_path / "model.zip")
    ev.apply(ev.load(tmp_path / "model.zip"), tmp_path / "in.csv", tmp_path / "out.csv")
    cells = [line.split(",") for line in (tmp_path / "out.csv").read_text().split()[1:]]
    assert [int(number) for number, _ in cells] == numbers
    assert [float(score) for _, score in cells] == pytest.approx(entry.scores, abs=1e-12)
    with pytest.raises(na.InputError, match="rounded"):
        entry.model.scores(read.x, read.numbers.astype(float))


def test_an_absent_jet_is_missing_and_a_hyphen_is_part_of_a_name(tmp_path):
    import awkward
    import uproot

    columns = {"Jet_pt": awkward.Array([[50.0, 30.0], [40.0], []]), "b-tag": np.array([1.0, 2, 3])}
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mktree("Events", {"Jet_pt": "var * float64", "b-tag": "f8"}).extend(columns)
    events = ev.read_events(tmp_path / "a.root", inputs=["Jet_pt[1]", "b-tag", "2*b-tag - 1"])
    assert np.array_equal(events.x, [[30, 1, 1], [np.nan, 2, 3], [np.nan, 3, 5]], equal_nan=True)


def test_a_kept_model_scores_as_it_did_with_no_library_of_learning(monkeypatch):
    from sklearn import svm, tree

    monkeypatch.setitem(sys.modules, "lightgbm", None)
    monkeypatch.delattr(tree._tree, "Tree")
    monkeypatch.delattr(svm, "SVC")
    folder = Path(__file__).parent / "kept"
    table = np.loadtxt(folder / "scores.csv", delimiter=",")
    assert ev.load(folder / "model.zip").scores(table[:, :3]) == pytest.approx(
        table[:, 3], abs=1e-10
    )


@pytest.mark.slow
@pytest.mark.parametrize(("sample", "least"), [("magic", 0.937), ("atlas", 0.922)])
def test_the_default_on_public_samples(sample, least, request):
    train, test = request.getfixturevalue(sample)
    model = ev.Classifier(workers=1).fit(train.x, train.y, train.w)
    assert ev.Scores(model.scores(test.x), test.y, test.w).auc().value >= least
