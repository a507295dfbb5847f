"""Runs a stage on a symbol, which writes each NumPy call down as a node of an ONNX graph."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from noansatz.data.extras import optional
from noansatz.events.stages.base import Stage
from noansatz.events.stages.columns import Interpolate, interpolated
from noansatz.events.stages.neighbourhoods import NearestSums, looked_up, nearest
from noansatz.events.stages.trees import Trees, walked
from noansatz.version import __version__

onnx = optional("onnx", "events", "Export to ONNX")

_OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "matmul": "MatMul",
    "absolute": "Abs",
    "sqrt": "Sqrt",
    "exp": "Exp",
    "log": "Log",
    "tanh": "Tanh",
    "sign": "Sign",
    "maximum": "Max",
    "minimum": "Min",
    "greater": "Greater",
    "isnan": "IsNaN",
}


class Symbol(NDArrayOperatorsMixin):
    """An array in a graph.

    Attributes:
        example: Its value for one event, which tells its shape.
    """

    def __init__(self, nodes: list[Any], name: str, example: Any) -> None:
        self.nodes, self.name, self.example = nodes, name, example
        self.shape = np.shape(example)

    def node(self, kind: str, inputs: Any, example: Any, outputs: int = 1, **options: Any) -> Any:
        """The last output of a new node of this graph."""
        sources = [self._name_of(one) for one in inputs]
        names = [f"t{len(self.nodes)}_{index}" for index in range(outputs)]
        self.nodes.append(onnx.helper.make_node(kind, sources, names, **options))
        return Symbol(self.nodes, names[-1], example)

    def _name_of(self, value: Any) -> str:
        if isinstance(value, Symbol):
            return value.name
        array = np.asarray(value)
        tensor = onnx.numpy_helper.from_array(array.astype(f"{array.dtype.kind}8"))
        return str(self.node("Constant", [], value, value=tensor).name)

    def __array_ufunc__(self, function: Any, _: str, *inputs: Any, **__: Any) -> Any:
        return self.node(_OPERATORS[function.__name__], inputs, function(*_examples(inputs)))

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        example = function(*_examples(arguments), **options)
        axis, keep = options.get("axis"), int(options.get("keepdims", 0))
        match function.__name__:
            case "where":
                return self.node("Where", arguments, example)
            case "concatenate":
                return self.node("Concat", arguments[0], example, axis=axis)
            case "take":
                return self.node("Gather", arguments, example, axis=axis)
            case "expand_dims":
                return self.node("Unsqueeze", [arguments[0], [arguments[1]]], example)
            case "sum":
                return self.node("ReduceSum", [arguments[0], [axis]], example, keepdims=keep)
            case "max" | "min" as name:
                kind = f"Reduce{name.title()}"
                return self.node(kind, arguments, example, axes=[axis], keepdims=keep)
        return NotImplemented

    def cast(self, dtype: Any) -> Any:
        kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.node("Cast", [self], self.example.astype(dtype), to=kind)


def _examples(values: Any) -> Any:
    if isinstance(values, list | tuple):
        return [_examples(value) for value in values]
    return values.example if isinstance(values, Symbol) else values


@looked_up.register
def _(rows: Symbol, table: Any) -> Any:
    return rows.node("Gather", [table, rows], table[rows.example], axis=0)


@interpolated.register(Symbol)
def _(x: Any, lines: Interpolate) -> Any:
    most = max(map(len, lines.knots))
    knots, values, slopes = np.full((3, len(lines.knots), most), np.inf)
    for row, (own, heights) in enumerate(zip(lines.knots, lines.values, strict=True)):
        knots[row, : len(own)], values[row, : len(own)] = own, heights
        slopes[row, : len(own)] = np.append(np.diff(heights) / np.diff(own), 0)
    x = np.minimum(np.maximum(x, knots[:, 0]), [own[-1] for own in lines.knots])
    passed: Any = np.sum(np.where(np.expand_dims(x, 2) > knots, 1.0, 0.0), axis=2)
    rows = (np.maximum(passed - 1.0, 0.0) + most * np.arange(len(knots), dtype=float)).cast("i8")
    start, height, slope = (looked_up(rows, table.ravel()) for table in (knots, values, slopes))
    return height + slope * (x - start)


@nearest.register
def _(x: Symbol, sums: NearestSums) -> Any:
    closeness = x @ sums.points.T - 0.5 * np.sum(sums.points**2, axis=1)
    return x.node("TopK", [closeness, [sums.count + 1]], nearest(x.example, sums), outputs=2)


@walked.register
def _(x: Symbol, trees: Trees) -> Any:
    nodes = np.arange(len(trees.left))
    owner = np.searchsorted(trees.roots, nodes, side="right") - 1
    first, is_leaf = trees.roots[owner].astype(int), trees.left == nodes
    numbers = {
        "nodes_treeids": owner,
        "nodes_nodeids": nodes - first,
        "nodes_featureids": trees.column,
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
        "nodes_truenodeids": np.where(is_leaf, 0, trees.left - first),
        "nodes_falsenodeids": np.where(is_leaf, 0, trees.left - first + 1),
        "target_treeids": owner[is_leaf],
        "target_nodeids": (nodes - first)[is_leaf],
        "target_ids": 0 * nodes[is_leaf],
    }
    return x.node(
        "TreeEnsembleRegressor",
        [x],
        np.zeros((1, 1)),
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_values_as_tensor=onnx.numpy_helper.from_array(np.where(is_leaf, 0, trees.threshold)),
        target_weights_as_tensor=onnx.numpy_helper.from_array(trees.value[is_leaf]),
        **{name: array.tolist() for name, array in numbers.items()},
    ).cast("f8")


def onnx_bytes(
    stage: Stage, finish: Callable[[Any], Any], columns: int, notes: Mapping[str, str]
) -> bytes:
    """A model from (events, columns) doubles "inputs" to (events,) doubles "score"."""
    helper, nodes = onnx.helper, list[Any]()
    last = finish(np.sum(stage(Symbol(nodes, "inputs", np.zeros((1, columns)))), axis=1))
    nodes.append(helper.make_node("Identity", [last.name], ["score"]))
    source, score = (
        helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, shape)
        for name, shape in (("inputs", ["events", columns]), ("score", ["events"]))
    )
    model = helper.make_model(
        helper.make_graph(nodes, "noansatz", [source], [score]),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)],
        ir_version=8,
        producer_name="noansatz",
        producer_version=__version__,
    )
    helper.set_model_props(model, dict(notes))
    return bytes(model.SerializeToString())
