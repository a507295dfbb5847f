"""Inputs, weights and selections as formulas of columns. They are parsed, never run as Python."""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import partial, reduce
from keyword import iskeyword
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, unknown_name
from noansatz.data.extras import optional

_LONGEST, _MOST_LISTED = 2000, 40
_ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
}
_COMPARISONS: dict[type, Any] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_BITWISE: dict[type, Any] = {ast.BitAnd: operator.and_, ast.RShift: operator.rshift}
_ELEMENTARY = (
    "abs sqrt power exp log log10 sin cos tan sinh cosh tanh arctan2 hypot minimum maximum sign"
)
_OF_LISTS = {"len": "num", "sum": "sum", "max": "max", "min": "min"}
_FUNCTIONS = [*_ELEMENTARY.split(), *_OF_LISTS, "missing"]
_ROOT_NAMES = {"fabs": "abs", "atan2": "arctan2", "pow": "power"}
_C_SPELLINGS = {"&&": " and ", "||": " or ", "!": "~", "^": "**"}

Columns = Mapping[str, Any]
Compiled = Callable[[Columns], Any]
Alter = Callable[[str, Any], Any]


class Formula:
    """A number or a word for each event.

    What is computed from a missing value is missing, and a comparison with one is false.

    Args:
        alter: Gives the values to use, from the name and the values of each column.

    Attributes:
        columns: Those that it needs.
    """

    def __init__(
        self,
        text: str,
        names: Sequence[str],
        missing: float | None = None,
        alter: Alter = lambda _, values: values,
    ) -> None:
        self.text, self._names, self._missing, self._alter = text, names, missing, alter
        self.columns: list[str] = []
        self._quoted: dict[str, str] = {}
        if len(text) > _LONGEST:
            raise InputError(f"a formula may have {_LONGEST} characters, not {len(text)}")
        try:
            if text in names:
                self._compiled = self._column(text)
            else:
                self._compiled = self._compile(ast.parse(self._as_python(), mode="eval").body)
        except SyntaxError, RecursionError, MemoryError, OverflowError:
            hint = ". To compare, write ==" * bool(re.search(r"[^=!<>]=[^=]", text))
            raise InputError(f"{text!r:.200} is neither a column nor a formula{hint}") from None

    def __call__(self, chunk: Columns, count: int) -> Array:
        try:
            with np.errstate(all="ignore"):
                values = self._compiled(chunk)
        except (TypeError, ValueError, OverflowError, RecursionError) as problem:
            cause = problem if isinstance(problem, InputError) else "its parts do not fit together"
            raise InputError(f"{self.text!r} cannot be computed: {cause}") from None
        if getattr(values, "ndim", 0) > 1:
            raise InputError(
                f"{self.text!r} is a list for each event. Take one element, as in "
                f"{self.columns[0]}[0], or its len, sum, max or min"
            )
        return np.broadcast_to(np.asarray(values), count)

    def _as_python(self) -> str:
        """With C's logic, and a plain name for each column that Python could not spell."""
        odd = [name for name in self._names if name in self.text and _is_odd(name)]
        odd.sort(key=len, reverse=True)
        names = "".join(rf"|(?<![\w.]){re.escape(name)}(?![\w.])" for name in odd)

        def replaced(found: re.Match[str]) -> str:
            if found[0][0] in "'\"" or found[0] in _C_SPELLINGS:
                return _C_SPELLINGS.get(found[0], found[0])
            if found[0].startswith("TMath::"):
                return found[0].removeprefix("TMath::").lower().removesuffix("()")
            key = f"_column_{len(self._quoted)}"
            self._quoted[key] = found[0].strip("`")
            return key

        pattern = rf"""'[^']*'|"[^"]*"|`[^`]*`{names}|TMath::\w+(?:\(\))?|&&|\|\||!(?!=)|\^"""
        return re.sub(pattern, replaced, self.text).strip()

    def _column(self, name: str) -> Compiled:
        if name not in self._names:
            if len(self._names) <= _MOST_LISTED:
                raise unknown_name("column", name, self._names)
            close = ", ".join(get_close_matches(name, self._names, n=5)) or "none"
            raise InputError(f"unknown column {name!r}. The closest of {len(self._names)}: {close}")
        self.columns.append(name)
        return lambda chunk: self._alter(name, _marked(chunk[name], self._missing))

    def _compile(self, node: ast.expr) -> Compiled:
        def call(function: Any, *operands: ast.expr) -> Compiled:
            parts = list(map(self._compile, operands))
            return lambda chunk: function(*(part(chunk) for part in parts))

        match node:
            case ast.Constant(value=int() | float() | str() as constant):
                return lambda _: constant
            case ast.Name(id="pi") if "pi" not in self._names:
                return lambda _: np.pi
            case ast.Name(id=name):
                return self._column(self._quoted.get(name, name))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return call(lambda a: -_real(a), operand)
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return call(_real, operand)
            case ast.Compare(left=ast.UnaryOp(op=ast.Invert())):
                # In C, `!a > 1` compares `!a` with 1, which nobody means.
                raise InputError(f"in {self.text!r}: put brackets after the !, as in !(a > 1)")
            case ast.UnaryOp(op=ast.Not() | ast.Invert(), operand=operand):
                return call(lambda a: np.logical_not(is_true(a)), operand)
            case ast.BoolOp(op=logic, values=values):
                join = np.logical_and if isinstance(logic, ast.And) else np.logical_or
                return call(lambda *terms: reduce(join, map(is_true, terms)), *values)
            case ast.BinOp(left=left, op=sign, right=right) if _is_bitwise(node):
                return call(partial(_bits, _BITWISE[type(sign)], _mask(right)), left)
            case ast.Compare() if _may_mean_and(node):
                raise self._unclear_logic()
            case ast.BinOp(left=left, op=ast.BitAnd() | ast.BitOr() as sign, right=right):
                # `a > 1 & b > 2` would bind the wrong way round.
                if not (_is_condition(left) and _is_condition(right)):
                    raise self._unclear_logic()
                logic = ast.And() if isinstance(sign, ast.BitAnd) else ast.Or()
                return self._compile(ast.BoolOp(logic, [left, right]))
            case ast.BinOp(left=left, op=ast.Mod(), right=ast.Constant(value=int(by))) if by:
                return call(lambda a: np.mod(a, by), left)  # Exact for event numbers.
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
                return call(lambda a, b: _ARITHMETIC[type(sign)](_real(a), _real(b)), left, right)
            case ast.Compare(ops=signs) if set(map(type, signs)) <= _COMPARISONS.keys():
                return call(partial(_chain_holds, signs), node.left, *node.comparators)
            case ast.Subscript(value=lists, slice=ast.Constant(value=int(index))):
                return call(lambda a: _element(a, index), lists)
            case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
                return call(_function(name, len(operands)), *operands)
        raise InputError(f"{ast.unparse(node)!r:.80} cannot be part of a formula")

    def _unclear_logic(self) -> InputError:
        return InputError(
            f"in {self.text!r}: to join conditions, write 'and' and 'or', or && and ||. "
            "To test bits, use plain numbers, as in (flags & 4) != 0"
        )


def _is_odd(name: str) -> bool:
    return bool(re.search(r"\W", name)) or (iskeyword(name) and name not in ("and", "or", "not"))


def _mask(node: ast.expr) -> int | None:
    """The whole number that is written as 4, 0x4 or 1 << 2."""
    match node:
        case ast.Constant(value=int(mask)):
            return mask
        case ast.BinOp(ast.Constant(int(bits)), ast.LShift(), ast.Constant(int(by))) if by < 64:
            return bits << by
    return None


def _is_bitwise(node: ast.expr) -> bool:
    return (
        isinstance(node, ast.BinOp) and type(node.op) in _BITWISE and _mask(node.right) is not None
    )


def _may_mean_and(node: ast.Compare) -> bool:
    """`is_good & 30 < pt` is no test of bits: such a test compares with a plain number."""
    is_plain = all(_mask(term) is not None for term in node.comparators)
    return not is_plain and any(map(_is_bitwise, [node.left, *node.comparators]))


def _bits(operation: Any, mask: int | None, values: Any) -> Any:
    with suppress(TypeError):
        return operation(values, mask)
    # Whole numbers are floats where some are missing.
    known = np.nan_to_num(_real(values))
    if np.any((known % 1 != 0) | (abs(known) >= 2**53)):
        raise InputError("only exact whole numbers have bits")
    awkward = optional("awkward", "events", "A test of bits")
    return operation(awkward.values_astype(known, np.int64), mask) + 0 * values


def _is_condition(node: ast.expr) -> bool:
    logic = ast.BitAnd | ast.BitOr | ast.And | ast.Or | ast.Not | ast.Invert
    return isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), logic)


def _marked(values: Any, missing: float | None) -> Any:
    """With NaN for the marker and for infinity, within lists too."""
    if isinstance(values, np.ndarray) and values.dtype.kind not in "if":
        return values
    marks = np.isinf(values) if missing is None else np.isinf(values) | (values == missing)
    return np.where(marks, np.nan, values) if np.any(marks) else values


def in_single_precision(_: str, values: Any) -> Any:
    """An `Alter` that makes a column of floats the same in every format."""
    if isinstance(values, np.ndarray):
        return values.astype(np.float32) if values.dtype.kind == "f" else values
    awkward = optional("awkward", "events", "A column of lists")
    return awkward.values_astype(values, np.float32) if "float" in str(values.type) else values


def shifted(column: str, scale: float, offset: float, name: str, values: Any) -> Any:
    """Given its first three arguments, an `Alter`."""
    return scale * _real(values) + offset if name == column else values


def _real(values: Any) -> Any:
    """In double precision, since counts are often unsigned and would wrap around."""
    return np.multiply(values, np.float64(1))


def is_true(values: Any) -> Any:
    return np.logical_and(np.not_equal(values, 0), np.equal(values, values))


def _is_text(values: Any) -> bool:
    return isinstance(values, str) or (isinstance(values, np.ndarray) and values.dtype.kind == "U")


def _chain_holds(signs: list[ast.cmpop], *terms: Any) -> Any:
    if len(set(map(_is_text, terms))) > 1:
        raise InputError("it compares words with numbers")
    links = (_COMPARISONS[type(s)](a, b) for s, a, b in zip(signs, terms, terms[1:], strict=False))
    return reduce(np.logical_and, [*links, *(term == term for term in terms)])


def _lists(values: Any) -> Any:
    if getattr(values, "ndim", 0) != 2:
        raise InputError("it needs a column with one list for each event")
    awkward = optional("awkward", "events", "A column of lists")
    return awkward, awkward.fill_none(awkward.Array(values), [], axis=0)


def _with_gaps(awkward: Any, values: Any) -> Array:
    return np.ma.filled(awkward.to_numpy(values).astype(float), np.nan)


def _element(values: Any, index: int) -> Array:
    awkward, lists = _lists(values)
    return _with_gaps(awkward, awkward.firsts(awkward.from_regular(lists)[:, index : index + 1]))


def _function(name: str, operands: int) -> Any:
    name = _ROOT_NAMES.get(name, name)
    if operands == 2:
        name = {"min": "minimum", "max": "maximum"}.get(name, name)
    if name not in _FUNCTIONS:
        raise unknown_name("function", name, _FUNCTIONS)
    if operands != (needed := getattr(getattr(np, name, None), "nin", 1)):
        raise InputError(f"{name} takes {needed} argument{'s' * (needed > 1)}, not {operands}")
    if name not in _OF_LISTS:
        function = np.isnan if name == "missing" else getattr(np, name)
        return lambda *terms: function(*map(_real, terms))

    def reduced(values: Any) -> Array:
        awkward, lists = _lists(values)
        return _with_gaps(awkward, getattr(awkward, _OF_LISTS[name])(lists, axis=1))

    return reduced
