"""The values of states that are vectors: a row for each."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends import Kernels
from ..backends.arrays import Arrays, Shapes
from ..backends.structures import ILLEGAL, MOST_VISITS, Flags, Floats, Grid, Ints, Segments
from ..simulators.base import VectorProblem
from ..tables.hashing import Index
from ..tables.spaces import MAX_ROWS, NO_SPACE
from ..tables.values import QTable, ValueTable
from ..tables.vector_policy import TablePolicy, first_best, softmax
from .method import Method
from .stores import Each, Store, read_table, start_from
from .training import Request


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
