"""Do the errors of the figures of merit cover, with weights? Truths are closed forms."""

from collections import defaultdict

import numpy as np
from scipy.stats import norm

from noansatz.events import Residuals, Scores, overtraining
from noansatz.events.judging.significance import asimov

SEPARATION = 1.5
WEIGHTINGS = ("none", "lognormal", "negative", "by score")


def draw(random, count, weighting):
    """Unit Gaussians, SEPARATION apart once they are weighted."""
    y, noise = np.arange(count) % 2 == 0, random.normal(size=count)
    weights = {
        "none": np.ones(count),
        "lognormal": random.lognormal(0, 1, count),
        "negative": np.where(random.random(count) < 0.13, -1.0, 1.0),
        "by score": np.exp(-0.7 * (noise + 0.7)),
    }[weighting]
    noise += 0.7 * (weighting == "by score")
    return noise + SEPARATION * y, y, weights * np.where(y, 0.01, 1), noise


def figures(random, count, weighting):
    """(measured, true) for each figure."""
    x, y, w, noise = draw(random, count, weighting)
    scores, blurred = Scores(x, y, w), Scores(x + 0.5 * random.normal(size=count), y, w)
    auc, lesser = norm.cdf(SEPARATION / np.sqrt([2, 2.5]))
    found = scores.significance(expected=(50, 1000))
    yields = 50 * norm.sf(found.cut - SEPARATION), 1000 * norm.sf(found.cut)
    residuals = Residuals(noise, np.zeros(count), w)
    return {
        "AUC": (scores.auc(), auc),
        "paired AUC": (scores.auc() - blurred.auc(), auc - lesser),
        "efficiency at 0.9": (scores.efficiency(0.9), norm.cdf(SEPARATION - norm.ppf(0.9))),
        "efficiency at 0.99": (scores.efficiency(0.99), norm.cdf(SEPARATION - norm.ppf(0.99))),
        "rejection at 0.5": (scores.rejection(0.5), norm.cdf(SEPARATION)),
        "misclassification": (scores.misclassification(0.75, True), norm.cdf(-0.75)),
        "significance": (found.z, asimov(*yields)),
        "bias": (residuals.bias(), 0),
        "resolution": (residuals.resolution(), 1),
    }


def coverage(weighting, repeats, count=4000):
    """The shares of 68% and 95% intervals that hold the truth."""
    random, hits = np.random.default_rng(0), defaultdict(list)
    for _ in range(repeats):
        for name, (measured, truth) in figures(random, count, weighting).items():
            intervals = measured.interval(), measured.interval(0.95)
            hits[name].append([low <= truth <= high for low, high in intervals])
    return {name: np.mean(found, axis=0) for name, found in hits.items()}


def false_alarms(weighting, repeats, count=2000):
    """How often the overtraining test gives p < 0.05 for two samples of one distribution."""
    random = np.random.default_rng(0)
    pairs = ([Scores(*draw(random, count, weighting)[:3]) for _ in "ab"] for _ in range(repeats))
    return np.mean([overtraining(*pair).p_value < 0.05 for pair in pairs])


def main():
    columns = [coverage(weighting, 1000) for weighting in WEIGHTINGS]
    print("| weights |", " | ".join(WEIGHTINGS), "|")
    for name in columns[0]:
        print(f"| {name} |", *("{:.0%} / {:.0%} |".format(*column[name]) for column in columns))
    print("| false alarms |", *(f"{false_alarms(one, 1000):.1%} |" for one in WEIGHTINGS))
