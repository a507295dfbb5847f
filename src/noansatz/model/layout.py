"""Where each unknown stands in the state."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.model.evaluation import Slot
from noansatz.model.expressions import Expression, Linear
from noansatz.model.observations import weighted_sum
from noansatz.model.quadrature import difference_rule
from noansatz.model.unknowns import Core, Function, Parameter


class Layout:
    """The state: each function's core at its sites, then the parameters, then the nuisances.

    A derivative is a central difference of the core over nearby sites, so that a method only
    ever takes its networks at points.

    Attributes:
        functions, parameters: In the order of the state. The parameters end with the nuisances.
        sites: For each function, its (n, columns) points.
        anchors: The same, with the sites of a derivative moved to where it is taken.
        blocks: For each function, its entries of the state.
        parameter_block: The entries of the parameters.
    """

    def __init__(self, predictions: Sequence[Expression], nuisances: Sequence[Parameter]) -> None:
        leaves = dict.fromkeys(node for part in predictions for node in part.nodes)
        cores = [leaf for leaf in leaves if isinstance(leaf, Core)]
        self.functions = tuple(dict.fromkeys(core.function for core in cores))
        self.parameters = (*(leaf for leaf in leaves if isinstance(leaf, Parameter)), *nuisances)
        names = [f.name for f in self.functions] + [p.name for p in self.parameters]
        for name, count in Counter(names).items():
            if count > 1:
                raise InputError(f"{count} different functions or parameters are named {name!r}")

        self.size = 0
        self.sites: list[Array] = []
        self.anchors: list[Array] = []
        self.blocks: list[slice] = []
        self._slots: dict[Expression, Expression] = {}
        for function in self.functions:
            self._place(function, [core for core in cores if core.function is function])
        self.parameter_block = slice(self.size, self.size + len(self.parameters))
        self._slots |= {p: Slot(self.size + k, ()) for k, p in enumerate(self.parameters)}
        self.size += len(self.parameters)

    def _place(self, function: Function, cores: list[Core]) -> None:
        asked = [core.points for core in cores if core.points is not None]
        if len({points.shape[1] for points in asked}) > 1:
            raise InputError(f"function {function.name!r} is given x with different columns")
        first, sites, anchors = self.size, [], []
        placed: dict[tuple[int, tuple[int, ...], bytes], Expression] = {}
        for core, points in zip(cores, asked, strict=True):
            key = (core.order, core.shape, points.tobytes())
            if key not in placed:
                if core.order:
                    scale = _smooth_over(function, points[:, 0], np.concatenate(asked))
                    nodes, weights = difference_rule(points[:, 0], core.order, scale)
                    difference = weighted_sum(Slot(self.size, (nodes.size,)), weights)
                    assert isinstance(difference, Linear)
                    placed[key] = Linear(difference.matrix, difference.vector, not core.shape)
                    sites.append(nodes.T.reshape(-1, 1))
                    anchors.append(np.tile(points, (nodes.shape[1], 1)))
                else:
                    placed[key] = Slot(self.size, core.shape)
                    sites.append(points)
                    anchors.append(points)
                self.size += len(sites[-1])
            self._slots[core] = placed[key]
        self.sites.append(np.concatenate(sites))
        self.anchors.append(np.concatenate(anchors))
        self.blocks.append(slice(first, self.size))

    def lowered(self, expression: Expression) -> Expression:
        """A part of the predictions, with slots in place of its unknowns."""
        return expression.rewritten(lambda leaf: self._slots.get(leaf, leaf))

    @property
    def prior(self) -> tuple[Array, Array]:
        """The means and the standard deviations of the parameters."""
        means, deviations = np.reshape([p.prior for p in self.parameters], (-1, 2)).T
        return means, deviations


def _smooth_over(function: Function, points: Array, every_point: Array) -> Array:
    """The distance from each point over which the core cannot change much."""
    span = np.ptp(every_point) or np.abs(every_point).max() or 1.0
    if every_point.min() < 0 or not every_point.any():
        return np.full(len(points), span)
    floor = function.x_floor or max(every_point[every_point > 0].min(), 1e-3 * span)
    return np.minimum(span, np.where(points > 0, 3 * points, floor))
