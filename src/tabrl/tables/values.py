"""Tables of state values and action values, with batched operations."""

import copy
import functools
import math
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import backends, checks
from ..backends.arrays import seeded_stream
from ..backends.structures import Flags, Floats, Ints
from ..keeping import Saveable, Tabular
from .spaces import StateSpace, read_shape

WHOLE = int, np.integer, np.bool_


class BaseTable(Saveable, Tabular):
    """Dense; `tables/hashed.py` changes how a state finds its row."""

    _axes: ClassVar[tuple[str, ...]]
    _values: NDArray[Any]
    _space: StateSpace
    _initial: float
    _find_tried: Callable[[], Flags]

    def __init__(self, states: Any, actions: tuple[int, ...], initial: float, dtype: Any, backend: str | None) -> None:
        space, dtype = StateSpace.box(read_shape("n_states", states)), checks.float_type(dtype)
        shape, initial = (*(space.shape or ()), *actions), checks.storable("initial", initial, dtype)
        checks.afford(f"a table shaped {shape}", (dtype.itemsize + 1) * math.prod(shape))
        self._hold(space, np.full(shape, initial, dtype) if initial else np.zeros(shape, dtype), initial, backend)

    def _hold(self, space: StateSpace, values: NDArray[Any], initial: float, backend: str | None) -> Self:
        self._space, self._values, self._initial, self._backend = space, values, initial, backends.choose(backend)
        self._find_tried = lambda: np.zeros(values.shape, bool)
        return self

    @functools.cached_property
    def _tried(self) -> Flags:
        """Found on first use, since a run's table may be far larger than the part that is read."""
        return self._find_tried()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_tried": self._tried, "_find_tried": None}

    @classmethod
    def from_array(cls, values: ArrayLike, *, dtype: DTypeLike = np.float64, backend: str | None = None) -> Self:
        """A table that holds a copy of `values`. An action value of -inf marks an illegal action."""
        with np.errstate(over="ignore"):
            array = np.array(checks.numeric("values", values), checks.float_type(dtype), order="C")
        if array.ndim < len(cls._axes) or not array.size:
            raise ValueError(f"values must be shaped ({', '.join(cls._axes)}), not {array.shape}")
        checks.finite("values", np.where(np.isneginf(array), 0, array) if cls is QTable else array)
        space = StateSpace.box(array.shape[: array.ndim + 1 - len(cls._axes)])
        return cls.__new__(cls)._hold(space, array, math.nan, backend)

    @classmethod
    def _view(cls, space: StateSpace, values: Floats, initial: float, tried: Callable[[], Flags], backend: str) -> Self:
        """A run's table, which may have a leading axis of runs."""
        table = cls.__new__(cls)._hold(space, checks.read_only(values), initial, backend)
        table._find_tried = tried
        return table

    @property
    def values(self) -> Floats:
        """A view: writing to it changes the table."""
        return self._values.view()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._values.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._values.dtype

    @property
    def known(self) -> Flags:
        """The cells that were set, or differ from the initial value. A run from this table counts them as tried."""
        known: Flags = self._tried | (self._values != self._initial)
        return known

    @property
    def _row_shape(self) -> tuple[int, ...]:
        return self.shape[len(self.shape) + 1 - len(self._axes) :]

    @property
    def _stacked(self) -> bool:
        return self._values.ndim >= self._space.size + len(self._axes)

    def __len__(self) -> int:
        return len(self._values) if self._stacked else self._space.n_states

    def _subscript(self, index: Any) -> Any:
        """A whole state as its position. NumPy would read a vector as several, and False as a mask."""
        space, parts = self._space, index if isinstance(index, tuple | list) or np.ndim(index) == 1 else [index]
        plain = space.size == 1 and (parts is index or not space.low)
        if plain or self._stacked or len(parts) != space.size or not all(isinstance(part, WHOLE) for part in parts):
            return index
        words = space.word("state", tuple(parts))
        if space.low and space.positions(words) < 0:
            raise IndexError(space.outside(words))
        return tuple(words[0] - space.origin)

    def __getitem__(self, index: Any) -> Any:
        return self._values[self._subscript(index)]

    def __setitem__(self, index: Any, values: ArrayLike) -> None:
        self._writable()[self._subscript(index)] = values
        self._tried[self._subscript(index)] = True

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}{'' if self.dtype == float else ', float32'})"

    def copy(self) -> Self:
        return copy.deepcopy(self)

    def _writable(self) -> Floats:
        if not self._values.flags.writeable:
            raise ValueError("this table is read-only; change table.copy(), and train on from that")
        return self._values

    def _rows(self, states: ArrayLike, adding: bool = False) -> Ints:
        if self._stacked:
            raise ValueError(f"this holds the tables of {len(self)} runs; take one, as in run[0].table")
        space = self._space
        if space == StateSpace.box((len(self),)):
            return checks.positions("states", states, len(self)).astype(np.int64, copy=False)
        words = space.words("states", states)
        if (wrong := (rows := space.positions(words)) < 0).any():
            raise ValueError(f"states{checks.place(wrong)} is {space.outside(words[wrong][0])}")
        return rows

    def _take(self, rows: Ints, actions: Ints | None = None) -> Floats:
        by_row = self._values.reshape(-1, *self._row_shape)
        return by_row.take(rows, axis=0) if actions is None else by_row.take(rows * by_row.shape[1] + actions)

    def _actions(self, rows: Ints, actions: ArrayLike) -> Ints:
        checked = checks.positions("actions", actions, self.shape[-1])
        _shape(states=rows, actions=checked)
        return checked

    def _update(self, states: ArrayLike, actions: ArrayLike | None, targets: ArrayLike, alpha: ArrayLike) -> None:
        rows = self._rows(states)
        self._writable()
        columns = np.int64(0) if actions is None else self._actions(rows, actions)
        targets, alphas = checks.finite("targets", targets), checks.finite("alpha", alpha)
        checks.storable("targets", np.abs(targets).max(initial=0), self.dtype)
        if (wrong := (alphas < 0) | (alphas > 1)).any():
            raise ValueError(f"alpha{checks.place(wrong)} must be between 0 and 1, not {alphas[wrong][0]}")
        shape = _shape(states=rows + columns, targets=targets, alpha=alphas)
        if rows.min(initial=0) < 0:
            rows = self._rows(states, adding=True)
        # Private copies, which no other thread can change after their checks.
        cells, *rest = (
            np.broadcast_to(a, shape).flatten() for a in (rows * math.prod(self._row_shape) + columns, targets, alphas)
        )
        stored = values = self._values.reshape(-1)
        touched, places = cells, cells
        if self.dtype != np.float64:  # so that a repeated cell is rounded once
            touched, places = np.unique(cells, return_inverse=True)
            values = stored[touched].astype(np.float64)
        before = np.empty(len(cells))
        if (made := self._backend.kernels.update_cells(values, places, *rest, before, len(cells))) < len(cells):
            changed, first = np.unique(places[:made], return_index=True)
            values[changed] = before[first]
            cell = ", ".join(map(str, np.unravel_index(cells[made], self.shape)))
            raise ValueError(f"update {made} would take cell [{cell}] from {before[made]} to no finite value")
        if values is not stored:
            stored[touched] = values
        self._tried.flat[cells] = True


def _shape(**arrays: Any) -> tuple[int, ...]:
    """Each is a single value or has the shape of the others: broadcasting a column would pair all with all."""
    shapes = {array.shape for array in arrays.values()} - {()}
    if len(shapes) > 1:
        raise ValueError(f"the shapes do not match: {', '.join(f'{name} {a.shape}' for name, a in arrays.items())}")
    return shapes.pop() if shapes else ()


class ValueTable(BaseTable):
    """One value for each state. `n_states` may be a shape, and a state is then a vector."""

    _axes = ("states",)

    def __init__(
        self, n_states: Any, *, initial: float = 0.0, dtype: DTypeLike = np.float64, backend: str | None = None
    ) -> None:
        super().__init__(n_states, (), initial, dtype, backend)

    @staticmethod
    def hashed(state_size: int, **options: Any) -> "ValueTable":
        """A table of only the states that are written to. Takes `memory_limit`, in bytes, and `state_dtype`."""
        from .hashed import HashedValueTable

        return HashedValueTable(state_size, (), **options)

    def lookup(self, states: ArrayLike) -> Floats:
        return self._take(self._rows(states))

    def update(self, states: ArrayLike, targets: ArrayLike, alpha: ArrayLike = 1.0) -> None:
        """Moves each value a share `alpha` towards its target, in order. All are made, or none."""
        self._update(states, None, targets, alpha)


class QTable(BaseTable):
    """One value for each state and action. `n_states` may be a shape; `seed` seeds the breaking of ties."""

    _axes = ("states", "actions")
    _seed: int | None = None
    _random: NDArray[Any] | None = None

    def __init__(
        self,
        n_states: Any,
        n_actions: int,
        *,
        initial: float = 0.0,
        dtype: DTypeLike = np.float64,
        seed: int | None = None,
        backend: str | None = None,
    ) -> None:
        super().__init__(n_states, (checks.integer("n_actions", n_actions, 1),), initial, dtype, backend)
        self._seed = checks.seed_or_drawn(seed)

    @staticmethod
    def hashed(state_size: int, n_actions: int, *, seed: int | None = None, **options: Any) -> "QTable":
        """A table of only the states that are written to. Takes `memory_limit`, in bytes, and `state_dtype`."""
        from .hashed import HashedQTable

        table = HashedQTable(state_size, (checks.integer("n_actions", n_actions, 1, 2**20),), **options)
        table._seed = checks.seed_or_drawn(seed)
        return table

    def lookup(self, states: ArrayLike, actions: ArrayLike | None = None) -> Floats:
        """The value of each pair or, with no `actions`, the row of each state."""
        rows = self._rows(states)
        return self._take(rows, None if actions is None else self._actions(rows, actions))

    def greedy(self, states: ArrayLike, legal: ArrayLike | None = None, *, seed: int | None = None) -> Ints:
        """A best action for each state, at random among ties, or -1 where none is legal.

        `legal` is a mask with a row for each of `states`. `seed` restarts the table's random stream.
        """
        asked = self._rows(states)
        values, rows, width = self._values, asked.flatten(), self.shape[-1]
        if legal is not None or self.dtype != np.float64 or rows.min(initial=0) < 0:
            mask = np.ones(width, bool) if legal is None else checks.flags("legal", legal)
            if mask.shape not in ((width,), (*asked.shape, width)):
                raise ValueError(f"legal must be shaped {(*asked.shape, width)} or ({width},), not {mask.shape}")
            values = np.where(mask.reshape(-1, width), self._take(rows), np.float64(-np.inf))
            rows = np.arange(len(rows))
        kernels = self._backend.kernels
        if self._random is None or seed is not None:
            self._random = seeded_stream(kernels, checks.seed_or_drawn(self._seed if seed is None else seed))
        actions = np.empty(len(rows), np.int64)
        made = kernels.choose_greedy(values.reshape(-1), width, rows, actions, len(rows), self._random)
        if made < len(rows):
            raise ValueError(f"the row of state {asked.flat[made]} holds NaN")
        return actions.reshape(asked.shape)[()]

    def update(self, states: ArrayLike, actions: ArrayLike, targets: ArrayLike, alpha: ArrayLike = 1.0) -> None:
        """Moves each value a share `alpha` towards its target, in order. All are made, or none."""
        self._update(states, actions, targets, alpha)
