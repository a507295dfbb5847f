"""What the exports to C, Fortran and Python share: names, comments and lists of numbers."""

import json
import keyword
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from noansatz.data.errors import InputError
from noansatz.output.exports.tabulating import CurveTable
from noansatz.output.extent import Extent
from noansatz.output.summary import span

_LONGEST_NAME = 24
_ENDINGS = ("", "_error", "_variation", "_variations", "_min", "_max", "_weights", "_fit")
# Keywords and standard functions of C, C++ and Fortran, and what the exported code uses itself.
_RESERVED_TEXT = """
    abs acos acosh all and any asin asinh asm atan atan2 atanh auto bisect bool break case catch
    cbrt ceil ceiling char class const continue cos cosh count default delete dim div do double
    dp else enum erf erfc exit exp exp2 explicit export extern false first float floor for free
    friend gamma goto huge hypot ieee_value if index inline int j0 j1 jn k kind len log log10 log2
    long main math max merge min mod namespace nan new not operator or pack pow present private
    product protected public rand random range rank real register remainder return round scale
    scan shape short sign signal signed sin sinh size sizeof spacing spread sqrt static std struct
    sum switch system tan tanh template this throw time tiny transfer true trunc try typedef union
    unsigned using virtual void volatile w weights while x xor y0 y1 yn
"""
_RESERVED = {*_RESERVED_TEXT.split(), *map(str.lower, keyword.kwlist)}


@dataclass(frozen=True)
class Source:
    """What a file of code holds: its name, comment lines, and tables by identifier."""

    name: str
    comment: list[str]
    tables: Mapping[str, CurveTable]

    @property
    def variations(self) -> int:
        return next(iter(self.tables.values())).steps.shape[1]


def code_name(given: str | None, stem: str) -> str:
    """The name of the exported function: as given, or else made from the file's."""
    if given is None:
        name = _identifier(stem)
        return name if _is_free(name) else f"fit_{name}"[:_LONGEST_NAME].rstrip("_")
    if not isinstance(given, str) or not _is_free(given):
        raise InputError(
            f"{given!r} cannot name a function in C, Fortran and Python. Use up to "
            f"{_LONGEST_NAME} letters, digits and underscores, and no word of those languages"
        )
    return given


def _identifier(text: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "_", text)[:_LONGEST_NAME].strip("_")


def _is_free(name: str) -> bool:
    fits = re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) and len(name) <= _LONGEST_NAME
    return bool(fits) and name.lower() not in _RESERVED


def identifiers(name: str, labels: Sequence[str]) -> list[str]:
    """The name itself for one curve. For several, it is followed by their labels or numbers."""
    if len(labels) == 1:
        return [name]
    named = [f"{name}_{_identifier(label)}" for label in labels]
    taken = [(stem + ending).lower() for stem in (name, *named) for ending in _ENDINGS]
    if len(set(taken)) == len(taken) and all(map(_identifier, labels)):
        return named
    return [f"{name}_f{number}" for number in range(1, len(labels) + 1)]


def quoted(text: str) -> str:
    """A user's text for a one-line comment in any of the languages."""
    return json.dumps(text[:200])


def usage(name: str, first_k: int) -> list[str]:
    """How to use the functions, for the comment at the top of a file."""
    last_k = f"{name}_variations" + ("" if first_k else " - 1")
    return [
        "For each function F above:",
        "  F(x)               the mean",
        "  F_error(x)         one standard deviation",
        f"  F_variation(x, k)  the shift of the mean in variation k = {first_k} ... {last_k}",
        "  F_min, F_max       the range of the table. OUTSIDE IT, ALL FUNCTIONS RETURN NaN.",
        "The covariance of F(a) and G(b) is the sum over k of",
        "F_variation(a, k) * G_variation(b, k). A random curve is F(x) plus the sum of",
        "z[k] * F_variation(x, k), with one standard normal z[k] for all x and all functions.",
    ]


def description(name: str, label: str, table: CurveTable, extent: Extent) -> list[str]:
    """What one exported function is, where it holds and how well."""
    return [
        "",
        f"{name} is the curve {quoted(label)}, for x from {span(*table.nodes[[0, -1]])}.",
        f"  Outside {span(extent.low, extent.high)} it is an extrapolation.",
        f"  Mean and error follow the fit within {table.miss:.1%} of the error.",
    ]


def commented(source: Source, mark: str, first_k: int) -> str:
    lines = [*source.comment, "", *usage(source.name, first_k)]
    return "".join(f"{mark} {line}".rstrip() + "\n" for line in lines)


def listed(numbers: Iterable[object], line_end: str = "") -> str:
    """Numbers between commas, on lines of up to 100 characters."""
    lines = re.findall(r".{1,95}(?:,|$)", ",".join(map(str, numbers)))
    return f"{line_end}\n".join(f"  {line}" for line in lines)


def table_fields(table: CurveTable) -> dict[str, object]:
    """The sizes, ends and lists of a table, for a template of C or Python."""
    lists = {key: getattr(table, key).ravel().tolist() for key in ARRAYS}
    sizes = {"m": len(table.means), "n": len(table.nodes)}
    ends = {"low": lists["nodes"][0], "high": lists["nodes"][-1]}
    return {key: listed(values) for key, values in lists.items()} | sizes | ends


ARRAYS = ("mean_nodes", "means", "nodes", "scales", "steps")
