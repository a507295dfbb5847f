"""The default optimiser: L-BFGS, unless Levenberg–Marquardt does far better in a trial run.

The first is several times as fast, but can stall on oscillations and on very precise data.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from noansatz.methods.replicas.blocks import Key, Plan, Replica, train_all
from noansatz.methods.replicas.design import Design
from noansatz.methods.replicas.options import Replicas
from noansatz.methods.running import Runner
from noansatz.networks.deep.marquardt import MOST_WEIGHTS

_FAST, _THOROUGH = "lbfgs", "levenberg-marquardt"
# Chance moves the difference by about 3; a stall, by tens or more.
_TOLERATED_CHI2 = 8.0


def first_choice(options: Replicas, shape: Design, errors_known: bool) -> str:
    """An optimiser, or "auto" where the validation χ² of a trial run can decide.

    It cannot while the noise is only a guess, for a stall would then pass for more noise.
    """
    if options.optimiser != "auto":
        return options.optimiser
    if shape.weight_count > MOST_WEIGHTS:
        return _FAST
    return "auto" if errors_known and options.validation else _THOROUGH


def trial_run(plan: Plan, keys: Sequence[Key], runner: Runner) -> tuple[Plan, list[Replica]]:
    """The plan with its optimiser settled, and the replicas that it gives."""
    if plan.options.optimiser != "auto":
        return plan, train_all(plan, keys, runner, "trial run")
    fast, thorough = (
        trial_run(replace(plan, options=replace(plan.options, optimiser=name)), keys, runner)
        for name in (_FAST, _THOROUGH)
    )
    tolerance = _TOLERATED_CHI2 / plan.objective.points
    return fast if _validation(fast[1]) < _validation(thorough[1]) + tolerance else thorough


def _validation(replicas: Sequence[Replica]) -> float:
    kept = [one.curves[one.best, 1] if np.isfinite(one.chi2) else np.inf for one in replicas]
    return float(np.mean(kept))
