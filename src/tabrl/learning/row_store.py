"""The values of states that are vectors: a row for each, dense or hashed."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import checks
from ..backends import Kernels
from ..backends.arrays import Arrays, Shapes, copied
from ..backends.structures import ILLEGAL, MOST_VISITS, Flags, Floats, Grid, Ints, Segments
from ..simulators.base import VectorProblem
from ..tables.hashed import HashedQTable, HashedTable, HashedValueTable
from ..tables.hashing import FIRST_ROOM, Index, index_shapes
from ..tables.spaces import MAX_ROWS, NO_SPACE
from ..tables.values import QTable, ValueTable
from ..tables.vector_policy import TablePolicy, first_best, softmax
from .method import Method
from .stores import Each, Store, read_table, start_from
from .training import Request


def row_store(problem: VectorProblem, method: Method, initial: float, request: Request) -> "RowStore":
    dense = problem.shape and not isinstance(request.table, HashedTable)
    return (RowStore if dense else HashedStore)(problem, method, initial, request)


class RowStore(Store):
    """In prediction the policy is part of the environment, so a row is one value."""

    def __init__(self, problem: VectorProblem, method: Method, initial: float, request: Request) -> None:
        super().__init__(method, initial, request)
        self.space, self.actions, self.followed = problem._space, problem._actions, method.policy
        self.row = (problem.n_actions,) if method.policy is None else ()
        self.widest, self.masked = math.prod(self.row), problem._masked and method.policy is None
        self.n_rows = self._first_rows()
        self.size = self.n_cells = self.n_rows * self.widest

    def _first_rows(self) -> int:
        if self.space.n_states > MAX_ROWS:
            raise ValueError(f"shape {self.space.shape} has too many states to list: leave it out, for a hashed table")
        return self.space.n_states

    def shapes(self) -> Shapes:
        return {"values": (self.dtype, self.n_cells), "visits": (np.uint32, self.n_cells)}

    def fill(self, arrays: Arrays, table: Any, kernels: Kernels) -> float:
        if table is None:
            start_from(arrays, self.initial)
            return self.initial
        shapes = [(*(self.space.shape or ()), *self.row), (self.space.n_states, *self.row)]
        values, known = read_table(table, shapes, len(arrays["values"]))
        return self._take(arrays, values.reshape(-1, self.n_cells), known.reshape(-1, self.n_cells))

    def _take(self, arrays: Arrays, values: Floats, known: Flags) -> float:
        least, most = (values.min(), values.max()) if values.size else (math.inf, 0)
        if self.masked and least == -math.inf:
            illegal = np.isneginf(values)
            arrays["visits"][:, : values.shape[-1]] = illegal * np.uint32(ILLEGAL)
            return self._take(arrays, np.where(illegal, self.initial, values), known & ~illegal)
        if not (least > -math.inf and most < math.inf):
            raise ValueError(f"table holds {most if least > -math.inf else least} for an action that is legal")
        start_from(arrays, values, known)
        return float(least)

    def _index(self, arrays: Arrays) -> Index | None:
        return None

    def lower(self, arrays: Arrays) -> Grid:
        values, visits, cells = arrays["values"].reshape(-1), arrays["visits"].reshape(-1), arrays["values"].shape[1]
        space = index.lower() if (index := self._index(arrays)) else self.space.lower()
        rows = Segments(NO_SPACE.low, self.widest)
        return Grid(rows, values, visits, cells, cells, int(self.masked), space, self.unmet)

    @property
    def unmet(self) -> float:
        return self.initial if math.isnan(self.blank) else self.blank

    def split(self, pairs: Ints) -> tuple[Any, Any]:
        return pairs // self.widest, pairs % self.widest if self.row else np.full(pairs.shape, -1)

    def _tried(self, arrays: Arrays) -> Flags:
        tried: Flags = (arrays["updates"] if "updates" in arrays and not self.gradient else arrays["visits"] << 1) > 0
        return tried | arrays["known"] if "known" in arrays else tried

    def _q(self, arrays: Arrays) -> Floats:
        """An action that has been taken in a state is legal there, though it may not always be offered."""
        return np.where(arrays["visits"] == ILLEGAL, -np.inf, arrays["values"]) if self.masked else arrays["values"]

    def _scores(self, arrays: Arrays) -> Floats:
        q = self._q(arrays)
        if self.gradient:
            return softmax(q.reshape(len(q), q.shape[1] // self.widest, self.widest))
        return np.where(self._tried(arrays) | (q == -np.inf), q, np.nan).reshape(
            len(q), q.shape[1] // self.widest, self.widest
        )

    def _best(self, arrays: Arrays) -> Floats:
        if self.gradient:
            return arrays["critic"]
        best = first_best(self._scores(arrays))
        values = np.take_along_axis(arrays["values"].reshape(*best.shape, self.widest), best[..., None], -1)
        return np.where(best < 0, 0.0, values[..., 0])

    def _read(self, arrays: Arrays, flat: Callable[[Arrays], Any], row: tuple[int, ...]) -> Any:
        return flat(arrays).reshape(-1, *(self.space.shape or ()), *row)

    def q(self, arrays: Arrays) -> Any:
        return self._read(arrays, self._q, self.row)

    def value(self, arrays: Arrays) -> Any:
        return self._read(arrays, self._best if self.row else self._q, ())

    def visits(self, arrays: Arrays) -> Any:
        return self._read(arrays, lambda own: np.bitwise_and(own["visits"], MOST_VISITS, dtype=np.int64), self.row)

    def table(self, arrays: Arrays, each: Each, backend: str) -> Any:
        kind, tried = QTable if self.row else ValueTable, functools.partial(self._read, arrays, self._tried, self.row)
        return kind._view(self.space, each(self.q(arrays)), self.blank, lambda: each(tried()), backend)

    def policies(self, arrays: Arrays) -> Any:
        if not self.row:
            return (self.followed,) * len(arrays["values"])
        return TablePolicy(self.space, self.actions, self._scores(arrays), None, self.gradient)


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
