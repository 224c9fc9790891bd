"""A simulator's functions, made ready for kernels to call."""

import functools
import inspect
from typing import Any

import numpy as np
from numba import from_dtype, types

from ..backends.arrays import aligned_zeros
from ..backends.numba.parcels import Parcel
from ..backends.structures import RESET, SCENE, Flags, Ints, Records, Simulation
from ..errors import SimulatorError
from ..tables.spaces import StateSpace
from .base import stride_of
from .compiler import compile_for, jitted
from .digests import digest
from .entries import PYTHON, RNG, Entry, Frame, compiled_entry, playing, ruling, uninterrupted
from .functions import Function, rebuilt

NUMBER = types.Number, types.Boolean


def _always(*_: Any) -> bool:
    return True


def _check_results(results: dict[str, Any]) -> None:
    step = results["step"]
    if not (isinstance(step, types.BaseTuple) and len(step) == 2 and isinstance(step[0], NUMBER)):
        raise SimulatorError(f"step must change the state in place and return (reward, terminated), not {step}")
    if not isinstance(step[1], types.Boolean | types.Integer):
        raise SimulatorError(f"step must return (reward, terminated), with terminated true or false, not {step}")
    if not isinstance(results["reset"], types.NoneType):
        raise SimulatorError(f"reset must write the state in place and return nothing, not {results['reset']}")
    if not isinstance(results["legal"], types.Boolean | types.Integer):
        raise SimulatorError(f"legal must return true or false on every path, not {results['legal']}")


class Engine:
    """`built` keeps what has been compiled for each type of `params`, so that their values can change freely."""

    def __init__(self, frame: Frame, functions: list[Any], params: Any, built: dict[Any, Any] | None) -> None:
        self.frame, self.compiled, self.given = frame, built is not None, () if params is None else (params,)
        self._built = built
        self.space = StateSpace(frame.size, frame.dtype.kind == "f")
        reset, step, legal = (function or _always for function in functions)
        entry, self.params = None, 0
        if built is not None:
            self._parcel = Parcel(self.given)
            if self._parcel.kind not in built:
                built[self._parcel.kind] = self._compile(*(rebuilt(f, jitted) for f in (reset, step, legal)))
            entry, self.params = built[self._parcel.kind], self._parcel.address
        self.play = Entry(frame, playing(frame, PYTHON, reset, step, legal), self.given, entry)

    def _types(self, *names: str, writes: bool = True) -> dict[str, Any]:
        state = types.Array(from_dtype(self.frame.dtype), 1, "C", readonly=not writes)
        known = {
            "state": state,
            "action": types.int64,
            "rng": RNG,
            **dict(zip(["params"], self._parcel.kind, strict=False)),
        }
        return {name: known[name] for name in names if name in known}

    def _compile(self, reset: Function, step: Function, legal: Function) -> Any:
        results = {
            "reset": compile_for("reset", reset, self._types("state", "rng", "params")),
            "step": compile_for("step", step, self._types("state", "action", "rng", "params")),
            "legal": types.boolean,
        }
        if self.frame.n_flags:
            results["legal"] = compile_for("legal", legal, self._types("state", "action", "params", writes=False))
        _check_results(results)
        body = functools.partial(playing, self.frame, reset=reset, step=step, legal=legal)
        return compiled_entry(self.frame, body, self._parcel.kind)

    def rule(self, function: Function) -> Entry:
        """`function(state)` may also take `rng`, under that name, and then `params`."""
        taken = list(inspect.signature(function).parameters.values())[1:]
        takes_rng = bool(taken) and taken[0].name == "rng"
        rest = taken[takes_rng:]
        takes_params = bool(self.given and rest) and (rest[0].default is rest[0].empty or rest[0].name == "params")
        body = functools.partial(ruling, self.frame, takes_rng=takes_rng, takes_params=takes_params)
        entry = None
        if self._built is not None and (entry := self._built.get(key := (self._parcel.kind, digest(function)))) is None:
            rule, names = rebuilt(function, jitted), ["state"] + ["rng"] * takes_rng + ["params"] * takes_params
            if not isinstance(result := compile_for("rule", rule, self._types(*names, writes=False)), NUMBER):
                raise SimulatorError(f"a rule must return an action on every path, not {result}")
            entry = compiled_entry(self.frame, functools.partial(body, rule=rule), self._parcel.kind)
            self._built[key] = entry
        return Entry(self.frame, body(PYTHON, rebuilt(function, lambda copy: copy)), self.given, entry)

    @property
    def stride(self) -> int:
        return stride_of(self.frame.size, self.frame.n_flags)

    def lower(self, guide: Any, scenes: Records, sights: Ints, time_limit: int | None) -> Simulation:
        calls = self.play.address, self.params, guide.address if guide else 0, guide.context if guide else 0
        return Simulation(*calls, scenes.reshape(-1), sights.reshape(-1), self.frame.size, self.stride, time_limit or 0)

    def guarded(self, kernel: Function) -> Function:
        return kernel if self.compiled else functools.partial(uninterrupted, kernel)

    def lane(self) -> tuple[Records, Ints]:
        """A scene and two sights, for use outside training."""
        return aligned_zeros((1,), SCENE), np.zeros((2, self.stride), np.int64)

    def legal_at(self, words: Ints) -> Flags:
        from .rollouts import look_at

        legal = np.ones((len(words), self.frame.n_actions), bool)
        self.guarded(look_at)(self.lower(None, *self.lane(), None), words, legal)
        return legal

    def fault(self, guide: Any, scene: Records, sights: Ints) -> BaseException:
        """Why the lane with this scene and these two sights has stopped."""
        action, where = int(scene["asked"][0]), f"in {self.space.name(sights[0, : self.frame.size])}"
        if action == RESET:
            return self.play.explain(scene, sights[1], RESET, "at the start of an episode")
        if action < 0:
            return guide.explain(scene, sights[0], where)  # type: ignore[no-any-return]
        return self.play.explain(scene, sights[0], action, f"{where}, action {action}")
