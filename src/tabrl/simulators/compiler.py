"""Compiling the user's functions, with checks of every index and of every number stored in an integer array."""

import re
from typing import Any

import numpy as np
from numba import njit, types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import IRProcessing
from numba.extending import overload

from ..backends.numba.platform import FRAGMENT, INLINED
from ..errors import SimulatorError
from .functions import Function


def _storable(array: Any, value: Any) -> None:
    """Raises where NumPy would, and numba would store some other number."""


def _check_storing(array: Any, value: Any) -> Any:
    narrow = isinstance(array, types.Array) and isinstance(array.dtype, types.Integer)
    if not narrow or not isinstance(value, types.Float if array.dtype.bitwidth == 64 else types.Float | types.Integer):
        return lambda array, value: None
    low, beyond = float(array.dtype.minval), float(array.dtype.maxval + 1)

    def check(array: Any, value: Any) -> None:
        if not low <= np.trunc(np.float64(value)) < beyond:
            raise OverflowError

    return check


overload(_storable, jit_options=INLINED, strict=False)(_check_storing)


@register_pass(mutates_CFG=False, analysis_only=False)
class _CheckStores(FunctionPass):  # type: ignore[misc]
    _name = "tabrl_check_stores"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for store in [each for each in block.body if isinstance(each, ir.SetItem)]:
                where, at = store.loc, block.body.index(store)
                check, result = (block.scope.redefine(name, where) for name in ("$storable", "$stored"))
                named = ir.Assign(ir.Global("_storable", _storable, where), check, where)
                called = ir.Assign(ir.Expr.call(check, [store.target, store.value], (), where), result, where)
                block.body[at:at] = named, called
        return True


class _Checking(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.passes.insert([each for each, _ in passes.passes].index(IRProcessing), (_CheckStores, "check stores"))
        passes.finalize()
        return [passes]


def jitted(function: Function) -> Function:
    options = FRAGMENT | {"pipeline_class": _Checking}
    return njit(function, boundscheck=True, forceinline=True, **options)  # type: ignore[no-any-return]


def fragment(function: Function) -> Function:
    """For our own code around the user's."""
    return njit(function, forceinline=True, **FRAGMENT)  # type: ignore[no-any-return]


def compile_for(name: str, function: Any, arguments: dict[str, Any]) -> Any:
    """Compiles a jitted function for arguments of these types, and returns the type of its result."""
    call = f"{name}({', '.join(arguments)})"
    try:
        _, filled = function.fold_argument_types(list(arguments.values()), {})
    except Exception as error:
        raise SimulatorError(f"{function.__name__} cannot be called as {call}: {_gist(error)}") from None
    try:
        function.compile(tuple(filled))
    except Exception as error:
        raise SimulatorError(
            f"{call} does not compile: {_gist(error)}. It may use what numba supports; compiled=False runs it as Python"
        ) from error
    return function.overloads[tuple(filled)].signature.return_type


def _gist(error: Exception) -> str:
    """The cause, and the innermost line of the user's, from one of numba's long messages."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    cause, *_ = re.split(r"\n\s*(?:During|File|There are|Signature|Args)", re.sub(r"Failed in nopython.*\n", "", text))
    cause = re.sub(r"Random\(Record\(.*?\) x 1\)", "rng", " ".join(cause.split()))
    if "readonly" in cause:
        cause += " (params, global arrays and the state given to legal or a rule are read-only)"
    place = re.search(r'File "(?![^"]*(?:numba|tabrl)[/\\])([^"]*)", line (\d+)', text)
    return f"{cause:.400}{f' ({place[1]}, line {place[2]})' if place else ''}"
