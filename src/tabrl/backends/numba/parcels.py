"""Arguments packed once, in the form that compiled code holds them, and then passed as one address."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit, typeof, types
from numba.core import cgutils
from numba.core.registry import cpu_target

from .platform import kernel
from .pointers import instruction, raw, raw_type


def _borrowed(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """An array with no owner costs nothing to pass around, and threads do not contend for its count."""
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo, array.parent = (cgutils.get_null_value(part.type) for part in (array.meminfo, array.parent))
        return array._getvalue()
    if isinstance(kind, types.BaseTuple):
        fields = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_borrowed(context, builder, *field) for field in fields])
    return value


def _pointer(context: Any, builder: Any, kind: Any, address: Any) -> Any:
    return builder.inttoptr(address, context.get_value_type(kind).as_pointer())


@instruction
def _put(_: Any, address: Any, kind: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, given: Any) -> None:
        builder.store(given[1], _pointer(context, builder, kind, given[0]))

    return types.void(types.int64, kind), build


@instruction
def unpack(_: Any, address: Any, reference: Any) -> Any:
    """What a `Parcel` holds, from its `address` and `kind`."""
    kind = reference.instance_type

    def build(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return _borrowed(context, builder, kind, builder.load(_pointer(context, builder, kind, given[0])))

    return kind(types.int64, reference), build


@njit  # type: ignore[untyped-decorator]  # not cached: a cache that named the user's classes would fail without them
def _pack(address: int, value: Any) -> None:
    _put(address, value)


@kernel
def _pack_raw(address: int, value: Any) -> None:
    _put(address, raw(value))


class Parcel:
    """Keeps a tuple alive, and its compiled form at `address`. With `as_pointers`, its arrays become pointers."""

    def __init__(self, value: Any, as_pointers: bool = False) -> None:
        self.value, self.kind = value, raw_type(typeof(value)) if as_pointers else typeof(value)
        context = cpu_target.target_context
        self._room = np.zeros(context.get_abi_sizeof(context.get_value_type(self.kind)) // 8 + 1, np.int64)
        self.address = self._room.ctypes.data
        (_pack_raw if as_pointers else _pack)(self.address, value)


def binder(compiled: Any) -> Callable[..., Callable[[], Any]]:
    """Binds a kernel of a parcel's address and kind to its arguments, which then cost nothing to pass."""

    def bind(*arguments: Any) -> Callable[[], Any]:
        parcel = Parcel(arguments, as_pointers=True)
        bound = partial(compiled.compile((types.int64, types.TypeRef(parcel.kind))), parcel.address, parcel.kind)
        vars(bound)["parcel"] = parcel
        return bound

    return bind
