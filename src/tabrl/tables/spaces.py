"""States that are vectors of numbers, and the words in which kernels take them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..backends.structures import Ints, Space

MAX_SIZE = 4096
MAX_ROWS = 2**31 - 2
_NO_INTS, _NO_SLOTS, _NO_KEYS = (np.zeros(0, dtype) for dtype in (np.int64, np.uint32, np.int8))
NO_SPACE = Space(0, _NO_INTS, _NO_INTS, 0, _NO_SLOTS, _NO_KEYS, 1, 0, 0, _NO_INTS)  # type: ignore[arg-type]


def read_shape(name: str, shape: Any) -> tuple[int, ...]:
    sizes = tuple(checks.integer(name, size, 1) for size in (shape if np.ndim(shape) else [shape]))
    if not sizes:
        raise ValueError(f"{name} is empty")
    return sizes


def flattened(observation: Any) -> list[Any]:
    if isinstance(observation, tuple | list):
        return [number for part in observation for number in flattened(part)]
    return list(np.ravel(observation).tolist())


def as_vectors(labels: Any) -> Any:
    """Labels, with any tuples among them as lists of numbers."""
    return [flattened(label) for label in labels] if labels.dtype == object else labels


@dataclass(frozen=True)
class StateSpace:
    """A word is a whole number, or with `floats` the bits of a float64. A `shape` bounds each, from `low`.

    With `edges`, each number that is given is first replaced by the position of its bin.
    """

    size: int
    floats: bool = False
    shape: tuple[int, ...] | None = None
    low: tuple[int, ...] | None = None
    edges: tuple[tuple[float, ...], ...] | None = None

    @classmethod
    def box(cls, shape: tuple[int, ...]) -> "StateSpace":
        return cls(len(shape), shape=shape)

    @property
    def n_states(self) -> int:
        return math.prod(self.shape or [0])

    @property
    def origin(self) -> Ints:
        return np.array(self.low or [0] * self.size, np.int64)

    def lower(self) -> Space:
        return NO_SPACE._replace(size=self.size, low=self.origin, shape=np.array(self.shape, np.int64))

    def words(self, name: str, states: Any) -> Ints:
        """A new array shaped (..., size). A state of one number needs no axis of its own."""
        array = checks.numeric(name, states)
        if self.size == 1 and (array.ndim < 2 or array.shape[-1] != 1):
            array = array[..., None]
        if array.shape[-1:] != (self.size,):
            raise ValueError(f"{name} is shaped {array.shape}, but a state has {self.size} numbers")
        if self.edges:
            columns = zip(self.edges, np.moveaxis(checks.finite(name, array), -1, 0), strict=True)
            return np.stack([np.searchsorted(edges, column, "right") for edges, column in columns], -1)
        if self.floats:
            return np.add(checks.finite(name, array), 0.0, order="C").view(np.int64)  # -0.0 is 0.0
        with np.errstate(invalid="ignore"):
            words = array.astype(np.int64, order="C")
        if array.dtype.kind == "f" and (wrong := words != array).any():
            raise ValueError(f"{name}{checks.place(wrong) * (wrong.size > 1)} is {array[wrong][0]}, not a whole number")
        return words

    def word(self, name: str, state: Any) -> Ints:
        """One state, shaped (1, size)."""
        exact = isinstance(state, tuple | list) and not (self.floats or self.edges)
        numbers = [n - 2**64 if type(n) is int and n >= 2**63 else n for n in flattened(state)] if exact else state
        if (vector := checks.numeric(name, numbers)).size != self.size:
            raise ValueError(f"{name} is {state!r:.200}, but a state has {self.size} number(s)")
        return self.words(name, vector.reshape(1, -1))

    def numbers(self, words: Any) -> Any:
        return words.view(np.float64) if self.floats else words

    def positions(self, words: Ints) -> Ints:
        """In the box, or -1."""
        assert self.shape
        offsets = words - self.origin
        inside = ((offsets >= 0) & (offsets < self.shape)).all(-1)
        strides = np.cumprod((1, *self.shape[:0:-1]))[::-1]
        return np.where(inside, offsets @ strides, -1)

    def states_at(self, positions: Any) -> Ints:
        assert self.shape
        states: Ints = np.stack(np.unravel_index(positions, self.shape), -1) + self.origin
        return states

    def outside(self, words: Any) -> str:
        start = f" from {self.low}" if self.low and any(self.low) else ""
        return f"{self.name(words)}, outside the shape {self.shape}{start}"

    def name(self, words: Any) -> str:
        return f"state {self.numbers(np.ravel(words)).tolist()!r:.400}"
