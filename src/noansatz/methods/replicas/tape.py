"""From expressions in slots to the steps of a program."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from noansatz.data.arrays import Array
from noansatz.methods.replicas.design import Design
from noansatz.model.evaluation import Slot, is_linear, linearised
from noansatz.model.expressions import Apply, Constant, Expression, Linear
from noansatz.model.layout import Layout
from noansatz.networks.deep.program import Builder


class Wiring(NamedTuple):
    """The registers of the state, and by function those of gain × prefactor at its sites."""

    state: Array
    gains: dict[int, Array]


def wire_state(builder: Builder, design: Design, layout: Layout) -> Wiring:
    """The networks, and the steps from their outputs to the state without its nuisances."""
    outputs = {}
    for network in design.networks:
        every = np.concatenate([layout.sites[k] for k in network.functions])
        sites, place = np.unique(every, axis=0, return_inverse=True)
        inputs = np.array([feature.series(sites)[0] for feature in network.features])
        found = builder.network(inputs, network.widths[1:], design.activation)
        ends = np.cumsum([len(layout.sites[k]) for k in network.functions])
        for row, number, own in zip(
            found, network.functions, np.split(place.ravel(), ends), strict=False
        ):
            outputs[number] = row[own]
    count = len(design.centres)
    # A parameter is the bias of a unit that has no inputs.
    parameters = builder.network(np.empty((0, 1)), [count], "linear")[:, 0] if count else None

    state, gains = [], {}
    for number, scaling in enumerate(design.scalings):
        core = outputs[number]
        if scaling.spread is not None:
            core = builder.elementwise("exp", _scaled(builder, core, scaling.spread, 0.0))
        if scaling.offset:
            state.append(_scaled(builder, core, scaling.size, scaling.offset))
        else:
            gains[number] = builder.registers(len(core))
            state.append(builder.elementwise("multiply", core, gains[number]))
    if parameters is not None:
        state.append(_scaled(builder, parameters, design.units, design.centres))
    return Wiring(np.concatenate(state), gains)


def _scaled(builder: Builder, values: Array, factor: Array | float, offset: Array | float) -> Array:
    return builder.affine(sparse.diags_array(np.broadcast_to(factor, len(values))), values, offset)


def without_nuisances(expression: Expression, size: int) -> Expression:
    """The expression with every slot from `size` on at zero."""
    return expression.rewritten(
        lambda leaf: (
            Constant(np.zeros(leaf.shape))
            if isinstance(leaf, Slot) and leaf.start >= size
            else leaf
        )
    )


def is_affine(expression: Expression) -> bool:
    return is_linear(expression, lambda leaf: isinstance(leaf, Slot))


def wire(builder: Builder, expression: Expression, state: Array) -> Array:
    """The registers of an expression. Each linear part of it becomes a single matrix."""
    needed, affine = {expression}, set()
    for node in reversed(expression.nodes):
        if node in needed and is_affine(node):
            affine.add(node)
        elif node in needed:
            needed.update(node.operands)
    registers: dict[Expression, Array] = {}
    for node in (node for node in expression.nodes if node in needed):
        if isinstance(node, Slot):
            registers[node] = state[node.entries]
        elif node in affine:
            offset, matrix = linearised(node, np.zeros(len(state)))
            registers[node] = (
                builder.affine(matrix, state, offset) if matrix.nnz else builder.constant(offset)
            )
        elif isinstance(node, Linear):
            registers[node] = builder.affine(node.matrix, registers[node.vector])
        else:
            assert isinstance(node, Apply)
            registers[node] = builder.elementwise(node.name, *(registers[a] for a in node.operands))
    return registers[expression]
