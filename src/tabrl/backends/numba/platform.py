"""The little that kernels need from the compiler."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import binding
from numba import njit
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array, by reference
Int: Any = np.int64
Float: Any = np.float64  # numba's own float() leaves a float32 as it is
Bits: Any = np.uint64  # every constant needs the cast: numba makes a float of uint64 with int64


def kernel(function: Function) -> Function:
    return cast(Function, njit(function, nogil=True, cache=True, error_model="numpy"))


class _Fragment(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into a kernel.

    numba would optimise it and make machine code of it at every level of inlining, which takes several times
    as long as the kernel itself.
    """

    def _optimize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps a copy
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class _Lean(JITCodeLibrary):  # type: ignore[misc]
    """A kernel of many short loops, where unrolling and vectorising cost compile time and gain nothing."""

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(speed_level=2)
        options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


def _into(library: type) -> type:
    class Pipeline(Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Any) -> Any:
            self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
            return super().compile_extra(function)

    return Pipeline


def lean_kernel(function: Function) -> Function:
    options = {"pipeline_class": _into(_Lean), "no_cfunc_wrapper": True}
    return cast(Function, njit(function, nogil=True, cache=True, error_model="numpy", **options))


FRAGMENT = {"pipeline_class": _into(_Fragment), "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
INLINED = FRAGMENT | {"forceinline": True, "error_model": "numpy"}


def outline(function: Function) -> Function:
    return cast(Function, njit(function, error_model="numpy", **FRAGMENT))


def inline(function: Function) -> Function:
    return cast(Function, njit(function, **INLINED))


_OVERLOADS: dict[str, tuple[Any, dict[Any, Any]]] = {}


def overloads(*kinds: Any) -> Callable[[Callable[..., Any]], Any]:
    """As in C++, functions of one name are told apart by the type of their first argument.

    A kind is a class of named tuple, or the type that a pointer points to.
    """

    def register(function: Callable[..., Any]) -> Any:
        if function.__name__ not in _OVERLOADS:
            versions: dict[Any, Any] = {}

            def name(*_: Any) -> None: ...

            def choose(*types: Any) -> Any:
                return versions.get(getattr(types[0], "instance_class", None) or types[0].dtype)

            overload(name, jit_options=INLINED, strict=False)(choose)
            _OVERLOADS[function.__name__] = name, versions
        shared, versions = _OVERLOADS[function.__name__]
        versions.update(dict.fromkeys(kinds, function))
        return shared

    return register


@inline
def larger(a: float, b: float) -> float:
    return a if a > b else b


@inline
def smaller(a: float, b: float) -> float:
    return a if a < b else b
