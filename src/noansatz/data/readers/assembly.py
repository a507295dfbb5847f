"""From a table whose columns have their roles to `Data`."""

import zlib
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from noansatz.data.arrays import Array, refuse_rows
from noansatz.data.errors import InputError, RowError
from noansatz.data.measurements import Asymmetric, Data, owned_key
from noansatz.data.readers import limits, matrices, units
from noansatz.data.readers.budget import Budget, budget_of, in_quadrature, matching_labels
from noansatz.data.readers.error_sizes import as_source, remarks
from noansatz.data.readers.matrices import Points
from noansatz.data.readers.names import Y_NAMES, key_of, meaning_of
from noansatz.data.readers.options import NONE, Options, spelt
from noansatz.data.readers.roles import assign_roles, error_column, is_size
from noansatz.data.readers.selection import kept_rows
from noansatz.data.readers.table import Column, Source, Table, listed


class Assembly:
    """Gathers the arguments of `Data`, and notes on what was decided."""

    def __init__(
        self, table: Table, options: Options, name: str | None, matrix_table: Callable[[Any], Table]
    ) -> None:
        self.table, self.options, self.matrix_table = table, options, matrix_table
        self.roles = roles = assign_roles(table, options)
        if name and options.y and roles.y.name and key_of(roles.y.name) not in Y_NAMES:
            position = table.columns.index(roles.y) + 1
            name += f" column {position}" if roles.y.role else f" {roles.y.name}"
        self.name = options.name or name
        budget = budget_of(table, roles, options)
        sizes = [o for o in (options.normalisation, options.exposure) if o and not is_size(o)]
        self.others = [*roles.x, *roles.bins, *(error_column(table, size)[0] for size in sizes)]
        self.others += [roles.x_error] if roles.x_error else []
        self.kept, dropped = kept_rows(table, roles.y, budget.columns, self.others, options)
        self.budget = budget.keeping(self.kept)
        self.notes = [*table.notes, *self._columns_note(), *dropped, *budget.notes]
        errors = [(column, roles.y) for column in budget.columns]
        errors += [(roles.x_error, x) for x in roles.x if roles.x_error]
        for error, of in errors:
            if units.are_at_odds(error.unit, of.unit):
                problem = f"{error.label} is not in the units of {of.label}"
                raise table.ambiguous(problem, f"Convert it, or choose with {spelt('error')}")
            self.notes += remarks(error, of)

    def data(self) -> Data:
        """The measurements. A problem in one of them is reported at its place in the file."""
        try:
            arguments = self._positions() | self._values() | self._errors()
            if self.options.divide_by_width:
                self.notes.append("Each value and its errors are divided by the bin's width.")
                arguments = _per_width(arguments, self.table.where)
            data = Data(
                **arguments,
                name=self.name,
                x_label=self._x_label(),
                y_label=self.roles.y.label or None,
                notes=self.notes,
            )
        except RowError as fault:
            row = int(np.arange(len(self.table))[self.kept][fault.index])
            raise self.table.refusal(row, fault.problem) from None
        return self._with_own_names(data)

    def _columns_note(self) -> list[str]:
        table, roles = self.table, self.roles
        if roles.y.role and len(table.columns) == 2:
            return []
        used = {"x": roles.x, "bins": roles.bins, "x error": list(filter(None, [roles.x_error]))}
        used |= {"counts" if roles.is_counts else "y": [roles.y], "error": self.budget.columns}
        parts = [
            f"{role} = {listed([table.title(c) for c in columns])}"
            for role, columns in used.items()
            if columns and (role != "error" or not roles.y.errors)
        ]
        known = [roles.y, *self.budget.columns, *self.others]
        known += [table.column(self.options.group)] if self.options.group else []
        unused = [c for c in table.columns if c.is_numeric and not c.role and c not in known]
        rest = f" Not used: {listed([table.title(c) for c in unused])}." if unused else ""
        plain = {"x = x", "y = y", "y = value", "error = error"}
        return [f"Columns: {'; '.join(parts)}.{rest}"] if rest or not plain >= {*parts} else []

    def _x_label(self) -> str | None:
        if not self.roles.bins:
            return ", ".join(column.label for column in self.roles.x if column.name) or None
        low = self.roles.bins[0]
        stem = meaning_of(low.name).stem
        stem = low.name[: len(stem)] if low.name.lower().startswith(stem) else stem
        return Column(stem, low.values, low.unit).label or None

    def _positions(self) -> dict[str, Any]:
        roles, kept = self.roles, self.kept
        if roles.bins:
            return {"bins": np.column_stack([column.values[kept] for column in roles.bins])}
        if len(roles.x) != 1:
            if any(column.edges is not None for column in roles.x):
                self.notes.append("With several columns of x, each bin stands for its centre.")
            return {"x": np.column_stack([c.values[kept] for c in roles.x])} if roles.x else {}
        (x,) = roles.x
        if x.edges is not None and (widths := np.diff(x.edges[kept])).any():
            if widths.all():
                return {"bins": np.sort(x.edges[kept], axis=1)}
            self.notes.append("Only some rows have bins, so each bin stands for its centre.")
        bars = [source.size for source in x.errors if self.options.x_error != NONE]
        bars = [as_source("", roles.x_error, x).size] if roles.x_error else bars
        return {"x": x.values[kept], "x_error": _combined_bars(bars, kept)}

    def _values(self) -> dict[str, Any]:
        values, exposure = self.roles.y.values[self.kept], self.options.exposure
        if not self.roles.is_counts:
            if exposure:
                raise InputError(f"{spelt('exposure')} goes with {spelt('counts')}")
            return {"y": values}
        is_binned = self.roles.bins or any(x.edges is not None for x in self.roles.x)
        density = "; the curve is their density" if is_binned else ""
        self.notes.append(f"The values are Poisson counts{density}.")
        return {"counts": values, "exposure": self._size(exposure) if exposure else None}

    def _size(self, option: str) -> Any:
        """An option that is a number or a column, either of which may be in percent."""
        if is_size(option):
            return float(option.removesuffix("%")) / (100 if option.endswith("%") else 1)
        column, in_percent = error_column(self.table, option)
        percent = column.percent | in_percent | meaning_of(column.name, column.unit).percent
        return np.where(percent, column.values / 100, column.values)[self.kept]

    def _errors(self) -> dict[str, Any]:
        for source in self.budget.sources:
            problem = f"{source.label or 'the error'} is missing"
            refuse_rows(np.isnan(source.plus), source.plus, "", problem)
        if not self.table.is_hepdata:
            for source in self.budget.independent:
                problem = f"{source.label} is {{}}; an error cannot be negative"
                refuse_rows(source.plus < 0, source.plus, "", problem)
        found, rest = self._with_matrix()
        if "covariance" not in found and (rest.independent or rest.summed):
            found["error"] = _combined([*rest.independent, *rest.halves])
        if self.options.extra_covariance is not None:
            extra, table = self._covariance(self.options.extra_covariance)
            self.notes.append(f"The covariance {table} adds to the errors.")
            key = "covariance" if "covariance" in found else "extra_covariance"
            found[key] = found.get(key, 0) + extra
        if not found and rest.sources and not self.roles.is_counts:
            raise InputError(f"{self.table.where}: correlated errors need {spelt('error')} too")
        self._note_correlations(rest)
        return found | self._common_errors(rest)

    def _points(self) -> Points:
        x = self.roles.x[0].values if len(self.roles.x) == 1 else None
        if self.roles.bins:
            x = np.mean([column.values for column in self.roles.bins], axis=0)
        return Points(self.table, x, self.roles.y, self.kept)

    def _covariance(self, given: Any, table: Table | None = None) -> tuple[Array, str]:
        table = table or self.matrix_table(given)
        matrix = matrices.matrix_for(table, self._points(), self.options.matrix_start)
        scale = self.options.matrix_scale
        matrix, remark = matrices.in_units_of(self.roles.y, matrix, table, scale)
        return matrix, PurePath(table.where).name + remark

    def _with_matrix(self) -> tuple[dict[str, Any], Budget]:
        """The covariance that a matrix gives, and the errors that it leaves out."""
        options, budget, y = self.options, self.budget, self.roles.y
        given = options.correlation if options.covariance is None else options.covariance
        if given is None:
            if y.covariance is None or options.error:
                return {}, budget
            rest = budget.without(budget.independent)
            return {"covariance": _with_own(y.covariance[self.kept][:, self.kept], rest)}, rest
        table, points = self.matrix_table(given), self._points()
        described = matrices.described_errors(budget, table, options, self.table.where)
        if options.covariance is not None:
            matrix, title = self._covariance(given, table)
            if described:
                matrices.check_covariance(matrix, described, table, points, options)
        elif described:
            matrix = matrices.matrix_for(table, points, options.matrix_start)
            matrix, remark = matrices.as_correlation(matrix, table.where)
            sizes = in_quadrature(source.size for source in described)
            matrix, title = matrix * np.outer(sizes, sizes), PurePath(table.where).name + remark
        else:
            raise InputError(f"{self.table.where}: a correlation needs {spelt('error')} as well")
        rest = budget.without(described)
        what = listed([s.label for s in described]) if rest.sources else "the total error"
        self.notes.append(f"Correlations of {what}: from {title}.")
        matrix = _with_own(matrix, rest)
        matrix, repairs = matrices.made_positive(matrix, options.matrix_floor, table.where)
        self.notes += repairs
        return {"covariance": matrix}, rest

    def _note_correlations(self, budget: Budget) -> None:
        kinds = {
            "independent between points": budget.independent,
            "half of its variance correlated between points": budget.summed,
            "each fully correlated between points": budget.correlated,
            "normalisation": budget.normalisations,
        }
        labels = [source.label for source in self.budget.sources]
        if len(labels) > 1 or any(meaning_of(label).kind == "systematic" for label in labels):
            parts = [
                f"{listed([source.label or 'unnamed' for source in sources])} ({kind})"
                for kind, sources in kinds.items()
                if sources
            ]
            self.notes += [f"Errors: {'; '.join(parts)}."] * bool(parts)
        self.notes += [
            f"If you know how {source.label} is correlated, give its matrix, "
            f"{spelt('systematics', source.label)} or {spelt('independent', source.label)}."
            for source in budget.summed
        ]

    def _common_errors(self, budget: Budget) -> dict[str, Any]:
        y = self.roles.y.values[self.kept]
        systematics: dict[str, Any] = {}
        normalisations = self._given_normalisations()
        for source in (*budget.halves, *budget.correlated, *budget.normalisations):
            label = source.label or "error"
            if source in budget.normalisations and _is_a_fraction(source, y):
                normalisations[label] = source.size / abs(y)
            elif source.size.any():
                systematics[label] = _shifts(source)
        return {"systematics": systematics, "normalisation": normalisations}

    def _given_normalisations(self) -> dict[str, Any]:
        if not self.options.normalisation:
            return {}
        size = self._size(self.options.normalisation)
        if not self.options.group:
            return {"normalisation": size}
        group = self.table.column(self.options.group)
        labels = np.array([group.cell(row) for row in range(len(self.table))])[self.kept]
        names = list(dict.fromkeys(labels))
        limits.require_count(len(names), limits.GROUPS, "groups", self.table.where)
        title = self.table.title(group)
        return {f"{title} {name}": np.where(labels == name, size, 0) for name in names}

    def _with_own_names(self, data: Data) -> Data:
        """Equal names are correlated across data sets, but one file's "sys" is not another's.

        The checksum tells apart files of one name, such as two records' Table1.yaml.
        """
        labels = [*data.systematics, *data.normalisations]
        shared = matching_labels(labels, self.options.shared, self.table.where)
        if not labels:
            return data
        owner = zlib.crc32(repr(self.name).encode() + data.y.tobytes())

        def renamed(sources: Mapping[str, Array]) -> dict[str, Array]:
            return {k if k in shared else owned_key(k, owner): v for k, v in sources.items()}

        return data.changed(
            systematics=renamed(data.systematics), normalisations=renamed(data.normalisations)
        )


def _with_own(covariance: Array, budget: Budget) -> Array:
    """The covariance with the errors that are independent between points."""
    return covariance + sum(np.diag(s.size**2) for s in (*budget.independent, *budget.halves))


def _combined_bars(bars: list[Array], kept: Array | slice) -> Array | None:
    if not any(sizes[kept].any() for sizes in bars):
        return None
    return (bars[0] if len(bars) == 1 else in_quadrature(bars))[kept]


def _shifts(source: Source) -> Array | Asymmetric:
    if source.minus is None or np.array_equal(source.plus, -source.minus):
        return source.plus
    return Asymmetric(source.plus, source.minus)


def _is_a_fraction(source: Source, y: Array) -> bool:
    """Whether an error is about the same fraction of every value, as a normalisation is."""
    if not (source.size < abs(y)).all():
        return False
    fractions = source.size / abs(y)
    return bool(fractions.max() <= 2 * fractions.min())


def _combined(sources: list[Source]) -> Array | Asymmetric:
    """Independent errors in quadrature: upward shifts together, and downward ones."""
    if all(source.minus is None for source in sources):
        return in_quadrature(source.plus for source in sources)
    pairs = [(s.plus, -s.plus if s.minus is None else s.minus) for s in sources]
    # Where no shift is negative, the lower ones were written without their sign.
    sized = [(up, down if min(up.min(), down.min()) < 0 else -down) for up, down in pairs]
    plus = in_quadrature(np.maximum(np.maximum(up, down), 0) for up, down in sized)
    minus = in_quadrature(np.minimum(np.minimum(up, down), 0) for up, down in sized)
    return Asymmetric(plus, minus)


def _per_width(arguments: dict[str, Any], where: str) -> dict[str, Any]:
    """Integrals over bins as averages, with all of their errors."""
    if "bins" not in arguments or "y" not in arguments:
        raise InputError(f"{where}: {spelt('divide_by_width')} needs bins, and values of y")
    width = np.diff(arguments["bins"]).ravel()
    refuse_rows(width <= 0, width, where, "the bin's width is {}; its edges must increase")

    def divided(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: divided(shifts) for key, shifts in value.items()}
        if isinstance(value, Asymmetric):
            return Asymmetric(divided(value.plus), divided(value.minus))
        return value / (width if value.ndim == 1 else np.outer(width, width))

    scaled = {"y", "error", "covariance", "extra_covariance", "systematics"}
    return {key: divided(value) if key in scaled else value for key, value in arguments.items()}
