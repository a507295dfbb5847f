"""The keys of a run card, and the kinds of their values."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import Any, NamedTuple

from noansatz.data.errors import unknown_name
from noansatz.data.readers.options import Options


class Value(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]


class Section(NamedTuple):
    """A table with known keys."""

    keys: dict[str, Any]
    required: tuple[str, ...] = ()


class Each(NamedTuple):
    """A table with names of the user's choice, or a list, whose entries are all of one kind."""

    container: type
    entry: Any


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _is_list_of(value: Any, accepts: Callable[[Any], bool]) -> bool:
    return isinstance(value, list) and bool(value) and all(map(accepts, value))


def _is_vector(value: Any) -> bool:
    return _is_list_of(value, _is_number)


_TEXT = Value("text in quotes", lambda v: isinstance(v, str))
_FORMULA = Value("a formula in quotes", lambda v: isinstance(v, str) or _is_number(v))
_PAIR = Value("two numbers, such as [0, 1]", lambda v: _is_vector(v) and len(v) == 2)
_FIX = Value(
    "a list of [x, value], such as [[0, 1]]",
    lambda v: _is_list_of(v, lambda row: _is_vector(row) and len(row) > 1),
)
_ARRAY = Value(
    "a file's name, or numbers in brackets",
    lambda v: isinstance(v, str) or _is_vector(v) or _is_list_of(v, _is_vector),
)
# The readers and the methods check their own options.
_THEIRS = Value("", lambda _: True)

_FUNCTION = {
    "positive": Value("true or false", lambda v: isinstance(v, bool)),
    "domain": _PAIR,
    "fix": _FIX,
    "factor": _FORMULA,
    "baseline": _FORMULA,
    "x_scale": _TEXT,
    "y_scale": _TEXT,
    "x_floor": Value("a number", _is_number),
}
_DATA = {"file": _TEXT, "prediction": _TEXT} | {option.name: _THEIRS for option in fields(Options)}
_CONSTRAINT = {
    "prediction": _TEXT,
    "value": Value("a number, or a list of them", lambda v: _is_number(v) or _is_vector(v)),
}
CARD = Section(
    {
        "seed": Value("a whole number from 0", lambda v: type(v) is int and v >= 0),
        "method": Value("a name, or a table", lambda v: isinstance(v, str | dict)),
        "functions": Each(dict, Section(_FUNCTION)),
        "parameters": Each(dict, Section({"prior": _PAIR}, ("prior",))),
        "operators": Each(dict, Section({"matrix": _ARRAY, "grid": _ARRAY}, ("matrix",))),
        "data": Each(list, Section(_DATA, ("file",))),
        "constraints": Each(list, Section(_CONSTRAINT, ("prediction", "value"))),
        "results": Each(dict, _TEXT),
    },
    ("data",),
)

_NAMES = Value(
    "text in quotes, or a list of such",
    lambda v: isinstance(v, str) or _is_list_of(v, lambda one: isinstance(one, str)),
)
_NUMBER = Value("a number", _is_number)
_CUTS = Each(dict, Value("a lower limit, or [low, high]", lambda v: _is_number(v) or _is_vector(v)))
COMMONDATA_KEYS = {
    **dict.fromkeys(("commondata", "observable", "variant"), _TEXT),
    "tables": _NAMES,
    "cuts": _CUTS,
}
ARRAY_KEYS = {
    **dict.fromkeys(("table", "multiplies"), _TEXT),
    **dict.fromkeys(("grid", "values", "error", "covariance"), _ARRAY),
    "channels": Value("a list of partons", lambda v: isinstance(v, list)),
    "scale": _NUMBER,
    "normalisation": _NUMBER,
}
_PARTONS = {
    **dict.fromkeys(("folder", "tables", "reference"), _TEXT),
    "positive": _NAMES,
    "t0": Value("a number of iterations, or an LHAPDF set", lambda v: type(v) in (int, str)),
    "theory_covariance": _ARRAY,
    "cuts": _CUTS,
    "data": Each(list, Section({"name": _TEXT, "arrays": _TEXT} | COMMONDATA_KEYS | ARRAY_KEYS)),
}
PARTON_CARD = Section(
    {key: CARD.keys[key] for key in ("seed", "method")} | {"partons": Section(_PARTONS, ("data",))}
)


def faults(value: Any, kind: Any = CARD, path: str = "") -> Iterator[str]:
    """Each unknown or missing key and each value of the wrong kind, with its path."""
    if isinstance(kind, Value):
        if not kind.accepts(value):
            yield f"{path}: must be {kind.description}, not {value!r:.60}"
    elif isinstance(kind, Each) and kind.container is list:
        if not _is_list_of(value, lambda entry: isinstance(entry, dict)):
            yield f"{path}: begin each entry with [[{path}]], in double brackets"
            return
        for number, entry in enumerate(value, 1):
            yield from faults(entry, kind.entry, f"{path}[{number}]")
    elif not isinstance(value, dict):
        yield f"{path}: must be a table, begun with [{path}], not {value!r:.60}"
    else:
        for key, entry in value.items():
            inner = f"{path}.{key}".removeprefix(".")
            if isinstance(kind, Each):
                yield from faults(entry, kind.entry, inner)
            elif key in kind.keys:
                yield from faults(entry, kind.keys[key], inner)
            else:
                yield f"{inner}: {unknown_name('key', key, kind.keys)}"
        for key in getattr(kind, "required", ()):
            if key not in value:
                yield f"{path or 'the card'}: the key {key!r} is missing"
