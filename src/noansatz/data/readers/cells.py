"""Numbers as people write them: 1,5 and 1.5D0, 1.23(4), 1.23 ± 0.04, 3% and 0.1-0.2."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np

from noansatz.data.readers.options import spelt
from noansatz.data.readers.table import BLANKS, Column, Source

_MANTISSA = r"(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d*)?|\d+(?:[.,]\d+)*\.?(?!\d)|[.,]\d+)"
_POWER = r"(?:[eEdD][+-]?\d{1,4})?"
_SIZE = rf"{_MANTISSA}{_POWER}"
_NUMBER = rf"[+-]?{_SIZE}"
_LABEL = r"(?: ?\(?([A-Za-z]{3,})\.?\)?)?"

_PLAIN = re.compile(rf"(?:± ?)?({_NUMBER}|[+-]?(?i:nan|inf|infinity)) ?(%?)")
_BRACKETS = re.compile(rf"([+-]?{_MANTISSA})((?: ?\([\d.,]+\))+)({_POWER})")
_SHIFT = re.compile(rf" ?(?:± ?({_SIZE}) ?(%?)|\+({_SIZE}) ?(%?)[ /]?-({_SIZE}) ?(%?)){_LABEL}")
_SHIFTED = re.compile(rf"\(?({_NUMBER})((?:{_SHIFT.pattern})+)\)?(?P<power>{_POWER})")
_SIDES = re.compile(rf"\+({_SIZE}) ?(%?) ?/? ?-({_SIZE}) ?\2")
_RANGE = re.compile(rf"[\[(]?({_NUMBER}) ?(?:-|--|to|TO|\.\.|;|, ) ?({_NUMBER})[\])]?")
_FORMS = (_PLAIN, _SIDES, _BRACKETS, _SHIFTED, _RANGE)

_SIGNS = str.maketrans("−–‐‑\u00a0\u202f\u2009’⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "----   '0123456789-+", "${}")
TIMES = r"(?:[×x·*]|\\times|\\cdot) ?10"
_POWER_OF_ERROR = re.compile(rf"[-+\d., ]+(?:±|\\pm|\+/?-)[\d., ]+{TIMES}.*")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\\(?:(?:text|math)(?:bf|it|rm)|bf|bm|it|boldsymbol|emph)(?![a-z]) ?|^\*\*|\*\*$", ""),
        (r"\\pm|\+/?-", "±"),
        (r"\*\^", "e"),  # Mathematica's power of ten.
        (r"^([\d.]+)--(?=[\d.])", r"\1-"),  # LaTeX's dash, where it cannot hold a minus sign.
        (rf" ?{TIMES}(?:\^|\*\*)?\(?([+-]?\d+)\)?", r"e\1"),
        (r" ?_(-[\d.,]+) ?\^(\+[\d.,]+)", r"\2\1"),
        (r" ?[\^_](?=[+-])|\\(?=%)|^'|^=?\"|\"$", ""),
        (r"^([+-]?\d*\.\d{3,})([+-][123]\d\d)$", r"\1e\2"),  # Fortran drops the E of long powers.
        (r"  +", " "),
    ]
]
_QUICK = re.compile(r"[+-]?(?:\d+(?:\.\d*|,\d+)?|[.,]\d+)(?:[eEdD][+-]?\d{1,4})?")
_GROUPED = {m: re.compile(rf"[1-9]\d{{0,2}}(?:\{m}\d{{3}})+(?:\{o}\d*)?") for m, o in (".,", ",.")}
_OTHER = {".": ",", ",": "."}


def _tidied(cell: str) -> str:
    cell = cell.translate(_SIGNS).strip()
    for pattern, replacement in _REWRITES:
        cell = pattern.sub(replacement, cell)
    return cell


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with or without errors, or a range."""
    if _QUICK.fullmatch(cell):
        return True
    if not 0 < len(cell) < 200:
        return False
    cell = _tidied(cell)
    if not any(form.fullmatch(cell) for form in _FORMS):
        return False
    return all(
        len(re.findall("[.,]", digits)) < 2 or any(g.fullmatch(digits) for g in _GROUPED.values())
        for digits in re.findall(r"\d+(?:[.,]\d+)*", cell)
    )


class _DoubtError(ValueError):
    """A number that can be read in two ways."""


@dataclass(frozen=True)
class Marks:
    """What a table's points and commas mean, as far as its numbers show.

    Attributes:
        decimal: The marks that some number shows to be decimal marks.
        grouping: Those that some number shows to group thousands.
    """

    decimal: frozenset[str] = frozenset(".")
    grouping: frozenset[str] = frozenset()

    @classmethod
    def of(cls, cells: Iterable[str], decimal: str | None) -> Marks:
        """The marks that the user gave, or else those that the cells show."""
        if decimal:
            return cls(frozenset(decimal), frozenset(_OTHER[decimal]))
        cells = list(cells)
        if not any("," in cell for cell in cells):
            return cls()
        decimals, groupings = set(), set()
        for digits in re.findall(r"\d*(?:[.,]\d+)+(?:[eE])?", "\n".join(filter(is_number, cells))):
            marks = re.findall("[.,]", digits)
            if len(marks) > 1:
                groupings.add(marks[0])
            if marks[-1] != marks[0] or not _GROUPED[marks[0]].fullmatch(digits):
                decimals.add(marks[-1])
        return cls(frozenset(decimals), frozenset(groupings))

    def plain(self, number: str) -> str:
        """A number as Python writes it."""
        number = number.lower().replace("d", "e").replace(" ", "").replace("'", "")
        digits = number.lstrip("+-")
        for mark, other in _OTHER.items():
            if mark not in digits or not _GROUPED[mark].fullmatch(digits):
                continue
            shown_to_group = mark in self.grouping and mark not in self.decimal
            if shown_to_group or other in digits or digits.count(mark) > 1:
                return number.replace(mark, "").replace(",", ".")
            usual = mark == "." and other not in self.decimal
            if mark in self.grouping or not (usual or mark in self.decimal):
                raise _DoubtError(
                    f"{number}, which may be {number.replace(mark, '.')} or "
                    f"{number.replace(mark, '')}. Give the decimal mark: {spelt('decimal', mark)} "
                    f"or {spelt('decimal', other)}"
                )
        return number.replace(",", ".")


@dataclass
class _Cell:
    value: float
    percent: bool = False
    errors: list[tuple[str, float, float]] = field(default_factory=list)
    edges: tuple[float, float] | None = None
    lower: float | None = None


def _parsed(cell: str, marks: Marks) -> _Cell:
    if _QUICK.fullmatch(cell):
        return _Cell(float(marks.plain(cell)))
    if not is_number(cell):
        raise ValueError(cell)
    if _POWER_OF_ERROR.fullmatch(cell.translate(_SIGNS)):
        raise _DoubtError(
            f"{cell}, whose power of ten may be for both numbers or for the error alone. "
            "Write (1.1 ± 0.2) × 10^-3, or 1.1 ± 0.2e-3"
        )
    cell = _tidied(cell)
    if found := _SIDES.fullmatch(cell):
        up, down = (float(marks.plain(size)) for size in found.group(1, 3))
        return _Cell(up, percent=bool(found[2]), lower=down)
    if found := _PLAIN.fullmatch(cell):
        return _Cell(float(marks.plain(found[1])), percent=bool(found[2]))
    if found := _BRACKETS.fullmatch(cell):
        return _with_brackets(found, marks)
    if found := _SHIFTED.fullmatch(cell):
        return _with_shifts(found, marks)
    found = _RANGE.fullmatch(cell)
    assert found
    low, high = (float(marks.plain(edge)) for edge in found.groups())
    if not low < high:  # A month, such as 2024-01.
        raise ValueError(cell)
    return _Cell((low + high) / 2, edges=(low, high))


def _with_brackets(found: re.Match[str], marks: Marks) -> _Cell:
    """1.23(4) counts in the last digit, and 12.3(1.4) in the units of the value."""
    value, scale = marks.plain(found[1]), Decimal(marks.plain("1" + found[3]))
    last_digit = Decimal(10) ** -len(value.partition(".")[2])
    sizes = [
        float(scale * (int(size) * last_digit if size.isdecimal() else Decimal(marks.plain(size))))
        for size in re.findall(r"[\d.,]+", found[2])
    ]
    return _Cell(float(Decimal(value) * scale), errors=[("", size, -size) for size in sizes])


def _with_shifts(found: re.Match[str], marks: Marks) -> _Cell:
    scale = Decimal(marks.plain("1" + found["power"]))
    value = Decimal(marks.plain(found[1])) * scale

    def absolute(size: str, percent: str) -> float:
        return float(Decimal(marks.plain(size)) * (abs(value) / 100 if percent else scale))

    errors = []
    for both, both_percent, up, up_percent, down, down_percent, label in _SHIFT.findall(found[2]):
        plus = absolute(both, both_percent) if both else absolute(up, up_percent)
        errors.append((label, plus, -plus if both else -absolute(down, down_percent)))
    return _Cell(float(value), errors=errors)


def parse_column(name: str, cells: Sequence[str], marks: Marks, unit: str = "") -> Column:
    """The column that these cells of text hold."""
    if marks == Marks() and "_" not in "".join(cells):
        try:
            return Column(name, np.array(cells, dtype=float), unit)
        except ValueError:
            pass
    size = len(cells)
    read: dict[int, _Cell] = {}
    texts, doubts, words = {}, {}, set(BLANKS)
    for row, cell in enumerate(cells):
        if cell not in words:
            try:
                read[row] = _parsed(cell, marks)
                continue
            except _DoubtError as doubt:
                doubts[row] = str(doubt)
            except ValueError, ArithmeticError:
                words.add(cell)
        texts[row] = cell

    values, percent, edges = np.full(size, np.nan), np.zeros(size, bool), None
    values[list(read)] = [cell.value for cell in read.values()]
    percent[list(read)] = [cell.percent for cell in read.values()]
    if any(cell.edges for cell in read.values()):
        edges = np.full((size, 2), np.nan)
        edges[list(read)] = [cell.edges or (cell.value, cell.value) for cell in read.values()]
    lower = None
    if any(cell.lower is not None for cell in read.values()):
        lower = values.copy()
        lower[list(read)] = [c.value if c.lower is None else c.lower for c in read.values()]
    errors = _sources(read, size)
    return Column(name, values, unit, texts, doubts, percent, errors, edges, lower=lower)


def _sources(read: dict[int, _Cell], size: int) -> list[Source]:
    """The errors inside the cells. A cell without any has NaN, and a shorter one zeros."""
    count = max((len(cell.errors) for cell in read.values()), default=0)
    labels, shifts = [""] * count, np.full((count, 2, size), np.nan)
    for row, cell in read.items():
        if cell.errors:
            shifts[:, :, row] = 0
        for i, (label, plus, minus) in enumerate(cell.errors):
            labels[i] = labels[i] or label
            shifts[i, :, row] = plus, minus
    return [Source(label, *pair) for label, pair in zip(labels, shifts, strict=True)]
