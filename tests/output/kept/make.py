"""Writes the kept files of the present format: a small fit by each method, and what it gives.

Run it when the format's version rises, or a method gains a class. Never remake the files of a
version that has been released: they stand for the files that users have.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np

import noansatz as na
from noansatz.output.saving.archive import FORMAT_VERSION

POINTS = [0.3, 1.1, 2.9]


def fits():
    x, edges = np.linspace(0.2, 3, 12), np.linspace(0, 3, 7)
    noise = np.random.default_rng(0).normal(0, 0.03, 12)
    plain = na.Data(x, np.exp(-x) + noise, 0.03, name="plain")
    posterior = na.Posterior(samples=200)
    yield "posterior", (first := na.fit(plain, fix={0: 1}, method=posterior))
    yield "evidence", na.fit(plain, method=na.Evidence(hidden=range(1, 3), starts=16))
    prior = na.Gaussian(grid=np.linspace(0, 3.5, 36))
    yield "gaussian", na.fit(plain, method=prior)
    yield "replicas", na.fit(plain, method=na.Replicas(count=20))
    yield "reweighted", (weighted := first.reweight(na.Data([1.0], [0.37], 0.05)))
    yield "unweighted", weighted.unweighted(50)

    f = na.Function("f", positive=True, domain=(0, np.inf))
    g = na.Function("g", factor=1 / (1 + na.x))
    lopsided = na.Data(x, 0.5 + noise, na.Asymmetric(0.04, 0.03), normalisation=0.02)
    summed = na.Data(y=[1.0, 1.1], covariance=[[0.01, 0.005], [0.005, 0.01]])
    observations = [
        na.Observation(f, na.Data(counts=[21, 17, 9, 8, 4, 2], bins=edges)),
        na.Observation(g + na.Parameter("c", (0, 0.1)), lopsided),
        na.Observation(np.array([[1, 1, 0], [0, 1, 1]]) @ g(POINTS), summed),
    ]
    constraint = na.Exactly(g.integral(0, 1), 0.5)
    yield "model", na.fit(observations, constraints=constraint, method=posterior)


def stored_fields(path):
    with ZipFile(path) as archive:
        nodes = json.loads(archive.read("fit.json"))["nodes"]
    return {kind: parts[::2] for kind, parts in nodes if "." in kind}


def main():
    folder = Path(__file__).parent / f"version-{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    expected, fields = {}, {}
    for name, fit in fits():
        fit.save(folder / f"{name}.fit")
        estimate = fit[fit.functions[-1]].at(POINTS)
        expected[name] = {
            "x": POINTS,
            "value": estimate.value.tolist(),
            "error": estimate.std.tolist(),
            "chi2": fit.chi2,
        }
        fields |= stored_fields(folder / f"{name}.fit")
    for name, content in (("expected", expected), ("fields", dict(sorted(fields.items())))):
        lines = ",\n".join(f' "{key}": {json.dumps(value)}' for key, value in content.items())
        (folder / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
