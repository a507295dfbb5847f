"""The options by which commands read data, and the command `show`."""

import argparse
import json
from collections.abc import Callable
from dataclasses import fields
from os import PathLike
from typing import TYPE_CHECKING, Any

from noansatz.data.readers.options import Options, flag_of

if TYPE_CHECKING:
    from noansatz.data.measurements import Data

# `export` has a --name of its own.
_OPTIONS = [option for option in fields(Options) if option.name != "name"]
_TYPES: dict[str, Callable[[str], Any]] = {"count": int, "number": float}
_SHOWN_AT_EACH_END = 25


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `read` to a command that takes a data file."""
    group = parser.add_argument_group(
        "reading the data",
        "A COLUMN is a name or a position from 1. Separate several with commas.",
    )
    for option in _OPTIONS:
        kind = option.metadata["kind"]
        details: dict[str, Any] = {
            "action": "append" if kind == "list" else "store",
            "type": _TYPES.get(kind, str),
            "metavar": option.metadata["placeholder"],
        }
        group.add_argument(
            flag_of(option.name),
            dest=f"read_{option.name}",
            default=None,
            help=option.metadata["help"].replace("%", "%%"),
            **({"action": "store_true"} if kind == "flag" else details),
        )


def read_data(path: str | PathLike[str], arguments: argparse.Namespace) -> Data:
    """Read `path` with the options that `add_arguments` declared."""
    from noansatz.data.readers.read import read

    return read(path, **{o.name: getattr(arguments, f"read_{o.name}") for o in _OPTIONS})


def register(subparsers: Any) -> None:
    """Add the command `show`."""
    summary = "print the data as they were understood"
    parser = subparsers.add_parser("show", help=summary, description=summary)
    parser.add_argument("file", metavar="FILE", help="a table, a HEPData record or a ROOT file")
    parser.add_argument("--json", action="store_true", help="print every number, as JSON")
    add_arguments(parser)
    parser.set_defaults(run=show)


def show(arguments: argparse.Namespace) -> None:
    """Print the data of a file."""
    data = read_data(arguments.file, arguments)
    print(_as_json(data) if arguments.json else _as_text(data))


def _as_json(data: Data) -> str:
    plain = ("name", "x_label", "y_label", "notes", "x", "bins", "x_error", "y", "error")
    parts = ("counts", "exposure", "point_error", "sides", "point_covariance")
    facts = {"points": len(data)} | {key: getattr(data, key) for key in (*plain, *parts)}
    facts |= {"systematics": dict(data.systematics), "normalisations": dict(data.normalisations)}
    return json.dumps(facts, default=lambda array: array.tolist())


def _as_text(data: Data) -> str:
    columns = _shown_columns(data)
    size, end = len(data), _SHOWN_AT_EACH_END
    shown = range(size) if size <= 4 * end else [*range(end), *range(size - end, size)]
    rows = [list(columns), *([f"{c[i]:.10g}" for c in columns.values()] for i in shown)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths, strict=True)) for row in rows]
    if len(shown) < size:
        lines.insert(end + 1, f"... {size - len(shown)} more rows; --json prints them all")
    title = f"{data.name}: {size} point{'s' * (size != 1)}"
    return "\n".join([title, *data.notes, "", *lines])


def _shown_columns(data: Data) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    if data.bins is not None:
        columns["low"], columns["high"] = data.bins.T
    elif data.x is not None and data.x.ndim > 1:
        columns |= {f"x{i}": values for i, values in enumerate(data.x.T, 1)}
    else:
        columns["x"] = data.x
    columns |= {"x error": data.x_error, "counts": data.counts, "exposure": data.exposure}
    columns |= {"y": data.y, "error": data.error}
    if data.sides is not None:
        columns["own +"], columns["own -"] = data.sides
    elif len(data.common_shifts):
        columns["own part"] = data.point_error
    return {name: values for name, values in columns.items() if values is not None}
