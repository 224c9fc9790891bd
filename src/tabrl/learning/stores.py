"""Where a training keeps its values, and how results are read from there."""

import abc
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import checks
from ..backends import Kernels
from ..backends.arrays import Arrays, Shapes
from ..backends.crew import Crew
from ..backends.structures import SCANNED, Flags, Floats, Ints, Positions
from ..tables.values import BaseTable
from .method import Method
from .training import Request

Each = Callable[[Any], Any]  # drops the axis of runs, if it is to go


class Store(abc.ABC):
    """It holds no arrays: each method takes those of some runs. Results have a leading axis of runs."""

    n_cells: int  # at the start
    n_rows: int  # states, or features
    widest: int
    most_terms = 1
    listed = True  # whether each state has a fixed position
    size: float  # in pairs
    needs_extras = masked = False
    sharing: tuple[int, Positions, Floats] = SCANNED, np.zeros(0, np.int32), np.zeros(0)  # the first fields of Cells

    def __init__(self, method: Method, initial: float, request: Request) -> None:
        self.gradient = method.gradient
        table, self.dtype = request.table, checks.float_type(float if request.dtype is None else request.dtype)
        if isinstance(table, BaseTable):
            if request.dtype is not None and self.dtype != table.dtype:
                raise ValueError(f"dtype is {self.dtype}, but the table holds {table.dtype}; give one or the other")
            self.dtype = table.dtype
        self.initial = checks.storable("initial", initial, self.dtype)
        # What a cell holds until it is tried.
        self.blank = table._initial if isinstance(table, BaseTable) else self.initial

    @property
    def n_stamps(self) -> int:
        return self.n_cells

    @abc.abstractmethod
    def shapes(self) -> Shapes: ...

    @abc.abstractmethod
    def fill(self, arrays: Arrays, table: Any, kernels: Kernels) -> float:
        """Writes the values to start from, and returns the least."""

    @abc.abstractmethod
    def lower(self, arrays: Arrays) -> Any:
        """As kernels take it."""

    def start(self, arrays: Arrays, kernels: Kernels, crew: Crew) -> None:
        return

    def make_room(self, arrays: Arrays, kernels: Kernels, coming: Ints) -> None:
        return

    def filled(self, arrays: Arrays) -> Arrays:
        return arrays

    @abc.abstractmethod
    def split(self, pairs: Ints) -> tuple[Any, Any]:
        """The positions of the states and of the actions."""

    @abc.abstractmethod
    def q(self, arrays: Arrays) -> Any: ...

    @abc.abstractmethod
    def value(self, arrays: Arrays) -> Any: ...

    @abc.abstractmethod
    def visits(self, arrays: Arrays) -> Any: ...

    @abc.abstractmethod
    def table(self, arrays: Arrays, each: Each, backend: str) -> Any: ...

    @abc.abstractmethod
    def policies(self, arrays: Arrays) -> Any: ...


def read_table(table: Any, shapes: list[tuple[int, ...]], runs: int) -> tuple[Floats, Flags]:
    """The values of a dense table, which has one of `shapes` or a stack of them, and which of them are known."""
    given = checks.numeric("table", table)
    if hasattr(table, "_index") or not any(given.shape in (shape, (runs, *shape)) for shape in shapes):
        stack = "" if runs == 1 else f" or {(runs, *shapes[0])}"
        raise ValueError(
            f"table must be shaped {shapes[0]}{stack}, not {'hashed' if hasattr(table, '_index') else given.shape}"
        )
    return given, table.known if isinstance(table, BaseTable) else np.broadcast_to(True, given.shape)


def start_from(arrays: Arrays, values: Any, known: Any = None) -> None:
    """`values` and `known` are by cell, and may cover only the first cells."""
    values = np.asarray(values)
    cells = slice(values.shape[-1] if values.ndim else None)
    if np.count_nonzero(values):
        checks.storable("table", max(values.max(), -values.min()), arrays["values"].dtype)
        arrays["values"][:, cells] = values
        if "twins" in arrays:
            arrays["twins"][..., cells] = arrays["values"][:, None, cells]
    if known is not None and known.any():
        arrays["known"] = np.zeros(arrays["values"].shape, bool)
        arrays["known"][:, cells] = known
