"""How to correlate a `sys` that a table does not explain: coverage under four true correlations."""

import numpy as np

import noansatz as na

TRIALS = 25
X = np.linspace(0, 5, 20)
TRUTH = 3 * np.exp(-X / 2) + np.exp(-((X - 2.5) ** 2))
STAT = 0.05
SYS = 0.1 * (1 + 0.5 * np.cos(X)) * (1 + 0.2 * (-1) ** np.arange(len(X)))
APART = X[:, None] - X
CORRELATIONS = {
    "full": np.ones_like(APART),
    "none": np.eye(len(X)),
    "smooth in x": np.exp(-((APART / 1.5) ** 2) / 2),
    "mixed": 0.4 * np.eye(len(X)) + 0.6 * np.exp(-((APART / 3) ** 2) / 2),
}


def covariance(correlation):
    return STAT**2 * np.eye(len(X)) + correlation * np.outer(SYS, SYS)


def coverage(correlation, assumed):
    taken, pulls = covariance(assumed + (1 - assumed) * np.eye(len(X))), []
    for trial in range(TRIALS):
        y = np.random.default_rng(trial).multivariate_normal(TRUTH, covariance(correlation))
        fit = na.fit(na.Data(X, y, covariance=taken), method="gaussian", workers=1)
        pulls.append(abs(fit(X) - TRUTH) / fit.std(X))
    return " / ".join(f"{np.mean(np.less(pulls, reach)):.0%}" for reach in (1, 1.96))


def main():
    print("| true correlation | taken as full | as half | as none |\n|---|---|---|---|")
    for name, correlation in CORRELATIONS.items():
        print("|", " | ".join([name, *(coverage(correlation, r) for r in (1, 0.5, 0))]), "|")
