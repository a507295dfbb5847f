"""The errors of y: which there are, and how each is correlated between points."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, unknown_name
from noansatz.data.readers.error_sizes import as_source
from noansatz.data.readers.names import key_of, meaning_of, without_square, without_subject
from noansatz.data.readers.options import NONE, Options, spelt
from noansatz.data.readers.roles import Roles, entries, error_column
from noansatz.data.readers.table import Column, Source, Table, listed

_ROUNDING = 0.1
"""How far a quoted total may lie from the sum of its rounded parts."""


@dataclass
class Budget:
    """The sources of error by their correlation, and the columns that they came from.

    Attributes:
        summed: Such as a plain "sys", whose correlation is not known.
    """

    independent: list[Source] = field(default_factory=list)
    summed: list[Source] = field(default_factory=list)
    correlated: list[Source] = field(default_factory=list)
    normalisations: list[Source] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def sources(self) -> list[Source]:
        """All of them."""
        return [*self.independent, *self.summed, *self.correlated, *self.normalisations]

    @property
    def halves(self) -> list[Source]:
        """Half the variance of each sum. It counts once as independent, and once as correlated.

        Whichever of the two a sum really is, no band is then too narrow by more than √2.
        """
        return [Source(s.label, np.copysign(s.size, s.plus) / np.sqrt(2)) for s in self.summed]

    def keeping(self, rows: Array | slice) -> Budget:
        """The errors of some rows."""

        def cut(sources: list[Source]) -> list[Source]:
            return [
                Source(s.label, s.plus[rows], None if s.minus is None else s.minus[rows])
                for s in sources
            ]

        return self._changed(cut)

    def without(self, sources: Sequence[Source]) -> Budget:
        """The other errors."""
        return self._changed(lambda own: [source for source in own if source not in sources])

    def _changed(self, change: Callable[[list[Source]], list[Source]]) -> Budget:
        return replace(
            self,
            independent=change(self.independent),
            summed=change(self.summed),
            correlated=change(self.correlated),
            normalisations=change(self.normalisations),
        )


def in_quadrature(sizes: Iterable[Array]) -> Array:
    """The root of the sum of squares; a single error comes back exactly."""
    first, *others = sizes
    return np.hypot.reduce([first, *others]) if others else abs(first)


def matching_labels(labels: Sequence[str], patterns: Sequence[str], where: str) -> set[str]:
    """The labels that the items of an option name, exactly or with wildcards."""
    found: set[str] = set()
    for pattern in entries(patterns, labels.__contains__):
        like = [label for label in labels if fnmatchcase(label.lower(), pattern.lower())]
        if pattern not in labels and not like:
            raise InputError(f"{where}: {unknown_name('error', pattern, labels)}")
        found.update([pattern] if pattern in labels else like)
    return found


def matching(sources: Sequence[Source], patterns: Sequence[str], where: str) -> list[Source]:
    """The sources that the items of an option name."""
    labels = matching_labels([source.label for source in sources], patterns, where)
    return [source for source in sources if source.label in labels]


def budget_of(table: Table, roles: Roles, options: Options) -> Budget:
    """The errors that the options choose, or else those that belong to y."""
    budget = Budget()
    if options.error or options.error_plus or options.systematics:
        _choose(budget, table, roles, options)
    if not (options.error or options.error_plus):
        taken = [source.label for source in budget.correlated]
        columns = [column for column in roles.errors if column not in budget.columns]
        own = [*roles.y.errors, *_paired(columns, table, roles.y)]
        own = _without_repeats([s for s in own if s.label not in taken], budget, table)
        labels = {source.label for source in own}
        budget.columns += [c for c in columns if _label(c, table, roles.y) in labels]
        _sort(budget, own, options, table, roles.y)
    elif options.independent:
        raise InputError(f"give either {spelt('error')} or {spelt('independent')}, not both")
    return budget


def _choose(budget: Budget, table: Table, roles: Roles, options: Options) -> None:
    attached = [source.label for source in roles.y.errors]

    def sources(given: Sequence[str]) -> list[Source]:
        found = []
        for item in entries(given, lambda item: table.named(item) or item in attached):
            if item == NONE:
                continue
            if item in attached or (table.is_hepdata and not table.named(item)):
                found += matching(roles.y.errors, [item], table.where)
                continue
            column, in_percent = error_column(table, item)
            if column in (roles.y, *roles.x, *budget.columns) and given is not options.error_minus:
                raise table.ambiguous(f"{table.title(column)} is used twice", "Check the options")
            budget.columns.append(column)
            found.append(as_source(table.title(column), column, roles.y, in_percent))
        return found

    budget.independent += sources(options.error)
    ups, downs = sources(options.error_plus), sources(options.error_minus)
    if len(ups) != len(downs):
        raise InputError(f"{spelt('error_plus')} and {spelt('error_minus')} come in pairs")
    budget.independent += [
        Source(f"+{up.label} −{down.label}", up.plus, -abs(down.plus))
        for up, down in zip(ups, downs, strict=True)
    ]
    budget.correlated += sources(options.systematics)


def _label(column: Column, table: Table, y: Column) -> str:
    name = without_subject(without_square(table.title(column), y.name) or "error", y.name)
    return (meaning_of(name).stem or "error") if _side(column, y) else name


def _side(column: Column, y: Column) -> int:
    return meaning_of(without_subject(column.name, y.name)).side


def _paired(columns: Sequence[Column], table: Table, y: Column) -> list[Source]:
    """Columns of errors as sources; an upper and a lower one of the same name make one."""
    sources = []
    for column in columns:
        side, label = _side(column, y), _label(column, table, y)
        mates = [
            c for c in columns if side and _side(c, y) == -side and _label(c, table, y) == label
        ]
        if side and len(mates) != 1:
            remedy = f"Give {spelt('error_plus')} and {spelt('error_minus')}, or {spelt('error')}"
            raise table.ambiguous(f"{column.name} is one side of an error", remedy)
        if side > 0:
            up, down = (as_source(label, one, y).plus for one in (column, mates[0]))
            # Lower errors that are all positive are sizes; otherwise they are signed shifts.
            sources.append(Source(label, up, down if (down < 0).any() else -down))
        elif not side:
            sources.append(as_source(label, column, y))
    return sources


def _is_whole(source: Source) -> bool:
    """Whether a name is that of an error as a whole: error, total, dy."""
    meaning = meaning_of(source.label)
    return meaning.kind == "total" or (not meaning.kind and not _names_source(source))


def _names_source(source: Source) -> bool:
    meaning = meaning_of(source.label)
    return bool(meaning.subject) and not meaning.subject.isdecimal()


def _without_repeats(sources: list[Source], budget: Budget, table: Table) -> list[Source]:
    """Never count a total together with its parts."""
    if len(sources) < 2:
        return sources
    kinds = {source: meaning_of(source.label).kind for source in sources}
    if table.is_hepdata or not all(s.label for s in sources):
        return _without_totals(sources, budget)
    own = [meaning_of(c.name).subject for c in table.columns if not meaning_of(c.name).is_error]
    wholes = [
        s
        for s in sources
        if _is_whole(s)
        or (not kinds[s] and {(m := meaning_of(s.label)).subject, m.subject_if_error} & {*own, ""})
    ]
    parts = [source for source in sources if source not in wholes]
    if not wholes:
        return _without_totals(sources, budget)
    statistical = [source for source in parts if kinds[source] == "statistical"]
    covers = not any((part.size > wholes[0].size * (1 + _ROUNDING)).any() for part in statistical)
    if len(wholes) == 1 and covers and (statistical or kinds[wholes[0]] == "total"):
        return wholes
    problem = f"it is not clear how the errors {listed([s.label for s in sources])} combine"
    remedy = f"List them in {spelt('error')}, or if correlated in {spelt('systematics')}"
    raise table.ambiguous(problem, remedy)


def _without_totals(sources: list[Source], budget: Budget) -> list[Source]:
    """Leave out a total, or a total systematic, whose parts are listed too."""
    for total in [s for s in sources if "tot" in s.label.lower() or _is_total(s)]:
        others = [s for s in sources if s is not total]
        if not _is_total(total):
            others = [s for s in others if meaning_of(s.label).kind != "statistical"]
            others = [s for s in others if not _is_total(s)]
        apart = [s for s in others if meaning_of(s.label).kind != "normalisation"]
        if any(parts and _adds_up(parts, total) for parts in (others, apart)):
            budget.notes.append(f"{total.label} is left out: it is the sum of the other errors.")
            sources = [source for source in sources if source is not total]
        elif _is_total(total):
            kept = [s for s in sources if meaning_of(s.label).kind == "normalisation"]
            inside = [s.label for s in sources if s is not total and s not in kept]
            budget.notes += [f"Taken as parts of {total.label}: {listed(inside)}."] * bool(inside)
            return [total, *kept]
    return sources


def _is_total(source: Source) -> bool:
    meaning = meaning_of(source.label)
    return meaning.kind == "total" and not meaning.subject


def _adds_up(parts: Sequence[Source], total: Source) -> bool:
    known = total.size > 0
    ratios = in_quadrature(part.size for part in parts)[known] / total.size[known]
    return bool(known.any() and abs(np.median(ratios) - 1) < _ROUNDING)


def _is_sum(source: Source, y: Column) -> bool:
    """Whether a systematic names no cause: sys, dsys, sigma_sys, y_sys."""
    meaning = meaning_of(source.label)
    subjects = {meaning.subject, meaning.subject_if_error}
    is_plain = bool(subjects & {"", "y", "sys", "syst", key_of(y.name)})
    return meaning.kind == "systematic" and is_plain


def _sort(budget: Budget, sources: list[Source], options: Options, table: Table, y: Column) -> None:
    """Statistical and unnamed errors are independent, and named systematics correlated."""
    forced = matching(sources, options.independent, table.where)
    kinds = {source: meaning_of(source.label).kind for source in sources}
    budget.normalisations = [s for s in sources if kinds[s] == "normalisation" and s not in forced]
    rest = [source for source in sources if source not in budget.normalisations]
    own = [s for s in rest if s in forced or kinds[s] == "statistical" or _is_whole(s)]
    # With no independent error at all, the points could not scatter.
    budget.independent = own or rest
    for source in rest:
        if source not in budget.independent:
            (budget.summed if _is_sum(source, y) else budget.correlated).append(source)
