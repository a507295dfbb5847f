"""Narrow lines among thousands of points: how often the default fit finds them, and its band."""

import time

import numpy as np
from scipy.stats import norm

import noansatz as na

TRIALS, WIDTH = 30, 2.0
SIGNIFICANCES = (0, 5, 7, 10, 30)


def noisy_spectrum(channels, significance, counted, random):
    """The data, the line's place and height, and the background."""
    edges, place = np.arange(channels + 1.0), random.uniform(0.05, 0.95) * channels
    x = edges[:-1] + 0.5

    def background(x):
        return 100 * np.exp(-2 * x / channels) + 10

    # This area has the given significance if the line's place and width are known.
    area = significance * np.sqrt(background(place) * 2 * WIDTH * np.sqrt(np.pi))
    if counted:
        expected = background(x) + area * np.diff(norm.cdf(edges, place, WIDTH))
        data = na.Data(counts=random.poisson(expected), bins=edges)
    else:
        error = np.sqrt(background(x))
        curve = background(x) + area * norm.pdf(x, place, WIDTH)
        data = na.Data(x, random.normal(curve, error), error)
    return data, place, area * norm.pdf(0, 0, WIDTH), background


def trial(channels, significance, counted, seed):
    """Whether a line is found and its top covered, and the CPU time."""
    random = np.random.default_rng([channels, significance, seed])
    data, place, height, background = noisy_spectrum(channels, significance, counted, random)
    start = time.process_time()
    fit = na.fit(data, seed=seed, workers=1)
    seconds = time.process_time() - start
    low, high = fit.at(place).interval(0.95)
    found = fit(place) > background(place) + height / 2
    if not significance:
        found = (abs(fit(data.x) - background(data.x)) > np.sqrt(background(data.x))).any()
    return found, low < background(place) + height < high, seconds


def main():
    print(f"Lines found / tops in the 95% band, of {TRIALS}, by significance; median CPU seconds.")
    print(f"{'':16}", *(f"{significance:>10}σ" for significance in SIGNIFICANCES))
    for channels, counted in ((500, False), (4096, False), (4096, True), (100_000, False)):
        runs = [
            [trial(channels, significance, counted, seed) for seed in range(TRIALS)]
            for significance in SIGNIFICANCES
        ]
        cells = (f"{found:4.0%} / {covered:4.0%}" for found, covered, _ in np.mean(runs, axis=1))
        kind, seconds = "counts" if counted else "points", np.median(np.array(runs)[..., 2])
        print(f"{channels:9,} {kind}", *cells, f"{seconds:6.2f}", flush=True)
