"""HEPData's tables, from the structure that its YAML and JSON have."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from noansatz.data.errors import InputError
from noansatz.data.readers.cells import Marks, parse_column
from noansatz.data.readers.names import name_and_unit
from noansatz.data.readers.table import BLANKS, Column, Source, Table

_MIRRORED = object()  # The lower side of a symmetric error.


def is_table(document: Any) -> bool:
    """Whether a document is a table of a submission, or the JSON download of one."""
    return isinstance(document, Mapping) and (
        "dependent_variables" in document or {"headers", "values"} <= document.keys()
    )


def table_of(document: Mapping[str, Any], where: str, description: Any = "") -> Table:
    """One table. `description` is for a table whose own document has none."""
    try:
        if "dependent_variables" not in document:
            document = _from_download(document)
        variables = document["dependent_variables"] or []
        columns = [_independent(v) for v in document.get("independent_variables") or []]
        columns += [
            _dependent(variable, name, where)
            for variable, name in zip(variables, _distinct_names(variables), strict=True)
        ]
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as fault:
        if isinstance(fault, InputError):
            raise
        cause = f"the entry {fault} is missing" if isinstance(fault, KeyError) else fault
        raise InputError(
            f"{where} does not have the structure of a HEPData table: {cause}"
        ) from None
    if len(lengths := {len(column.values) for column in columns}) > 1:
        raise InputError(f"{where}: its variables have {min(lengths)} and {max(lengths)} values")
    description = str(document.get("description", description))
    return Table(where, columns, description=description, is_hepdata=True)


def _numbers(cells: Sequence[Any], name: str = "", unit: Any = "") -> Column:
    texts = ["" if cell in (None, ".nan") else str(cell).strip() for cell in cells]
    return parse_column(name, texts, Marks(), str(unit or ""))


def _independent(variable: Mapping[str, Any]) -> Column:
    header, entries = variable["header"], variable["values"] or []
    column = _numbers([e.get("value") for e in entries], str(header["name"]), header.get("units"))
    edges = np.transpose([_numbers([e.get(k) for e in entries]).values for k in ("low", "high")])
    binned = np.isfinite(edges).all(axis=1)
    if not binned.any():
        return replace(column, role="x")
    edges[~binned] = column.values[~binned, None] if column.edges is None else column.edges[~binned]
    values = np.where(np.isnan(column.values), edges.mean(axis=1), column.values)
    texts = {row: text for row, text in column.texts.items() if not binned[row]}
    return replace(column, values=values, texts=texts, edges=edges, role="x")


def _distinct_names(variables: Sequence[Mapping[str, Any]]) -> list[str]:
    """Columns of one name are told apart by the qualifiers in which they differ."""
    names = [str(variable["header"]["name"]) for variable in variables]
    qualifiers = [
        [f"{q.get('name')}={q.get('value')}" for q in variable.get("qualifiers") or []]
        for variable in variables
    ]
    own = [[q for q in mine if not all(q in other for other in qualifiers)] for mine in qualifiers]
    return [
        f"{name} ({'; '.join(differences)})" if differences and names.count(name) > 1 else name
        for name, differences in zip(names, own, strict=True)
    ]


def _dependent(variable: Mapping[str, Any], name: str, where: str) -> Column:
    entries = variable["values"] or []
    column = _numbers([e["value"] for e in entries], name, variable["header"].get("units"))
    cells: dict[str, list[list[Any]]] = {}
    for row, entry in enumerate(entries):
        seen: Counter[str] = Counter()
        for error in entry.get("errors") or []:
            label = " ".join(str(error.get("label") or "").split())
            seen[label] += 1
            label = f"{label or 'error'} {seen[label]}" if seen[label] > 1 else label
            if label not in cells:
                cells[label] = [[""] * len(entries), [""] * len(entries)]
            if "symerror" in error:
                cells[label][0][row], cells[label][1][row] = error["symerror"], _MIRRORED
            else:
                cells[label][0][row] = error["asymerror"].get("plus")
                cells[label][1][row] = error["asymerror"].get("minus")
    errors = [_source(label, ups, downs, column, where) for label, (ups, downs) in cells.items()]
    return replace(column, errors=errors or column.errors, role="y")


def _source(label: str, ups: list[Any], downs: list[Any], y: Column, where: str) -> Source:
    """A source that a point does not list is zero there."""
    mirrored = np.array([cell is _MIRRORED for cell in downs])
    shifts = []
    for cells in (ups, ["" if cell is _MIRRORED else cell for cell in downs]):
        side = _numbers(cells)
        for row, text in side.texts.items():
            if text.lower() not in BLANKS | {"%"} and not y.blank[row]:
                raise InputError(
                    f"{where}, row {row + 1}: error {label!r} is {text!r}, not a number"
                )
        values = side.values.copy()
        values[list(side.texts)] = 0
        shifts.append(np.where(side.percent, values * y.values / 100, values))
    return Source(label, shifts[0], np.where(mirrored, -shifts[0], shifts[1]))


def _as_submitted(value: Mapping[str, Any]) -> dict[str, Any]:
    """The site gives a value without errors a hidden zero, and numbers errors of one label."""
    errors = [error for error in value.get("errors") or [] if not error.get("hide")]
    labels = [str(error.get("label") or "") for error in errors]
    for i, label in enumerate(labels):
        stem, _, number = label.rpartition("_")
        if number.isdecimal() and {f"{stem}_1", f"{stem}_2"} <= {*labels}:
            errors[i] = {**errors[i], "label": "" if stem == "error" else stem}
    return {**value, "errors": errors}


def _from_download(document: Mapping[str, Any]) -> dict[str, Any]:
    """The website's JSON, which goes row by row, in the structure of a submission."""
    rows = document["values"]
    names = [
        h["name"] for h in document["headers"] for _ in range(min(int(h.get("colspan", 1)), 999))
    ]
    names = [re.sub(r"__\d$", "", name) for name in names]  # How the site numbers equal names.
    headers = [dict(zip(("name", "units"), name_and_unit(n), strict=True)) for n in names]
    count = len(rows[0]["x"]) if rows else 0
    groups = [{y.get("group", i): _as_submitted(y) for i, y in enumerate(row["y"])} for row in rows]
    qualifiers = document.get("qualifiers") or {}
    return {
        "description": document.get("description", ""),
        "independent_variables": [
            {"header": header, "values": [row["x"][i] for row in rows]}
            for i, header in enumerate(headers[:count])
        ],
        "dependent_variables": [
            {
                "header": header,
                "values": [group.get(i, {"value": "-"}) for group in groups],
                "qualifiers": [
                    {"name": name, "value": q["value"]}
                    for name, entries in qualifiers.items()
                    for q in entries
                    if 0 <= i - q.get("group", 0) < q.get("colspan", 1)
                ],
            }
            for i, header in enumerate(headers[count:])
        ],
    }
