"""The options of the replica method."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from noansatz.data.arrays import finite, flag, whole_number
from noansatz.data.errors import InputError, one_of
from noansatz.methods.per_function import require_known_functions
from noansatz.methods.running import Runner
from noansatz.model.problem import Problem
from noansatz.networks.deep.program import ACTIVATIONS
from noansatz.results.solution import Solution

_MOST = {"count": 1_000_000, "first": 2**31, "iterations": 1000, "width": 1000}
_CHOICES = {
    "activation": ACTIVATIONS,
    "inputs": ("auto", "x", "log", "x,log", "ecdf"),
    "initialisation": ("glorot-normal", "glorot-uniform", "wide"),
    "optimiser": (
        *("auto", "adam", "adadelta", "batch", "stochastic"),
        *("levenberg-marquardt", "lbfgs", "genetic", "cma"),
    ),
}


@dataclass(frozen=True, kw_only=True)
class Replicas:
    """Fit a network to each of `count` fluctuated copies of the data.

    Args:
        first: The number of the first replica, so that several runs can share a set.
        hidden: The widths of the hidden layers.
        shared: One network with an output for each function, in place of a network each.
        initialisation: "glorot-normal", "glorot-uniform", or "wide": steeper hidden units with
            random biases, so that replicas differ more where the data say little.
        inputs: "x", "log", "x,log", or "ecdf": x scaled by the data's empirical distribution.
            By default x and, where x allows it, log x.
        size: The typical value of every function's core. Networks then start there, and differ
            by as much. By default a rough fit finds the sizes, which needs data on each function.
        alpha, beta: The (low, high) ranges of the exponents of a prefactor x^α (1−x)^β, for all
            functions or by name.
        iterations: At most this many trial runs move those ranges to the effective exponents.
        optimiser: By default L-BFGS; or, for up to 200 weights, Levenberg–Marquardt if that does
            far better in a trial run.
        rate: The optimiser's step, where its default does not serve.
        epochs, patience: The most epochs, and the most without progress; by default the
            optimiser's own.
        validation: What stops the training. "mirror": the data with the replica's noise reversed.
            Or the fraction of the points to keep back; 0 trains to the end.
        fluctuate: False fits the data themselves, as closure tests of levels 0 and 1 do.
    """

    name: ClassVar[str] = "replicas"

    count: int = 100
    first: int = 1
    hidden: tuple[int, ...] = (8, 5)
    shared: bool = False
    activation: str = "tanh"
    initialisation: str = "glorot-normal"
    inputs: str = "auto"
    size: float | None = None
    alpha: Any = None
    beta: Any = None
    iterations: int = 4
    optimiser: str = "auto"
    rate: float | None = None
    epochs: int | None = None
    patience: int | None = None
    validation: float | str = "mirror"
    fluctuate: bool = True

    def __post_init__(self) -> None:
        for option, least in {"count": 2, "first": 1, "iterations": 0}.items():
            whole_number(getattr(self, option), f"Replicas: {option}", least, _MOST[option])
        for option in ("shared", "fluctuate"):
            vars(self)[option] = flag(getattr(self, option), f"Replicas: {option}")
        for option in ("epochs", "patience"):
            if getattr(self, option) is not None:
                whole_number(getattr(self, option), f"Replicas: {option}")
        for option, known in _CHOICES.items():
            one_of(option, getattr(self, option), known)
        part = self.validation
        if str(part) != "mirror" and not (isinstance(part, Real) and 0 <= part < 1):
            raise InputError(
                f"Replicas: validation is 'mirror' or a fraction below 1, not {part!r}"
            )
        for option, value in {"rate": self.rate, "size": self.size}.items():
            if value is not None and not (isinstance(value, Real) and 0 < value < 1e150):
                raise InputError(f"Replicas: {option} must be a number above zero, not {value!r}")
        widths = self.hidden if np.iterable(self.hidden) else [self.hidden]
        what = "Replicas: a hidden layer's width"
        hidden = tuple(whole_number(width, what, 1, _MOST["width"]) for width in widths)
        ranges = {option: _ranges(getattr(self, option), option) for option in ("alpha", "beta")}
        vars(self).update(hidden=hidden, **ranges)

    def solve(self, problem: Problem, seed: int, runner: Runner) -> Solution:
        from noansatz.methods.replicas.solving import solve

        require_known_functions(self.alpha, problem)
        require_known_functions(self.beta, problem)
        return solve(self, problem, seed, runner)


def _ranges(given: Any, what: str) -> Any:
    if isinstance(given, Mapping):
        return {name: _ranges(value, what) for name, value in given.items()}
    if given is None:
        return None
    ends = finite(given, f"Replicas: {what}")
    if ends.shape != (2,) or ends[0] > ends[1]:
        raise InputError(f"Replicas: {what} is a range (low, high), not {given!r}")
    return tuple(ends.tolist())
