import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from noansatz import events as ev
from noansatz.events.methods.growing.nodes import Grower
from noansatz.events.methods.growing.rules import Rules


@pytest.mark.parametrize(("by_entropy", "pruning"), [(False, 0), (False, 0.002), (True, 0)])
def test_a_tree_is_scikit_learns_where_each_value_has_a_bin(by_entropy, pruning):
    random = np.random.default_rng(0)
    x, w = random.integers(6, size=(3000, 4)) * 1.0, random.lognormal(size=3000)
    y = (x[:, 0] + x[:, 1] * (x[:, 2] - 2) + 2 * random.logistic(size=3000) > 3) * 1.0
    rules = Rules(40, 0.0, 4, by_entropy=by_entropy)
    tree = ev.Tree(pruning=pruning)._pruned(Grower(x, y).grow(np.arange(3000), w, rules, random))
    if by_entropy:
        peer = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=40)
        theirs = peer.fit(x, y, w).predict_proba(x)[:, 1]
    else:
        peer = DecisionTreeRegressor(min_samples_leaf=40, ccp_alpha=pruning)
        theirs = peer.fit(x, y, w).predict(x)
    assert tree.mean[tree.reached(x)] == pytest.approx(theirs)


def test_a_tree_sees_only_the_order_of_an_input(toy):
    events = toy(1000)
    scores = [
        ev.Classifier("tree", scaling="none").fit(x, events.y).scores(x)
        for x in (events.x, np.exp(20 * events.x))
    ]
    assert np.corrcoef(scores)[0, 1] > 0.97


def test_c45_prunes_and_keeps_what_ranks_events_of_one_likelier_class():
    random = np.random.default_rng(0)
    x, levels = random.random((8000, 2)), np.array([0.03, 0.25, 0.75, 0.97])
    y = random.random(8000) < levels[(4 * x[:, 0]).astype(int)]
    light, hard = (ev.Classifier(ev.C45(confidence=c)).fit(x, y) for c in (0.25, 1e-4))
    assert hard.facts_["leaves"] < light.facts_["leaves"] / 3
    centres = np.column_stack([np.arange(0.125, 1, 0.25), np.full(4, 0.5)])
    assert hard.scores(centres) == pytest.approx(levels, abs=0.05)


def test_a_forest_follows_the_difference_of_correlated_inputs():
    random = np.random.default_rng(0)
    y = random.random(2000) < 0.5
    x = 20 * random.normal(size=(2000, 1)) + random.normal(size=(2000, 2)) + np.outer(y, [1, -1])
    best = roc_auc_score(y[500:], x[500:] @ [1, -1])
    oblique, plain = (
        ev.Classifier(ev.Forest(trees=30, splits=splits)).fit(x[:500], y[:500]).scores(x[500:])
        for splits in ("oblique", "plain")
    )
    assert roc_auc_score(y[500:], oblique) > best - 0.02 > roc_auc_score(y[500:], plain)


def test_the_correction_removes_much_of_a_forests_bias():
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (2000, 6))
    truth = x.sum(axis=1)
    y = truth[:1000] + random.normal(0, 0.1, 1000)
    corrected, plain = (
        ev.Regressor(ev.Forest(trees=45, correction=c)).fit(x[:1000], y).predict(x[1000:])
        for c in ("residuals", "none")
    )
    assert np.std(corrected - truth[1000:]) < 0.8 * np.std(plain - truth[1000:])
