"""`Fit.reweight`: further data without a new fit."""

from dataclasses import replace
from typing import Any

from noansatz.api.result import Fit
from noansatz.data.arrays import Array, whole_number
from noansatz.data.errors import InputError, one_of
from noansatz.data.measurements import Data
from noansatz.data.together import are_same
from noansatz.methods.reweighting import FORMULAS, reweighted, selected
from noansatz.model.observations import Observation
from noansatz.results.measures import Samples
from noansatz.results.weighted import Weighted


class Reweighted(Fit):
    """A fit whose samples carry weights. Its verdict covers the old data and the new."""

    @property
    def _measure(self) -> Weighted:
        assert isinstance(self.distribution.measure, Weighted)
        return self.distribution.measure

    @property
    def weights(self) -> Array:
        """One for each sample of the original fit; they sum to one."""
        return self._measure.weights.copy()

    @property
    def effective_samples(self) -> float:
        """exp(−Σ w ln w)."""
        return self._measure.effective_samples

    def unweighted(self, count: int | None = None) -> Fit:
        """A fit of `count` equally weighted samples; by default, the effective number."""
        usual = round(self.effective_samples)
        count = usual if count is None else whole_number(count, "count", 2, 1_000_000)
        equal = selected(self.distribution, Samples(), self._measure.copies(count))
        return Fit(replace(self.solution, distribution=equal), self.method, self.seed)


def reweight(fit: Fit, data: Any, *, formula: str = "likelihood", least: int = 20) -> Reweighted:
    """Weight the samples of a fit by how well they describe new data.

    Args:
        data: A `Data` or an `Observation`, or a list of them.
        formula: "likelihood" is exp(−χ²/2). "nnpdf" has the further factor (χ²)^((n−1)/2).
        least: With fewer effective samples left than this, the result is refused.
    """
    one_of("formula", formula, FORMULAS)
    given = list(data) if isinstance(data, list | tuple) else [data]
    if len(fit.functions) == 1:
        given = [Observation(fit.functions[0], d) if isinstance(d, Data) else d for d in given]
    if not given or not all(isinstance(one, Observation) for one in given):
        raise InputError("reweight takes Observation(prediction, data); or Data, for one function")
    old = [observation.data for observation in fit.solution.problem.observations]
    new = [observation.data for observation in given]
    if any(are_same(one, used) for k, one in enumerate(new) for used in (*old, *new[:k])):
        raise InputError("these data are in the fit already: reweighting would count them twice")
    solution = reweighted(fit.solution, given, formula, whole_number(least, "least"), fit.seed)
    return Reweighted(solution, fit.method, fit.seed)
