"""Checks of arguments, each with an error that names the argument and the value."""

import math
import numbers
import os
import sys
from collections.abc import Collection
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .errors import TooLargeError

Array = TypeVar("Array", bound=NDArray[Any])

SUM_TOLERANCE = 1e-5  # passes float32 and six printed digits
MAX_COUNT = 2**62
MAX_BUDGET = 10**18


class Budget(NamedTuple):
    amount: int
    unit: str


def integer(name: str, value: Any, low: int = 0, high: int = MAX_COUNT) -> int:
    """A whole float such as 1e6 passes."""
    if type(value) is int and low <= value <= high:  # the tests of other types cost ten times as much
        return value
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not isinstance(value, numbers.Integral) and not float(value).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    whole = int(value)  # type: ignore[call-overload]
    if not low <= whole <= high:
        raise ValueError(f"{name} must be {f'at least {low}' if whole < low else f'at most {high}'}, not {value}")
    return int(whole)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    if type(value) is float and low < value < high:
        return value
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not (abs(value) <= sys.float_info.max if isinstance(value, int) else math.isfinite(value)):
        raise ValueError(f"{name} must be finite, not {value}")
    if not low <= float(value) <= high:
        allowed = f"between {low:g} and {high:g}" if high < math.inf else f"at least {low:g}"
        raise ValueError(f"{name} must be {allowed}, not {value}")
    return float(value)


def positive(name: str, value: Any, high: float = math.inf) -> float:
    if number(name, value) <= 0:
        raise ValueError(f"{name} must be above 0, not {value}")
    return number(name, value, 0, high)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: Any, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
    return value


def seed_or_drawn(seed: Any) -> int:
    return int.from_bytes(os.urandom(7)) >> 3 if seed is None else integer("seed", seed, 0, 2**64 - 1)


def time_limit(steps: Any) -> int | None:
    return None if steps is None else integer("time_limit", steps, 1)


def derived_seed(*keys: int) -> int:
    """For a generator that is not ours. It has 32 bits, which is all that some take."""
    return int(np.random.SeedSequence(keys).generate_state(1)[0])


def budget(steps: Any, episodes: Any, least: int = 0) -> Budget:
    if (steps is None) == (episodes is None):
        raise ValueError(f"give a budget of steps= or of episodes={'' if steps is None else ', not both'}")
    unit, amount = ("episode", episodes) if steps is None else ("step", steps)
    return Budget(integer(f"{unit}s", amount, least, MAX_BUDGET), unit)


def numeric(name: str, values: Any) -> NDArray[Any]:
    """`values` as an array of real numbers, in its own type and not copied."""
    if np.ma.is_masked(values) if hasattr(values, "mask") else False:
        raise ValueError(f"{name} has masked entries; fill them or leave them out")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise TypeError(f"{name} must be an array of numbers: {error}") from None
    if array.dtype.kind in "biuf":
        return array
    cells = np.asarray(values, object)
    wrong = np.array([isinstance(cell, str | complex) or not hasattr(cell, "__float__") for cell in cells.flat], bool)
    if wrong.any():
        raise TypeError(
            f"{name}{place(wrong.reshape(cells.shape))} is {cells.flat[wrong.argmax()]!r:.80}, not a number"
        )
    return cells.astype(np.float64)


def flags(name: str, values: Any) -> NDArray[np.bool_]:
    array = numeric(name, values)
    if array.dtype != bool and (wrong := (array != 0) & (array != 1)).any():
        raise ValueError(f"{name}{place(wrong)} is {array[wrong][0]}, not true or false")
    return array.astype(bool, copy=False)


def finite(name: str, values: Any) -> NDArray[np.float64]:
    array = numeric(name, values).astype(np.float64, copy=False)
    if not np.isfinite(array).all():
        wrong = ~np.isfinite(array)
        raise ValueError(f"{name}{place(wrong)} is {array[wrong][0]}, not a finite number")
    return array


def positions(name: str, values: Any, count: int) -> NDArray[Any]:
    """An array of integers from 0 to `count` - 1. Its type is kept if it is a signed one."""
    array = numeric(name, values)
    if array.dtype == bool:
        raise TypeError(f"{name} must hold positions, not true and false")
    if array.size and not (array.dtype.kind != "f" and array.min() >= 0 and array.max() < count):
        wrong = ~((array >= 0) & (array < count) & (array == np.floor(array)))
        if wrong.any():
            where = f", row {wrong.argmax()}," if array.ndim == 1 else place(wrong)
            raise ValueError(f"{name}{where} is {array[wrong][0]}, not a position from 0 to {count - 1}")
    return array if array.dtype.kind == "i" else array.astype(np.int64)


def place(wrong: NDArray[np.bool_]) -> str:
    """The index of the first true entry, as in `[3, 1]`."""
    index = np.unravel_index(wrong.argmax(), wrong.shape)
    return f"[{', '.join(map(str, index))}]" if index else ""


def free_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().available)


def spare_memory() -> int:
    """What a growing table may take, leaving enough to report that it is full."""
    return free_memory() - 2**29


def afford(what: str, size: float) -> None:
    """Refuses an allocation of `size` bytes that the machine cannot hold."""
    if size > 2**26 and size > (free := free_memory()):
        raise TooLargeError(f"{what} needs {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free")


def float_type(dtype: Any) -> np.dtype[Any]:
    if dtype not in (np.float64, np.float32, float, "float64", "float32"):
        raise ValueError(f"dtype must be float64 or float32, not {dtype!r}")
    return np.dtype(dtype)  # type: ignore[no-any-return]


def storable(name: str, value: Any, dtype: Any) -> float:
    most = float(np.finfo(dtype).max)
    return number(name, value, -most, most)


def read_only(array: Array) -> Array:
    view: Array = array.view()
    view.flags.writeable = False
    return view
