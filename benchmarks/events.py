"""Each method against its namesake in TMVA, on the same events, with the paired error."""

import time

import numpy as np

from benchmarks import events_samples as samples
from benchmarks.events_peer import ROOT_PYTHON, tmva
from noansatz.events import Classifier, Regressor, Residuals, Scores

SAMPLES = ("magic", "susy", "atlas", "tmva_classes")
NAMESAKES = {
    "blend": ["MLP"],
    "cuts": ["Cuts"],
    "tree": ["Tree"],
    "c45": ["Tree"],
    "bagging": ["BDTB"],
    "forest": ["Forest"],
    "boosting": ["BDT", "BDTG"],
    "knn": ["KNN"],
    "density": ["PDERS"],
    "likelihood": ["Likelihood"],
    "fisher": ["Fisher"],
    "logistic": ["LD"],
    "svm": ["SVM"],
    "network": ["MLP"],
    "deep": ["MLP"],
    "bayesian": ["MLPBNN"],
}


def ours(estimator, train, test):
    start = time.process_time()
    estimator.fit(*train)
    seconds = time.process_time() - start
    return estimator.scores(test.x), seconds


def auc(scores, test):
    """TMVA's cuts are a hundred separate boxes; their area is under the points that they give."""
    if scores.ndim == 1:
        return Scores(scores, test.y, test.w).auc()
    shares = [scores[:, rows] @ test.w[rows] / test.w[rows].sum() for rows in (~test.y, test.y)]
    background, signal = np.array(shares)[:, np.argsort(shares[0])]
    return np.trapezoid(np.r_[0, np.maximum.accumulate(signal), 1], np.r_[0, background, 1])


def row(method, name, train, test):
    scores, seconds = ours(Classifier(method, workers=1), train, test)
    found = auc(scores, test)
    cells = [method, name, f"{found.value:.4f}", f"{seconds:.3f}"]
    if ROOT_PYTHON:
        tried = [(peer, *tmva(peer, name, train, test)) for peer in NAMESAKES[method]]
        peer, scores, seconds = max(tried, key=lambda one: float(auc(one[1], test)))
        theirs = auc(scores, test)
        gain = found - theirs if scores.ndim == 1 else -theirs.item() + found.value
        error = getattr(gain, "error", found.error)
        cells += [
            peer,
            f"{float(theirs):.4f}",
            f"{seconds:.3f}",
            f"{float(gain):+.4f} ± {error:.4f}",
        ]
    print("|", " | ".join(cells), "|", flush=True)


def regression():
    train, test = samples.tmva_regression()
    found = {"blend": ours(Regressor(workers=1), train, test)}
    if ROOT_PYTHON:
        found["TMVA's BDTG"] = tmva("regression BDTG", "tmva_regression", train, test)
    for name, (predictions, seconds) in found.items():
        print(f"{name}: RMSE {Residuals(predictions, test.y).rmse()}, {seconds:.1f} CPU s")


def main(methods=NAMESAKES, seed=0):
    if not samples.FOLDER.is_dir():
        return print("skipped: set NOANSATZ_DATA to the folder of outside data")
    if not ROOT_PYTHON:
        print("without TMVA: set NOANSATZ_ROOT_PYTHON to a Python that has ROOT")
    halves = {name: getattr(samples, name)(seed) for name in SAMPLES}
    for method in ("boosting", "tree"):  # Imports and compiles.
        ours(Classifier(method), *samples.halves(*(a[:200] for a in halves["susy"][0])))
    print("| method | sample | AUC | CPU s | TMVA | AUC | CPU s | gain |")
    for method in methods:
        for name in SAMPLES:
            row(method, f"{name}{seed or ''}", *halves[name])
    return None if seed else regression()
