"""The result of a fit."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from noansatz.api.curve import FittedCurve
from noansatz.data.errors import InputError, one_of
from noansatz.methods.base import Method
from noansatz.model.expressions import Expression
from noansatz.model.unknowns import Function, Parameter
from noansatz.output.files import FilePath, write_text
from noansatz.output.markup import summary_html
from noansatz.output.origin import Origin, present_origin
from noansatz.output.saving.archive import write_parts
from noansatz.output.summary import summarise, verdict_text
from noansatz.results.budget import error_budget
from noansatz.results.curve import Curve, with_fine_integrals
from noansatz.results.estimate import Estimate
from noansatz.results.propagation import propagate
from noansatz.results.solution import Solution
from noansatz.results.verdict import Verdict, judge


def name_among(unknown: Any, known: Collection[str]) -> str:
    """The name of a function or a parameter, which may be given as itself."""
    return one_of("function or parameter", getattr(unknown, "name", unknown), known)


class Fit(FittedCurve):
    """Fitted functions and parameters. A fit of one function is itself that `Curve`."""

    def __init__(
        self, solution: Solution, method: Method, seed: int, origin: Origin | None = None
    ) -> None:
        self.solution, self.method, self.seed = solution, method, seed
        self.origin = origin or present_origin()
        self._distribution = solution.distribution

    def __repr__(self) -> str:
        return verdict_text(self.verdict)

    def _repr_html_(self) -> str:
        return summary_html(summarise(self.verdict))

    @property
    def _fit(self) -> Fit:
        return self

    @property
    def _shown(self) -> dict[str, Curve]:
        return {function.name: self[function] for function in self.functions}

    @property
    def _is_function(self) -> bool:
        return True

    @cached_property
    def expression(self) -> Expression:
        if len(self.functions) != 1:
            names = ", ".join(f"fit[{function.name!r}]" for function in self.functions)
            raise InputError(f"this fit has {len(self.functions)} functions; choose one: {names}")
        return self.functions[0].whole

    @property
    def functions(self) -> tuple[Function, ...]:
        """In the order in which the observations first use them."""
        return self.solution.problem.functions

    def __getitem__(self, unknown: Function | Parameter | str) -> Any:
        """The `Curve` of a function, or the `Estimate` of a parameter."""
        functions = {function.name: function for function in self.functions}
        name = name_among(unknown, [*functions, *self.distribution.parameters])
        return self.predict(functions[name] if name in functions else Parameter(name, (0, 1)))

    def predict(self, prediction: Expression) -> Any:
        """The `Estimate` of values such as `f(x) * g(x)`, or the `Curve` of a curve: `f / g`."""
        if not isinstance(prediction, Expression):
            raise InputError("predict takes an expression, such as f(x) * g(x); for x, call fit(x)")
        prediction = with_fine_integrals(prediction, self.distribution)
        if prediction.is_curve:
            return self._sibling(prediction)
        return self.distribution.estimate(prediction)

    def propagate(self, quantity: Callable[..., ArrayLike]) -> Estimate:
        """The distribution of `quantity`, called on each sample with one callable a function."""
        if not self.functions:
            raise InputError("this fit has no functions; use predict, or the parameters' samples")
        return propagate(quantity, [self[function] for function in self.functions])

    def error_budget(self, of: Estimate | Expression | ArrayLike) -> dict[str, Any]:
        """The standard deviation of an estimate, a prediction or the curve at x, by source."""
        if isinstance(of, Expression) and of.is_curve:
            raise InputError("an error budget is for values, such as f(1.0), not for a curve")
        if not isinstance(of, Estimate):
            of = self.predict(of) if isinstance(of, Expression) else self.at(of)
        assert isinstance(of, Estimate)
        return error_budget(self.solution, of)

    def reweight(self, data: Any, **options: Any) -> Fit:
        """This fit with further data, by weighting its samples; see `api.reweighting`."""
        from noansatz.api.reweighting import reweight

        return reweight(self, data, **options)

    def to_gvar(self, x: ArrayLike) -> Any:
        """The values at x as correlated gvars; by name if there are several functions."""
        if len(self.functions) < 2:
            return super().to_gvar(x)
        return {name: curve.to_gvar(x) for name, curve in self._shown.items()}

    def save(self, path: FilePath) -> None:
        """Write one file with the result, the data, the options, the seed and the versions."""
        whole = {"solution": self.solution, "method": self.method, "seed": self.seed}
        # These repeat parts of the solution, so that evaluating it need not read the data.
        curves = {"distribution": self.distribution, "functions": self.functions}
        ranges = {"support": self.verdict.support}
        write_parts(path, {**whole, "origin": self.origin._asdict(), **curves, **ranges})

    def report(
        self,
        path: FilePath,
        *,
        title: str | None = None,
        results: Mapping[str, Estimate] | None = None,
    ) -> None:
        """Write one HTML file that works offline. `results` are further estimates to list."""
        made = self.origin, self.method, self.seed, {} if results is None else results
        write_text(path, self._page(title, self._shown, self.solution, self.verdict, *made))

    def _page(self, title: str | None, *parts: Any) -> str:
        from noansatz.output.report import Report

        return Report(*parts).page(title)

    @cached_property
    def verdict(self) -> Verdict:
        """The facts that `print(fit)` shows."""
        return judge(self.solution)

    @property
    def chi2(self) -> float:
        """χ² of the mean, with the penalties of normalisations and systematics."""
        return self.verdict.chi2

    @property
    def hidden_units(self) -> Any:
        """The chosen number, or the posterior's mean; by name if there are several functions."""
        units = dict(self.solution.diagnostics.hidden_units)
        return next(iter(units.values())) if len(units) == 1 else units or None
