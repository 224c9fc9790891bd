"""The choice between the two sets of kernels, which have the same names, signatures and results."""

import functools
import importlib
import os
from typing import Any, NamedTuple

from ..checks import one_of

MODULES = {"cpp": "tabrl._core", "numba": "tabrl.backends.numba"}

Kernels = Any  # one of those modules
_load = functools.cache(importlib.import_module)


class Choice(NamedTuple):
    name: str
    reason: str

    @property
    def kernels(self) -> Kernels:
        return _load(MODULES[self.name])


@functools.cache
def missing_core() -> str | None:
    """Why the C++ core cannot be used, or None if it can."""
    try:
        importlib.import_module(MODULES["cpp"])
    except ModuleNotFoundError:
        return "the C++ core was not built (installing it needs a C++20 compiler)"
    except ImportError as error:
        return f"the C++ core does not load ({error})"
    return None


def choose(backend: str | None = None) -> Choice:
    if backend is not None:
        choice = Choice(one_of("backend", backend, MODULES), "it was asked for")
    elif named := os.environ.get("TABRL_BACKEND"):
        choice = Choice(one_of("TABRL_BACKEND", named, MODULES), "TABRL_BACKEND names it")
    elif why := missing_core():
        choice = Choice("numba", why)
    else:
        choice = Choice("cpp", "the C++ core is built")
    if choice.name == "cpp" and missing_core():
        raise ValueError(f"backend 'cpp' is not available: {missing_core()}")
    return choice


def lightest() -> Kernels:
    """For look-ups that should not cost the import of numba."""
    return choose("numba" if missing_core() else "cpp").kernels


def name_of(kernels: Kernels) -> str:
    return next(name for name, module in MODULES.items() if module == kernels.__name__)
