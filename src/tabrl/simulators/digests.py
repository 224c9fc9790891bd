"""Knowing a function again, by its code and by all that it reads."""

import enum
import functools
import hashlib
import types
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from .functions import globals_of, is_users, names_in, plain

CONSTANTS = int, float, str, tuple, list, dict, np.ndarray, np.generic


def digest(*things: Any, code: bool = True) -> str:
    """Changes whenever the code of a function does, or any value that it or its helpers read."""
    hashed, seen = hashlib.blake2b(digest_size=16), dict[int, Any]()

    def parts_of(value: Any) -> Any:
        """What a value is made of, or None for one that is known by its name."""
        if is_users(value):
            function = plain(value)
            read = [*globals_of(function).values(), *(cell.cell_contents for cell in function.__closure__ or ())]
            modules, names = [vars(item) for item in read if isinstance(item, types.ModuleType)], names_in(function)
            reached = (own[name] for own in modules for name in sorted(names & own.keys()))
            kept = [item for item in reached if is_users(item) or isinstance(item, CONSTANTS)]
            return function.__code__, function.__defaults__, function.__kwdefaults__, *read, *kept
        if isinstance(value, types.CodeType):
            return (value.co_code, value.co_names, value.co_consts) if code else ()
        if isinstance(value, np.ndarray):
            return value.dtype.str, value.shape, value.tolist() if value.dtype == object else value.tobytes()
        if isinstance(value, functools.partial | types.MethodType):
            return [getattr(value, name, None) for name in ("func", "args", "keywords", "__func__", "__self__")]
        if isinstance(value, Mapping | Set):
            return list(value.items()) if isinstance(value, Mapping) else sorted(map(repr, value))
        if isinstance(value, tuple | list):
            return value
        if hasattr(value, "__name__") or not hasattr(value, "__dict__"):
            return None
        return *(method for method in vars(type(value)).values() if is_users(method)), vars(value)

    def feed(value: Any) -> None:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, int | float | str | bytes | enum.Enum | None):
            hashed.update(value if isinstance(value, bytes) else repr(value).encode())
        elif not isinstance(value, tuple) and id(value) in seen:  # it may hold itself
            hashed.update(b"again")
        else:
            seen[id(value)] = value
            for part in (
                [getattr(value, "__name__", type(value).__name__)] if (parts := parts_of(value)) is None else parts
            ):
                feed(part)
        hashed.update(b",")

    feed(things)
    return hashed.hexdigest()
