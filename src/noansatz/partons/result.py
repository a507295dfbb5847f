"""The result of a parton fit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from noansatz.api import loading
from noansatz.api.closure import Closure, closure
from noansatz.api.result import Fit
from noansatz.api.reweighting import reweight
from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.methods.base import Method
from noansatz.model.expressions import x as variable
from noansatz.output.files import FilePath
from noansatz.output.markup import table_html
from noansatz.output.origin import Origin
from noansatz.output.summary import table_text
from noansatz.partons import model, summary, writing
from noansatz.partons.basis import EVOLUTION, FLAVOURS, Partons
from noansatz.partons.checks import SCALE, checked_account
from noansatz.partons.datasets import DataSet, as_sets, chi2
from noansatz.partons.methods import as_parton_method, ready
from noansatz.partons.tables import Table
from noansatz.partons.theory import Theory
from noansatz.partons.truth import closure_truth
from noansatz.results.curve import Curve
from noansatz.results.estimate import Estimate
from noansatz.results.solution import Solution


class Setting(NamedTuple):
    """What a fit was given. A saved fit keeps the scale, and the rest only as general data."""

    scale: float
    sets: tuple[DataSet, ...] = ()
    positive: tuple[Table, ...] = ()
    reference: Partons | None = None


class PartonFit(Fit):
    """A `Fit` whose curves are x f(x) at the fitting scale: `fit["g"]`, `fit["ubar"]`."""

    def __init__(
        self,
        solution: Solution,
        method: Method,
        seed: int,
        origin: Origin | None = None,
        *,
        setting: Setting,
    ) -> None:
        super().__init__(solution, method, seed, origin)
        self.setting, self.scale = setting, setting.scale

    def __repr__(self) -> str:
        return "\n\n".join([super().__repr__(), *map(table_text, summary.tables(self))])

    def _repr_html_(self) -> str:
        return super()._repr_html_() + "".join(map(table_html, summary.tables(self)))

    def __getitem__(self, unknown: Any) -> Any:
        if isinstance(unknown, int) or (unknown in (*FLAVOURS, "V15") and unknown != "g"):
            return self.predict(model.curve(unknown))
        return super().__getitem__(unknown)

    def xf(self, parton: str | int, x: ArrayLike, scale: float | None = None) -> Array:
        """The mean x f(x). A scale, if given, must be the fitting scale."""
        if scale is not None and not np.isclose(scale, self.scale):
            raise InputError(
                f"the fit is at {self.scale:g} GeV, not {scale:g} GeV; evolve it into an LHAPDF set"
            )
        return self.predict(model.curve(parton))(x)

    def predict(self, prediction: Any) -> Any:
        """The `Estimate` of a table's or a data set's points; otherwise as for any fit."""
        if isinstance(prediction, Table | DataSet):
            prediction = self._model([prediction]).prediction(prediction)
        return super().predict(prediction)

    def _model(self, parts: Sequence[Table | DataSet]) -> model.Model:
        tables = [table for one in parts for table in getattr(one, "tables", [one])]
        for table in tables:
            self.xf("g", 0.5, table.scale)
        return model.Model(tables)

    @cached_property
    def chi2_by_set(self) -> dict[str, float]:
        """χ² per point of the mean, with the experimental covariance; the last is the "total"."""
        if not self.setting.sets:
            raise InputError("a saved fit has no tables of its own: call partons.chi2(sets, fit)")
        return chi2(self.setting.sets, self)

    @cached_property
    def sum_rules(self) -> dict[str, Estimate]:
        """The integrals, by a rule five times as fine as that which the fit held exact."""
        rules = zip(model.SUM_RULES, model.sum_rules(fine=True), strict=True)
        return {name: self.predict(rule.prediction) for name, rule in rules}

    def effective_exponents(self, parton: str | int) -> tuple[Curve, Curve]:
        """The α(x) and β(x) for which x^α, or (1−x)^β, has the local slope of x f."""
        curve = model.curve(parton)
        slope = curve.derivative() / curve
        return self.predict(variable * slope), self.predict((variable - 1) * slope)

    def with_checks(self, *notes: str) -> PartonFit:
        """This fit, with what parton fits are judged by in its account of itself."""
        solution = replace(self.solution, diagnostics=checked_account(self, notes))
        return PartonFit(solution, self.method, self.seed, self.origin, setting=self.setting)

    def reweight(self, data: DataSet | Sequence[DataSet], **options: Any) -> PartonFit:
        """This fit with further data sets, by weighting its samples. Its mean serves as t0."""
        sets, old = as_sets(data), self.setting.sets
        for name in {one.name for one in sets} & set(self.solution.problem.names):
            raise InputError(f"{name} is in the fit already: reweighting would count it twice")
        weighted = reweight(self, self._model(sets).observations(sets, self), **options)
        setting = self.setting._replace(sets=(*old, *sets) if old else ())
        return PartonFit(weighted.solution, self.method, self.seed, setting=setting).with_checks()

    @property
    def effective_samples(self) -> float:
        """How many equally weighted samples are left after reweighting; all, before it."""
        return getattr(self.distribution.measure, "effective_samples", len(self.distribution))

    def closure(
        self, truth: Partons, method: str | Method | None = None, **options: Any
    ) -> Closure:
        """Fit noisy copies of a set's predictions; the options are those of `noansatz.closure`."""
        chosen = ready(as_parton_method(method or self.method))
        return closure(self, closure_truth(truth, self.scale), method=chosen, **options)

    def write_lhapdf(
        self, folder: FilePath, *, evolve: bool = False, theory: Theory | None = None
    ) -> None:
        """Write an LHAPDF set, named after the folder: at the fitting scale, or evolved by EKO."""
        writing.write_lhapdf(self, folder, theory or Theory(), evolve)

    def plot(  # type: ignore[override]
        self, path: FilePath | None = None, *, basis: str = "flavour", ratio: bool = False
    ) -> Any:
        """The distributions with their bands, in the "flavour" or the "evolution" basis.

        With `ratio`, over those of the reference set. `fit["g"].plot()` draws one, with options.
        """
        from noansatz.output.figures import save_figure
        from noansatz.partons.plots import distributions_figure

        return save_figure(distributions_figure(self, basis, ratio), path)

    def plot_data(self, path: FilePath | None = None) -> Any:
        """Each data set against its predictions, with the pulls."""
        from noansatz.output.figures import save_figure
        from noansatz.partons.plots import data_figure

        return save_figure(data_figure(self), path)

    def _page(self, title: str | None, *parts: Any) -> str:
        from noansatz.partons.report import PartonReport

        title = title or f"Parton distributions at {self.scale:g} GeV"
        return PartonReport(*parts, fit=self).page(title)


def load(path: FilePath, reference: Partons | None = None) -> PartonFit:
    """The parton fit that `save` wrote; `reference` is a set for its plots."""
    fit = loading.load(path)
    figures = fit.solution.diagnostics.figures
    if SCALE not in figures or not set(fit.distribution.cores) <= set(EVOLUTION):
        raise InputError(f"{path} is not a fit of parton distributions")
    setting = Setting(figures[SCALE], reference=reference)
    return PartonFit(fit.solution, fit.method, fit.seed, fit.origin, setting=setting)
