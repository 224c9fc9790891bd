"""The legal (state, action) pairs, in order. Learners and solvers keep one number for each pair."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.structures import Flags, Floats, Ints, Positions, Segments
from ..checks import afford
from .labels import Labels


def offsets(counts: NDArray[Any]) -> Ints:
    """Where each piece begins, and where the last one ends."""
    first = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=first[1:])
    return first


def segments(first: Ints) -> Segments:
    counts = np.diff(first)
    return Segments(first, int(counts[0]) if len(counts) and (counts == counts[0]).all() else 0)


def piece_of(first: Ints, index: Any) -> int:
    return int(np.searchsorted(first, index, side="right")) - 1


def owners(first: Ints, dtype: Any = np.int64) -> NDArray[Any]:
    """The piece that each index lies in."""
    return np.repeat(np.arange(len(first) - 1, dtype=dtype), np.diff(first))


def members(first: Ints, pieces: NDArray[Any]) -> Ints:
    """The indices that lie in the given pieces, piece after piece."""
    counts = first[pieces + 1] - first[pieces]
    packed = offsets(counts)
    indices: Ints = np.repeat(first[pieces] - packed[:-1], counts) + np.arange(packed[-1])
    return indices


def reduce_pieces(operation: np.ufunc, values: NDArray[Any], first: Ints, empty: Any) -> NDArray[Any]:
    """Reduces each piece of the last axis."""
    filled = first[1:] > first[:-1]
    result = np.full((*values.shape[:-1], len(filled)), empty, values.dtype)
    if values.shape[-1]:
        result[..., filled] = operation.reduceat(values, first[:-1][filled], axis=-1)
    return result


class Pairs:
    def __init__(self, states: Labels, actions: Labels, first: Ints, action: Positions) -> None:
        self.states, self.actions = states, actions
        self.first, self.action = first, action
        self.rows = segments(first)
        self.shape = len(states), len(actions)
        self.complete = len(action) == math.prod(self.shape)

    def __len__(self) -> int:
        return len(self.action)

    @functools.cached_property
    def state(self) -> Positions:
        return owners(self.first, np.int32)

    @functools.cached_property
    def terminal(self) -> Flags:
        terminal: Flags = self.first[1:] == self.first[:-1]
        return terminal

    @functools.cached_property
    def widest(self) -> int:
        return self.rows.width or int(np.diff(self.first).max())

    def name(self, pair: Any) -> str:
        state = piece_of(self.first, pair)
        return f"state {self.states[state]!r}, action {self.actions[self.action[pair]]!r}"

    def find(self, state: NDArray[Any], action: NDArray[Any]) -> Ints:
        """The pair of each state and action, or -1 where the action is not legal."""
        width = self.shape[1]
        cell: Ints = state.astype(np.int64) * width + action
        known = (action >= 0) & (action < width)
        if self.complete:
            return np.where(known, cell, -1)
        cells = self.state.astype(np.int64) * width + self.action
        pair = np.minimum(np.searchsorted(cells, cell), len(self) - 1)
        return np.where(known & (cells[pair] == cell), pair, -1)

    def to_grid(self, values: NDArray[Any], illegal: Any) -> NDArray[Any]:
        """The last axis as (states, actions). A view if every pair is legal."""
        shape = (*values.shape[:-1], *self.shape)
        if self.complete:
            return values.reshape(shape)
        afford(f"an array shaped {shape}", math.prod(shape) * values.itemsize)
        grid = np.full(shape, illegal, values.dtype)
        grid[..., self.state, self.action] = values
        return grid

    def from_grid(self, grid: NDArray[Any]) -> NDArray[Any]:
        return grid.reshape(*grid.shape[:-2], -1) if self.complete else grid[..., self.state, self.action]

    def first_best(self, scores: Floats) -> Ints:
        """Each state's first pair with the highest score, or -1 for a terminal state."""
        if self.rows.width:
            best: Ints = scores.reshape(*scores.shape[:-1], -1, self.rows.width).argmax(-1) + self.first[:-1]
            return best
        top = reduce_pieces(np.maximum, scores, self.first, 0.0)
        candidates = np.where(scores < top[..., self.state], len(self), np.arange(len(self)))
        return reduce_pieces(np.minimum, candidates, self.first, -1)
