"""The options of `read`, which the command line and run cards share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from os import PathLike
from typing import Any

from noansatz.data.errors import InputError, unknown_name

NONE = "none"
"""In place of a column: there is none."""
_LONGEST = 4000


def _option(kind: str, placeholder: str, meaning: str) -> Any:
    default = {"list": (), "flag": False}.get(kind)
    return field(
        default=default, metadata={"kind": kind, "placeholder": placeholder, "help": meaning}
    )


@dataclass(frozen=True)
class Options:
    """How to read a source. A column is given by its name, or by its position from 1.

    In Python, a matrix may also be an array.
    """

    table: str | None = _option("text", "NAME", "the table, sheet or histogram, if several")
    x: tuple[str, ...] = _option("list", "COLUMN", "the column or columns of x")
    y: str | None = _option("text", "COLUMN", "the column of y")
    error: tuple[str, ...] = _option(
        "list", "COLUMN", "independent errors, added in quadrature; 4% is column 4 in percent"
    )
    error_plus: tuple[str, ...] = _option("list", "COLUMN", "upper errors")
    error_minus: tuple[str, ...] = _option("list", "COLUMN", "lower errors")
    systematics: tuple[str, ...] = _option("list", "COLUMN", "fully correlated errors")
    independent: tuple[str, ...] = _option(
        "list", "NAME", "named errors to take as independent between points; * matches any text"
    )
    shared: tuple[str, ...] = _option(
        "list", "NAME", "named errors that other data sets share; * matches any text"
    )
    normalisation: str | None = _option(
        "text", "SIZE", "the relative error of the scale: 0.02, 2% or the name of a column"
    )
    group: str | None = _option("text", "COLUMN", "labels of rows that share a normalisation")
    x_error: str | None = _option("text", "COLUMN", "the error of x")
    bins: tuple[str, ...] = _option("list", "LOW,HIGH", "the two columns of bin edges")
    divide_by_width: bool = _option("flag", "", "y is each bin's integral, not its average")
    counts: str | None = _option("text", "COLUMN", "Poisson counts, in place of y")
    exposure: str | None = _option("text", "SIZE", "of counts: a number or the name of a column")
    monte_carlo: bool = _option("flag", "", "each row is one Monte Carlo sample of all points")
    covariance: str | None = _option(
        "matrix", "FILE", "a covariance: a file, or a table of the source"
    )
    correlation: str | None = _option(
        "matrix", "FILE", "a correlation matrix of the errors, likewise"
    )
    extra_covariance: str | None = _option("matrix", "FILE", "a covariance that adds to the errors")
    matrix_of: tuple[str, ...] = _option(
        "list", "NAME", "the errors that the matrix describes: total, or their names"
    )
    matrix_start: int | None = _option("count", "ROW", "the first point's row in a larger matrix")
    matrix_scale: float | None = _option("number", "FACTOR", "converts a covariance's units")
    matrix_floor: float | None = _option(
        "number", "VALUE", "raise lower eigenvalues of the correlation matrix to this"
    )
    rows: tuple[str, ...] = _option("list", "RANGE", "the rows to keep, from 1: 1-20,25,30-")
    drop_missing: bool = _option("flag", "", "leave out rows in which a needed number is missing")
    separator: str | None = _option("text", "TEXT", "between cells: a character, tab or space")
    decimal: str | None = _option("text", "MARK", "the decimal mark: . or ,")
    encoding: str | None = _option("text", "NAME", "of a text file, such as cp1251")
    name: str | None = _option("text", "NAME", "of the data set, in messages and plots")


def checked_options(given: Mapping[str, Any]) -> Options:
    """Options from keywords, with every column, name and range as text."""
    kinds = {option.name: option.metadata["kind"] for option in fields(Options)}
    for key in given.keys() - kinds.keys():
        raise unknown_name("reading option", key, kinds)
    options = Options(**{k: _checked(k, kinds[k], v) for k, v in given.items() if v is not None})
    if options.decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {options.decimal!r}")
    if options.separator not in (None, "tab", "space") and len(options.separator or "") != 1:
        raise InputError(f"separator must be a character, tab or space, not {options.separator!r}")
    if len(options.error_plus) != len(options.error_minus):
        raise InputError(f"{spelt('error_plus')} and {spelt('error_minus')} come in pairs")
    for first, second in _EXCLUSIVE:
        if all(given.get(key) is not None for key in (first, second)):
            raise InputError(f"give either {spelt(first)} or {spelt(second)}, not both")
    for key, needed in _NEEDS.items():
        if getattr(options, key) and all(given.get(other) is None for other in needed):
            raise InputError(f"{spelt(key)} needs {' or '.join(map(spelt, needed))}")
    return options


_EXCLUSIVE = [("x", "bins"), ("y", "counts"), ("error", "counts"), ("covariance", "correlation")]
_NEEDS = {
    "group": ["normalisation"],
    "matrix_of": ["covariance", "correlation"],
    "matrix_floor": ["covariance", "correlation"],
    "matrix_start": ["covariance", "correlation", "extra_covariance"],
    "matrix_scale": ["covariance", "extra_covariance"],
}


def _checked(key: str, kind: str, value: Any) -> Any:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if kind == "list":
        items = value if isinstance(value, list | tuple | range) else [value]
        return tuple(_checked(key, "text", item) for item in items)
    if kind == "text" and (is_number or isinstance(value, str)) and len(str(value)) < _LONGEST:
        return str(value)
    if kind == "matrix":
        return str(value) if is_number or isinstance(value, PathLike) else value
    if kind == "flag" and isinstance(value, bool):
        return value
    if kind == "number" and is_number and 0 < value < float("inf"):
        return float(value)
    if kind == "count" and is_number and value >= 1 and value % 1 == 0:
        return int(value)
    expected = {
        "text": "a name or a number",
        "flag": "true or false",
        "number": "a positive number",
        "count": "a whole number from 1",
    }
    raise InputError(f"{key} must be {expected[kind]}, not {value!r:.60}")


def flag_of(key: str) -> str:
    """An option as the command line spells it."""
    return "--" + key.replace("_", "-")


def spelt(key: str, value: object = None) -> str:
    """An option for a message, in Python's spelling and the command line's."""
    if value is None:
        return f"{key}= ({flag_of(key)})"
    return f"{key}={value!r} ({flag_of(key)}{'' if value is True else f' {value}'})"
