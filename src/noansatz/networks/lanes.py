"""Eight float64 numbers that kernels treat as one.

`Lanes` take + − × / and comparisons, with each other and with scalars, and `abs` and NumPy's
`sqrt`, `exp`, `log`, `logaddexp`, `cos`, `minimum` and `maximum`. So a formula written for arrays
compiles for them unchanged. LLVM maps them onto whatever vector registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    overload,
    register_model,
    type_callable,
)

from noansatz.networks.compiling import OVERLOAD
from noansatz.networks.padding import WIDTH
from noansatz.networks.views import ArrayView, content, located, made, tagged

type Lanes = Any

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_INT32 = ir.IntType(32)
_FUSED = ("contract",)


class LanesType(types.Type):
    """Numba's type for `Lanes`."""


class MaskType(types.Type):
    """Numba's type for the outcome of comparing `Lanes`."""


lanes, mask = LanesType("lanes"), MaskType("lane_mask")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


@register_model(MaskType)
class _MaskModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, ir.VectorType(ir.IntType(1), WIDTH))


def _widened(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type in (lanes, mask):
        return value
    number = context.cast(builder, value, numba_type, types.float64)
    first = builder.insert_element(_DOUBLES(ir.Undefined), number, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, WIDTH)(None))


@lower_cast(types.Number, LanesType)
def _number_to_lanes(context: Any, builder: Any, source: Any, _: Any, value: Any) -> Any:
    return _widened(context, builder, value, source)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_widened(context, builder, *pair) for pair in pairs))

    return generate


def _unary(emit: Callable[..., Any], result: Any = lanes) -> Any:
    return intrinsic(lambda _, a: (result(a), _lowering(emit)))


def _llvm(name: str, result: Any = _DOUBLES, suffix: str = "f64") -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        signature = ir.FunctionType(result, [value.type for value in values])
        full_name = f"llvm.{name}.v{WIDTH}{suffix}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, full_name), values
        )

    return emit


def _teach_unary(function: Any, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda a: lanes if a == lanes else None)
    lower_builtin(function, LanesType)(_lowering(emit))


def _teach_binary(
    function: Any, emit: Callable[..., Any], result: Any = lanes, operand: Any = lanes
) -> None:
    type_callable(function)(lambda _: lambda a, b: result if operand in (a, b) else None)
    for pair in ((operand, operand), (operand, types.Number), (types.Number, operand)):
        lower_builtin(function, *pair)(_lowering(emit))


def _choice(sign: str) -> Any:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, b, a), b, a)


def _teach_operators() -> None:
    def arithmetic(name: str) -> Any:
        return lambda builder, a, b: getattr(builder, name)(a, b, flags=_FUSED)

    def comparison(sign: str) -> Any:
        return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)

    for name, code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        _teach_binary(getattr(operator, name), arithmetic(code))
        _teach_binary(getattr(operator, f"i{name}"), arithmetic(code))
    for name, sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
        _teach_binary(getattr(operator, name), comparison(sign), mask)
    _teach_binary(operator.and_, ir.IRBuilder.and_, mask, mask)
    _teach_binary(operator.or_, ir.IRBuilder.or_, mask, mask)
    _teach_binary(np.minimum, _choice("<"))
    _teach_binary(np.maximum, _choice(">"))
    _teach_unary(operator.neg, ir.IRBuilder.fneg)
    _teach_unary(abs, _llvm("fabs"))
    _teach_unary(np.sqrt, _llvm("sqrt"))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address, _ = located(context, builder, signature.args, values)
    return builder.bitcast(address, _DOUBLES.as_pointer())


def _holds_lanes(array: Any) -> bool:
    return bool(array.dtype == types.float64 and getattr(array, "layout", "C") == "C")


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The eight numbers of a contiguous array from `index` on; missing indices are zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return tagged(builder, builder.load(address, align=8, typ=_DOUBLES), content(lanes))

    return (lanes(array, index), generate) if _holds_lanes(array) else None


@intrinsic
def gather(_: Any, array: Any, indices: Any) -> Any:
    """Eight numbers of a view, at places counted from its start; fractions are dropped."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, result = builder.extract_value(values[0], 0), _DOUBLES(ir.Undefined)
        places = builder.fptosi(values[1], _INTEGERS)
        for k in map(_INT32, range(WIDTH)):
            number = builder.load(builder.gep(first, [builder.extract_element(places, k)]))
            result = builder.insert_element(result, tagged(builder, number, content(lanes)), k)
        return result

    return lanes(array, indices), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write eight numbers where `load` reads them."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = _widened(context, builder, values[2], signature.args[2])
        address = _address(context, builder, signature, values)
        tagged(builder, builder.store(value, address, align=8), content(lanes))
        return context.get_dummy_value()

    return (types.none(array, index, value), generate) if _holds_lanes(array) else None


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`np.where`, lane by lane."""
    return lanes(condition, chosen, otherwise), _lowering(lambda builder, *v: builder.select(*v))


@intrinsic
def in_lanes(_: Any, view: Any) -> Any:
    """A view of an array whose last axis has eight numbers, as an array of `Lanes`."""
    result = ArrayView(lanes, view.ndim - 1)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape = cgutils.unpack_tuple(builder, builder.extract_value(values[0], 1))
        return made(context, builder, result, builder.extract_value(values[0], 0), shape[:-1])

    return result(view), generate


@intrinsic
def eight_sums(_: Any) -> Any:
    """Eight `Lanes` of zeros that LLVM can keep in registers, for `totals`."""
    result, block = ArrayView(lanes, 1), ir.ArrayType(_DOUBLES, WIDTH)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        room = cgutils.alloca_once_value(builder, block(None))
        return made(context, builder, result, room, [ir.IntType(64)(WIDTH)])

    return result(), generate


@intrinsic
def totals(_: Any, sums: Any) -> Any:
    """The `total` of each of eight `Lanes`, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.extract_value(values[0], 0)
        level = [builder.load(builder.gep(first, [_INT32(k)]), align=8) for k in range(WIDTH)]
        # These orders are the processors' cheap shuffles: within pairs of lanes, then of pairs.
        orders = [0, 8, 2, 10, 4, 12, 6, 14], [1, 9, 3, 11, 5, 13, 7, 15]
        while len(level) > 1:
            level = [
                builder.fadd(*(builder.shuffle_vector(a, b, _order(order)) for order in orders))
                for a, b in zip(level[::2], level[1::2], strict=True)
            ]
            orders = [0, 1, 4, 5, 8, 9, 12, 13], [2, 3, 6, 7, 10, 11, 14, 15]
        return level[0]

    return lanes(sums), generate


@intrinsic
def lane(_: Any, value: Any, index: Any) -> Any:
    """One of the eight numbers."""
    return types.float64(value, types.intp), lambda _, builder, __, v: builder.extract_element(*v)


@intrinsic
def lane_numbers(_: Any) -> Any:
    """0 to 7."""
    return lanes(), lambda *_: _DOUBLES([float(k) for k in range(WIDTH)])


def _order(indices: Any) -> Any:
    return ir.VectorType(_INT32, WIDTH)(list(indices))


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        half = WIDTH // 2
        while half:
            order = _order((k + half) % WIDTH for k in range(WIDTH))
            value = combine(builder, value, builder.shuffle_vector(value, value, order))
            half //= 2
        return builder.extract_element(value, _INT32(0))

    return _unary(emit, types.float64)


def _emit_first_lane(builder: Any, condition: Any) -> Any:
    bits = builder.zext(builder.bitcast(condition, ir.IntType(WIDTH)), ir.IntType(64))
    return builder.cttz(bits, cgutils.false_bit)


def _emit_exponent(builder: Any, value: Any) -> Any:
    bits = builder.lshr(builder.bitcast(value, _INTEGERS), _INTEGERS([52] * WIDTH))
    return builder.sitofp(builder.sub(bits, _INTEGERS([1023] * WIDTH)), _DOUBLES)


def _emit_power_of_two(builder: Any, exponent: Any) -> Any:
    # Adding 2⁵² leaves the biased exponent in the lowest bits.
    bits = builder.bitcast(builder.fadd(exponent, _DOUBLES([2.0**52 + 1023] * WIDTH)), _INTEGERS)
    return builder.bitcast(builder.shl(bits, _INTEGERS([52] * WIDTH)), _DOUBLES)


spread = _unary(lambda _, value: value)
total = _reduction(ir.IRBuilder.fadd)
largest = _reduction(_choice(">"))
first_lane = _unary(_emit_first_lane, types.intp)
any_lane = _unary(_llvm("vector.reduce.or", ir.IntType(1), "i1"), types.boolean)
_nearest_integer = _unary(_llvm("rint"))
_power_of_two = _unary(_emit_power_of_two)
_exponent = _unary(_emit_exponent)


def _polynomial(coefficients: list[float]) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        # Even and odd powers are summed apart, which halves the chain of dependent steps.
        def step(value: Any, factor: Any, term: Any) -> Any:
            return builder.fadd(builder.fmul(value, factor, flags=_FUSED), term, flags=_FUSED)

        square = builder.fmul(x, x)
        halves = []
        for terms in (coefficients[0::2], coefficients[1::2]):
            value = _DOUBLES([terms[-1]] * WIDTH)
            for term in terms[-2::-1]:
                value = step(value, square, _DOUBLES([term] * WIDTH))
            halves.append(value)
        return step(halves[1], x, halves[0])

    return _unary(emit)


_LN2_HIGH = float(np.float32(math.log(2)))
_LN2_LOW = -1.904654299957768e-09
_TAYLOR = np.polynomial.Polynomial([1 / math.factorial(k) for k in range(16)])
_ECONOMISED = _TAYLOR.convert([-0.35, 0.35], np.polynomial.Chebyshev).cutdeg(10)
_exp_series = _polynomial(list(_ECONOMISED.convert(kind=np.polynomial.Polynomial).coef))
_sinc_series = _polynomial([(-1) ** k / math.factorial(2 * k + 1) for k in range(10)])
_atanh_series = _polynomial([2 / (2 * k + 1) for k in range(10)])


def _exp(x: Lanes) -> Lanes:
    # The limits keep products of two results clear of subnormal numbers, which are slow.
    x = np.minimum(np.maximum(x, -300.0), 300.0)
    twos = _nearest_integer(x * (1 / math.log(2)))
    return _exp_series(x - twos * _LN2_HIGH - twos * _LN2_LOW) * _power_of_two(twos)


def _log(x: Lanes) -> Lanes:
    twos = _exponent(x * math.sqrt(2))
    rest = x * _power_of_two(-twos)
    ratio = (rest - 1) / (rest + 1)
    return where(x > 0, twos * math.log(2) + ratio * _atanh_series(ratio * ratio), -np.inf)


def _logaddexp(a: Lanes, b: Lanes) -> Lanes:
    small = np.exp(-abs(a - b))
    # The last term puts back what adding 1 rounds away.
    return np.maximum(a, b) + np.log(1 + small) + (small - ((1 + small) - 1))


def _cos(x: Lanes) -> Lanes:
    turns = x * (0.5 / math.pi)
    angle = (0.25 - abs(turns - _nearest_integer(turns))) * (2 * math.pi)
    return angle * _sinc_series(angle * angle)


_teach_operators()
overload(np.exp, **OVERLOAD)(lambda x: _exp if x == lanes else None)
overload(np.log, **OVERLOAD)(lambda x: _log if x == lanes else None)
overload(np.cos, **OVERLOAD)(lambda x: _cos if x == lanes else None)
overload(np.logaddexp, **OVERLOAD)(lambda a, b: _logaddexp if lanes in (a, b) else None)
