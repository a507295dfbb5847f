"""Closure tests of inverse problems by each method, and reweighting against a refit."""

import time

import numpy as np

import noansatz as na
from benchmarks import inverse_problems as known
from benchmarks.inverse_problems import bcdms, bcdms_folder

METHODS = {"posterior": "posterior", "gaussian": "gaussian", "replicas": na.Replicas()}
TRIALS = {"posterior": 100, "gaussian": 100, "replicas": 40}


def problems():
    found = {
        "deconvolution": known.deconvolution(),
        "Laplace transform": known.laplace_transform(),
        "Abel projection": known.abel_projection(),
        "falling spectrum": known.falling_spectrum(),
    }
    if bcdms_folder().is_dir():
        found["BCDMS"] = bcdms(bcdms_folder())
    return found


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def closure_rows(name, problem, methods, trials):
    for label, method in methods.items():
        start = time.process_time()
        outcome = na.closure(
            problem.observation,
            problem.truth,
            at=problem.seen,
            method=method,
            trials=trials,
            workers=1,
        )
        seconds, one = (time.process_time() - start) / trials, outcome["f"]
        row(
            *(name, label, trials, f"{one.coverage68.value:.0%}"),
            f"{100 * one.coverage95.value:.1f} ± {100 * one.coverage95.error:.1f}%",
            f"{one.covered[1, :, problem.peak].mean():.0%}",
            f"{one.covered[1].mean(axis=0).min():.0%}",
            f"{np.sqrt(np.mean((one.mean - one.truth) ** 2)):.3g}",
            *(f"{outcome.chi2.mean() / outcome.points:.2f}", f"{seconds:.2g}"),
        )


def heading(title):
    print(f"\n{title}")
    coverage = ("68% band", "95% band", "95% at the peak", "95% at the worst x")
    row("problem", "method", "trials", *coverage, "rms error", "χ²/N", "CPU s")


def methods(trials=TRIALS):
    for label, count in trials.items():
        heading(f"The method {label}")
        for name, problem in problems().items():
            closure_rows(name, problem, {label: METHODS[label]}, count)


def real_data():
    print("\nThe real BCDMS data")
    observation = problems()["BCDMS"].observation
    for label, method in METHODS.items():
        row(label, f"χ²/N = {na.fit(observation, method=method).chi2 / len(observation.data):.4f}")


def reweighting(trials=6):
    print(f"\nReweighting by every fourth of 48 points against a refit, {trials} data sets")
    row("method", "rms distance / band", "largest, median over sets", "effective samples")
    x = np.linspace(0, 3, 48)
    is_new = np.arange(48) % 4 == 1
    held = {"gaussian, scales given": na.Gaussian(amplitude=0.7, length=1.5)}
    chosen = METHODS | held | {"replicas": na.Replicas(count=400), "evidence": "evidence"}
    for label, method in chosen.items():
        distances, left = [], []
        for seed in range(trials):
            y = np.random.default_rng(seed).normal(np.exp(-x) * np.cos(2 * x), 0.05)
            old, new = (na.Data(x[part], y[part], error=0.05) for part in (~is_new, is_new))
            weighted = na.fit(old, method=method, workers=1).reweight(new, least=1)
            refit = na.fit([old, new], method=method, workers=1)
            distances.append(abs(weighted(x) - refit(x)) / refit.std(x))
            left.append(weighted.effective_samples)
        rms, largest = np.sqrt(np.mean(np.square(distances))), np.median(np.max(distances, axis=1))
        row(label, f"{rms:.2f}", f"{largest:.2f}", f"{np.median(left):.0f}")


def main():
    methods()
    reweighting()
    if bcdms_folder().is_dir():
        real_data()


if __name__ == "__main__":
    main()
