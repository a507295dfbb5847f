"""The results of tasks as files of arrays and JSON. Reading one runs no code from it."""

import json
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError

_PACKAGE = "noansatz."


def write(path: Path, value: Any) -> None:
    """Store numbers, text, arrays, generators, containers, and this package's records."""
    arrays: list[Array] = []
    tree = json.dumps(_packed(value, arrays))
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        np.savez(file, *arrays, tree=np.frombuffer(tree.encode(), np.uint8))
    unfinished.replace(path)


def read(path: Path) -> Any:
    """What `write` stored."""
    with np.load(path, allow_pickle=False) as arrays:
        return _unpacked(json.loads(arrays["tree"].tobytes()), arrays)


def _is_record(kind: Any) -> bool:
    named_tuple = isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")
    return (named_tuple or is_dataclass(kind)) and kind.__module__.startswith(_PACKAGE)


def _packed(value: Any, arrays: list[Array]) -> Any:
    kind = type(value)
    if isinstance(value, np.ndarray | np.generic):
        arrays.append(np.asarray(value))
        return ["array" if isinstance(value, np.ndarray) else "scalar", f"arr_{len(arrays) - 1}"]
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, np.random.Generator):
        return ["generator", value.bit_generator.state]
    if _is_record(kind):
        names = getattr(kind, "_fields", None) or [field.name for field in fields(value)]
        parts = {name: _packed(getattr(value, name), arrays) for name in names}
        return ["record", kind.__module__, kind.__name__, parts]
    if isinstance(value, Mapping):
        return ["dict", *(_packed(pair, arrays) for pair in value.items())]
    if kind in (list, tuple):
        return [kind.__name__, *(_packed(part, arrays) for part in value)]
    raise InputError(f"this method keeps no checkpoints: its results hold a {kind.__name__}")


def _unpacked(tree: Any, arrays: Mapping[str, Array]) -> Any:
    match tree:
        case ["array", key]:
            return arrays[key]
        case ["scalar", key]:
            return arrays[key][()]
        case ["generator", state]:
            generator = np.random.default_rng()
            generator.bit_generator.state = state
            return generator
        case ["record", module, name, parts]:
            return _record(module, name, {k: _unpacked(v, arrays) for k, v in parts.items()})
        case [container, *parts]:
            build = {"dict": dict, "list": list, "tuple": tuple}[container]
            return build(_unpacked(part, arrays) for part in parts)
    return tree


def _record(module: str, name: str, parts: dict[str, Any]) -> Any:
    if module.startswith(_PACKAGE):
        import_module(module)
    kind: Any = getattr(sys.modules.get(module), name, None)
    if not _is_record(kind):
        raise ValueError(f"{module}.{name} is not a record of this package")
    if issubclass(kind, tuple):
        return kind(**parts)
    record = object.__new__(kind)
    for key, value in parts.items():
        object.__setattr__(record, key, value)
    return record
