"""The little that kernels need from the compiler."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array, by reference
Int: Any = np.int64
Bits: Any = np.uint64  # every constant needs the cast: numba makes a float of uint64 with int64


def kernel(function: Function) -> Function:
    return cast(Function, njit(function, nogil=True, cache=True, error_model="numpy"))


def inline(function: Function) -> Function:
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, njit(function, forceinline=True, error_model="numpy", **options))


@inline
def larger(a: float, b: float) -> float:
    return a if a > b else b


@inline
def smaller(a: float, b: float) -> float:
    return a if a < b else b
