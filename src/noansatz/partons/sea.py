"""The replicas' prior for the sea quarks, which most data cannot tell from the valence quarks.

Left to the training, the sea takes a share of every change to Σ, and positivity only ever pushes
it up. So no replica would have the small sea at large x that the counting rules expect.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import sparse

from noansatz.data.arrays import Array
from noansatz.methods.replicas import Replicas
from noansatz.methods.replicas.anchors import Anchor
from noansatz.methods.running import Runner
from noansatz.model.evaluation import evaluate
from noansatz.model.problem import Problem
from noansatz.partons.model import ENVELOPES, curve, functions_of
from noansatz.results.solution import Solution

_AT = np.r_[0.01, 0.04, np.linspace(0.1, 0.9, 9)]
# The range of each flavour's size at small x, in units of the light sea's.
_SIZES = {"ubar": (1, 1), "dbar": (1, 1), "sbar": (0, 1), "s": (0, 1), "c": (-0.3, 0.5)}
_LIGHT_SEA = (0.03, 0.2)
_MORE_BETA = 7.5
_LOG_SPREAD = 0.7
_KNEE = 0.05
_CORRELATION_LENGTH = 1.5


@dataclass(frozen=True)
class AnchoredReplicas:
    """Each replica is loosely tied to a random sea of its own."""

    replicas: Replicas
    name: ClassVar[str] = "replicas"

    def solve(self, problem: Problem, seed: int, runner: Runner) -> Solution:
        found = self.replicas.solve(anchored(problem), seed, runner)
        return replace(found, problem=problem.with_added_variance(found.problem.added_variance))


def anchored(problem: Problem) -> Problem:
    """The tie is logarithmic above the knee, so data that ask for another sea easily win."""
    knee = _KNEE * evaluate(ENVELOPES["Sigma"].curve(_AT), np.asarray)
    place = sparse.eye_array(len(_SIZES) * len(_AT), format="csr")
    functions = functions_of(problem)
    first, *others = (
        (curve(name, functions)(_AT) / knee) @ place[k * len(_AT) : (k + 1) * len(_AT)]
        for k, name in enumerate(_SIZES)
    )
    anchor = Anchor(np.arcsinh(sum(others, first)), _draw)
    return replace(problem, constraints=(*problem.constraints, anchor))


def _draw(random: np.random.Generator) -> Array:
    """In units of Σ's envelope: from as hard as that to far softer, and of either sign if small."""
    light = np.exp(random.uniform(*np.log(_LIGHT_SEA)))
    sizes = light * random.uniform(*np.transpose(list(_SIZES.values())))
    seas = sizes[:, None] * (1 - _AT) ** random.uniform(0, _MORE_BETA, (len(_SIZES), 1))
    return np.arcsinh(
        seas * np.exp(_LOG_SPREAD * _smooth(random)) / _KNEE + _smooth(random)
    ).ravel()


def _smooth(random: np.random.Generator) -> Array:
    """(flavours, x) draws of a Gaussian process of unit variance, in log x/(1−x)."""
    t = np.log(_AT / (1 - _AT)) / _CORRELATION_LENGTH
    covariance = np.exp(-((t[:, None] - t) ** 2) / 2) + 1e-6 * np.eye(len(t))
    return random.standard_normal((len(_SIZES), len(t))) @ np.linalg.cholesky(covariance).T
