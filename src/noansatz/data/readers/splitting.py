"""Lines of text into rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from noansatz.data.errors import InputError
from noansatz.data.readers.cells import TIMES, is_number

SPACE = " "
"""As a separator: any run of spaces and tabs."""

COMMENT = re.compile(r'\s*"?(?:#(?!N/A|[A-Z/0]+[!?])|%|!|//)[#%!/]*')
_REMARK = re.compile(r"\s(?:#(?!N/A|[A-Z/0]+[!?])|!|//)[^\"]*$")
_LATEX = re.compile(r"\\\\.*|\\(?:hline|(?:top|mid|bottom)rule|rowcolor(?:\[\w+\])?\{[^{}]*\})")
_WORD = re.compile(
    rf'"([^"]*)"|((?:[ \t]*{TIMES}(?=[\^⁻¹²³⁴⁵⁶⁷⁸⁹])|[^ \t]'
    r"|[ \t]+(?=±|\+/?-|\\pm|%(?:\s|$)|\(\d+\)|\((?:stat|sys))"
    r"|(?:(?<=±)|(?<=\+-)|(?<=\+/-)|(?<=\\pm))[ \t]+)+)"
)
_NEEDS_CARE = re.compile(r"[^\w \t.,+-]|\+-|x ?10")
_STARTS_LIKE_NUMBER = re.compile(r"[-+]?[.,]?\d")


@dataclass(frozen=True, slots=True)
class Row:
    """A line that is not empty: its number from 1, its cells, and its text if it has one."""

    line: int
    cells: list[str]
    text: str = ""
    is_comment: bool = False


def split(line: str, separator: str) -> list[str]:
    """The cells of one line."""
    if separator == SPACE:
        if not _NEEDS_CARE.search(line):
            return line.split()
        return [quoted or bare for quoted, bare in _WORD.findall(line)]
    if separator == "&":
        line = _LATEX.sub("", line)
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as problem:
        raise InputError(f"the line {line[:40]!r} cannot be split into cells: {problem}") from None
    return [cell.strip() for cell in cells]


def separator_of(lines: Sequence[str], given: str | None) -> str:
    """The separator that the user gave, or that the first line states, or else that fits best."""
    if given:
        return {"tab": "\t", "space": SPACE}.get(given, given)
    stated = re.fullmatch(r'"?sep=(.)"?', lines[0])  # Excel's convention.
    return stated[1] if stated else find_separator(lines)


def find_separator(lines: Sequence[str]) -> str:
    """The separator that makes the most numbers and the fewest broken ones."""
    body = [_REMARK.sub("", line) for line in lines if line.strip() and not COMMENT.match(line)]
    sample = body[:: len(body) // 200 + 1]
    digits = [line for line in sample if re.search(r"\d", line)]

    numbers: Counter[str] = Counter()
    broken: Counter[str] = Counter()
    candidates = ("\t", ";", "|", "&", ",", SPACE)
    for separator in candidates:
        rows = [split(line, separator) for line in digits]
        for cell in (cell for row in rows if len(row) > 1 for cell in row):
            if is_number(cell):
                numbers[separator] += 1
            elif _STARTS_LIKE_NUMBER.match(cell):
                broken[separator] += 1
    # Commas in numbers and years in remarks can make more numbers than the true separator does.
    for separator in candidates[:4]:
        everywhere = sum(separator in line.strip() for line in digits) > len(digits) / 2
        if everywhere and numbers[separator] and broken[separator] <= broken[SPACE]:
            return separator
    # Beside decimal points, commas that break no number are separators.
    if numbers[","] and not broken[","] and any(re.search(r"\.\d", line) for line in digits):
        return ","
    return max(candidates, key=lambda separator: numbers[separator] - broken[separator] / 2)


def rows_of(lines: Sequence[str], separator: str) -> list[Row]:
    """The rows of a text, without empty ones."""
    rows = []
    for number, line in enumerate(_joined_quotes(lines, separator), 1):
        comment = COMMENT.match(line)
        if comment:
            line = '"' * ('"' in comment[0]) + line[comment.end() :]
        elif re.search("[#!/]", line) and re.match(r"\s*[-+.\d]", line):
            line = _REMARK.sub("", line) if separator == SPACE else _without_remark(line, separator)
        cells = split(line, separator)
        if any(cells):
            rows.append(Row(number, cells, line, bool(comment)))
    return rows


def _without_remark(line: str, separator: str) -> str:
    """A remark follows a number; in 'run #3' the sign is part of a cell."""
    kept = _REMARK.sub("", line)
    last = kept.rpartition(separator)[2].strip()
    return kept if not last or is_number(last) else line


def _joined_quotes(lines: Sequence[str], separator: str) -> list[str]:
    """A quoted cell with line breaks moves to its first line; the others become empty."""
    joined = list(lines)
    opening = re.compile(rf'(?:^|{re.escape(separator)})"[^"]*$')
    for i, line in enumerate(joined):
        if line.count('"') % 2 and opening.search(line) and not COMMENT.match(line):
            end = next((j for j in range(i + 1, len(joined))[:20] if joined[j].count('"') % 2), i)
            joined[i : end + 1] = [" ".join(joined[i : end + 1]), *[""] * (end - i)]
    return joined
