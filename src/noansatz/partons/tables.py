"""FK tables: predictions that are linear or quadratic in the distributions at one scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from noansatz.data.arrays import Array, finite, number
from noansatz.data.errors import InputError, one_of
from noansatz.model.expressions import Matrix
from noansatz.partons.basis import EVOLUTION, USUAL_SCALE, Partons, in_evolution_basis

_SAME_NODE = 1e-9
_ROUNDING = 1e-13
_HIGHEST_SCALE = 5.0
_BASIS = len(EVOLUTION)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """An FK table in the evolution basis. `table` and `read_table` make one.

    Attributes:
        x: Its nodes.
        matrix: Sparse, with a row for each point. It acts on x f at each node, for each member of
            the basis in turn; or, with two hadrons, on the outer product of those with themselves.
        scale: Of the distributions, in GeV.
        q2: (points,) the Q² of each row, if the file says.
    """

    name: str
    x: Array
    matrix: Matrix
    hadrons: int
    scale: float
    q2: Array | None = None

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def __repr__(self) -> str:
        return f"<Table {self.name!r}: {len(self)} points, {len(self.x)} nodes>"

    def rows(self, chosen: Array) -> Table:
        """The table of some points."""
        q2 = None if self.q2 is None else self.q2[chosen]
        return replace(self, matrix=self.matrix[chosen], q2=q2)

    def predict(self, partons: Partons) -> Array:
        """(points,) predictions of a set's central member."""
        if not hasattr(partons, "xf"):
            raise InputError(f"expected a set of partons, as from read_lhapdf, not {partons!r:.60}")
        return self.of(np.concatenate([partons.xf(name, self.x, self.scale) for name in EVOLUTION]))

    def of(self, values: Any) -> Any:
        """The predictions for (..., 9 × nodes) values of x f: numbers, or an expression."""
        if self.hadrons == 1:
            return values @ self.matrix.T
        used, columns = np.unique(self.matrix.indices, return_inverse=True)
        first, second = np.divmod(used, _BASIS * len(self.x))
        layout = self.matrix.data, columns, self.matrix.indptr
        matrix = sparse.csr_array(layout, shape=(len(self), len(used)))
        return (values[..., first] * values[..., second]) @ matrix.T

    @property
    def used_nodes(self) -> Array:
        places = np.unravel_index(self.matrix.indices, (_BASIS, len(self.x)) * self.hadrons)
        return self.x[np.unique(places[1::2])]

    def on(self, grid: Array) -> Table:
        """The same table on a grid that has all the nodes which it uses."""
        nearest = abs(np.log(self.x[:, None] / grid)).argmin(axis=1)
        entries = self.matrix.tocoo()
        places = list(np.unravel_index(entries.col, (_BASIS, len(self.x)) * self.hadrons))
        places[1::2] = [nearest[nodes] for nodes in places[1::2]]
        columns = np.ravel_multi_index(places, (_BASIS, len(grid)) * self.hadrons)
        shape = len(self), (_BASIS * len(grid)) ** self.hadrons
        matrix = sparse.csr_array((entries.data, (entries.row, columns)), shape=shape)
        return replace(self, x=grid, matrix=matrix)


def table(
    weights: ArrayLike,
    x: ArrayLike,
    channels: Sequence[Any],
    *,
    multiplies: str = "xf",
    scale: float = USUAL_SCALE,
    name: str = "table",
) -> Table:
    """An FK table from arrays.

    Args:
        weights: (points, channels, nodes), or (points, nodes) with one channel. For two hadrons,
            (points, channels, nodes, nodes).
        x: The nodes.
        channels: A name or an id for each, such as "T3", "ubar" or 21; for two hadrons, a pair.
        multiplies: "xf" or "f".
        scale: At which the table takes the distributions, in GeV.
    """
    where = f"table {name!r}"
    nodes, values = finite(x, f"{where}: x").ravel(), finite(weights, f"{where}: the weights")
    one_of("value of multiplies", multiplies, ["xf", "f"])
    if not nodes.size or not ((nodes > 0) & (nodes <= 1)).all():
        raise InputError(f"{where}: the nodes are momentum fractions, above 0 and at most 1")
    if not 0 < number(scale, f"{where}: the scale") <= _HIGHEST_SCALE:
        raise InputError(
            f"{where} starts at {scale:g} GeV, but a fit has four flavours: below 5 GeV"
        )
    listed = [channels] if isinstance(channels, str) or not np.iterable(channels) else channels
    partons = [
        tuple(one) if isinstance(one, list | tuple | np.ndarray) else (one,) for one in listed
    ]
    if {len(one) for one in partons} not in ({1}, {2}):
        raise InputError(f"{where}: the channels are all single partons, or all pairs of them")
    hadrons = len(partons[0])
    values = values[:, None] if len(partons) == 1 and values.ndim == hadrons + 1 else values
    if values.shape[1:] != (needed := (len(partons), *[len(nodes)] * hadrons)) or not values.size:
        raise InputError(
            f"{where}: the weights have shape {np.shape(weights)}, but the channels and nodes "
            f"need (points, {', '.join(map(str, needed))})"
        )
    per_node = sparse.diags_array(np.ones(len(nodes)) if multiplies == "xf" else 1 / nodes)
    rotation = sparse.vstack([_rotation(one, per_node) for one in partons], format="csr")
    matrix = sparse.csr_array(values.reshape(len(values), -1)) @ rotation
    if hadrons == 2:
        matrix = _upper_triangle(matrix, _BASIS * len(nodes))
    return Table(name, nodes, _without_rounding(matrix), hadrons, float(scale))


def _rotation(partons: tuple[Any, ...], per_node: Matrix) -> Matrix:
    """From the columns of one channel to those of the evolution basis."""
    sides = [sparse.kron(in_evolution_basis(one)[None], per_node) for one in partons]
    return sides[0] if len(sides) == 1 else sparse.kron(*sides)


def _upper_triangle(matrix: Matrix, size: int) -> Matrix:
    """Each product of two values once."""
    entries = matrix.tocoo()
    first, second = np.sort(np.divmod(entries.col, size), axis=0)
    return sparse.csr_array(
        (entries.data, (entries.row, first * size + second)), shape=matrix.shape
    )


def _without_rounding(matrix: Matrix) -> Matrix:
    """Evolution leaves rounding errors in channels that an observable does not depend on."""
    largest = abs(matrix).max(axis=1).toarray().ravel()
    matrix.data[abs(matrix.data) < _ROUNDING * np.repeat(largest, np.diff(matrix.indptr))] = 0
    matrix.eliminate_zeros()
    return matrix


def common_grid(tables: Sequence[Table]) -> Array:
    """Every node that the tables use, once."""
    nodes = np.unique(np.concatenate([one.used_nodes for one in tables]))
    if not nodes.size:
        raise InputError(f"table {tables[0].name!r} holds nothing but zeros")
    return nodes[np.r_[True, np.diff(np.log(nodes)) > _SAME_NODE]]


def common_scale(tables: Sequence[Table]) -> float:
    """The scale at which all the tables take the distributions."""
    first = tables[0]
    for other in tables:
        if not np.isclose(other.scale, first.scale):
            raise InputError(
                f"table {first.name!r} takes the distributions at {first.scale:g} GeV, but "
                f"{other.name!r} at {other.scale:g} GeV; use tables of one theory"
            )
    return first.scale


def joined(tables: Sequence[Table]) -> Table:
    """One table with the rows of all."""
    if len(tables) == 1:
        return tables[0]
    name = " + ".join(one.name for one in tables)
    if len({one.hadrons for one in tables}) > 1:
        raise InputError(f"the tables {name} mix one hadron with two")
    grid = common_grid(tables)
    matrix = sparse.vstack([one.on(grid).matrix for one in tables], format="csr")
    return Table(name, grid, matrix, tables[0].hadrons, common_scale(tables))
