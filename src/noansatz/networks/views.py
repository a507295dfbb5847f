"""Arrays and named tuples as kernels see them: by address.

Numba copies a tuple of arrays, with seven or more words for each, into every call, and tests each
index for a negative sign. That costs more than a small step, and most of the time to compile.
A view of a tuple is one pointer, and its arrays are views too. They take `len`, `.shape` and
indices from zero up, unchecked; fewer indices than axes give a view of the rest.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    make_attribute_wrapper,
    models,
    register_model,
    type_callable,
)

_INDEX = ir.IntType(64)


class ArrayView(types.Type):
    """Numba's type for a view of a contiguous array."""

    def __init__(self, dtype: Any, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"view_{dtype}_{ndim}")


class TupleView(types.Type):
    """Numba's type for a view of a named tuple."""

    def __init__(self, whole: Any) -> None:
        self.whole = whole
        super().__init__(f"view_{whole.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.whole


@register_model(ArrayView)
class _ArrayViewModel(models.StructModel):
    def __init__(self, manager: Any, view: ArrayView) -> None:
        shape = types.UniTuple(types.intp, view.ndim)
        super().__init__(manager, view, [("data", types.CPointer(view.dtype)), ("shape", shape)])


@register_model(TupleView)
class _TupleViewModel(models.PrimitiveModel):
    def __init__(self, manager: Any, view: TupleView) -> None:
        super().__init__(manager, view, manager.lookup(view.whole).get_value_type().as_pointer())


make_attribute_wrapper(ArrayView, "shape", "shape")


def tagged(builder: Any, access: Any, content: str) -> Any:
    """Tell LLVM that memory with one content never overlaps memory with another."""
    module = builder.module
    kind = module.add_metadata([content, module.add_metadata(["noansatz"]), _INDEX(0)])
    access.set_metadata("tbaa", module.add_metadata([kind, kind, _INDEX(0)]))
    return access


def made(context: Any, builder: Any, view: ArrayView, data: Any, shape: list[Any]) -> Any:
    """The value of a view."""
    value = cgutils.create_struct_proxy(view)(context, builder)
    value.data = builder.bitcast(data, value.data.type)
    value.shape = cgutils.pack_array(builder, shape)
    return value._getvalue()


def located(context: Any, builder: Any, kinds: Any, values: Any) -> tuple[Any, list[Any]]:
    """For an array or a view, and an index: the address there, and the shape that is left."""
    array = cgutils.create_struct_proxy(kinds[0])(context, builder, values[0])
    shape = cgutils.unpack_tuple(builder, array.shape)
    several = isinstance(kinds[1], types.BaseTuple)
    indices = cgutils.unpack_tuple(builder, values[1]) if several else [values[1]]
    offset = _INDEX(0)
    for axis, size in enumerate(shape):
        offset = builder.mul(offset, size, flags=["nsw"])
        if axis < len(indices):
            index = context.cast(
                builder, indices[axis], kinds[1][axis] if several else kinds[1], types.intp
            )
            offset = builder.add(offset, index, flags=["nsw"])
    return builder.gep(array.data, [offset], inbounds=True), shape[len(indices) :]


@intrinsic
def viewed(_: Any, whole: Any) -> Any:
    """A view of a named tuple, which lasts until the calling function returns."""
    return TupleView(whole)(whole), lambda _, builder, __, v: cgutils.alloca_once_value(builder, *v)


@infer_getattr
class _Fields(AttributeTemplate):
    key = TupleView

    def generic_resolve(self, view: TupleView, name: str) -> Any:
        return _field_type(view, name) if name in view.whole.fields else None


def _field_type(view: TupleView, name: str) -> Any:
    field = view.whole[view.whole.fields.index(name)]
    if isinstance(field, types.BaseNamedTuple):
        return TupleView(field)
    if not isinstance(field, types.Array):
        return field
    return ArrayView(field.dtype, field.ndim) if field.layout == "C" else None


@lower_getattr_generic(TupleView)
def _field(context: Any, builder: Any, view: TupleView, pointer: Any, name: str) -> Any:
    def read(*path: int) -> Any:
        return tagged(builder, builder.load(cgutils.gep(builder, pointer, 0, *path)), "tuple")

    place, result = view.whole.fields.index(name), _field_type(view, name)
    if isinstance(result, TupleView):
        return cgutils.gep(builder, pointer, 0, place)
    if not isinstance(result, ArrayView):
        return read(place)
    part = context.data_model_manager[view.whole[place]].get_field_position
    shape = [read(place, part("shape"), axis) for axis in range(result.ndim)]
    return made(context, builder, result, read(place, part("data")), shape)


def _item_type(view: Any, index: Any) -> Any:
    indices = index if isinstance(index, types.BaseTuple) else [index]
    if not isinstance(view, ArrayView) or not all(isinstance(i, types.Integer) for i in indices):
        return None
    left = view.ndim - len(indices)
    return ArrayView(view.dtype, left) if left else view.dtype


type_callable(operator.getitem)(lambda _: _item_type)
type_callable(operator.setitem)(lambda _: lambda a, i, value: _item_type(a, i) and types.none)
type_callable(len)(lambda _: lambda view: types.intp if isinstance(view, ArrayView) else None)


def content(dtype: Any) -> str:
    return "integers" if isinstance(dtype, types.Integer) else "floats"


@lower_builtin(operator.getitem, ArrayView, types.Any)
def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address, shape = located(context, builder, signature.args, values)
    if shape:
        return made(context, builder, signature.return_type, address, shape)
    return tagged(builder, builder.load(address, align=8), content(signature.return_type))


@lower_builtin(operator.setitem, ArrayView, types.Any, types.Any)
def _set(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    dtype, (address, _) = signature.args[0].dtype, located(context, builder, signature.args, values)
    value = context.cast(builder, values[2], signature.args[2], dtype)
    tagged(builder, builder.store(value, address, align=8), content(dtype))
    return context.get_dummy_value()


@lower_builtin(len, ArrayView)
def _length(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], [1, 0])
