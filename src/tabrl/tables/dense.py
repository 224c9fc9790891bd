"""Dense tables of state values and action values, with batched operations by position."""

import copy
import math
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import backends, checks
from ..backends.structures import RANDOM, Flags, Floats, Ints


class DenseTable:
    _axes: ClassVar[tuple[str, ...]]

    def __init__(self, shape: tuple[int, ...], initial: float, backend: str | None) -> None:
        shape = tuple(checks.integer(f"n_{axis}", size, 1) for axis, size in zip(self._axes, shape, strict=True))
        checks.afford(f"a table shaped {shape}", 9 * math.prod(shape))
        initial = checks.number("initial", initial)
        self._hold(np.full(shape, initial) if initial else np.zeros(shape), initial, np.zeros(shape, bool), backend)

    def _hold(self, values: Floats, initial: float, tried: Flags, backend: str | None) -> Self:
        self._values, self._initial, self._tried = values, initial, tried
        self._backend = backends.choose(backend)
        return self

    @classmethod
    def from_array(cls, values: ArrayLike, *, backend: str | None = None) -> Self:
        """A table that holds a copy of `values`. An action value of -inf marks an illegal action."""
        array = np.array(checks.numeric("values", values), np.float64, order="C")
        if array.ndim != len(cls._axes) or not array.size:
            raise ValueError(f"values must be shaped ({', '.join(cls._axes)}), not {array.shape}")
        checks.finite("values", np.where(np.isneginf(array), 0, array) if cls is QTable else array)
        return cls.__new__(cls)._hold(array, math.nan, np.zeros(array.shape, bool), backend)

    @classmethod
    def _view(cls, values: Floats, initial: float, tried: Flags, backend: str) -> Self:
        """A run's table, which may have a leading axis of runs."""
        return cls.__new__(cls)._hold(checks.read_only(values), initial, tried, backend)

    @property
    def values(self) -> Floats:
        """A view: writing to it changes the table."""
        return self._values.view()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._values.shape

    @property
    def known(self) -> Flags:
        """The cells that were set, or differ from the initial value. A run from this table counts them as tried."""
        known: Flags = self._tried | (self._values != self._initial)
        return known

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, index: Any) -> Any:
        return self._values[index]

    def __setitem__(self, index: Any, values: ArrayLike) -> None:
        self._writable()[index] = values
        self._tried[index] = True

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape})"

    def copy(self) -> Self:
        return copy.deepcopy(self)

    def _single(self) -> Floats:
        if self._values.ndim > len(self._axes):
            raise ValueError(f"this holds the tables of {len(self)} runs; take one, as in run[0].table")
        return self._values

    def _writable(self) -> Floats:
        if not self._values.flags.writeable:
            raise ValueError("a run's table is read-only; change table.copy(), and train on from that")
        return self._values

    def _cells(self, *indices: ArrayLike) -> Ints:
        sizes = self._single().shape
        state, *action = map(checks.positions, self._axes, indices, sizes)
        cells = state.astype(np.int64, copy=False)
        if not action:
            return cells
        _shape(states=state, actions=action[0])
        return cells * sizes[1] + action[0]  # type: ignore[no-any-return]

    def _update(self, cells: Ints, targets: ArrayLike, alpha: ArrayLike) -> None:
        values = self._writable().reshape(-1)
        targets, alphas = checks.finite("targets", targets), checks.finite("alpha", alpha)
        if (wrong := (alphas < 0) | (alphas > 1)).any():
            raise ValueError(f"alpha{checks.place(wrong)} must be between 0 and 1, not {alphas[wrong][0]}")
        shape = _shape(states=cells, targets=targets, alpha=alphas)
        # Private copies, which no other thread can change after their checks.
        flat: list[Any] = [np.broadcast_to(array, shape).flatten() for array in (cells, targets, alphas)]
        before = np.empty(len(flat[0]))
        made = self._backend.kernels.update_cells(values, *flat, before, len(before))
        if made < len(before):
            touched, first = np.unique(flat[0][:made], return_index=True)
            values[touched] = before[first]
            cell = ", ".join(map(str, np.unravel_index(flat[0][made], self.shape)))
            raise ValueError(f"update {made} would take cell [{cell}] from {before[made]} to no finite value")
        self._tried.flat[flat[0]] = True


def _shape(**arrays: NDArray[Any]) -> tuple[int, ...]:
    """Each is a single value or has the shape of the others: broadcasting a column would pair all with all."""
    shapes = {array.shape for array in arrays.values()} - {()}
    if len(shapes) > 1:
        raise ValueError(f"the shapes do not match: {', '.join(f'{name} {a.shape}' for name, a in arrays.items())}")
    return shapes.pop() if shapes else ()


class ValueTable(DenseTable):
    """One value for each state."""

    _axes = ("states",)

    def __init__(self, n_states: int, *, initial: float = 0.0, backend: str | None = None) -> None:
        super().__init__((n_states,), initial, backend)

    def lookup(self, states: ArrayLike) -> Floats:
        return self._values.take(self._cells(states))

    def update(self, states: ArrayLike, targets: ArrayLike, alpha: ArrayLike = 1.0) -> None:
        """Moves each value a share `alpha` towards its target, in order. All are made, or none."""
        self._update(self._cells(states), targets, alpha)


class QTable(DenseTable):
    """One value for each state and action. `seed` seeds the breaking of ties."""

    _axes = ("states", "actions")
    _seed: int | None = None
    _random: NDArray[Any] | None = None

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        *,
        initial: float = 0.0,
        seed: int | None = None,
        backend: str | None = None,
    ) -> None:
        super().__init__((n_states, n_actions), initial, backend)
        self._seed = checks.seed_or_drawn(seed)

    def lookup(self, states: ArrayLike, actions: ArrayLike | None = None) -> Floats:
        """The value of each pair or, with no `actions`, the row of each state."""
        if actions is None:
            return self._values.take(self._cells(states), axis=0)
        return self._values.take(self._cells(states, actions))

    def greedy(self, states: ArrayLike, legal: ArrayLike | None = None, *, seed: int | None = None) -> Ints:
        """A best action for each state, at random among ties, or -1 where none is legal.

        `legal` is a mask with a row for each of `states`. `seed` restarts the table's random stream.
        """
        asked = self._cells(states)
        values, rows, width = self._values, asked.flatten(), self.shape[1]
        if legal is not None:
            mask = checks.flags("legal", legal)
            if mask.shape not in ((width,), (*asked.shape, width)):
                raise ValueError(f"legal must be shaped {(*asked.shape, width)} or ({width},), not {mask.shape}")
            values, rows = np.where(mask.reshape(-1, width), values[rows], -np.inf), np.arange(len(rows))
        kernels = self._backend.kernels
        if self._random is None or seed is not None:
            self._random = np.zeros(1, RANDOM)
            kernels.seed_table(self._random, np.uint64(checks.seed_or_drawn(self._seed if seed is None else seed)))
        actions = np.empty(len(rows), np.int64)
        made = kernels.choose_greedy(values.reshape(-1), width, rows, actions, len(rows), self._random)
        if made < len(rows):
            raise ValueError(f"the row of state {asked.flat[made]} holds NaN")
        return actions.reshape(asked.shape)[()]

    def update(self, states: ArrayLike, actions: ArrayLike, targets: ArrayLike, alpha: ArrayLike = 1.0) -> None:
        """Moves each value a share `alpha` towards its target, in order. All are made, or none."""
        self._update(self._cells(states, actions), targets, alpha)
