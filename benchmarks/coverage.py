"""Do the default fit's bands cover known truths, and is it closer than a Gaussian process?"""

import time
from concurrent.futures import ProcessPoolExecutor
from zlib import crc32

import numpy as np
from scipy.integrate import quad
from threadpoolctl import threadpool_limits

import noansatz as na
from benchmarks.gaussian_process import best_process
from benchmarks.truths import HELD_OUT, TUNING

ONE_SIGMA = 0.6827
SPECIAL = ("derivative", "integral", "peak", "gap", "beyond")


def noisy_copy(truth, copy):
    return truth.measure(np.random.default_rng([crc32(truth.name.encode()), copy]))


def judged_points(truth):
    """Up to 100 places among and between the data, evenly spread by rank."""
    x = truth.points
    return np.interp(np.linspace(0, len(x) - 1, min(2 * len(x) - 1, 100)), np.arange(len(x)), x)


def beyond(truth):
    """A twentieth and a tenth of the range past each end, on the axis that the data fill."""
    x, steps = truth.points, np.array([-0.1, -0.05, 1.05, 1.1])
    if x[0] > 0 and np.ptp(np.diff(np.log(x))) < 1e-6:
        return x[0] * (x[-1] / x[0]) ** steps
    outside = x[0] + np.ptp(x) * steps
    with np.errstate(all="ignore"):
        return outside[((outside > 0) | (x[0] < 0)) & np.isfinite(truth.curve(outside))]


def covered(interval, exact):
    return float(np.mean((interval[0] <= exact) & (exact <= interval[1])))


def squared_error(truth, x, values):
    return float(np.mean(((values - truth.curve(x)) / truth.error(x)) ** 2))


def our_trial(truth, copy):
    data, x = noisy_copy(truth, copy), judged_points(truth)
    start = time.process_time()
    fit = na.fit(data, seed=copy, workers=1)
    seconds, values, exact = time.process_time() - start, fit.at(x), truth.curve(x)
    some, step = x[1::5], 1e-4 * np.gradient(x)[1::5]
    slopes = (truth.curve(some + step) - truth.curve(some - step)) / (2 * step)
    a, b = x[len(x) // 5], x[-len(x) // 4]
    area = quad(lambda z: truth.curve(np.array(z)), a, b, limit=200, epsabs=0, epsrel=1e-7)[0]
    places = {
        "peak": np.array(truth.peaks),
        "gap": np.linspace(*truth.gap, 5)[1:-1] if truth.gap else np.array([]),
        "beyond": beyond(truth),
    }
    return {
        "error": squared_error(truth, x, values.value),
        "68%": covered(values.interval(ONE_SIGMA), exact),
        "95%": covered(values.interval(0.95), exact),
        "1 std": float(np.mean(abs(values.value - exact) <= values.std)),
        "derivative": covered(fit.derivative().interval(some, 0.95), slopes),
        "integral": covered(fit.integral(a, b).interval(0.95), area),
        **{
            name: covered(fit.interval(at, 0.95), truth.curve(at)) if len(at) else np.nan
            for name, at in places.items()
        },
        "converged": fit.solution.diagnostics.figures["converged"],
        "seconds": seconds,
    }


def process_trial(truth, copy):
    x = judged_points(truth)
    centre, *band = best_process(noisy_copy(truth, copy)).band(x, [0, -1.96, 1.96])
    return {"GP error": squared_error(truth, x, centre), "GP 95%": covered(band, truth.curve(x))}


def averaged(trials):
    return {key: float(np.mean([trial[key] for trial in trials])) for key in trials[0]}


def _row(task):
    index, copies = task
    truth = [*TUNING, *HELD_OUT][index]
    with threadpool_limits(1):
        return averaged([our_trial(truth, k) | process_trial(truth, k) for k in range(copies)])


def report(title, truths, rows):
    shares = ("68%", "95%", "1 std", *SPECIAL, "GP 95%", "converged")
    print(f"\n{title:28} points  error/GP", *(f"{key:>10}" for key in shares), " CPU s")

    def line(name, points, ratio, row):
        cells = ("" if np.isnan(row[key]) else f"{row[key]:.1%}" for key in shares)
        print(f"{name:28} {points:>6} {ratio:9.3f}", *(f"{c:>10}" for c in cells), end="")
        print(f" {row['seconds']:6.2f}", flush=True)

    ratios = [row["error"] / row["GP error"] for row in rows]
    for truth, ratio, row in zip(truths, ratios, rows, strict=True):
        line(truth.name, len(truth.points), ratio, row)
    means = {key: np.nanmean([row[key] for row in rows]) for key in rows[0]}
    line("all", "", np.exp(np.mean(np.log(ratios))), means)


def main(copies=50):
    with ProcessPoolExecutor() as pool:
        rows = list(pool.map(_row, [(k, copies) for k in range(len(TUNING) + len(HELD_OUT))]))
    report("tuned on", TUNING, rows[: len(TUNING)])
    report("held out", HELD_OUT, rows[len(TUNING) :])
