"""The classes that a saved fit may hold, and their fields."""

import re
from dataclasses import MISSING, fields, is_dataclass
from importlib import import_module
from typing import Any

_ALLOWED = re.compile(
    r"noansatz\.(data\.measurements|(model|results|methods)(\.[a-z]\w*)+)\.[A-Z]\w*", re.ASCII
)


def stored_name(kind: type) -> str | None:
    """The name of a frozen dataclass or named tuple of the allowed modules; else None."""
    name = f"{kind.__module__}.{kind.__qualname__}"
    frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    is_plain = frozen or (issubclass(kind, tuple) and hasattr(kind, "_fields"))
    return name.removeprefix("noansatz.") if is_plain and _ALLOWED.fullmatch(name) else None


def stored_class(name: str) -> type:
    """The class of a stored name. Nothing outside the allowed modules is imported."""
    if _ALLOWED.fullmatch(f"noansatz.{name}"):
        module, _, member = name.rpartition(".")
        kind = getattr(import_module(f"noansatz.{module}"), member)
        if isinstance(kind, type) and stored_name(kind) == name:
            return kind
    raise ValueError(f"{name!r:.80} is no part of a fit")


def field_names(kind: Any) -> list[str]:
    """What is stored of an instance. Cached properties are not."""
    return [field.name for field in fields(kind)] if is_dataclass(kind) else list(kind._fields)


def instance(kind: Any, values: dict[str, Any]) -> Any:
    """An instance with these fields. Those added since the file was written get their default."""
    if issubclass(kind, tuple):
        return kind(**values)
    for field in fields(kind):
        if field.name not in values and field.default is not MISSING:
            values[field.name] = field.default
        elif field.name not in values and field.default_factory is not MISSING:
            values[field.name] = field.default_factory()
    if values.keys() != set(field_names(kind)):
        raise ValueError(f"the fields of {kind.__name__} are wrong")
    # Constructors take users' arguments, which are not always the fields.
    made = object.__new__(kind)
    getattr(made, "__setstate__", vars(made).update)(values)
    return made
