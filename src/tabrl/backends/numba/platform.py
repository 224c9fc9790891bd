"""The little that kernels need from the compiler."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array, by reference
Int: Any = np.int64
Float: Any = np.float64  # numba's own float() leaves a float32 as it is
Bits: Any = np.uint64  # every constant needs the cast: numba makes a float of uint64 with int64


def kernel(function: Function) -> Function:
    return cast(Function, njit(function, nogil=True, cache=True, error_model="numpy"))


def outline(function: Function, **options: bool) -> Function:
    return cast(
        Function, njit(function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)
    )


def inline(function: Function) -> Function:
    return outline(function, forceinline=True)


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

            options = {"forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
            overload(name, jit_options=options, strict=False)(choose)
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
