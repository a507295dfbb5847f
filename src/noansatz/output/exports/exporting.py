"""The export that a file's suffix asks for."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, one_of
from noansatz.data.paths import as_path
from noansatz.model.problem import Problem
from noansatz.output.exports.c_header import c_header
from noansatz.output.exports.fortran_module import fortran_module
from noansatz.output.exports.latex import latex_formulas, latex_table
from noansatz.output.exports.points import Values, values_csv, values_json
from noansatz.output.exports.python_module import python_module
from noansatz.output.exports.source import Source, code_name, description, identifiers, quoted
from noansatz.output.exports.tabulating import tabulate
from noansatz.output.extent import Extent, checked_range, extent_of, spaced
from noansatz.output.files import FilePath, write_text
from noansatz.output.summary import summarise
from noansatz.results.curve import Curve
from noansatz.results.verdict import Verdict
from noansatz.version import __version__

CODE = {".h": c_header, ".hpp": c_header, ".f90": fortran_module, ".py": python_module}
_POINTS = {".csv": 101, ".json": 101, ".tex": 16}
SUFFIXES = (*CODE, *_POINTS)
_MARGIN = 0.1
_PROMISED_MISS = 0.01


@dataclass(frozen=True)
class Exporter:
    """Writes named curves of one fit.

    Attributes:
        family: The curves that share their variations in code; it includes `curves`.
    """

    curves: Mapping[str, Curve]
    family: Mapping[str, Curve]
    problem: Problem
    verdict: Verdict

    def write(
        self, path: FilePath, name: str | None, x: ArrayLike | None, x_range: Any, formula: bool
    ) -> None:
        suffix = one_of("kind of export", as_path(path).suffix.lower(), SUFFIXES)
        if not self.curves:
            raise InputError("this fit has no function; export a curve: fit.predict(a * x + b)")
        if formula and suffix != ".tex":
            raise InputError("a formula is written as LaTeX: end the file's name in .tex")
        if x is not None and (x_range is not None or formula or suffix in CODE):
            raise InputError("points are for tables; code and formulas take a range. Give only one")
        x_range = None if x_range is None else checked_range(x_range)
        if suffix in CODE:
            text = CODE[suffix](self._source(code_name(name, as_path(path).stem), x_range))
        else:
            one = name is not None and len(self.curves) == 1
            curves = {str(name) if one else label: curve for label, curve in self.curves.items()}
            text = (
                self._formulas(curves, x_range) if formula else self._at(curves, suffix, x, x_range)
            )
        write_text(path, text)

    def _extent(self, curve: Curve) -> Extent:
        return extent_of(curve, self.problem, self.verdict)

    def _formulas(self, curves: Mapping[str, Curve], x_range: Any) -> str:
        extents = {label: self._extent(curve) for label, curve in curves.items()}
        return latex_formulas(extents, [x_range or _known(one) for one in extents.values()])

    def _at(self, curves: Mapping[str, Curve], suffix: str, x: Any, x_range: Any) -> str:
        def points(curve: Curve) -> Array:
            if x is not None:
                return curve.points(x)[0]
            extent = self._extent(curve)
            low, high = x_range or _known(extent)
            return spaced(low, high, _POINTS[suffix], extent.is_logarithmic)[:, None]

        values = Values(curves, [points(curve) for curve in curves.values()])
        if suffix == ".json":
            facts = ("method", "points", "chi2", "degrees_of_freedom", "support", "warnings")
            return values_json(values, True, **{key: getattr(self.verdict, key) for key in facts})
        return values_csv(values, True) if suffix == ".csv" else latex_table(values)

    def _source(self, name: str, x_range: tuple[float, float] | None) -> Source:
        extents = {
            label: self._extent(curve)
            for label, curve in self.family.items()
            if label in self.curves or curve.columns == 1
        }
        ranges = [_tabulated_range(extent, x_range) for extent in extents.values()]
        tables = dict(zip(extents, tabulate(list(extents.values()), ranges), strict=True))
        named = dict(zip(identifiers(name, list(self.curves)), self.curves, strict=True))
        comment = [f"Written by noansatz {__version__}. {summarise(self.verdict).headline}"]
        comment += [f"Data: {quoted(one.name)}" for one in self.verdict.sets]
        comment += [f"WARNING: {quoted(warning)}" for warning in self.verdict.warnings]
        for identifier, label in named.items():
            table = tables[label]
            comment += description(identifier, label, table, extents[label])
            if table.miss > _PROMISED_MISS:
                warnings.warn(
                    f"the exported table of {label!r} misses the fit by up to {table.miss:.1%} "
                    "of its error; choose a narrower range",
                    stacklevel=4,
                )
        return Source(name, comment, {key: tables[label] for key, label in named.items()})


def _known(extent: Extent) -> tuple[float, float]:
    return (extent.low, extent.high) if extent.high > extent.low else extent.widened(_MARGIN)


def _tabulated_range(extent: Extent, asked: tuple[float, float] | None) -> tuple[float, float]:
    if asked is not None:
        low, high = max(asked[0], extent.domain[0]), min(asked[1], extent.domain[1])
        if low >= high:
            raise InputError(f"the range {asked} is outside the domain {extent.domain}")
        return low, high
    low, high = extent.widened(_MARGIN)
    # Zero is not near data that reach down by many decades.
    if 0 < 1000 * extent.low < extent.high:
        low = extent.widened(_MARGIN, logarithmic=True)[0]
    return low, high
