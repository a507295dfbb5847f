"""A bounded z-expansion, as Ye, Arrington, Hill and Lee set it up, for any measurements."""

import numpy as np

import noansatz as na
from noansatz.model.problem import Problem
from noansatz.nucleon.constants import SACHS, STATIC_LIMITS, dipole
from noansatz.nucleon.model import TWO_PIONS
from noansatz.nucleon.structure import Structure

CENTRE = -0.7
BOUND = 5.0
HIGHEST_POWER = {"GEp": 12, "GMp": 12, "GEn": 10, "GMn": 10}


def powers(name, q2):
    root, centre = np.sqrt(TWO_PIONS + q2), np.sqrt(TWO_PIONS - CENTRE)
    return np.vander((root - centre) / (root + centre), HIGHEST_POWER[name] + 1, increasing=True)


class Series:
    """G/μ = Σ aₖzᵏ with aₖ ~ N(0, 5²), given G(0) and the four sum rules of a 1/Q⁴ fall."""

    def __init__(self, name):
        k = np.arange(HIGHEST_POWER[name] + 1)
        rules = np.vstack([powers(name, np.zeros(1)), *((k / k[-1]) ** n for n in range(4))])
        self.name = name
        self.least = np.linalg.pinv(rules)[:, 0] * STATIC_LIMITS[name] / SACHS[name]
        self.free = BOUND * np.linalg.svd(rules)[2][len(rules) :]
        self.parameters = [na.Parameter(f"{name} {j}", (0, 1)) for j in range(len(self.free))]

    def __call__(self, q2):
        basis = SACHS[self.name] * powers(self.name, q2)
        terms = zip(self.parameters, self.free @ basis.T, strict=True)
        return basis @ self.least + sum(parameter * row for parameter, row in terms)

    def near_dipole(self):
        q2 = np.geomspace(0.01, 30, 60)
        basis = powers(self.name, q2) / dipole(q2)[:, None]
        target = (self.name != "GEn") - basis @ self.least
        found = np.linalg.lstsq(basis @ self.free.T, target)[0]
        return dict(zip((one.name for one in self.parameters), found, strict=True))


class ZExpansion:
    """The best fit, with the Gaussian of its curvature. All priors are standard normal."""

    def __init__(self, measurements):
        series = self.series = {name: Series(name) for name in SACHS}

        def at(name, q2):
            return Structure(q2, {key: one(q2) for key, one in series.items()}).electromagnetic()[
                name
            ]

        observed = (na.Observation(one.prediction(at, None), one.data) for one in measurements)
        self.problem = Problem(tuple(observed))
        start = {k: v for one in series.values() for k, v in one.near_dipole().items()}
        state = np.array([start.get(one.name, 0.0) for one in self.problem.layout.parameters])
        self.best = self._minimum(state, np.ones(self.problem.points, bool))[0]

    def _minimum(self, state, used):
        for _ in range(200):
            residuals, jacobian = self.problem.linearise(state)
            jacobian = jacobian.toarray()
            curvature = jacobian[used].T @ jacobian[used] + np.eye(len(state))
            step = np.linalg.solve(curvature, jacobian[used].T @ residuals[used] + state)
            if step @ curvature @ step < 1e-4:
                return state, curvature, residuals, jacobian
            trials = state - 0.5 ** np.arange(12)[:, None] * step
            costs = (self.problem.residuals(trials)[:, used] ** 2).sum(1) + (trials**2).sum(1)
            state = trials[np.argmin(costs)]
        raise RuntimeError("the z-expansion did not converge")

    @property
    def chi2(self):
        shifts = self.best[len(self.best) - len(self.problem.nuisances) :]
        return np.sum(self.problem.residuals(self.best) ** 2) + shifts @ shifts

    def over_dipole(self, name, q2):
        found = dict(zip((p.name for p in self.problem.layout.parameters), self.best, strict=True))
        series = self.series[name]
        coefficients = series.least + [found[p.name] for p in series.parameters] @ series.free
        return powers(name, q2) @ coefficients / dipole(q2)

    def left_out(self, index):
        """The log density of one set's pulls, from a fit to the other sets."""
        used = np.ones(self.problem.points, bool)
        used[self.problem.rows[index]] = False
        _, curvature, residuals, jacobian = self._minimum(self.best, used)
        pulls, slopes = residuals[~used], jacobian[~used]
        covariance = np.eye(len(pulls)) + slopes @ np.linalg.solve(curvature, slopes.T)
        return -(pulls @ np.linalg.solve(covariance, pulls) + np.linalg.slogdet(covariance)[1]) / 2
