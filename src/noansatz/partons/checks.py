"""What a parton fit adds to its method's account."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from noansatz.partons.datasets import TOTAL
from noansatz.partons.model import SUM_RULES, sensitivities
from noansatz.results.solution import Diagnostics

if TYPE_CHECKING:
    from noansatz.partons.result import PartonFit

SCALE = "fitting_scale"
_CHI2 = "chi2_per_point"
_UNSEEN = "The data hardly depend on"
_SUM_RULE_TOLERANCE = 1e-3


def checked_account(fit: PartonFit, notes: Sequence[str]) -> Diagnostics:
    """What an earlier call found is replaced, as after reweighting."""
    account, missed = fit.solution.diagnostics, max(sum_rule_misses(fit).values())
    figures = {key: value for key, value in account.figures.items() if not key.startswith(_CHI2)}
    figures |= {SCALE: fit.scale, "largest_sum_rule_miss": missed}
    for name, value in fit.chi2_by_set.items() if fit.setting.sets else ():
        figures[_CHI2 if name == TOTAL else f"{_CHI2} {name}"] = value
    warnings = [
        f"{table.name} is below zero in {count} of the samples."
        for table in fit.setting.positive
        if (count := np.count_nonzero(fit.predict(table).samples.min(axis=1) < 0))
    ]
    if missed > _SUM_RULE_TOLERANCE:
        warnings.append(f"A sample varies so fast that it misses a sum rule by {missed:.1g}.")
    notes = [*(note for note in account.notes if not note.startswith(_UNSEEN)), *notes]
    if names := [name for name, size in sensitivities(fit.solution.problem).items() if size < 1]:
        notes.append(
            f"{_UNSEEN} {', '.join(names)}. These, and the flavours made of them, "
            "come from the constraints and the prior: their bands are no measurement."
        )
    every = tuple(dict.fromkeys([*account.warnings, *warnings]))
    return replace(account, figures=figures, notes=tuple(notes), warnings=every)


def sum_rule_misses(fit: PartonFit) -> dict[str, float]:
    """For each rule, the largest miss of any sample."""
    return {
        name: float(abs(found.samples - SUM_RULES[name].value).max())
        for name, found in fit.sum_rules.items()
    }
