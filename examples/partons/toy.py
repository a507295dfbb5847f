"""A parton fit that needs no outside file: python examples/partons/toy.py [FOLDER]

The truth is the toy set of the Les Houches benchmarks. The tables are those of the parton model,
without evolution: deep-inelastic structure functions, and a Drell–Yan rate that is quadratic.
"""

import sys
from pathlib import Path

import numpy as np

from noansatz import partons

X = np.r_[np.geomspace(0.003, 0.1, 10, endpoint=False), np.linspace(0.1, 0.75, 14)]


class LesHouches:
    """Giele et al., hep-ph/0204316. Any class with this method serves as a set of partons."""

    name = "truth"

    def xf(self, parton, x, scale):
        x = np.asarray(x)
        dbar = 0.1939875 * x**-0.1 * (1 - x) ** 6
        ubar = (1 - x) * dbar
        flavours = {"ubar": ubar, "dbar": dbar, "c": 0 * x, "cbar": 0 * x}
        flavours["u"] = ubar + 5.1072 * x**0.8 * (1 - x) ** 3
        flavours["d"] = dbar + 3.06432 * x**0.8 * (1 - x) ** 4
        flavours["s"] = flavours["sbar"] = 0.2 * (ubar + dbar)
        flavours["g"] = 1.7 * x**-0.1 * (1 - x) ** 5
        return sum(w * flavours[name] for name, w in partons.flavour_weights(parton).items())


def at_each_x(name, **weights):
    """The table of a sum of flavours."""
    rows = np.einsum("c,px->pcx", list(weights.values()), np.eye(len(X)))
    return partons.table(rows, X, list(weights), name=name)


def drell_yan():
    """Protons on protons, with x₂ six nodes below x₁."""
    pairs = [("u", "ubar"), ("ubar", "u"), ("d", "dbar"), ("dbar", "d")]
    nodes = np.eye(len(X))
    weights = np.einsum("c,pi,pj->pcij", np.array([4, 4, 1, 1]) / 9, nodes[6:], nodes[:-6])
    return partons.table(weights, X, pairs, name="Drell-Yan")


def measured(tables, precision, random, operation="NULL", name=None):
    """The truth with noise, and a 2% error of its normalisation."""
    exact = partons.data_set(tables, np.ones(len(tables[0])), 1, operation=operation)
    true = exact.predict(LesHouches())
    error = precision * (abs(true) + 0.02 * abs(true).max())
    y = random.normal(true * random.normal(1, 0.02), error)
    return partons.data_set(tables, y, error, normalisation=0.02, operation=operation, name=name)


def toy_data():
    random, heavy = np.random.default_rng(0), {"s": 1 / 9, "sbar": 1 / 9, "c": 4 / 9, "cbar": 4 / 9}
    proton = at_each_x("F2 p", u=4 / 9, ubar=4 / 9, d=1 / 9, dbar=1 / 9, **heavy)
    neutron = at_each_x("F2 n", u=1 / 9, ubar=1 / 9, d=4 / 9, dbar=4 / 9, **heavy)
    return [
        measured([proton], 0.02, random),
        measured([neutron, proton], 0.02, random, "RATIO", "F2 n/p"),
        measured([at_each_x("W+", d=2, s=2, ubar=2, cbar=2)], 0.04, random),
        measured([at_each_x("xF3", V=1)], 0.04, random),
        measured([at_each_x("charm from W", s=1, sbar=1)], 0.1, random),
        measured([at_each_x("jets", g=1, Sigma=4 / 9)], 0.05, random),
        measured([drell_yan()], 0.05, random),
    ]


if __name__ == "__main__":
    fit = partons.fit(toy_data(), positive=["g", "ubar", "dbar"], reference=LesHouches())
    print(fit)
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "toy-partons")
    fit.write_lhapdf(folder / "toy")
    fit.plot(folder / "partons.png")
    fit.report(folder / "report.html")
    print(f"\nWrote the set, a figure and a report in {folder}")
