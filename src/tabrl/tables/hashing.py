"""The index of a hashed table, and the growing of it and of every array that has a part for each row."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import backends, checks
from ..backends import Kernels
from ..backends.arrays import Arrays, Shapes, aligned_zeros, widened
from ..backends.crew import blocks
from ..backends.structures import Ints, Space
from ..errors import TooLargeError
from .spaces import MAX_ROWS, NO_SPACE

BY_ROW = "keys", "values", "visits", "known", "updates", "stamps", "critic", "twins", "twin_updates"
FIRST_SLOTS, FIRST_ROOM = 16, 10
MAX_SLOTS = 2**32
LOAD = 0.625
BLOCK = 2**20


def index_shapes(size: int) -> Shapes:
    """`room` is how many rows may be used, of the capacity that the arrays have."""
    counts: Shapes = {"used": (np.int64,), "room": (np.int64,)}
    return counts | {"keys": (np.int8, FIRST_ROOM * size), "slots": (np.uint32, FIRST_SLOTS)}


class Index:
    """Works on the arrays of some runs, which it replaces as they grow. `limit` is in bytes, for them all."""

    def __init__(self, arrays: Arrays, size: int, limit: float | None = None) -> None:
        self.arrays, self.size, self.limit = arrays, size, limit or math.inf

    @property
    def capacity(self) -> int:
        return int(self.arrays["keys"].shape[1]) // self.size

    @property
    def room(self) -> int:
        return int(self.arrays["room"][0]) or min(FIRST_ROOM, self.capacity)

    def lower(self, slots: NDArray[Any] | None = None) -> Space:
        keys, slots = self.arrays["keys"], self.arrays["slots"] if slots is None else slots
        index = slots.shape[1], slots.reshape(-1), keys.reshape(-1).view(np.int8), keys.itemsize
        return Space(self.size, NO_SPACE.low, NO_SPACE.shape, *index, self.capacity, self.room, self.arrays["used"])

    def keys(self, run: int = 0) -> NDArray[Any]:
        keys: NDArray[Any] = self.arrays["keys"][run].reshape(-1, self.size)[: self.arrays["used"][run]]
        return keys

    def trimmed(self, rows: int | None = None) -> Arrays:
        """Views without the capacity beyond `room`, which has taken no memory yet."""
        rows = self.room if rows is None else rows
        return self.arrays | {name: self.arrays[name][..., : rows * width] for name, width in self._widths().items()}

    def _widths(self) -> dict[str, int]:
        return {name: self.arrays[name].shape[-1] // self.capacity for name in BY_ROW if name in self.arrays}

    def find(self, kernels: Kernels, words: Ints, adding: bool = False) -> Ints:
        """The rows of some states in the only run, with -1 for one that is absent."""
        rows, done = np.empty(words.shape[:-1], np.int64), 0
        while done < rows.size:
            last = min(done + BLOCK, rows.size)
            done = kernels.find_rows(self.lower(), words.reshape(-1), rows.reshape(-1), int(adding), done, last)
            if done < last:
                self.make_room(kernels, words.reshape(-1, self.size)[done:last])
        return rows

    def make_room(self, kernels: Kernels, coming: Ints) -> None:
        """Widens the keys to hold the `coming` states, and grows the table if some run has filled it."""
        keys = self.arrays["keys"]
        reach = max(int(coming.max(initial=0)), -1 - int(coming.min(initial=0)))
        if reach > np.iinfo(keys.dtype).max:
            filled = keys[:, : self.room * self.size]
            dtype = np.min_scalar_type(-1 - reach)
            checks.afford("widening the keys of a hashed table", filled.size * dtype.itemsize)
            wider = aligned_zeros(keys.shape, dtype)
            wider[:, : filled.shape[1]] = filled
            self.arrays["keys"] = wider
        if self.arrays["used"].max() >= self.room:
            self.grow(kernels)

    def grow(self, kernels: Kernels) -> None:
        arrays, room = self.arrays, self.room
        runs, n_slots = arrays["slots"].shape
        row_bytes = sum(arrays[name][0].nbytes for name in self._widths()) // self.capacity
        held = runs * (room * row_bytes + 4 * n_slots)
        allowed = min(self.limit, held + checks.spare_memory() if held > 2**22 else 2**30)
        if room >= int(LOAD * n_slots):
            n_slots = min(n_slots * (4 if runs * n_slots < 2**16 else 2), MAX_SLOTS)
        most = min(int(allowed / runs - 4 * n_slots) // row_bytes, MAX_ROWS)
        if (wanted := min(int(LOAD * n_slots), most)) <= room:
            bound = f"its memory_limit of {self.limit:,.0f} bytes" if allowed == self.limit else "the free memory"
            raise TooLargeError(
                f"the hashed table holds {room:,} states in {held / 1e6:,.1f} MB, and more would pass {bound}"
            )
        grown: Arrays = {"room": np.full(runs, wanted)}
        if wanted > self.capacity:
            # Zeros take no memory until they are written, so a single run reserves far ahead and seldom copies.
            capacity = wanted if runs > 1 else most if 32 * wanted > most else 8 * wanted
            filled = self.trimmed()
            checks.afford("growing the hashed table", runs * room * row_bytes)
            grown |= {name: widened(filled[name], capacity * width) for name, width in self._widths().items()}
        if n_slots > arrays["slots"].shape[1]:
            grown["slots"] = self.indexed(kernels, n_slots)
        arrays.update(grown)  # all at once, so that Ctrl-C leaves a whole table

    def indexed(self, kernels: Kernels, n_slots: int) -> NDArray[Any]:
        slots = aligned_zeros((len(self.arrays["used"]), n_slots), np.uint32)
        space = self.lower(slots)
        for run, used in enumerate(self.arrays["used"].tolist()):
            for block in blocks(used, BLOCK):
                kernels.index_keys(space, run, *block)
        return slots


def with_index(arrays: Arrays, size: int) -> Arrays:
    """Adds the slots for keys that have none, as in a file."""
    index = Index(arrays, size)
    n_slots = max(1 << int(index.room / LOAD).bit_length(), FIRST_SLOTS)
    return arrays | {"slots": index.indexed(backends.lightest(), n_slots)}
