"""How a prediction is compared with data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array, finite
from noansatz.data.covariance import whitener
from noansatz.data.errors import InputError
from noansatz.data.measurements import Data
from noansatz.model.dilution import expected_x
from noansatz.model.expressions import Expression, Linear, apply
from noansatz.model.quadrature import averaging_rule
from noansatz.model.unknowns import Core, Function

# The three-point Gauss–Hermite rule, in units of the error of x.
_SMEARING_NODES = np.array([0, -np.sqrt(3), np.sqrt(3)])
SMEARING_WEIGHTS = np.array([2 / 3, 1 / 6, 1 / 6])


def weighted_sum(values: Expression, weights: Array) -> Expression:
    """Σⱼ weights[i, j] × values[j × rows + i], for (rows, terms) weights."""
    from scipy import sparse

    rows, terms = weights.shape
    columns = np.arange(rows)[:, None] + rows * np.arange(terms)
    layout = (weights.ravel(), columns.ravel(), terms * np.arange(rows + 1))
    return Linear(sparse.csr_array(layout, shape=(rows, weights.size)), values)


@dataclass(frozen=True, eq=False)
class Observation:
    """Data, and what should describe them.

    Args:
        prediction: One value for each point, such as `matrix @ f(grid)`. Or a curve, such as
            `f` or `f / g`, which is then taken at the data's x, or averaged over their bins.
        data: The measurements.
    """

    prediction: Expression
    data: Data

    def __post_init__(self) -> None:
        prediction, data = self.prediction, self.data
        if not isinstance(prediction, Expression) or not isinstance(data, Data):
            raise InputError("write Observation(prediction, data), such as Observation(f, data)")
        where = "data" if data.name is None else f"data set {data.name!r}"
        if prediction.is_curve:
            if data.x is None:
                raise InputError(f"{where}: x or bins are needed to compare with a curve")
        elif prediction.shape not in ((), (len(data),)):
            raise InputError(
                f"{where}: the prediction has {prediction.size} values, "
                f"but there are {len(data)} points"
            )
        elif data.x_error is not None:
            raise InputError(f"{where}: with x_error, give the curve itself: Observation(f, data)")
        elif data.counts is not None and data.bins is not None and (np.diff(data.bins) != 1).any():
            raise InputError(
                f"{where}: is the prediction a count or a density? For a density, give the curve "
                "itself: Observation(f, data), or c + 0 * na.x for a flat one. "
                "For expected counts, give x in place of bins"
            )

    @property
    def centres(self) -> Array | None:
        """The x about which the true ones scatter."""
        return self.data.x

    @cached_property
    def smeared(self) -> Expression:
        """The curve at x and to each side of it, by the error of x: (3 n,) values."""
        assert self.data.x is not None and self.data.x_error is not None
        nodes = self.centres + _SMEARING_NODES[:, None] * self.data.x_error
        for node in self.prediction.nodes:
            function = node.function if isinstance(node, Core) else node
            if isinstance(function, Function):
                function.require_inside(self.data.x)
                nodes = np.clip(nodes, *function.domain)
                nodes = np.maximum(nodes, 0) if function.x_scale == "log" else nodes
        return self._curve_at(nodes.ravel())

    def _curve_at(self, x: Array) -> Expression:
        return self.prediction(x)

    @cached_property
    def values(self) -> Expression:
        """The (n,) predicted values of y, before systematics and normalisations."""
        data = self.data
        if not self.prediction.is_curve:
            return self.prediction if self.prediction.shape else self.prediction + 0 * data.y
        if data.bins is not None:
            nodes, weights = averaging_rule(data.bins)
            return weighted_sum(self._curve_at(nodes.T.ravel()), weights)
        if data.x_error is not None:
            return weighted_sum(self.smeared, np.tile(SMEARING_WEIGHTS, (len(data), 1)))
        assert data.x is not None
        return self._curve_at(data.x)


@dataclass(frozen=True, eq=False)
class AtMeasuredX(Observation):
    """Data with errors in x, whose true x lie nearer to where the points are dense."""

    @cached_property
    def centres(self) -> Array | None:
        x, errors = self.data.x, self.data.x_error
        return x if x is None or errors is None else expected_x(x, errors)


@dataclass(frozen=True, eq=False, init=False)
class Exactly:
    """A constraint that holds in every sample: `Exactly(f.integral(0, 1), 1)`."""

    prediction: Expression
    value: Array

    def __init__(self, prediction: Expression, value: ArrayLike) -> None:
        if not isinstance(prediction, Expression) or prediction.is_curve:
            raise InputError("Exactly takes values, such as f(0) or f.integral(0, 1), not a curve")
        number = finite(value, "the value of Exactly")
        if number.shape not in ((), prediction.shape):
            raise InputError(f"Exactly: {number.size} values are given for {prediction.size}")
        vars(self).update(prediction=prediction, value=number)


def point_errors(data: Data, added_variance: Array | None) -> Array:
    """The errors of the points, with what a fit has added; ones while the noise is unknown."""
    if data.point_error is None:
        return np.ones(len(data)) if added_variance is None else np.sqrt(added_variance)
    added = 0.0 if added_variance is None else np.sqrt(added_variance)
    return np.hypot(data.point_error, added)


def counts_per_y(data: Data) -> Array:
    """What turns a density into expected counts."""
    assert data.exposure is not None
    return data.exposure * (1.0 if data.bins is None else np.diff(data.bins)[:, 0])


def pulls(prediction: Expression, data: Data, added_variance: Array | None) -> Expression:
    """Prediction minus data, each point in units of its own error."""
    if data.counts is not None:
        return apply("deviance", prediction * counts_per_y(data), data.counts)
    difference = prediction - data.y
    if data.sides is None:
        return difference / point_errors(data, added_variance)
    above, below = (data.sides**2 + (0 if added_variance is None else added_variance)) ** -0.5
    return difference * ((above + below) / 2 + (above - below) / 2 * np.sign(difference))


def decorrelation(data: Data, added_variance: Array | None) -> Array | None:
    """The matrix that makes the pulls independent; None if they are already."""
    if data.point_covariance is None:
        return None
    added = 0 if added_variance is None else np.diag(added_variance)
    return whitener(data.point_covariance + added) * point_errors(data, added_variance)
