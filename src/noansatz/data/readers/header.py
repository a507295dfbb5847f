"""The names and units of columns, among the lines above their numbers."""

import re
from collections.abc import Iterator, Sequence

from noansatz.data.errors import InputError
from noansatz.data.readers.cells import is_number
from noansatz.data.readers.names import is_telling, is_unit, name_and_unit
from noansatz.data.readers.splitting import SPACE, Row, split

_PROSE = re.compile(
    r"(?i)\b(?:et al|the|from|by|for|and|with|of|vs|versus|table|columns|https?|(?:19|20)\d\d)\b"
)
_LEAD_IN = re.compile(r"(?i)^\s*(?:data|columns?|fields|format)\s*:")
_RULER = re.compile(r"[-=_+|:*~\s]*|\s*\\[a-z]+(?:\{.*\})*\s*")


def find_header(
    above: Sequence[Row], filled: Sequence[bool], separator: str, where: str
) -> list[tuple[str, str]]:
    """A name and a unit for each position in the rows; `filled` says which hold anything."""
    above = [row for row in above if not _RULER.fullmatch(row.text or "".join(row.cells))]
    fitting = [(row, _headings(row, filled, separator)) for row in reversed(above[-200:])]
    plain = [(row, cells) for row, cells in fitting if not row.is_comment]
    for candidates in (plain[:3], fitting):
        for i, (row, cells) in enumerate(candidates):
            before = candidates[i + 1][1] if i + 1 < len(candidates) else None
            names = candidates[i + 2][1] if i + 2 < len(candidates) else None
            if cells and before and names and _are_remarks(cells, before, names):
                continue
            if cells and before and (_are_units(cells) or _is_subheading(cells, before)):
                return [_with_unit(*pair) for pair in zip(before, cells, strict=True)]
            if cells and _is_header(row, cells, separator, is_nearest=i == 0):
                return [name_and_unit(cell) for cell in cells]
            if not cells and i == 0 and not row.is_comment:
                _refuse_short_header(row, sum(filled), separator, where)
    return [("", "")] * len(filled)


def _with_unit(heading: str, unit: str) -> tuple[str, str]:
    name, own = name_and_unit(heading)
    unit = unit[1:-1] if re.fullmatch(r"\[.*\]|\([^()]*\)", unit) else unit
    return name, own or ("" if unit in ("1", "-") else unit)


def _are_units(cells: Sequence[str]) -> bool:
    given = [cell for cell in cells if cell]
    return not any(map(is_telling, given)) and 2 * sum(map(is_unit, given)) >= len(given)


def _is_subheading(cells: Sequence[str], above: Sequence[str]) -> bool:
    """Whether a row that leaves columns unnamed, or names them alike, only adds to that above."""
    given = [cell for cell, name in zip(cells, above, strict=True) if name or cell]
    repeats = len(set(given)) < len(given)
    if any(map(is_telling, cells)) or not (repeats or "" in given):
        return False
    is_distinct = len(set(filter(None, above))) == len(given)
    return any(map(is_telling, above)) or _are_units(above) or (repeats and is_distinct)


def _are_remarks(cells: Sequence[str], units: Sequence[str], names: Sequence[str]) -> bool:
    """Origin writes a row of comments below those of names and units."""
    if _are_units(units):
        return _is_subheading(cells, units)
    return _is_subheading(cells, names) and not (_are_units(cells) or any(map(is_telling, units)))


def _is_header(row: Row, cells: Sequence[str], separator: str, is_nearest: bool) -> bool:
    if separator != SPACE and not row.is_comment and sum(map(bool, row.cells)) > 1:
        return is_nearest or any(map(is_telling, cells))
    if _PROSE.search(row.text) and not any(map(is_telling, cells)):
        return False
    return any(map(is_telling, cells)) or (is_nearest and not any(map(is_number, cells)))


def _headings(row: Row, filled: Sequence[bool], separator: str) -> list[str] | None:
    """One heading for each position, if some way of splitting the row gives that."""
    if separator != SPACE:
        cells = (row.cells + [""] * len(filled))[: len(filled)]
        named = [bool(cell) for cell, used in zip(cells, filled, strict=True) if used]
        is_whole = len(row.cells) >= len(filled) or not row.text
        # An index, or a column of remarks, often has no heading.
        is_named = sum(named) >= max(min(2, len(named)), len(named) - 2)
        is_shifted = sum(map(bool, row.cells)) == len(named) and not all(named)
        is_prose = row.is_comment and len(row.cells) != len(filled)
        if is_whole and is_named and not is_shifted and not is_prose:
            return cells
    for headings in _splittings(row, separator):
        if len(headings) == sum(filled):
            remaining = iter(headings)
            return [next(remaining) if used else "" for used in filled]
    return None


def _splittings(row: Row, separator: str) -> Iterator[list[str]]:
    text = _LEAD_IN.sub("", row.text).strip()
    if separator != SPACE:
        yield [cell for cell in row.cells if cell]
        if not row.is_comment and len(row.cells) > 1:
            return
    for other in ",;|":
        if other in text:
            yield [cell for cell in split(text, other) if cell]
    if '"' in text:
        yield split(text, SPACE)
    yield re.split(r"\s*\t\s*|\s{2,}", text)
    yield re.findall(r"\S+(?:\s+(?:\[[^\]]*\]|\([^)]*\)))*", text)
    yield text.split()


def _refuse_short_header(row: Row, columns: int, separator: str, where: str) -> None:
    """Names that cannot be matched to the numbers must not be passed over as a title."""
    cells = [cell for cell in row.cells if cell]
    if len(cells) < 2 or not any(map(is_telling, cells)) or _PROSE.search(row.text):
        return
    remedy = {
        ",": "If the numbers have decimal commas, save the table with semicolons or tabs",
        SPACE: "Give each column one name, in quotes if it has spaces",
    }.get(separator, "Give each column one name")
    raise InputError(
        f"{where}, line {row.line}: the header has {len(cells)} names, but the rows have "
        f"{columns} cells. {remedy}"
    )
