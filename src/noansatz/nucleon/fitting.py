"""The global fit, and what only fitted form factors can do."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

import noansatz as na
from noansatz.data.arrays import Array
from noansatz.model.problem import Problem
from noansatz.nucleon.constants import SACHS
from noansatz.nucleon.curves import InQ2
from noansatz.nucleon.interface import FormFactors
from noansatz.nucleon.measurements import RADII, Measurement, as_measurements
from noansatz.nucleon.model import TWO_PIONS, UNKNOWNS, Model, conformal, momentum_transfer
from noansatz.nucleon.smoothness import is_smooth, kept_samples
from noansatz.nucleon.weak import Weak
from noansatz.nucleon.world import world_data
from noansatz.output.files import FilePath
from noansatz.output.saving.archive import read_parts, write_parts
from noansatz.output.summary import verdict_text
from noansatz.results.distribution import Distribution
from noansatz.results.solution import Diagnostics, Solution
from noansatz.results.verdict import Verdict

# A file holds the unknowns of `Model`, not its formula: another formula needs another name.
_PART = "nucleon form factors 1"
_FEWEST_SAMPLES = 50


class FittedFormFactors(FormFactors):
    """Form factors that were fitted to `measurements`. Printing them gives the verdict."""

    def __init__(
        self,
        measurements: tuple[Measurement, ...],
        threshold: float,
        unknowns: Distribution,
        diagnostics: Diagnostics,
        method: Any,
        seed: int,
        outlines: Mapping[str, Array] | None = None,
        weak: Weak | None = None,
        name: str = "fit",
    ) -> None:
        self.measurements, self.method, self.seed = measurements, method, seed
        self._model, self._unknowns, self._diagnostics = Model(threshold), unknowns, diagnostics
        cores = {name: InQ2(core, threshold) for name, core in unknowns.cores.items()}
        functions = {name: na.Function(h) for name, h in UNKNOWNS.items() if h in cores}
        sachs = self._model.sachs(na.x, conformal(na.x, threshold), functions)
        super().__init__(name, sachs, replace(unknowns, cores=cores), weak, outlines)

    def __str__(self) -> str:
        return verdict_text(self.verdict)

    @property
    def threshold(self) -> float:
        """Of the conformal variable, in GeV²."""
        return self._model.threshold

    @property
    def normalisations(self) -> dict[str, na.Estimate]:
        """Each fitted normalisation, and the two-photon shifts, in units of its stated error."""
        kind, known = "normalisation ", self._unknowns.parameters
        return {
            name.removeprefix(kind): self._unknowns.estimate(na.Parameter(name, (0, 1)))
            for name in known
            if name.startswith(kind)
        }

    @cached_property
    def verdict(self) -> Verdict:
        """χ² and tensions by experiment, the normalisations, and the Q² that the data reach."""
        verdict = self._fit.verdict
        shown = {h: name for name, h in UNKNOWNS.items()}
        support = {
            shown[h]: (
                momentum_transfer(low, self.threshold),
                momentum_transfer(high, self.threshold),
            )
            for h, (low, high) in verdict.support.items()
        }
        units = {shown[h]: count for h, count in verdict.hidden_units.items()}
        return replace(verdict, support=support, hidden_units=units, parameters={})

    def refit(self, more: Any = (), **options: Any) -> FittedFormFactors:
        """A new fit to these measurements and `more`. The options are those of `fit`."""
        same = {name: getattr(self, name) for name in ("threshold", "method", "seed", "weak")}
        every = (*self.measurements, *(as_measurements(more) if more else ()))
        return fit(every, **(same | options))

    def reweight(self, more: Any) -> FittedFormFactors:
        """With further measurements, by weighting the samples. Refused if too few are left."""
        new = as_measurements(more)
        every = _without_repeats((*self.measurements, *new))
        result = self._fit.reweight([self._model.observation(one) for one in new])
        made = result.distribution, result.solution.diagnostics, self.method, self.seed
        return FittedFormFactors(every, self.threshold, *made, weak=self.weak)

    def save(self, path: FilePath) -> None:
        """Write the fit and its data for `form_factors(path)`. The weak inputs are not kept."""
        parts = {
            "measurements": [(one.quantity, one.data) for one in self.measurements],
            "threshold": self.threshold,
            "unknowns": self._unknowns,
            "diagnostics": self._diagnostics,
            "method": self.method,
            "seed": self.seed,
            "outlines": {name: self[name].outline() for name in SACHS if name in self.names},
        }
        write_parts(path, {_PART: parts})

    def export(self, path: FilePath, name: str | None = None) -> None:
        """Write the Sachs form factors and their joint variations as code: .h, .hpp, .f90, .py."""
        from noansatz.nucleon.exporting import export

        export(self, path, name)

    @cached_property
    def _fit(self) -> na.Fit:
        problem = Problem(tuple(map(self._model.observation, self.measurements)))
        return na.Fit(Solution(problem, self._unknowns, self._diagnostics), self.method, self.seed)


def fit(
    measurements: Any = None,
    *,
    threshold: float = TWO_PIONS,
    weak: Weak | None = None,
    method: Any = None,
    **options: Any,
) -> FittedFormFactors:
    """Fit the Sachs form factors that the measurements see.

    Args:
        measurements: A list of `Measurement`; by default `world_data()`.
        threshold: The scale of Q², in GeV², on which a form factor may bend near Q² = 0.
        method: A `Posterior`; by default with 3,000 samples, of which the smooth ones are kept.
        **options: Those of `noansatz.fit`, such as `seed` and `workers`.
    """
    given = as_measurements(world_data() if measurements is None else measurements)
    model, method = Model(threshold), method or na.Posterior(samples=3000)
    if not isinstance(method, na.Posterior):
        raise na.InputError(f"the method of this fit is a Posterior(...), not {method!r}")
    if all(one.quantity in RADII for one in given):
        raise na.InputError("radii alone do not make a fit: add them to world_data()")
    observations = [model.observation(one) for one in _without_repeats(given)]
    result = na.fit(observations, method=method, **options)
    drawn, account = result.distribution, result.solution.diagnostics
    made = result.method, result.seed
    smooth = is_smooth(FittedFormFactors(given, model.threshold, drawn, account, *made))
    if smooth.sum() < _FEWEST_SAMPLES:
        raise na.InputError(
            f"only {smooth.sum()} of {len(smooth)} samples are as smooth as a form factor must "
            "be. Check each table's quantity and units; if they are right, ask for more samples"
        )
    note = f"{smooth.sum()} of {len(smooth)} samples are kept; the others bend too sharply."
    account = replace(account, notes=(*account.notes, note))
    kept = kept_samples(drawn, smooth)
    return FittedFormFactors(given, model.threshold, kept, account, *made, weak=weak)


def load(path: FilePath, weak: Weak | None, name: str) -> FittedFormFactors:
    """What `FittedFormFactors.save` wrote."""
    try:
        (parts,) = read_parts(path, _PART)
    except na.InputError as problem:
        if _PART not in str(problem):
            raise
        raise na.InputError(
            f"{path} holds no nucleon form factors. Such a file comes from noansatz nucleon fit"
        ) from None
    measurements = tuple(Measurement(*pair) for pair in parts.pop("measurements"))
    return FittedFormFactors(measurements, **parts, weak=weak, name=name)


def _without_repeats(measurements: tuple[Measurement, ...]) -> tuple[Measurement, ...]:
    for a, b in combinations(measurements, 2):
        same = a.quantity == b.quantity and np.array_equal(a.data.y, b.data.y)
        if same and np.array_equal(a.q2, b.q2):
            raise na.InputError(
                f"{b.data.name or 'a data set'} is in the fit already: it would count twice"
            )
    return measurements
