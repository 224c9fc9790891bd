"""The user's function of the state, as a C function for kernels to call."""

import inspect
import math
from typing import Any

import numpy as np
from numba import carray, cfunc, from_dtype, types

from .. import checks
from ..backends.structures import FAULT, Ints
from ..errors import SimulatorError
from ..simulators.compiler import compile_for, fragment, jitted
from ..simulators.entries import COMPILED, PYTHON, SIGNATURE, Tools, explained
from ..simulators.functions import Function, rebuilt
from ..tables.spaces import StateSpace


def _writes(function: Function) -> bool:
    return sum(taken.default is taken.empty for taken in inspect.signature(function).parameters.values()) == 2


def _body(tools: Tools, function: Function, writes: bool, size: int) -> Function:
    refuse, read_only = tools

    def returning(state: Any, out: Any) -> None:
        given = function(read_only(state))
        if len(given) != size:
            refuse("the function gave {} features, which is not its size", len(given))
        for k in range(size):
            out[k] = given[k]

    def writing(state: Any, out: Any) -> None:
        for k in range(size):
            out[k] = 0.0
        function(read_only(state), out)

    return writing if writes else returning


def compile_features(function: Function, size: int, space: StateSpace) -> Any:
    word = np.float64 if space.floats else np.int64
    length = space.size
    writes = _writes(function)
    compiled = rebuilt(function, jitted)
    arguments = {"state": types.Array(from_dtype(np.dtype(word)), 1, "C", readonly=True)}
    result = compile_for("features", compiled, arguments | ({"out": types.float64[::1]} if writes else {}))
    if not writes and not (isinstance(result, types.UniTuple | types.List) or getattr(result, "ndim", 0) == 1):
        raise SimulatorError(f"features(state) must return a vector of {size} numbers of one type, not {result}")
    body = fragment(_body(COMPILED, compiled, writes, size))

    @fragment
    def attempt(state: Any, out: Any) -> int:
        try:
            body(state, out)
        except Exception:
            return FAULT
        witness = 0.0
        for k in range(size):
            witness += 0.0 * out[k]
        return 0 if math.isfinite(witness) else FAULT

    entry = cfunc(SIGNATURE)(
        lambda out, state, _, __: attempt(carray(state, length, word), carray(out, size, np.float64))
    )
    return entry


def explain_features(function: Function, size: int, space: StateSpace, words: Ints) -> SimulatorError:
    out, where = np.zeros(size), f"the features of {space.name(words)}"
    try:
        with np.errstate(all="ignore"):
            _body(PYTHON, function, _writes(function), size)(space.numbers(words), out)
    except Exception as cause:
        return explained(cause, where)
    wrong = ~np.isfinite(out)
    return SimulatorError(
        f"{where}: feature {checks.place(wrong)} is {out[wrong][0]}" if wrong.any() else f"{where} raised an exception"
    )
