"""HEPData's CSV download: for each dependent variable, `#:` lines, a header and rows."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from noansatz.data.errors import InputError
from noansatz.data.readers import hepdata
from noansatz.data.readers.cells import Marks, is_number
from noansatz.data.readers.names import meaning_of, name_and_unit
from noansatz.data.readers.splitting import COMMENT, Row, find_separator, split
from noansatz.data.readers.table import Table

_ABOUT = re.compile(r"#: (table_doi|name|description|data_file|keyword [^:]*):(.*)")


@dataclass
class _Variable:
    qualifiers: list[dict[str, str]] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)


def is_hepdata(text: str) -> bool:
    """Whether a text has the lines with which such a download starts."""
    return bool(re.search(r'(?m)^"?#: (?:table_doi|name|data_file):', text[:5000]))


def table_of(text: str, where: str) -> Table | None:
    """The table of one download; None if its columns were edited into an ordinary table."""
    variables, description = _variables(text.split("\n"), where)
    for variable in variables:
        before_errors = variable.header[: _position_of_y(variable.header) + 1]
        if any(meaning_of(name).is_error for name in [*before_errors[:-1], *before_errors[2:]]):
            return None
    parts = [_documents(variable) for variable in variables]
    if any(independent != parts[0][0] for independent, _ in parts):
        raise InputError(f"{where}: its blocks have different x. Save each as a file of its own")
    document = {
        "independent_variables": parts[0][0],
        "dependent_variables": [dependent for _, dependent in parts],
    }
    table = hepdata.table_of(document, where, description)
    if len(variables) > 1:
        return table
    return replace(table, place=lambda row: f"line {variables[0].rows[row].line}")


def _variables(lines: list[str], where: str) -> tuple[list[_Variable], str]:
    separator = find_separator(lines)
    variables, description, in_description = [_Variable()], "", False
    for number, line in enumerate(lines, 1):
        cells = split(line, separator)
        if about := _ABOUT.match(line.lstrip('"')):
            in_description = about[1] == "description"
            description += about[2] * in_description
        elif line.lstrip('"').startswith("#:"):
            in_description = False
            variables += [_Variable()] * bool(variables[-1].rows)
            value = ", ".join(cell for cell in cells[1:] if cell)
            variables[-1].qualifiers.append({"name": cells[0][2:].strip(), "value": value})
        elif any(cells) and not COMMENT.match(line) and not (in_description and len(cells) < 2):
            _add_row(variables, Row(number, cells, line), where)
    variables = [variable for variable in variables if variable.rows]
    if not variables:
        raise InputError(f"{where} has no rows of numbers")
    return variables, description


def _add_row(variables: list[_Variable], row: Row, where: str) -> None:
    current = variables[-1]
    is_header = not any(is_number(cell) or cell == "-" for cell in row.cells)
    if is_header and current.rows and row.cells[0] == current.header[0]:
        variables.append(current := _Variable())
    if not current.header or (is_header and not current.rows):
        current.header = row.cells[: max(i for i, cell in enumerate(row.cells) if cell) + 1]
    elif any(row.cells[len(current.header) :]):
        raise InputError(f"{where}, line {row.line}: there are more cells than the header names")
    else:
        current.rows.append(row)


def _position_of_y(names: list[str]) -> int:
    """After y come only its errors, as 'label +' and 'label -'."""
    y = len(names) - 1
    while y > 1 and names[y].endswith("-") and names[y - 1] == names[y][:-1] + "+":
        y -= 2
    return y


def _documents(variable: _Variable) -> tuple[list[Any], dict[str, Any]]:
    """The independent variables and the dependent one, as a submission has them."""
    names = variable.header
    marks = Marks.of((cell for row in variable.rows for cell in row.cells), None)
    rows = [
        [cell.replace(",", ".") if "," in marks.decimal else cell for cell in row.cells]
        + [""] * (len(names) - len(row.cells))
        for row in variable.rows
    ]
    y = _position_of_y(names)
    independent: dict[tuple[int, str], dict[str, int]] = {}
    for i, name in enumerate(names[:y]):
        stem, _, side = name.rpartition(" ")
        stem, side = (stem, side.lower()) if side in ("LOW", "HIGH") else (name, "value")
        last = next(reversed(independent), None)
        joins = last and last[1] == stem and side != "value" and side not in independent[last]
        independent.setdefault(last if last and joins else (i, stem), {})[side] = i

    def entry(cells: list[str]) -> dict[str, Any]:
        errors = [
            {"label": names[i][:-1], "asymerror": {"plus": cells[i], "minus": cells[i + 1]}}
            for i in range(y + 1, len(names), 2)
        ]
        return {"value": cells[y], "errors": errors}

    return [
        {"header": _header(stem), "values": [{k: c[i] for k, i in sides.items()} for c in rows]}
        for (_, stem), sides in independent.items()
    ], {
        "header": _header(names[y]),
        "qualifiers": variable.qualifiers,
        "values": [entry(cells) for cells in rows],
    }


def _header(heading: str) -> dict[str, str]:
    name, unit = name_and_unit(heading) if heading.endswith("]") else (heading, "")
    return {"name": name, "units": unit}
