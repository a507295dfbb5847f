"""What every method returns: a distribution over functions and parameters."""

import warnings
from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, one_of
from noansatz.model.evaluation import evaluate, is_linear
from noansatz.model.expressions import Expression, Variable
from noansatz.model.layout import Layout
from noansatz.model.unknowns import Core, Function, Parameter
from noansatz.results.estimate import Estimate
from noansatz.results.gvars import Ledger
from noansatz.results.measures import Measure, Samples

EVERY_MEMBER = slice(None)


class Ensemble(Protocol):
    """A set of members for the core of one function. It needs NumPy alone."""

    @property
    def columns(self) -> int:
        """The number of columns of x."""

    def __len__(self) -> int:
        """The number of members."""

    def evaluate(self, points: Array, order: int = 0, members: slice = EVERY_MEMBER) -> Array:
        """(members, n) values, or derivatives by x, at (n, columns) points."""


def landmarks_of(ensemble: Ensemble) -> Array:
    """Sorted x about narrow features, from an ensemble that knows where it has them."""
    return getattr(ensemble, "landmarks", np.empty(0))


@dataclass(frozen=True, eq=False)
class Distribution:
    """Members for each unknown, and the measure that makes them a joint distribution.

    Attributes:
        cores: By the function's name.
        parameters: (members,) values by name, for parameters and nuisances.
    """

    cores: Mapping[str, Ensemble]
    parameters: Mapping[str, Array]
    measure: Measure

    def __len__(self) -> int:
        every: list[Sized] = [*self.cores.values(), *self.parameters.values()]
        return len(every[0])

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger()

    @property
    def sample_count(self) -> int:
        return len(self.measure.samples(np.zeros((len(self), 1))))

    def estimate(self, expression: Expression, points: Array | None = None) -> Estimate:
        """The distribution of values, or of a curve at (n, columns) points."""
        linear = is_linear(expression, lambda leaf: isinstance(leaf, Core | Parameter))
        read = self.reader(points)
        # A Gaussian stays exact under linear maps; all else goes through its samples.
        measure = self.measure if linear else Samples()
        convert = (lambda members: members) if linear else self.measure.samples

        def leaf(node: Expression) -> Array:
            return read(node) if isinstance(node, Variable) else convert(read(node))

        values = evaluate(expression, leaf)
        shape = expression.shape if points is None else (len(points),)
        count = len(values) if values.ndim > 1 else len(self)
        members = np.broadcast_to(values, (count, *(shape or (1,))))
        if not linear:
            _say_where_undefined(members, points)
        return Estimate(members, measure, shape, ledger=self.ledger)

    def reader(
        self, points: Array | None, members: slice = EVERY_MEMBER
    ) -> Callable[[Expression], Array]:
        """What gives the members of an expression's leaves; curves are taken at `points`."""

        def read(node: Expression) -> Array:
            if isinstance(node, Parameter):
                name = one_of("parameter", node.name, self.parameters)
                return self.parameters[name][members, None]
            where = node.points if isinstance(node, Core) and not node.is_curve else points
            assert where is not None
            if isinstance(node, Variable):
                return node.of(where)
            assert isinstance(node, Core)
            return self._core(node.function, where, node.order, members)

        return read

    def _core(self, function: Function, points: Array, order: int, members: slice) -> Array:
        ensemble = self.cores[one_of("function", function.name, self.cores)]
        if points.shape[1] != ensemble.columns:
            raise InputError(
                f"function {function.name!r} takes x with {ensemble.columns} columns, "
                f"not {points.shape[1]}"
            )
        if order and ensemble.columns > 1:
            raise InputError("derivatives need x in one column")
        function.require_inside(points)
        return ensemble.evaluate(points, order, members)

    def states(self, layout: Layout) -> Array:
        """(members, size) states of a problem: this one, or one with new data.

        Parameters that this distribution does not know stand at the mean of their prior.
        """
        states = np.empty((len(self), layout.size))
        for function, sites, block in zip(
            layout.functions, layout.sites, layout.blocks, strict=True
        ):
            one_of("function", function.name, self.cores)
            states[:, block] = self.cores[function.name].evaluate(sites)
        for column, parameter in enumerate(layout.parameters, layout.parameter_block.start):
            states[:, column] = self.parameters.get(parameter.name, parameter.prior[0])
        return states


def _say_where_undefined(samples: Array, points: Array | None) -> None:
    """The other entries are good, so this is no error."""
    undefined = np.isnan(samples).sum(axis=0)
    if undefined.any():
        first = int(np.argmax(undefined > 0))
        where = f"entry {first}" if points is None else f"x = {points[first].squeeze()}"
        warnings.warn(
            f"the expression is undefined for some samples, as for {undefined[first]} of "
            f"{len(samples)} at {where}, and its value there is nan. If a function cannot be "
            "negative, fit it with positive=True",
            RuntimeWarning,
            stacklevel=1,
        )
