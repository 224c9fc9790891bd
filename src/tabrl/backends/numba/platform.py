"""The little that kernels need from the compiler."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, typeof

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array, by reference
Int: Any = np.int64
Bits: Any = np.uint64  # every constant needs the cast: numba makes a float of uint64 with int64


def kernel(function: Function) -> Function:
    return cast(Function, njit(function, nogil=True, cache=True, error_model="numpy"))


def outline(function: Function, **options: bool) -> Function:
    return cast(
        Function, njit(function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)
    )


def inline(function: Function) -> Function:
    return outline(function, forceinline=True)


def binder(compiled: Any) -> Callable[..., Callable[[], Any]]:
    """Binds a kernel to its arguments, past the dispatcher, which would work out their types on each call."""
    return lambda *arguments: partial(compiled.compile(tuple(map(typeof, arguments))), *arguments)


@inline
def larger(a: float, b: float) -> float:
    return a if a > b else b


@inline
def smaller(a: float, b: float) -> float:
    return a if a < b else b
