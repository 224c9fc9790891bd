"""Plain pointers for numba, which counts references to arrays and tests every index for a minus sign.

A pointer is indexed like the array that it came from, and `pointer[n:]` moves it along.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from .platform import INLINED


class Pointer(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Pointer({dtype})")


@register_model(Pointer)
class PointerModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Pointer) -> None:
        super().__init__(manager, kind, manager.lookup(kind.dtype).get_data_type().as_pointer())


def instruction(typer: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(typer))


def raw_type(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return Pointer(kind.dtype)
    if isinstance(kind, types.BaseTuple):
        fields = [raw_type(field) for field in kind]
        return types.BaseTuple.from_types(fields, getattr(kind, "instance_class", None))
    return kind


def _raw_value(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.BaseTuple):
        fields = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, raw_type(kind), [_raw_value(context, builder, *f) for f in fields])
    return value


@instruction
def raw(_: Any, kind: Any) -> Any:
    """An array, or a tuple, with each array replaced by a pointer to its data."""
    return raw_type(kind)(kind), lambda context, builder, _, given: _raw_value(context, builder, kind, *given)


@instruction
def _offset(_: Any, pointer: Pointer, index: Any) -> Any:
    return pointer(pointer, types.int64), lambda _, builder, __, given: builder.gep(given[0], given[1:], True)


@instruction
def _load(_: Any, pointer: Pointer) -> Any:
    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return context.unpack_value(builder, pointer.dtype, given[0])

    return pointer.dtype(pointer), build


def _copy(builder: Any, target: Any, source: Any) -> None:
    cgutils.raw_memcpy(builder, target, source, ir.IntType(64)(source.type.pointee.count), 1)


@instruction
def _store(_: Any, pointer: Pointer, value: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, given: Any) -> None:
        if isinstance(pointer.dtype, types.Record):  # numba's own copy would cut a local record into bytes
            _copy(builder, builder.bitcast(given[0], given[1].type), given[1])
        else:
            context.pack_value(builder, pointer.dtype, given[1], given[0])

    return types.void(pointer, pointer.dtype), build


def _getitem(pointer: Any, index: Any) -> Any:
    if not isinstance(pointer, Pointer):
        return None
    if isinstance(index, types.SliceType):
        return lambda pointer, index: _offset(pointer, index.start)
    return lambda pointer, index: _load(_offset(pointer, index))


def _setitem(pointer: Any, index: Any, value: Any) -> Any:
    if not isinstance(pointer, Pointer):
        return None
    return lambda pointer, index, value: _store(_offset(pointer, index), value)


overload(operator.getitem, jit_options=INLINED, strict=False)(_getitem)
overload(operator.setitem, jit_options=INLINED, strict=False)(_setitem)


@instruction
def local(_: Any, record: Any) -> Any:
    """A copy of a record on the stack, where its fields can become registers."""

    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        room = cgutils.alloca_once(builder, ir.IntType(64), size=record.size // 8)
        copy = builder.bitcast(room, given[0].type)
        _copy(builder, copy, given[0])
        return copy

    return record(record), build


@instruction
def prefetch(_: Any, pointer: Pointer) -> Any:
    def build(context: Any, builder: Any, _: Any, given: Any) -> None:
        word, address = ir.IntType(32), cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [address, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address], kind)
        builder.call(hint, [builder.bitcast(given[0], address), word(0), word(3), word(1)])

    return types.void(pointer), build


@instruction
def select(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no` without a branch, for a condition that is a coin toss."""

    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        chosen = builder.select(*given)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    kind = types.unliteral(yes)
    return kind(types.boolean, kind, kind), build


@instruction
def recast(_: Any, pointer: Pointer, number: Any) -> Any:
    """The same address, as a pointer to another type of number."""
    kind = Pointer(number.instance_type)
    return kind(pointer, number), lambda context, builder, _, given: builder.bitcast(
        given[0], context.get_value_type(kind)
    )


@instruction
def bit_cast(_: Any, value: Any, number: Any) -> Any:
    kind = number.instance_type
    return kind(value, number), lambda context, builder, _, given: builder.bitcast(
        given[0], context.get_value_type(kind)
    )


@instruction
def call(_: Any, address: Any, scene: Any, sight: Pointer, action: Any, context: Any) -> Any:
    """Calls the C function at an address, as `Call` in csrc/simulation.hpp."""

    def build(_: Any, builder: Any, __: Any, given: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [value.type for value in given[1:]])
        return builder.call(builder.inttoptr(given[0], kind.as_pointer()), given[1:])

    return types.int64(types.int64, scene, sight, types.int64, types.int64), build


@instruction
def item_size(_: Any, pointer: Pointer) -> Any:
    return types.int64(pointer), lambda *_: ir.IntType(64)(pointer.dtype.bitwidth // 8)


@instruction
def on_stack(_: Any, count: Any, number: Any) -> Any:
    """Room for some numbers until the function returns. Not for use in a loop."""

    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.alloca(context.get_data_type(number.instance_type), given[0])

    return Pointer(number.instance_type)(types.int64, number), build
