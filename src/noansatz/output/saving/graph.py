"""Objects as a flat list of nodes, and back.

A node is `[kind, parts]`. A part is a JSON scalar, or `[n]` for node n, which always comes
earlier. So shared objects stay shared, there are no cycles, and depth needs no recursion.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.model.expressions import is_sparse
from noansatz.output.saving.classes import field_names, instance, stored_class, stored_name


def flatten(roots: Mapping[str, Any]) -> tuple[dict[str, Any], list[Any], list[Array]]:
    """The part that stands for each root, the nodes, and the arrays that they number."""
    nodes: list[Any] = []
    arrays: list[Array] = []
    # The objects are kept beside their numbers, so that no id is used twice.
    numbered: dict[int, tuple[int, Any]] = {}

    def part(value: Any) -> Any:
        if not _is_scalar(value):
            return [numbered[id(value)][0]]
        return value.item() if isinstance(value, np.generic) else value

    pending: list[tuple[Any, Any]] = [(root, None) for root in roots.values()]
    while pending:
        value, opened = pending.pop()
        if _is_scalar(value) or id(value) in numbered:
            continue
        if opened is None:
            opened = _opened(value, arrays)
            pending += [(value, opened), *((item, None) for item in opened[1])]
        else:
            numbered[id(value)] = len(nodes), value
            nodes.append([opened[0], [part(item) for item in opened[1]]])
    return {name: part(root) for name, root in roots.items()}, nodes, arrays


def _is_scalar(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return math.isfinite(value)
    return value is None or isinstance(value, str | int | np.integer | np.bool_)


def _opened(value: Any, arrays: list[Array]) -> tuple[str, list[Any]]:
    if name := stored_name(type(value)):
        return name, [item for key in field_names(value) for item in (key, getattr(value, key))]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays.append(value)
        return "array", [len(arrays) - 1]
    if is_sparse(value):
        rows = value.tocsr()
        return "sparse", [rows.data, rows.indices, rows.indptr, *rows.shape]
    if isinstance(value, Mapping):
        return "dict", [item for pair in value.items() for item in pair]
    if isinstance(value, float | np.floating):
        return "float", [str(value)]
    if isinstance(value, range):
        return "range", [value.start, value.stop, value.step]
    if type(value) in (list, tuple):
        return type(value).__name__, list(value)
    raise InputError(f"cannot save a {type(value).__name__}: it is not one of noansatz's own")


def rebuild(roots: list[Any], nodes: list[Any], array: Callable[[int], Array]) -> list[Any]:
    """The objects of some roots. Nodes that they do not need are not built."""
    needed = {part[0] for part in roots if isinstance(part, list)}
    for number in reversed(range(len(nodes))):
        if number in needed:
            needed.update(part[0] for part in nodes[number][1] if isinstance(part, list))
    built: dict[int, Any] = {}

    def value(part: Any) -> Any:
        return built[part[0]] if isinstance(part, list) else part

    for number in sorted(needed):
        kind, parts = nodes[number]
        items = [value(part) for part in parts]
        built[number] = array(*items) if kind == "array" else _built(kind, items)
    return [value(root) for root in roots]


def _built(kind: str, items: list[Any]) -> Any:
    if kind in _CONTAINERS:
        return _CONTAINERS[kind](items)
    return instance(stored_class(kind), _paired(items))


def _paired(items: list[Any]) -> dict[Any, Any]:
    return dict(zip(items[::2], items[1::2], strict=True))


def _sparse(items: list[Any]) -> Any:
    from scipy import sparse

    matrix = sparse.csr_array(tuple(np.array(item) for item in items[:3]), shape=items[3:])
    matrix.check_format()
    return matrix


_CONTAINERS: dict[str, Callable[[list[Any]], Any]] = {
    "dict": _paired,
    "float": lambda items: float(*items),
    "list": list,
    "range": lambda items: range(*items),
    "sparse": _sparse,
    "tuple": tuple,
}
