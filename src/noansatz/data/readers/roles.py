"""Which columns are x, y and their errors: from the options, else from names, else no guess."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from noansatz.data.errors import InputError
from noansatz.data.readers import names, units
from noansatz.data.readers.names import key_of, meaning_of
from noansatz.data.readers.options import NONE, Options, spelt
from noansatz.data.readers.table import Column, Table, listed

type Owners = dict[Column, Column | None]
"""The columns that are errors, each with the column that its name ties it to, if any."""

_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{2,4}|\d\d?:\d\d")
_FIGURE = re.compile(r"\W{0,3}\d")
_CHOOSE = f"Choose with {spelt('x')}, {spelt('y')} and {spelt('error')}"


@dataclass
class Roles:
    """The columns in use. `errors` are those that the names, not the options, give to y."""

    y: Column
    x: list[Column] = field(default_factory=list)
    bins: list[Column] = field(default_factory=list)
    x_error: Column | None = None
    errors: list[Column] = field(default_factory=list)
    is_counts: bool = False


def entries(
    given: Sequence[str], is_one: Callable[[str], object] = lambda item: False
) -> list[str]:
    """The items of an option; commas separate them, except in a name that `is_one` knows."""
    return [
        part.strip() for item in given for part in ([item] if is_one(item) else item.split(","))
    ]


def error_column(table: Table, wanted: str) -> tuple[Column, bool]:
    """The column that an option names, and whether a % after the name marks it as percent."""
    in_percent = wanted.endswith("%") and not table.named(wanted)
    return table.column(wanted[:-1].strip() if in_percent else wanted), in_percent


def is_size(option: str) -> bool:
    """Whether an option that takes a number or a column holds a number."""
    try:
        float(option.removesuffix("%"))
    except ValueError:
        return False
    return True


def assign_roles(table: Table, options: Options) -> Roles:
    """Decide what each column is."""

    def chosen(given: Sequence[str | None]) -> list[Column]:
        items = entries([item for item in given if item], table.named)
        return [table.column(item) for item in items if item != NONE]

    x, bins, x_error = chosen(options.x), chosen(options.bins), chosen([options.x_error])
    given = options.y or options.counts
    y = table.column(given) if given else None
    if options.bins and len(bins) != 2:
        raise table.ambiguous("bins takes two columns", "Give the lower and the upper edge")
    taken = [*x, *bins, *x_error, *_error_options(table, options)]
    if y in [*x, *bins]:
        raise table.ambiguous("one column is given as both x and y", _CHOOSE)

    numeric = [c for c in table.columns if c.role != "spare" and (c.is_numeric or c.role)]
    named = [c for c in table.columns if c.name and (c in numeric or c.is_empty or _has_figures(c))]
    owners = {} if any(c.role for c in numeric) else _error_owners(named, numeric, [y, *x])
    values = [c for c in numeric if c not in owners and c not in taken]
    values = _without_index(values, table, needed=(y is None) + (not x and not bins), y=y)
    if not options.x and not bins and (edges := _edge_pair(values, y)):
        bins, values = edges, [c for c in values if c not in edges]
    has_x = bool(options.x or bins)

    wants_errors = not (options.error or options.error_plus or options.counts)
    if not any(column.name or column.errors for column in numeric):
        _refuse_unread(table, wanted=(not has_x, y is None, wants_errors))
        spare = [column for column in values if column is not y]
        expected = (y is None) + (not has_x)
        if wants_errors and len(spare) == expected + 1 and len(numeric) == 3 + bool(bins):
            owners[spare[-1]] = None
            values.remove(spare[-1])
        elif len(spare) > expected and (wants_errors or expected):
            problem = (
                f"it has {len(numeric)} columns of numbers and no header that says what they are"
            )
            raise table.ambiguous(problem, _CHOOSE)

    y = y or _find_y(table, values, owners, has_x)
    others = [column for column in values if column is not y]
    if not has_x:
        x = _find_x(table, others, y, owners)
        if not given:
            _refuse_error_as_y(table, x, y)
    roles = Roles(y, x, bins, x_error[0] if x_error else None)
    _attach_errors(roles, table, options, {c: o for c, o in owners.items() if c not in x_error})
    roles.is_counts = bool(options.counts) or (
        wants_errors and not roles.errors and not y.errors and _holds_counts(y, options)
    )

    unexplained = [c for c in others if c not in x and not c.role and not (bins and _is_x(c))]
    has_errors = roles.errors or y.errors or roles.is_counts or options.covariance is not None
    if wants_errors and not has_errors and unexplained and not given:
        problem = f"no name says whether {table.title(unexplained[0])} is the error of {y.name}"
        raise table.ambiguous(problem, f"Give {spelt('error')}, or {spelt('error', NONE)}")
    return roles


def _refuse_unread(table: Table, wanted: tuple[bool, bool, bool]) -> None:
    """Without a header, a column that is passed over would hand its role to the next one."""
    is_pair = sum(column.is_numeric for column in table.columns) == 2
    for position, (column, is_wanted) in enumerate(zip(table.columns, wanted, strict=False)):
        may_be_meant = _FIGURE.match(column.cell(0)) or (is_pair and position < 2)
        if is_wanted and may_be_meant and not column.is_numeric:
            row = next(iter(column.texts))
            choose = f"choose with {spelt('x')}, {spelt('y')} and {spelt('error')}"
            raise table.bad_cell(column, row, f"Write it as a plain number, or {choose}")


def _refuse_error_as_y(table: Table, x: Sequence[Column], y: Column) -> None:
    """G and dG are x and y only if nothing else could have been meant as x."""
    has_other = table.has_row_labels or table.columns[0] not in (*x, y)
    if has_other and _subject(meaning_of(y.name).subject_if_error or "", x, y):
        raise table.ambiguous(
            f"{y.name} may be the error of {x[0].name}, but no other column of numbers is x",
            "Give x as numbers, and if it is a frame's index, name it: frame.rename_axis('x'). "
            f"Or choose with {spelt('x')} and {spelt('y')}",
        )


def _has_figures(column: Column) -> bool:
    """Errors that cannot be read, such as '<0.01', must be refused and not passed over."""
    return bool(_FIGURE.match(column.cell(0))) and meaning_of(column.name).is_error


def _error_options(table: Table, options: Options) -> list[Column]:
    """The columns that options use for errors, exposures and groups."""
    if any(column.errors for column in table.columns):
        given: list[str] = []  # They may name errors that are attached to y.
    else:
        given = [*options.error, *options.error_plus, *options.error_minus, *options.systematics]
    given += [o for o in (options.normalisation, options.exposure) if o and not is_size(o)]
    given += [options.group] if options.group else []
    return [error_column(table, item)[0] for item in entries(given, table.named) if item != NONE]


def _error_owners(
    named: Sequence[Column], numeric: Sequence[Column], values: Sequence[Column | None]
) -> Owners:
    meanings = {column: meaning_of(column.name, column.unit) for column in named}
    plain = [c for c in numeric if c not in meanings or not meanings[c].is_error or c in values]
    owners: Owners = {}
    for column, meaning in meanings.items():
        others = [c for c in plain if c is not column and c not in owners]
        doubtful = meaning.subject_if_error
        owner = _subject(doubtful, others, column) if doubtful else None
        if column in values:
            continue
        if meaning.is_error:
            spelt_out = [
                c for c in others if names.without_subject(column.name, c.name) != column.name
            ]
            owners[column] = (
                spelt_out[-1] if spelt_out else _subject(meaning.subject, others, column) or owner
            )
        elif owner and (numeric.index(owner) > 0 or len(numeric) > 2):
            owners[column] = owner
        elif column in numeric and _is_bare_error(column, doubtful, others, numeric):
            owners[column] = None
    return owners


def _is_bare_error(
    column: Column, subject: str | None, others: Sequence[Column], numeric: Sequence[Column]
) -> bool:
    """Whether sigma, s, plus and their like are errors here: sigma may be a cross section."""
    key, position = key_of(column.name), numeric.index(column)
    if subject not in ("", "y") and key not in ("plus", "minus", "+", "-"):
        return False
    if any(_could_be_error_of(key, later) for later in numeric[position + 1 :][:1]):
        return False
    before = [c for c in others if numeric.index(c) < position]
    if len(key) == 1 and key.isascii() and key.isalpha():  # E and s are quantities too.
        return len(before) > 1 and key_of(before[-1].name) in names.Y_NAMES
    if any(map(_is_x, others)) and any(key_of(c.name) in names.Y_NAMES for c in others):
        return True
    return len(before) > 1 and column.unit in ("", "%", before[-1].unit)


def _could_be_error_of(key: str, column: Column) -> bool:
    meaning = meaning_of(column.name)
    if meaning.is_error:
        return meaning.subject in ("", key) and key in ("sigma", "σ")
    return meaning.subject_if_error == key


def _subject(subject: str, candidates: Sequence[Column], error: Column) -> Column | None:
    """The column that a name such as H_err, sigma_H or dGEn_Par/GD speaks of."""
    if not subject:
        return None
    exact = [c for c in candidates if key_of(c.name) == subject]
    first = [c for c in candidates if names.words_of(c.name)[:1] == [subject]]
    words = names.words_of(error.name)
    leading = [
        c
        for c in candidates
        if (own := names.words_of(c.name)) and len(own[0]) > 1 and "d" + own[0] in words[:1]
    ]
    return next((found[0] for found in (exact, first, leading) if len(found) == 1), None)


def _without_index(
    values: list[Column], table: Table, needed: int, y: Column | None
) -> list[Column]:
    """A first column that only numbers the rows is not x, if another column can be."""
    if len([column for column in values if column is not y]) <= needed or values[0].role:
        return values
    first = values[0]
    is_named = key_of(first.name) in names.INDEX_NAMES | {""} and values[1].name
    counts_up = is_named and first.values[0] in (0, 1) and (np.diff(first.values) == 1).all()
    return values[1:] if counts_up and first is not y else values


def _edge_pair(values: Sequence[Column], y: Column | None) -> list[Column]:
    """Two neighbours named like x_low and x_high, before the last column of values."""
    for low, high in pairwise(values[:-1][:3]):
        lower, upper = meaning_of(low.name), meaning_of(high.name)
        paired = (lower.side, upper.side) == (-1, 1) and lower.stem == upper.stem
        if paired and y not in (low, high) and not low.role and lower.stem not in names.Y_NAMES:
            return [low, high]
    return []


def _is_x(column: Column) -> bool:
    return key_of(column.name) in names.X_NAMES


def _find_y(table: Table, values: Sequence[Column], owners: Owners, has_x: bool) -> Column:
    declared = [column for column in values if column.role in ("y", "counts")]
    if len(declared) > 1:
        raise table.ambiguous(f"it has {len(declared)} columns of y", f"Choose with {spelt('y')}")
    rest = [column for column in values if not _is_x(column)]
    rest = rest if has_x or len(rest) < len(values) else rest[1:]
    with_errors = [c for c in rest if c.errors or c in [_owner(e, owners, table) for e in owners]]
    by_name = [column for column in values if key_of(column.name) in names.Y_NAMES]
    counted = [column for column in rest if key_of(column.name) in names.COUNT_NAMES]
    if len(values) > (not has_x) or declared:
        for candidates in (declared, by_name, with_errors, counted, rest):
            if len(candidates) == 1:
                return candidates[0]
            if candidates:
                problem = f"y could be any of {listed([table.title(c) for c in candidates])}"
                raise table.ambiguous(problem, _CHOOSE)
    raise _lack(table, "it has no two columns of numbers for x and y")


def _lack(table: Table, problem: str) -> InputError:
    for column in table.columns:
        for row in column.doubts:
            return table.bad_cell(column, row, "")
        if _DATE.match(column.cell(0)):
            return table.bad_cell(column, 0, "Give dates and times as numbers, such as days")
    return table.ambiguous(
        problem, f"Check {spelt('separator')}; without x, give {spelt('x', NONE)}"
    )


def _find_x(table: Table, others: Sequence[Column], y: Column, owners: Owners) -> list[Column]:
    declared = [column for column in others if column.role == "x"]
    if declared:
        return [c for c in declared if c.texts or np.ptp(c.values) > 0] or declared[:1]
    others = [column for column in others if not column.role]
    by_name = [c for c in others if _is_x(c)]
    numbered = [c for c in others if key_of(c.name)[:1] == "x" and key_of(c.name)[1:].isdecimal()]
    if numbered and not by_name:
        return numbered
    before = [c for c in others if table.columns.index(c) < table.columns.index(y)]
    # In 'Q2 GE err GM err', the columns with errors of their own are other quantities.
    alone = [c for c in before if not _is_other_quantity(c, owners, table)]
    for candidates in (by_name, alone, before, others):
        if len(candidates) == 1:
            return candidates
        if candidates:
            problem = f"x could be any of {listed([table.title(c) for c in candidates])}"
            raise table.ambiguous(problem, f"Choose one or several with {spelt('x')}")
    raise _lack(table, "it has no column of numbers for x")


def _is_other_quantity(column: Column, owners: Owners, table: Table) -> bool:
    has_errors = column.errors or any(_owner(e, owners, table) is column for e in owners)
    return bool(has_errors) and column is not table.columns[0]


def _owner(error: Column, owners: Owners, table: Table) -> Column | None:
    """The column that an error's name gives, or else the nearest to its left in such units."""
    before = table.columns[: table.columns.index(error)]
    before = [c for c in before if not units.are_at_odds(c.unit, error.unit)] or before
    nearest = next((c for c in reversed(before) if c.is_numeric and c not in owners), None)
    return owners[error] or nearest


def _attach_errors(roles: Roles, table: Table, options: Options, owners: Owners) -> None:
    y = roles.y
    roles.errors = [error for error in owners if _owner(error, owners, table) is y]
    unclaimed = [error for error in owners if owners[error] is None]
    if key_of(y.name) in names.Y_NAMES or not y.name:
        # Any order of the columns will do, unless the errors follow several of them.
        left = {_owner(error, owners, table) for error in unclaimed}
        if not roles.errors and len(left) == 1:
            roles.errors = unclaimed
    elif not roles.errors and all(_owner(e, owners, table) in (None, *roles.x) for e in unclaimed):
        if unclaimed and not (options.y or options.error or y.errors or any(map(_is_x, roles.x))):
            problem = f"{unclaimed[0].name} does not follow {y.name}, so y is not certain"
            raise table.ambiguous(problem, _CHOOSE)
        roles.errors = unclaimed
    if len(roles.x) == 1 and options.x_error is None:
        own = [
            e for e in owners if _owner(e, owners, table) is roles.x[0] and e not in roles.errors
        ]
        if len(own) > 1:
            problem = f"x has {len(own)} columns of errors"
            raise table.ambiguous(problem, f"Choose one, or {NONE}, with {spelt('x_error')}")
        roles.x_error = own[0] if own else None


def _holds_counts(y: Column, options: Options) -> bool:
    if y.role == "counts":
        return True
    is_whole = ((y.values >= 0) & (y.values == np.round(y.values)) | np.isnan(y.values)).all()
    return key_of(y.name) in names.COUNT_NAMES and options.covariance is None and bool(is_whole)
