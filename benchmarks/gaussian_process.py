"""The peer for accuracy: a Matérn 5/2 Gaussian process, on its best choice of axes.

Its mean is a constant that is integrated out. The length, the amplitude, and linear or
logarithmic x and y are all chosen by the marginal likelihood of the data as measured.
"""

from itertools import product

import numpy as np
from scipy import linalg, optimize


def matern(a, b, length):
    r = np.sqrt(5) * abs(a[:, None] - b) / length
    return (1 + r + r * r / 3) * np.exp(-r)


class Process:
    def __init__(self, data, log_x, log_y):
        self.scale_x, self.log_y = np.log if log_x else np.asarray, log_y
        self.x = self.scale_x(data.x)
        y, stretch = (np.log(data.y), 1 / data.y) if log_y else (data.y, np.ones(len(data)))
        self.level, self.unit = y.mean(), y.std()
        self.y, stretch = (y - self.level) / self.unit, stretch / self.unit
        self.noise = data.covariance * np.outer(stretch, stretch)
        span = np.log(np.ptp(self.x))
        starts = [(span + length, size) for length, size in [(-3, 0), (-1.5, 0), (0, 1), (1.5, 2)]]
        bounds = [(span - 7, span + 5), (-5, 7)]
        best = optimize.minimize(self.cost, min(starts, key=self.cost), bounds=bounds, tol=1e-6)
        self.settings, self.log_evidence = best.x, np.log(stretch).sum() - best.fun

    def kernel(self, a, b, settings):
        return np.exp(2 * settings[1]) * matern(a, b, np.exp(settings[0])) + 4

    def cost(self, settings):
        try:
            root = linalg.cholesky(self.kernel(self.x, self.x, settings) + self.noise, lower=True)
        except linalg.LinAlgError:
            return 1e10
        whitened = linalg.solve_triangular(root, self.y, lower=True)
        return 0.5 * whitened @ whitened + np.log(np.diag(root)).sum()

    def band(self, x, sigmas):
        """The curve at the given numbers of standard deviations from the centre."""
        x = self.scale_x(x)
        across = self.kernel(self.x, x, self.settings)
        gain = linalg.solve(self.kernel(self.x, self.x, self.settings) + self.noise, across)
        variance = np.exp(2 * self.settings[1]) + 4 - np.sum(across * gain, axis=0)
        y = self.y @ gain + np.multiply.outer(sigmas, np.sqrt(abs(variance)))
        return np.exp(self.level + self.unit * y) if self.log_y else self.level + self.unit * y


def best_process(data):
    axes = product({False, bool(data.x.min() > 0)}, {False, bool(data.y.min() > 0)})
    return max((Process(data, *pair) for pair in axes), key=lambda process: process.log_evidence)
