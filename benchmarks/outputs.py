"""The size and accuracy of exported code, and the time that `noansatz eval` takes."""

import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import noansatz as na
from noansatz.data.covariance import correlation_of
from noansatz.nucleon.datasets import dataset

REPEATS = 20


def noisy(x, truth, error):
    return na.Data(x, truth + error * np.random.default_rng(0).normal(size=len(x)), error)


def fits():
    yield "G_Mn", na.fit(dataset("gmn_2009"), fix={0: 1})
    yield "G_Mn, evidence", na.fit(dataset("gmn_2009"), fix={0: 1}, method="evidence")
    x = np.geomspace(1, 1000, 40)
    spectrum = x**-3 * np.exp(-x / 300)
    yield "ten decades", na.fit(noisy(x, spectrum, 0.03 * spectrum))
    x = np.linspace(0, 10, 120)
    yield "peak and step", na.fit(noisy(x, 3 * np.exp(-20 * (x - 4) ** 2) + (x > 7), 0.05))
    yield "twelve periods", na.fit(noisy(x, np.sin(7.5 * x), 0.3))


def export_figures(fit, folder):
    """The header's kB and variations, and the largest misses at 600 random points."""
    fit.export(folder / "g.h")
    fit.export(folder / "g.py")
    code = runpy.run_path(str(folder / "g.py"))
    random = np.random.default_rng(0)
    places = np.r_[random.uniform(0, 1, 400), 10 ** random.uniform(-4, 0, 200)]
    x = code["g_min"] + (code["g_max"] - code["g_min"]) * places
    value, error = np.vectorize(code["g"])(x), np.vectorize(code["g_error"])(x)
    shifts = np.vectorize(code["g_variation"])(x[:, None], np.arange(code["g_variations"]))
    correlation = correlation_of(shifts @ shifts.T) - correlation_of(fit.covariance(x))
    return (
        (folder / "g.h").stat().st_size / 1000,
        code["g_variations"],
        abs((value - fit(x)) / fit.std(x)).max(),
        abs(error / fit.std(x) - 1).max(),
        abs(correlation).max(),
    )


def least_seconds(*commands):
    """The best wall time of each Python command, in runs that take turns."""
    times = np.empty((REPEATS, len(commands)))
    for repeat, number in np.ndindex(times.shape):
        start = time.perf_counter()
        subprocess.run([sys.executable, *commands[number]], check=True, capture_output=True)
        times[repeat, number] = time.perf_counter() - start
    return times.min(axis=0)


def main():
    print(f"{'fit':<16}{'kB':>5}{'variations':>12}{'value':>8}{'error':>8}{'correlation':>13}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, fit in fits():
            row = "{:<16}{:>5.0f}{:>12}{:>8.2%}{:>8.2%}{:>13.3f}"
            print(row.format(title, *export_figures(fit, folder)))
            fit.save(folder / f"{title}.fit")
        command = ["-m", "noansatz", "eval", folder / "G_Mn.fit", "--at", "0.5", "1", "2"]
        ours, imports = least_seconds(command, ["-c", "import numpy, scipy"])
    print(f"eval {ours:.3f} s; NumPy and SciPy {imports:.3f} s; ratio {ours / imports:.2f}")


if __name__ == "__main__":
    main()
