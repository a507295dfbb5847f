"""Eight float64 numbers that kernels treat as one.

`Lanes` take + − × / and comparisons, with each other and with scalars, and `abs`, `np.sqrt`,
`np.exp` and `np.cos`. So a formula written for NumPy arrays compiles for them unchanged. LLVM
maps them onto whatever vector registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from noansatz.networks.compiling import inlined
from noansatz.networks.padding import WIDTH

Lanes: TypeAlias = Any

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


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_widened(context, builder, *pair) for pair in pairs))

    return generate


def _unary(emit: Callable[..., Any], result: Any = lanes) -> Any:
    return intrinsic(lambda _, a: (result(a), _lowering(emit)))


def _binary(emit: Callable[..., Any], result: Any = lanes) -> Any:
    return intrinsic(lambda _, a, b: (result(a, b), _lowering(emit)))


def _llvm(name: str, result: Any = _DOUBLES, suffix: str = "f64") -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        signature = ir.FunctionType(result, [value.type for value in values])
        full_name = f"llvm.{name}.v{WIDTH}{suffix}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, full_name), values
        )

    return emit


def _teach_unary(function: Any, implementation: Any) -> None:
    overload(function, jit_options={"forceinline": True})(
        lambda a: (lambda a: implementation(a)) if a == lanes else None
    )


def _teach_binary(functions: list[Any], implementation: Any, operand: Any = lanes) -> None:
    for function in functions:
        overload(function, jit_options={"forceinline": True})(
            lambda a, b: (lambda a, b: implementation(a, b)) if operand in (a, b) else None
        )


def _teach_operators() -> None:
    def arithmetic(name: str) -> Any:
        return _binary(lambda builder, a, b: getattr(builder, name)(a, b, flags=_FUSED))

    def comparison(sign: str) -> Any:
        return _binary(lambda builder, a, b: builder.fcmp_ordered(sign, a, b), mask)

    _teach_binary([operator.add, operator.iadd], arithmetic("fadd"))
    _teach_binary([operator.sub, operator.isub], arithmetic("fsub"))
    _teach_binary([operator.mul, operator.imul], arithmetic("fmul"))
    _teach_binary([operator.truediv, operator.itruediv], arithmetic("fdiv"))
    for name, sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
        _teach_binary([getattr(operator, name)], comparison(sign))
    _teach_binary([operator.and_], _binary(lambda builder, a, b: builder.and_(a, b), mask), mask)
    _teach_binary([operator.or_], _binary(lambda builder, a, b: builder.or_(a, b), mask), mask)
    _teach_unary(operator.neg, _unary(lambda builder, a: builder.fneg(a)))
    _teach_unary(abs, _unary(_llvm("fabs")))
    _teach_unary(np.sqrt, _unary(_llvm("sqrt")))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    several = isinstance(index_type, types.BaseTuple)
    indices = cgutils.unpack_tuple(builder, values[1]) if several else [values[1]]
    kinds = list(index_type) if several else [index_type]
    indices = [
        context.cast(builder, *pair, types.intp) for pair in zip(indices, kinds, strict=True)
    ]
    indices += [context.get_constant(types.intp, 0)] * (array_type.ndim - len(indices))
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(pointer, _DOUBLES.as_pointer())


def _holds_lanes(array: Any) -> bool:
    return bool(array.dtype == types.float64 and array.layout == "C")


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The eight numbers of a contiguous array from `index` on; missing indices are zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8, typ=_DOUBLES)

    return (lanes(array, index), generate) if _holds_lanes(array) else None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write eight numbers where `load` reads them."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = _widened(context, builder, values[2], signature.args[2])
        builder.store(value, _address(context, builder, signature, values), align=8)
        return context.get_dummy_value()

    return (types.none(array, index, value), generate) if _holds_lanes(array) else None


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`np.where`, lane by lane."""
    return lanes(condition, chosen, otherwise), _lowering(lambda builder, *v: builder.select(*v))


def _emit_total(builder: Any, value: Any) -> Any:
    half = WIDTH // 2
    while half:
        order = ir.VectorType(_INT32, WIDTH)([(lane + half) % WIDTH for lane in range(WIDTH)])
        value = builder.fadd(value, builder.shuffle_vector(value, value, order))
        half //= 2
    return builder.extract_element(value, _INT32(0))


def _emit_power_of_two(builder: Any, exponent: Any) -> Any:
    # Adding 2⁵² leaves the biased exponent in the lowest bits.
    bits = builder.bitcast(builder.fadd(exponent, _DOUBLES([2.0**52 + 1023] * WIDTH)), _INTEGERS)
    return builder.bitcast(builder.shl(bits, _INTEGERS([52] * WIDTH)), _DOUBLES)


spread = _unary(lambda _, value: value)
total = _unary(_emit_total, types.float64)
any_lane = _unary(_llvm("vector.reduce.or", ir.IntType(1), "i1"), types.boolean)
_nearest_integer = _unary(_llvm("rint"))
_power_of_two = _unary(_emit_power_of_two)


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
_exp_series = _polynomial([1 / math.factorial(k) for k in range(13)])
_sinc_series = _polynomial([(-1) ** k / math.factorial(2 * k + 1) for k in range(10)])


@inlined
def _exp(x: Lanes) -> Lanes:
    # The limits keep products of two results clear of subnormal numbers, which are slow.
    x = where(x < -300.0, -300.0, x)
    x = where(x > 300.0, 300.0, x)
    twos = _nearest_integer(x * (1 / math.log(2)))
    return _exp_series(x - twos * _LN2_HIGH - twos * _LN2_LOW) * _power_of_two(twos)


@inlined
def _cos(x: Lanes) -> Lanes:
    turns = x * (0.5 / math.pi)
    angle = (0.25 - abs(turns - _nearest_integer(turns))) * (2 * math.pi)
    return angle * _sinc_series(angle * angle)


_teach_operators()
_teach_unary(np.exp, _exp)
_teach_unary(np.cos, _cos)
