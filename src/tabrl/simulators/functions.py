"""The user's functions, copied with the globals that they read now, and compiled with checks of bounds."""

import dis
import itertools
import random
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..errors import SimulatorError

Function = Callable[..., Any]
LIBRARIES = {"numpy", "numba", "scipy", *sys.stdlib_module_names} - {"__main__", "test"}


def plain(function: Any) -> Any:
    return getattr(function, "py_func", function)


def is_users(value: Any) -> bool:
    function = plain(value)
    return isinstance(function, types.FunctionType) and str(function.__module__).partition(".")[0] not in LIBRARIES


def require_function(name: str, value: Any) -> Function:
    if not isinstance(plain(value), types.FunctionType):
        raise TypeError(f"{name} must be a plain function, not {value!r}")
    return plain(value)  # type: ignore[no-any-return]


def codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from codes(constant)


def names_in(function: Any) -> set[str]:
    return {name for code in codes(function.__code__) for name in code.co_names}


def globals_of(function: Any) -> dict[str, Any]:
    names = names_in(function)
    return {name: function.__globals__[name] for name in sorted(names & function.__globals__.keys())}


def rebuilt(function: Any, wrap: Callable[[Function], Function], seen: dict[Any, Any] | None = None) -> Function:
    """`wrap` of a copy that no later change to a global reaches. The user's helpers are treated alike."""
    function, seen = plain(function), {} if seen is None else seen
    if function in seen:
        return seen[function]  # type: ignore[no-any-return]

    _check(function)

    def held(value: Any) -> Any:
        return rebuilt(value, wrap, seen) if is_users(value) else value.copy() if type(value) is np.ndarray else value

    namespace, cells = {"__name__": function.__module__}, tuple(types.CellType() for _ in function.__closure__ or ())
    copy = types.FunctionType(function.__code__, namespace, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    seen[function] = wrapped = wrap(copy)
    namespace |= {name: held(value) for name, value in globals_of(function).items()}
    for cell, original in zip(cells, function.__closure__ or (), strict=True):
        cell.cell_contents = held(original.cell_contents)
    return wrapped


def _check(function: Any) -> None:
    """Refuses randomness that the seed would not fix."""
    closed = (cell.cell_contents for cell in function.__closure__ or ())
    known, value = globals_of(function) | dict(zip(function.__code__.co_freevars, closed, strict=True)), None
    for step in (step for code in codes(function.__code__) for step in dis.get_instructions(code)):
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, types.ModuleType):
            value = getattr(value, step.argval, None)
        else:
            value = known.get(step.argval) if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") else None
        generators = np.random.Generator, np.random.RandomState, random.Random
        if isinstance(getattr(value, "__self__", value), generators) or value is np.random:
            raise SimulatorError(f"{function.__name__} must draw random numbers from rng, so that the seed fixes them")


def check_in_place(function: Any) -> None:
    state = function.__code__.co_varnames[:1]
    for before, step in itertools.pairwise(dis.get_instructions(function)):
        if step.opname == "STORE_FAST" and step.argval in state and not before.argrepr.endswith("="):
            raise SimulatorError(
                f"{function.__name__} rebinds {state[0]}, which changes nothing: write {state[0]}[:] = ..."
            )
