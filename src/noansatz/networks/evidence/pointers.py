"""Bare pointers into the workspace, whose parts are cut in many ways.

`pointer[k]` is the k-th number, or the k-th `Lanes`; nothing is checked.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from noansatz.networks.lanes import lanes

type Pointer = Any

_TO_LANES, _TO_NUMBERS = types.CPointer(lanes), types.CPointer(types.float64)


@intrinsic
def at(_: Any, pointer: Any, offset: Any) -> Any:
    """The pointer to `pointer[offset]`."""
    return pointer(pointer, types.intp), lambda _, builder, __, v: builder.gep(v[0], [v[1]])


@intrinsic
def in_lane(_: Any, pointer: Any, lane: Any) -> Any:
    """The pointer to one lane of `pointer[0]`; that of `pointer[k]` is `WIDTH * k` further."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = builder.bitcast(values[0], context.get_value_type(_TO_NUMBERS))
        return builder.gep(first, [values[1]])

    return _TO_NUMBERS(pointer, types.intp), generate


@intrinsic
def placed(_: Any, room: Any, offsets: Any) -> Any:
    """A named tuple of offsets, in `Lanes`, as pointers into an aligned array."""
    result = types.NamedUniTuple(_TO_LANES, len(offsets), offsets.instance_class)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(room)(context, builder, values[0]).data
        first = builder.bitcast(data, context.get_value_type(_TO_LANES))
        parts = [builder.gep(first, [k]) for k in cgutils.unpack_tuple(builder, values[1])]
        return context.make_tuple(builder, result, parts)

    return result(room, offsets), generate
