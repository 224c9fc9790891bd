"""The arrays that kernels work in, kept by name, each with a leading axis of runs."""

import ctypes
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import checks
from . import Kernels
from .structures import RANDOM, Records

Arrays = dict[str, NDArray[Any]]
Shapes = dict[str, tuple[Any, ...]]  # the type, and then the shape for one run


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Zeros that begin on a cache line, so that a row of 64 bytes is one miss and not two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + 64, np.uint8)
    return np.ndarray(shape, dtype, room, -ctypes.addressof(ctypes.c_char.from_buffer(room.data)) % 64)


def allocate(what: str, runs: int, shapes: Shapes) -> Arrays:
    checks.afford(what, runs * sum(np.dtype(dtype).itemsize * math.prod(shape) for dtype, *shape in shapes.values()))
    return {name: aligned_zeros((runs, *shape), dtype) for name, (dtype, *shape) in shapes.items()}


def copied(arrays: Arrays, runs: Any = slice(None)) -> Arrays:
    chosen = {name: array[runs] for name, array in arrays.items()}
    checks.afford("a copy of the run", sum(array.nbytes for array in chosen.values()))
    copies = {name: aligned_zeros(array.shape, array.dtype) for name, array in chosen.items()}
    for name, copy in copies.items():
        copy[...] = chosen[name]
    return copies


def widened(array: NDArray[Any], width: int) -> NDArray[Any]:
    wider = aligned_zeros((*array.shape[:-1], width), array.dtype)
    wider[..., : array.shape[-1]] = array
    return wider


def widen(arrays: Arrays, name: str, width: int, what: str) -> None:
    *leading, old = arrays[name].shape
    if width > old:
        checks.afford(what, math.prod(leading) * width * arrays[name].itemsize)
        arrays[name] = widened(arrays[name], width)


def seeded_stream(kernels: Kernels, seed: int) -> Records:
    """An array of one random stream, which is that of run 0."""
    stream = np.zeros(1, RANDOM)
    kernels.seed_table(stream, np.uint64(seed))
    return stream
