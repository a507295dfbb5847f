import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

import noansatz as na
from noansatz import events as ev
from noansatz.events.methods.names import as_method, names_for
from noansatz.events.methods.training import Training
from noansatz.events.stages.trees import Trees
from noansatz.networks.dense.activations import ACTIVATIONS

SMALL = {
    "blend": {"members": 2},
    "forest": {"trees": 30},
    "bagging": {"trees": 20},
    "network": {"hidden": 16, "members": 2},
    "deep": {"hidden": (16, 16, 16), "members": 2},
    "bayesian": {"hidden": (2, 4)},
}
CASES = [
    (kind, name) for kind in (ev.Classifier, ev.Regressor) for name in names_for(kind.is_binary)
]
QUICK_TO_CHECK = {"fisher", "linear", "knn", "c45"}


def small(kind, name, **options):
    return kind(as_method(name, **SMALL.get(name, {})), workers=1, **options)


def onnx_scores(path, x):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options).run(["score"], {"inputs": x})[0]


@pytest.mark.parametrize(
    ("kind", "name"),
    [pytest.param(*c, marks=() if c[1] in QUICK_TO_CHECK else pytest.mark.slow) for c in CASES],
)
def test_scikit_learns_checks(kind, name):
    check_estimator(kind(name, workers=1), on_skip=None)


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_each_method_learns_is_saved_and_is_exported(kind, name, toy, tmp_path):
    train, test = toy(1200), toy(3000, seed=1)
    targets = [one.y if kind.is_binary else one.log_odds for one in (train, test)]
    weights = np.random.default_rng(2).choice([1.0, 2.0, -0.5], 1200, p=[0.5, 0.4, 0.1])
    train.x[::9, 2], test.x[::7, 2], test.x[::11, 2] = np.nan, np.nan, -999
    test.x[0] = 1e6
    model = small(kind, name).fit(train.x, targets[0], weights)
    scores = model.scores(test.x)

    is_straight = name in ("fisher", "logistic", "linear")
    if kind.is_binary:
        best = roc_auc_score(test.y, test.x[:, 0] if is_straight else test.log_odds)
        assert roc_auc_score(test.y, scores) > best - (
            0.045 if name in ("tree", "c45", "cuts", "knn") else 0.02
        )
        place = (5 * scores).astype(int).clip(0, 4)
        assert abs(np.bincount(place, scores - test.y)).sum() / len(scores) < 0.05
    else:
        explained = 1 - np.var((scores - targets[1])[1:]) / np.var(targets[1])
        assert explained > (0.2 if is_straight else 0.85)

    model.save(tmp_path / "model.zip")
    again = ev.load(tmp_path / "model.zip")
    assert np.array_equal(again.scores(test.x), scores)
    assert again.get_params() == model.get_params()
    again.export(tmp_path / "model.onnx")
    exported = onnx_scores(tmp_path / "model.onnx", test.x[:500])
    assert exported == pytest.approx(scores[:500], abs=1e-5)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_every_activation_learns_by_plain_backpropagation(activation, toy, tmp_path):
    events = toy(400)
    method = ev.Network(
        hidden=4, activation=activation, optimiser="backpropagation", members=1, epochs=60
    )
    model = ev.Classifier(method).fit(events.x, events.y)
    assert roc_auc_score(events.y, model.scores(events.x)) > 0.75
    model.export(tmp_path / "a.onnx")
    assert onnx_scores(tmp_path / "a.onnx", events.x) == pytest.approx(
        model.scores(events.x), abs=1e-5
    )


def test_fisher_is_the_linear_discriminant(toy):
    events = toy(2000)
    rows = np.r_[np.flatnonzero(events.y)[:900], np.flatnonzero(~events.y)[:900]]
    x, y = events.x[rows], events.y[rows]
    theirs = LinearDiscriminantAnalysis().fit(x, y).decision_function(x)
    ours = ev.Classifier("fisher").fit(x, y).decision_function(x)
    assert np.abs(ours.argsort().argsort() - theirs.argsort().argsort()).max() <= 1


@pytest.mark.parametrize(
    ("method", "peer", "call", "tolerance"),
    [
        (ev.Linear(penalty=2), Ridge(2), "predict", 1e-9),
        (ev.Logistic(penalty=2), LogisticRegression(alpha=2, tol=1e-9), "decision_function", 0.03),
    ],
)
def test_planes_and_their_held_out_scores_are_those_of_refits(method, peer, call, tolerance, toy):
    x, y = toy(40).x, toy(40).y * 1.0
    learnt = method.learn(Training(x, y, np.ones(40), True, 0, 1))
    assert learnt.stage.scores(x) == pytest.approx(getattr(peer.fit(x, y), call)(x), abs=1e-3)
    refits = cross_val_predict(peer, x, y, cv=LeaveOneOut(), method=call)
    assert learnt.held_out == pytest.approx(refits, abs=tolerance)


def test_probabilities_follow_the_weighted_share_of_signal(toy):
    train, test = toy(6000), toy(1000, seed=1)
    model = ev.Classifier("likelihood").fit(train.x, train.y, np.where(train.y, 0.01, 1))
    core = abs(test.log_odds) < 2
    errors = model.decision_function(test.x) - test.log_odds - np.log(0.01)
    assert np.sqrt(np.mean(errors[core] ** 2)) < 0.25


def test_negative_weights_subtract():
    # Negative events cancel the background above 0, so that all there is signal.
    random = np.random.default_rng(0)
    x = np.r_[random.uniform(-1, 1, 8000), random.uniform(0, 1, 1800)][:, None]
    y, w = np.arange(9800) < 4000, np.where(np.arange(9800) < 8000, 1, -1)
    for method in ("logistic", "knn", "tree"):
        low, high = ev.Classifier(method).fit(x, y, w).scores(np.array([[-0.7], [0.7]]))
        assert (low, high) == pytest.approx((0.5, 1 / 1.1), abs=0.08)


def test_results_depend_on_neither_workers_nor_the_order_of_events(toy):
    events, order = toy(600), np.random.default_rng(0).permutation(600)
    first = ev.Classifier(ev.Blend(members=4), workers=1).fit(events.x, events.y)
    second = ev.Classifier(ev.Blend(members=4), workers=2).fit(events.x[order], events.y[order])
    assert np.array_equal(first.scores(events.x), second.scores(events.x))


def test_units_and_offsets_do_not_matter(toy):
    train, test = toy(2000), toy(2000, seed=1)
    aucs = [
        roc_auc_score(test.y, ev.Classifier("boosting").fit(f(train.x), train.y).scores(f(test.x)))
        for f in (lambda x: x, lambda x: x * [1, 1e-38, 1e30] + [1e9, 0, 0])
    ]
    assert aucs[1] == pytest.approx(aucs[0], abs=0.005)


@pytest.mark.parametrize("method", ["fisher", "tree"])
def test_inputs_whose_squares_are_out_of_range(method, toy):
    events = toy(300)
    usual, extreme = (
        ev.Classifier(method).fit(x, events.y).scores(x)
        for x in (events.x, events.x * [1e-300, 1e300, 1])
    )
    assert np.corrcoef(usual, extreme)[0, 1] > 0.95


def test_discrete_inputs_give_the_counted_shares():
    random = np.random.default_rng(0)
    x = random.integers(3, size=(3000, 1))
    y = random.random(3000) < np.array([0.1, 0.8, 0.4])[x[:, 0]]
    for method in ("boosting", "knn", "tree", "density"):
        scores = ev.Classifier(method).fit(x, y).scores(np.arange(3.0)[:, None])
        assert scores == pytest.approx([0.1, 0.8, 0.4], abs=0.06), method


def test_a_cut_on_the_score_of_cuts_is_its_windows(toy):
    events = toy(2000)
    frame = pd.DataFrame(events.x, columns=list("abc"))
    model = ev.Classifier("cuts").fit(frame, events.y)
    for score in (0.3, 0.5, 0.7):
        inside = [
            frame[k].between(*ends, inclusive="right") for k, ends in model.windows(score).items()
        ]
        assert np.array_equal(np.all(inside, axis=0), model.scores(frame) > score)


def test_the_bayesian_network_chooses_its_size_and_knows_its_error():
    random = np.random.default_rng(0)
    x, grid = random.uniform(-2, 2, (400, 1)), np.linspace(-2, 2, 50)[:, None]
    line = ev.Regressor("bayesian").fit(x, np.tanh(x[:, 0]) + random.normal(0, 0.1, 400))
    wave = ev.Regressor("bayesian").fit(x, np.sin(4 * x[:, 0]) + random.normal(0, 0.1, 400))
    assert line.facts_["hidden_units"] <= 2 < wave.facts_["hidden_units"]
    pulls = (wave.predict(grid) - np.sin(4 * grid[:, 0])) / wave.predict_std(grid)
    assert 0.5 < np.sqrt(np.mean(pulls**2)) < 1.7
    assert wave.predict_std([[4.0]]) > 2 * wave.predict_std([[0.0]])


def test_the_bayesian_classifiers_errors_hold_the_true_probability(toy):
    train, test = toy(1500), toy(500, seed=1)
    model = ev.Classifier("bayesian").fit(train.x, train.y)
    pulls = (model.scores(test.x) - expit(test.log_odds)) / model.predict_std(test.x)
    assert np.mean(abs(pulls) < 2) > 0.85 and np.mean(abs(pulls) < 0.5) < 0.7


def test_fourier_amplitudes_and_principal_components(tmp_path):
    random = np.random.default_rng(0)
    y = random.random(800) < 0.5
    waves = np.cos(np.pi / 2 * np.arange(8) + random.uniform(0, 7, (800, 1)))
    x = random.normal(size=(800, 8)) + 2 * y[:, None] * waves
    assert roc_auc_score(y, ev.Classifier("fisher").fit(x, y).scores(x)) < 0.6
    model = ev.Classifier("fisher", fourier=5, components=12).fit(x, y)
    assert roc_auc_score(y, model.scores(x)) > 0.95
    model.export(tmp_path / "a.onnx")
    assert onnx_scores(tmp_path / "a.onnx", x) == pytest.approx(model.scores(x), abs=1e-5)

    common = random.normal(size=(800, 1))
    model = ev.Regressor("linear", components=1).fit(common + 0.1 * x, common[:, 0])
    assert model.score(common + 0.1 * x, common[:, 0]) > 0.99


def test_tuning_finds_the_middle_ground(toy, tmp_path):
    events = toy(1500)
    model = ev.Classifier("knn", tune=[900, 50, 2]).fit(events.x, events.y)
    assert model.method_ == ev.Neighbours(neighbours=50)
    assert np.all(np.diff([value for value, _ in model.complexity_.training]) < 0)
    model.save(tmp_path / "a.zip")
    assert len(ev.load(tmp_path / "a.zip").complexity_.plot().axes[0].containers) == 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda x, y: ev.Classifier("forrest").fit(x, y), "Did you mean 'forest'"),
        (lambda x, y: ev.Forest(trees=0), "trees must be a whole number"),
        (lambda x, y: ev.Network(activation="soft"), "unknown activation"),
        (lambda x, y: ev.Regressor("fisher").fit(x, y), "only classifies"),
        (lambda x, y: ev.Classifier().fit(x, y, np.where(y, -1, 1)), "signal class sum to"),
        (lambda x, y: ev.Classifier(random_state=-1).fit(x, y), "the seed must be"),
        (lambda x, y: ev.Classifier(missing=np.inf).fit(x, y), "a finite number"),
        (lambda x, y: ev.Regressor().fit(x, 1e-300 * y), "largest target is 1e-300"),
        (lambda x, y: ev.Classifier().fit(x, y, np.full(50, np.nan)), "must be finite"),
        (lambda x, y: ev.Classifier().fit(x, np.arange(50) % 3), "3 classes"),
        (lambda x, y: ev.Classifier(components=9).fit(x, y), "3 principal components"),
        (lambda x, y: ev.Classifier("fisher").fit(x, y).predict_std(x), "only the bayesian"),
    ],
)
def test_bad_input(make, message, toy):
    with pytest.raises(na.InputError, match=message):
        make(toy(50).x, toy(50).y)


def test_damaged_models_are_refused(toy, tmp_path):
    events = toy(200)
    ev.Classifier("tree").fit(events.x, events.y).save(tmp_path / "a.zip")
    with ZipFile(tmp_path / "a.zip") as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} == {"json", "npy"}
    (tmp_path / "b.zip").write_bytes((tmp_path / "a.zip").read_bytes()[:900])
    with pytest.raises(na.InputError, match="not a saved model"):
        ev.load(tmp_path / "b.zip")
    with pytest.raises(ValueError, match="broken"):
        Trees(*np.zeros((2, 1), np.uint32), np.zeros(1), np.array([7], np.uint32), np.zeros(1))


def test_a_missing_extra_is_named():
    script = "import sys; sys.modules['sklearn'] = None; import noansatz.events"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "noansatz[events]" in result.stderr.splitlines()[-1]
