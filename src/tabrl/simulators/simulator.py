"""A problem given as the user's own plain functions."""

import copy
import functools
import numbers
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import DTypeLike

from .. import checks
from ..tables.spaces import MAX_SIZE, StateSpace, read_shape
from .base import MAX_ACTIONS, VectorProblem
from .functions import Function, check_in_place, rebuilt, require_function

if TYPE_CHECKING:
    from .engine import Engine


def _held(name: str, value: Any, like: Any = None) -> Any:
    """A number, or a read-only copy of an array. A whole number in place of a float becomes one."""
    if isinstance(value, tuple):
        fields = getattr(value, "_fields", None)
        olds = like if isinstance(like, tuple) and len(like) == len(value) else [None] * len(value)
        places = [f"{name}.{field}" for field in fields] if fields else [f"{name}[{k}]" for k in range(len(value))]
        parts = [_held(*part) for part in zip(places, value, olds, strict=True)]
        return type(value)(*parts) if fields else tuple(parts)
    if not isinstance(value, numbers.Real | np.generic | np.ndarray | list):
        raise TypeError(f"{name} must be a number or an array, not {value!r}")
    array = checks.numeric(name, value)
    array = np.array(
        array, np.asarray(like).dtype if like is not None and np.asarray(like).dtype.kind == "f" else None, order="C"
    )
    array.flags.writeable = False
    return array if array.ndim else array.item()


class Simulator(VectorProblem):
    """`reset(state, rng)` and `step(state, action, rng) -> (reward, terminated)` write the state in place.

    Args:
        shape: How many values each number of the state can take, from 0. With it the table is dense, and
            without it hashed.
        legal: `legal(state, action) -> bool`. A state with no legal action is terminal.
        params: A named tuple of numbers and arrays, which each function then takes last.
        compiled: False runs the functions as plain Python, with the same random numbers.
    """

    def __init__(
        self,
        reset: Function,
        step: Function,
        n_actions: int,
        state_size: int | None = None,
        state_dtype: DTypeLike = np.int64,
        shape: Any = None,
        legal: Function | None = None,
        time_limit: int | None = None,
        params: Any = None,
        *,
        compiled: bool = True,
    ) -> None:
        shape = None if shape is None else read_shape("shape", shape)
        if state_size is None and shape is None:
            raise TypeError("Simulator needs state_size=, the length of the state vector, or shape=")
        size = checks.integer("state_size", len(shape or ()) if state_size is None else state_size, 1, MAX_SIZE)
        dtype: Any = np.dtype(state_dtype)
        self.state_dtype = dtype
        if dtype.kind not in "iu" and dtype not in (np.float32, np.float64):
            raise ValueError(f"state_dtype must be a type of integer, float32 or float64, not {dtype}")
        if shape and len(shape) != size:
            raise ValueError(f"shape {shape} has {len(shape)} numbers, but state_size is {size}")
        if shape and (dtype.kind == "f" or max(shape) - 1 > np.iinfo(dtype).max):
            raise ValueError(f"shape {shape} needs a state_dtype of integers that reach {max(shape) - 1}, not {dtype}")
        actions = checks.integer("n_actions", n_actions, 1, MAX_ACTIONS)
        super().__init__(StateSpace(size, dtype.kind == "f", shape), actions, legal is not None)
        self._time_limit = checks.time_limit(time_limit)
        given = {"reset": reset, "step": step} | ({} if legal is None else {"legal": legal})
        frozen = {name: rebuilt(require_function(name, f), lambda copy: copy) for name, f in given.items()}
        for name in "reset", "step":
            check_in_place(frozen[name])
        self._functions = frozen["reset"], frozen["step"], frozen.get("legal")
        self._built: dict[Any, Any] | None = {} if checks.flag("compiled", compiled) else None
        self._params: Any = None
        self._take(params)

    def _take(self, params: Any) -> None:
        if params is not None and not (isinstance(params, tuple) and hasattr(params, "_fields")):
            raise TypeError(f"params must be a named tuple of numbers and arrays, not {params!r:.200}")
        changed = copy.copy(self)
        changed._params = None if params is None else _held("params", params, self._params)
        self._engine, self._params = changed._engine, changed._params

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update({name: value for name, value in vars(self).items() if name != "_engine"})
        return twin

    @functools.cached_property
    def _engine(self) -> "Engine":
        from .engine import Engine
        from .entries import Frame

        frame = Frame(self.state_size, self.state_dtype, self.n_actions * self._masked, self.n_actions)
        return Engine(frame, list(self._functions), self._params, self._built)

    @property
    def time_limit(self) -> int | None:
        return self._time_limit

    @property
    def params(self) -> Any:
        return self._params

    def with_params(self, params: Any = None, **changes: Any) -> Self:
        """This simulator with other `params`, or some of them changed. Nothing is compiled unless a type changes."""
        if params is None and self._params is None:
            raise ValueError("this simulator has no params to change")
        twin = copy.copy(self)
        base = self._params if params is None else params
        twin._take(base._replace(**changes) if changes else base)
        return twin

    def with_time_limit(self, time_limit: int | None) -> Self:
        twin = copy.copy(self)
        twin._time_limit = checks.time_limit(time_limit)
        return twin

    def in_python(self) -> Self:
        """This simulator as plain Python, for prints and breakpoints. It gives the same runs."""
        twin = copy.copy(self)
        twin._built = None
        return twin

    def to_gymnasium(self) -> Any:
        """As a `gymnasium.Env`."""
        from .environment import SimulatorEnv

        return SimulatorEnv(self)

    def __getstate__(self) -> dict[str, Any]:
        """The functions go by value, with the globals that they were built with."""
        import cloudpickle

        own = {**vars(copy.copy(self)), "_built": None if self._built is None else {}}
        return {"pickled": cloudpickle.dumps(own)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        import pickle

        vars(self).update(pickle.loads(state["pickled"]))
        self._params = self._params and _held("params", self._params)
