"""The values of states that are vectors, in a hashed table that grows as they are met."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import checks
from ..backends import Kernels
from ..backends.arrays import Arrays, Shapes, copied
from ..backends.structures import Ints
from ..simulators.base import VectorProblem
from ..tables.hashed import HashedQTable, HashedTable, HashedValueTable
from ..tables.hashing import FIRST_ROOM, Index, index_shapes
from ..tables.vector_policy import TablePolicy
from .method import Method
from .row_store import RowStore
from .stores import Each
from .training import Request


class HashedStore(RowStore):
    """Each run has met states of its own, so results by state are a list with an entry for each run."""

    listed = False

    def __init__(self, problem: VectorProblem, method: Method, initial: float, request: Request) -> None:
        super().__init__(problem, method, initial, request)
        self.size, self.limit = math.inf, getattr(request.table, "memory_limit", None)

    def _first_rows(self) -> int:
        return FIRST_ROOM

    def shapes(self) -> Shapes:
        return super().shapes() | index_shapes(self.space.size)

    def _index(self, arrays: Arrays) -> Index:
        return Index(arrays, self.space.size, self.limit)

    def fill(self, arrays: Arrays, table: Any, kernels: Kernels) -> float:
        self._blank_twins(arrays, 0)
        if table is None:
            return self.initial
        size = self.space.size
        fits = isinstance(table, HashedTable) and (table._space.size, table._row) == (size, self.row)
        if not fits or (len(table) and table._space.floats != self.space.floats):
            kind = f"QTable.hashed({size}, {self.widest})" if self.row else f"ValueTable.hashed({size})"
            raise ValueError(f"table must be like {kind}, with states of the problem's type, not {table!r:.200}")
        index, keys = self._index(arrays), table._index.keys()
        while index.room <= len(keys):
            index.grow(kernels)
        index.make_room(kernels, keys)
        arrays["keys"][:, : keys.size], arrays["used"][:] = keys.reshape(-1), len(keys)
        arrays["slots"] = index.indexed(kernels, arrays["slots"].shape[1])
        self._blank_twins(arrays, 0)
        if "twins" in arrays:
            arrays["twins"][..., : table.values.size] = 0
        return min(self._take(arrays, table.values.reshape(1, -1), table.known.reshape(1, -1)), self.unmet)

    def _blank_twins(self, arrays: Arrays, first: int) -> None:
        if self.unmet and "twins" in arrays:
            arrays["twins"][..., first : self._index(arrays).room * self.widest] = self.unmet

    def make_room(self, arrays: Arrays, kernels: Kernels, coming: Ints) -> None:
        grown = dict(arrays)
        self._index(grown).make_room(kernels, coming)
        self._blank_twins(grown, self._index(arrays).room * self.widest)
        arrays.update(grown)

    def filled(self, arrays: Arrays) -> Arrays:
        return self._index(arrays).trimmed() if "keys" in arrays else arrays

    def _runs(self, arrays: Arrays) -> list[Arrays]:
        singles = ({name: array[run : run + 1] for name, array in arrays.items()} for run in range(len(arrays["used"])))
        return [self._index(own).trimmed(int(own["used"][0])) for own in singles]

    def _read(self, arrays: Arrays, flat: Callable[[Arrays], Any], row: tuple[int, ...]) -> Any:
        return [flat(own).reshape(own["used"][0], *row) for own in self._runs(arrays)]

    def _own_index(self, own: Arrays) -> Arrays:
        """A copy, which training on in place does not change. It has room for one key at least."""
        index = copied({name: own[name] for name in index_shapes(1)})
        return index if index["keys"].size else index | {"keys": np.zeros((1, self.space.size), np.int8)}

    def table(self, arrays: Arrays, each: Each, backend: str) -> Any:
        kind, tables = HashedQTable if self.row else HashedValueTable, []
        for own in self._runs(arrays):
            held = self._own_index(own) | {"room": own["used"].copy()}
            for name, array in ("values", self._q(own)), ("known", self._tried(own)):
                held[name] = checks.read_only(array if array.size else np.zeros((1, self.widest), array.dtype))
            tables.append(kind.__new__(kind)._keep(self.space, held, self.row, self.unmet, self.limit, backend))
        return each(tables)

    def policies(self, arrays: Arrays) -> Any:
        if not self.row:
            return super().policies(arrays)
        indexed = ((self._scores(own)[0], Index(self._own_index(own), self.space.size)) for own in self._runs(arrays))
        return tuple(TablePolicy(self.space, self.actions, scores, index, self.gradient) for scores, index in indexed)
