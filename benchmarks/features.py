"""CPU time and peak memory of each general feature, at three sizes, beside its fastest peer.

The curve is a plasmon line on a Drude background, on which nothing was tuned. Each case runs
once at a tiny size, so that no import or compilation is timed, and then in a process of its own.
"""

import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from multiprocessing import get_context

import numpy as np
from scipy.integrate import quad

import noansatz as na

SIZES = (20, 100, 1000)


def truth(x):
    return 8 / (1 + x**2) + 1.5 / (1 + ((x - 6) / 0.8) ** 2) + 1


def measured(kind, n, seed=0):
    random, edges = np.random.default_rng([n, seed]), np.linspace(0, 10, n + 1)
    x = (edges[1:] + edges[:-1]) / 2
    y = random.normal(truth(x), 0.1)
    if kind == "counts":
        return na.Data(counts=random.poisson(10 * truth(x)), bins=edges)
    if kind == "bins":
        return na.Data(y=y, bins=edges, error=0.1)
    if kind == "correlation":
        matrix = 0.5 * np.exp(-abs(x[:, None] - x)) + 0.5 * np.eye(n)
        y = truth(x) + 0.1 * np.linalg.cholesky(matrix) @ random.standard_normal(n)
        return na.Data(x, y, error=0.1, correlation=matrix)
    extra = {
        "errors": {},
        "systematics": {"systematics": {str(k): 0.03 * np.cos(k * x / 3) for k in range(10)}},
        "normalisation": {"normalisation": 0.03},
        "asymmetric": {"error": na.Asymmetric(0.12, 0.08)},
        "errors in x": {"x_error": 0.01},
        "no errors": {"error": None},
    }[kind]
    return na.Data(x, y, **{"error": 0.1, **extra})


def fitting(method, kind, n, seed=0):
    return partial(na.fit, measured(kind, n, seed), method=method, workers=1)


def scikit_learn(n):
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    data = measured("errors", n)
    process = GaussianProcessRegressor(
        kernels.ConstantKernel() * kernels.Matern(nu=2.5), alpha=0.01
    )
    return partial(process.fit, data.x[:, None], data.y - data.y.mean())


def tinygp_process(n):
    """Its quasiseparable Matérn 5/2, whose cost is linear in the points; compiled beforehand."""
    import jax
    import tinygp
    from scipy.optimize import minimize

    jax.config.update("jax_enable_x64", True)
    data = measured("errors", n)

    @jax.jit
    @jax.value_and_grad
    def cost(logs):
        kernel = tinygp.kernels.quasisep.Matern52(*jax.numpy.exp(logs))
        process = tinygp.GaussianProcess(kernel, data.x, diag=0.01, assume_sorted=True)
        return -process.log_probability(data.y - data.y.mean())

    cost(np.zeros(2))
    return partial(minimize, cost, np.zeros(2), jac=True, method="L-BFGS-B")


def using(name, n):
    fit = na.fit(measured("errors", n), workers=1)
    fit.save("kept.fit")
    return partial(USES[name], fit, np.linspace(0, 10, 10 * n))


def command(words, n):
    data = measured("errors", n)
    np.savetxt("table.txt", np.column_stack([data.x, data.y, data.error]))
    na.fit(data).save("kept.fit")
    line = [sys.executable, "-m", "noansatz", *words.split()]
    return partial(subprocess.run, line, check=True, capture_output=True)


KINDS = ("errors", "correlation", "systematics", "normalisation", "asymmetric", "errors in x")
KINDS += ("bins", "counts", "no errors")
USES = {
    "mean and error at 10 n points": lambda fit, x: (fit(x), fit.std(x)),
    "95% band at 10 n points": lambda fit, x: fit.interval(x, 0.95),
    "covariance of n points": lambda fit, x: fit.covariance(x[::10]),
    "derivative at 10 n points": lambda fit, x: fit.derivative().std(x),
    "integral": lambda fit, x: fit.integral(1, 9),
    "propagate through quad": lambda fit, x: fit.propagate(lambda f: quad(f, 1, 4)[0]),
    "error budget": lambda fit, x: fit.error_budget(5.0),
    "reweight by n/10 points": lambda fit, x: fit.reweight(measured("errors", len(x) // 100, 1)),
    "save": lambda fit, x: fit.save("again.fit"),
    "load": lambda fit, x: na.load("kept.fit"),
    "export a header": lambda fit, x: fit.export("curve.h"),
    "plot": lambda fit, x: fit.plot("plot.pdf"),
    "report": lambda fit, x: fit.report("report.html"),
}
COMMANDS = ("show table.txt", "fit table.txt", "fit table.txt --out out", "eval kept.fit --at 1")
CASES = {
    **{f"posterior, {kind}": partial(fitting, "posterior", kind) for kind in KINDS},
    **{
        f"{method}, {kind}": partial(fitting, method, kind)
        for method in ("evidence", "gaussian", "replicas")
        for kind in KINDS
    },
    "peer: scikit-learn's process": scikit_learn,
    "peer: tinygp's process": tinygp_process,
    **{name: partial(using, name) for name in USES},
    **{f"noansatz {words}": partial(command, words) for words in COMMANDS},
}


def _usage():
    """CPU seconds and peak MB, of this process and its children."""
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    seconds = time.process_time() + children.ru_utime + children.ru_stime
    return seconds, max(own.ru_maxrss, children.ru_maxrss) / 1024


def _measure(case, sizes):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        case(20)()
        found = []
        for size in sizes:
            run, start = case(size), _usage()[0]
            run()
            found.append((_usage()[0] - start, _usage()[1]))
        return found


def measure(case, sizes):
    """(CPU seconds, peak MB) at each of the rising sizes."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, case, sizes).result()


def show(name, sizes):
    try:
        found = measure(CASES[name], sizes)
        cells = [f"{seconds:8.3f} s {peak:5.0f} MB" for seconds, peak in found]
    except na.InputError:
        cells = ["   refused by name"]
    print(f"{name:36}", *cells, flush=True)


def main(*only):
    print(f"{'points':36}", *(f"{size:19,}" for size in SIZES))
    for name in CASES:
        if not only or any(part in name for part in only):
            show(name, SIZES)
