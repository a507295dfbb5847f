"""Precise data on a combination of f and g, and loose data on g alone: does g's band cover?"""

import operator
import time

import numpy as np

import noansatz as na

TRIALS = 20
X, X_OF_G, TESTED = np.linspace(0, 4, 36), np.linspace(0, 4, 12), np.linspace(0.1, 3.9, 15)
# Nothing was tuned on these.
PAIRS = (
    (lambda x: 1 + 1.2 / (1 + ((x - 2.4) / 0.5) ** 2), lambda x: 2 / np.sqrt(1 + x)),
    (lambda x: 1 + 2 * np.exp(-x), lambda x: 0.8 + 0.7 / (1 + np.exp(3 - 2 * x))),
    (lambda x: 2 + 0.6 * np.cos(3 * x) * np.exp(-x / 3), lambda x: 1.6 - 0.04 * x**2),
    (lambda x: np.sqrt(1 + 2 * x), lambda x: 1 + 0.5 * np.exp(-((x - 2) ** 2) / 2)),
    (lambda x: 3 - np.log(1 + x), lambda x: 1.2 + 0.03 * x),
)
COMBINATIONS = {"f + g": operator.add, "f × g": operator.mul, "f / g": operator.truediv}


def observations(combine, loose, seed, precise=0.003):
    """With the true g."""
    random, (true_f, true_g) = np.random.default_rng(seed), PAIRS[seed % len(PAIRS)]

    def measured(x, y, share):
        return na.Data(x, random.normal(y, share * y), share * y)

    f, g = na.Function("f"), na.Function("g")
    both = na.Observation(combine(f, g), measured(X, combine(true_f(X), true_g(X)), precise))
    return [both, na.Observation(g, measured(X_OF_G, true_g(X_OF_G), loose))], true_g


def trial(combine, loose, seed):
    """What the 68% and 95% bands cover, whether the fit warns, and its CPU time."""
    observed, true_g = observations(combine, loose, seed)
    start = time.process_time()
    fit = na.fit(observed, seed=seed, workers=1)
    seconds, true = time.process_time() - start, true_g(TESTED)
    bands = (fit["g"].interval(TESTED, level) for level in (0.683, 0.95))
    covered = (np.mean((low < true) & (true < high)) for low, high in bands)
    return *covered, bool(fit.verdict.warnings), seconds


def main(errors=(0.1, 0.3)):
    print("| measured | error of g | 68% band | 95% band | warned | CPU s: median | most |")
    for name, combine in COMBINATIONS.items():
        for loose in errors:
            runs = np.array([trial(combine, loose, seed) for seed in range(TRIALS)])
            shares = (f"{share:.0%}" for share in (loose, *runs[:, :3].mean(axis=0)))
            seconds = f"{np.median(runs[:, 3]):.1f}", f"{runs[:, 3].max():.0f}"
            print("|", " | ".join([name, *shares, *seconds]), "|", flush=True)
