"""C functions around the user's code, for kernels to call: compiled, or calling back into Python."""

import ctypes
import math
import signal
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import carray, cfunc, from_dtype, types
from numba.core import cgutils

from .. import checks
from ..backends.numba.parcels import unpack
from ..backends.numba.pointers import instruction, local
from ..backends.structures import ENDED, FAULT, GOES_ON, LOOK, RANDOM, RESET, SCENE, Ints, Records
from ..errors import SimulatorError
from .compiler import fragment
from .functions import Function
from .rng import Random

SIGNATURE = types.int64(types.voidptr, types.voidptr, types.int64, types.int64)
CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
RNG = types.NamedUniTuple(from_dtype(RANDOM), 1, Random)


class Frame(NamedTuple):
    """What a simulator's functions work on."""

    size: int
    dtype: np.dtype[Any]
    n_flags: int  # the actions, if there is a `legal` function; else 0
    n_actions: int

    @property
    def word(self) -> Any:
        return np.float64 if self.dtype.kind == "f" else np.uint64 if self.dtype == np.uint64 else np.int64


class Tools(NamedTuple):
    """What a body needs that differs between compiled code and Python."""

    refuse: Function
    read_only: Function


def _refuse(message: str, value: Any) -> None:
    raise SimulatorError(message.format(value))


def _fail(message: str, value: Any) -> None:
    raise ValueError


@instruction
def _read_only(_: Any, array: Any) -> Any:
    return array.copy(readonly=True)(array), lambda _, __, ___, given: given[0]


PYTHON, COMPILED = Tools(_refuse, checks.read_only), Tools(fragment(_fail), _read_only)


def playing(frame: Frame, tools: Tools, reset: Function, step: Function, legal: Function) -> Function:
    """The body of a step, a reset, or a look at which actions are legal."""
    (size, dtype, n_flags, _), (refuse, read_only) = frame, tools
    floats, zero = dtype.kind == "f", frame.word(0)

    def body(scene: Any, numbers: Any, flags: Any, state: Any, rng: Any, action: int, params: Any) -> int:
        reward, terminated = 0.0, False
        if action == RESET:
            for k in range(size):
                state[k] = 0
            reset(state, rng, *params)
        elif action != LOOK:
            paid, ended = step(state, action, rng, *params)
            reward, terminated = np.float64(paid), bool(ended)
            if not math.isfinite(reward):
                refuse("step returned a reward of {}", reward)
        if floats and not terminated:
            for k in range(size):
                if not math.isfinite(state[k]):
                    refuse("the state came to hold {}", np.float64(state[k]))
        if n_flags and not terminated:
            terminated = True
            for k in range(n_flags):
                flags[k] = offered = bool(legal(read_only(state), k, *params))
                terminated &= not offered
            if terminated and action == RESET:
                refuse("reset gave {}, where no action is legal", state)
        for k in range(size):
            numbers[k] = state[k] + zero  # which makes -0.0 into 0.0
        scene["reward"] = reward
        return ENDED if terminated else GOES_ON

    return body


def ruling(frame: Frame, tools: Tools, rule: Function, takes_rng: bool, takes_params: bool) -> Function:
    """The body that asks a rule for its action."""
    (_, _, n_flags, n_actions), (refuse, read_only) = frame, tools
    first, last = 1 - takes_rng, 1 + takes_params

    def body(scene: Any, numbers: Any, flags: Any, state: Any, rng: Any, _: int, params: Any) -> int:
        action = rule(read_only(state), *((rng,) + params)[first:last])  # noqa: RUF005
        if not 0 <= action < n_actions or action != int(action) or (n_flags and not flags[int(action)]):
            refuse("the rule chose {}, which is not a legal action", action)
        return int(action)

    return body


def _compile(frame: Frame, body: Function, params: Any) -> Any:
    (size, _, n_flags, _), word, number = frame, frame.word, from_dtype(frame.dtype)

    @instruction
    def on_stack(_: Any) -> Any:
        def build(context: Any, builder: Any, *_: Any) -> Any:
            return cgutils.alloca_once(builder, context.get_data_type(number), size=size)

        return types.CPointer(number)(), build

    @fragment
    def attempt(scene: Any, numbers: Any, flags: Any, state: Any, rng: Any, action: int, context: int) -> int:
        try:
            return body(scene, numbers, flags, state, rng, action, unpack(context, params))  # type: ignore[no-any-return]
        except Exception:
            return FAULT

    def entry(scenes: Any, sight: Any, action: int, context: int) -> int:
        scene, numbers, state = carray(scenes, 1, SCENE)[0], carray(sight, size, word), carray(on_stack(), size)
        for k in range(size):
            state[k] = numbers[k]
        flags, stream = carray(sight, size + n_flags, np.int64)[size:], local(scene.random)
        result = attempt(scene, numbers, flags, state, Random(stream), action, context)
        if result == FAULT:
            scene.asked = action
        else:
            kept = scene.random
            kept.a, kept.b, kept.c, kept.counter = stream.a, stream.b, stream.c, stream.counter
        return result  # type: ignore[no-any-return]

    return cfunc(SIGNATURE)(entry)


def _array_at(address: int, words: int) -> Any:
    return np.asarray((ctypes.c_int64 * words).from_address(address))


class Entry:
    """A body for kernels to call. A fault leaves no message, so the step is taken again in Python to find it."""

    def __init__(self, frame: Frame, in_python: Function, params: tuple[Any, ...], compiled: Any = None) -> None:
        self.frame, self._body, self._params, self._compiled = frame, in_python, params, compiled
        self._callback = None if compiled else CALLBACK(self._called_back)
        self.address: int = compiled.address if compiled else ctypes.cast(self._callback, ctypes.c_void_p).value  # type: ignore[arg-type, assignment]
        self._stopped: BaseException | None = None

    def in_python(self, scene: Records, sight: Ints, action: int) -> int:
        """`scene` is an array of one."""
        size, dtype, *_ = self.frame
        numbers, stream = sight[:size].view(self.frame.word), scene["random"].copy()
        result = self._body(
            scene, numbers, sight[size:], numbers.astype(dtype), Random(stream[0]), action, self._params
        )
        scene["random"] = stream
        return int(result)

    def _called_back(self, scene_at: int, sight_at: int, action: int, _: int) -> int:
        scene = _array_at(scene_at, SCENE.itemsize // 8).view(SCENE)
        sight = _array_at(sight_at, self.frame.size + self.frame.n_flags)
        try:
            return self.in_python(scene, sight, action)
        except BaseException as error:
            scene["asked"], self._stopped = action, None if isinstance(error, Exception) else error
            return FAULT

    def explain(self, scene: Records, sight: Ints, action: int, where: str) -> BaseException:
        """The error behind a fault."""
        if stopped := self._stopped:
            self._stopped = None
            return stopped
        try:
            self.in_python(scene.copy(), sight.copy(), action)
        except Exception as cause:
            return explained(cause, where)
        return SimulatorError(
            f"{where}: compiled code raised where Python does not, as for a number too large for the state"
        )


def uninterrupted(call: Function, *arguments: Any) -> Any:
    """Holds Ctrl-C back until a kernel that calls Python has returned, since a callback would swallow it."""
    if threading.current_thread() is not threading.main_thread() or not callable(
        usual := signal.getsignal(signal.SIGINT)
    ):
        return call(*arguments)
    pressed: list[Any] = []

    def note(*given: Any) -> None:
        pressed.append(given)
        if len(pressed) > 1:  # the user's function may never return
            usual(*given)

    signal.signal(signal.SIGINT, note)
    try:
        return call(*arguments)
    finally:
        signal.signal(signal.SIGINT, usual)
        if pressed:
            usual(*pressed[0])


def explained(cause: Exception, where: str) -> SimulatorError:
    ours = str(Path(__file__).parent), str(Path(__file__).parents[1] / "approximation"), str(Path(np.__file__).parent)
    frames = [frame for frame in traceback.extract_tb(cause.__traceback__) if not frame.filename.startswith(ours)]
    what = f"{frames[-1].name} raised {cause!r} ({frames[-1].filename}, line {frames[-1].lineno})" if frames else cause
    error = SimulatorError(f"{where}: {what}")
    error.__cause__ = cause
    return error


def compiled_entry(frame: Frame, make_body: Callable[[Tools], Function], params: Any) -> Any:
    return _compile(frame, fragment(make_body(COMPILED)), params)
