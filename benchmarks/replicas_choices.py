"""Closure tests of replicas: the optimisers, and a prefactor against feature scaling."""

import time

import numpy as np

import noansatz as na
from benchmarks.replicas import direct, parton_like, through_tables

FAST = ("levenberg-marquardt", "lbfgs", "adam")
SLOW = ("adadelta", "batch", "stochastic", "genetic", "cma")
SCALINGS = {
    "x and log x": {},
    "x and log x, prefactor": {"alpha": (0, 1), "beta": (1, 5), "iterations": 0},
    "x and log x, iterated prefactor": {"alpha": (0, 1), "beta": (1, 5)},
    "feature scaling": {"inputs": "ecdf"},
}


def peak(x):
    return np.exp(-2 * x) + 0.5 * np.exp(-(((x - 0.5) / 0.05) ** 2))


def waves(x):
    return np.sin(25 * x)


def problems():
    """Each with its truth."""
    random, x = np.random.default_rng(0), np.linspace(0, 1, 60)
    return {
        "table, 250": (through_tables(250, 1, random), parton_like),
        "direct, 250": (direct(250, 1, random), parton_like),
        "peak, 60": (na.Observation(na.Function(), na.Data(x, peak(x), 0.03)), peak),
        "peak, precise": (na.Observation(na.Function(), na.Data(x, peak(x), 1e-5)), peak),
        "waves, 60": (na.Observation(na.Function(), na.Data(x, waves(x), 0.05)), waves),
    }


def row(labels, problem, trials, **options):
    (observation, truth), start = problem, time.process_time()
    method = na.Replicas(**options)
    found = na.closure(observation, truth, method=method, trials=trials, workers=1)
    seconds, tested = (time.process_time() - start) / trials, found["predictions"]
    error = np.sqrt(np.mean(((tested.mean - tested.truth) / observation.data.error) ** 2))
    cells = [f"{error:.3f}", f"{np.mean(abs(tested.pulls) < 1):.0%}"]
    cells += ["{:.2f} ± {:.2f}".format(*tested.bias_to_variance), f"{seconds:.2g}"]
    print("| " + " | ".join([*labels, *cells]) + " |", flush=True)


def heading(title, *labels):
    columns = [*labels, "error / data's", "1σ covers", "√(bias/variance)", "CPU s a fit"]
    print(f"\n{title}\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def default_optimiser():
    heading("The default network: 12 fits of 48 replicas", "data", "optimiser")
    for name, problem in problems().items():
        for optimiser in ("auto", *FAST):
            row([name, optimiser], problem, 12, count=48, optimiser=optimiser)


def every_optimiser():
    heading("2-5-3-1 on the table: 8 fits of 8 replicas", "optimiser")
    for optimiser in (*FAST, *SLOW):
        row([optimiser], problems()["table, 250"], 8, count=8, hidden=(5, 3), optimiser=optimiser)


def scalings():
    heading("2-5-3-1 on the table: 24 fits of 24 replicas", "inputs")
    for name, options in SCALINGS.items():
        row([name], problems()["table, 250"], 24, count=24, hidden=(5, 3), **options)


def main():
    default_optimiser()
    every_optimiser()
    scalings()
