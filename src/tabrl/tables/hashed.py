"""Tables that hold only the states met, in the order in which they were met."""

import math
import threading
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import backends, checks
from ..backends.arrays import Arrays, allocate, copied
from ..backends.structures import Flags, Floats, Ints
from .hashing import FIRST_ROOM, Index, index_shapes
from .spaces import MAX_SIZE, StateSpace
from .values import BaseTable, QTable, ValueTable

_ADDING = threading.RLock()  # two threads in one index could fill it


class HashedTable(BaseTable):
    def __init__(
        self,
        state_size: int,
        actions: tuple[int, ...],
        *,
        initial: float = 0.0,
        dtype: DTypeLike = np.float64,
        state_dtype: DTypeLike = np.int64,
        memory_limit: int | None = None,
        backend: str | None = None,
    ) -> None:
        space = StateSpace(checks.integer("state_size", state_size, 1, MAX_SIZE), np.dtype(state_dtype).kind == "f")
        cells, dtype = FIRST_ROOM * math.prod(actions), checks.float_type(dtype)
        arrays = allocate("a table", 1, index_shapes(space.size) | {"values": (dtype, cells), "known": (bool, cells)})
        limit = None if memory_limit is None else checks.integer("memory_limit", memory_limit, 1)
        self._keep(space, arrays, actions, checks.storable("initial", initial, dtype), limit, backend)

    def _keep(
        self, space: StateSpace, arrays: Arrays, row: tuple[int, ...], initial: float, limit: int | None, backend: Any
    ) -> Self:
        self._space, self._row, self._initial = space, row, initial
        self._index, self._backend = Index(arrays, space.size, limit), backends.choose(backend)
        return self

    def _by_row(self, name: str) -> NDArray[Any]:
        arrays = self._index.arrays
        return arrays[name].reshape(-1, *self._row)[: arrays["used"][0]]

    @property
    def _values(self) -> Floats:  # type: ignore[override]
        return self._by_row("values")

    @property
    def _tried(self) -> Flags:
        return self._by_row("known")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_index": Index(copied(self._index.trimmed()), self._space.size, self.memory_limit)}

    @property
    def states(self) -> NDArray[Any]:
        """The state of each row of `values`."""
        states: NDArray[Any] = self._space.numbers(self._index.keys().astype(np.int64))
        return states

    @property
    def memory_limit(self) -> float:
        return self._index.limit

    @property
    def nbytes(self) -> int:
        """The memory in use: rows, keys and index."""
        return sum(array.nbytes for array in self._index.trimmed(len(self)).values())

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Any:
        return map(tuple, self.states.tolist())

    def _row_of(self, state: Any, adding: bool = False) -> Ints:
        return self._find(self._space.word("state", state), adding)

    def __contains__(self, state: Any) -> bool:
        return bool(self._row_of(state)[0] >= 0)

    def __getitem__(self, state: Any) -> Any:
        """A copy of the state's row, which for a state never met holds the initial value."""
        row = self._take(self._row_of(state))[0]
        return checks.read_only(row) if self._row else row

    def __setitem__(self, state: Any, values: ArrayLike) -> None:
        self._writable()
        given = np.broadcast_to(checks.numeric("values", values), self._row)
        row = self._row_of(state, adding=True)[0]
        self._values[row], self._tried[row] = given, True

    def __repr__(self) -> str:
        actions = f", {self._row[0]:,} actions" if self._row else ""
        kind = "QTable" if self._row else "ValueTable"
        return f"{kind}(hashed, {len(self):,} states{actions}{'' if self.dtype == float else ', float32'})"

    def _find(self, words: Ints, adding: bool) -> Ints:
        with _ADDING:
            before = len(self)
            try:
                return self._index.find(self._backend.kernels, words, adding)
            finally:
                if adding:
                    self._values[before:] = self._initial

    def _rows(self, states: ArrayLike, adding: bool = False) -> Ints:
        return self._find(self._space.words("states", states), adding)

    def _take(self, rows: Ints, actions: Ints | None = None) -> Floats:
        by_row, held = self._index.arrays["values"].reshape(-1, *self._row), np.maximum(rows, 0)
        values = by_row[held] if actions is None else by_row[held, actions]
        absent = np.expand_dims(rows < 0, -1) if self._row and actions is None else rows < 0
        return np.where(absent, self.dtype.type(self._initial), values)[()]


class HashedQTable(HashedTable, QTable):
    pass


class HashedValueTable(HashedTable, ValueTable):
    pass
