"""The tables from which kernels sample a model."""

import math
from typing import Any

import numpy as np

from .. import checks
from ..backends import Kernels
from ..backends.crew import Crew
from ..backends.structures import OUTCOME, Model, Records, Segments, Transitions
from .mdp import MDP

BLOCK = 2**20  # outcomes for one call


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Records:
    """Zeros that begin on a cache line, so that a row of 64 bytes is one miss and not two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + 64, np.uint8)
    skip = -room.ctypes.data % 64
    return np.ndarray(shape, dtype, room, skip)


def _alias_table(exact: Transitions, kernels: Kernels, crew: Crew) -> tuple[Segments, Records]:
    count, size = len(exact.first_outcome) - 1, len(exact.successor)
    widest = int(np.diff(exact.first_outcome).max())
    # Padding every pair to one width saves a dependent load on each step.
    width = widest if widest * count <= 2 * size else 0
    slots = width * count or size
    checks.afford(f"the sampling table for {size:,} outcomes", slots * OUTCOME.itemsize)
    layout, outcomes = Segments(exact.first_outcome, width), aligned_zeros((slots,), OUTCOME)
    crew.spread(kernels.build_outcomes, exact, layout, outcomes, count=count, size=BLOCK * count // slots)
    return layout, outcomes


def build_model(mdp: MDP, start_anywhere: bool, kernels: Kernels, crew: Crew) -> Model:
    exact, start = mdp._transitions, np.ones(mdp.n_states) if start_anywhere else mdp.start
    # An episode that starts in a terminal state has no step to learn from, so none is started there.
    states = np.flatnonzero((start > 0) & ~mdp.terminal).astype(np.int32)
    if not len(states):
        raise ValueError("start: every starting state is terminal, so there is no step to take")
    chances = start[states] / start[states].sum()
    starting = Transitions(np.array([0, len(states)]), states, chances, np.zeros(len(states)), exact.end)
    starts = _alias_table(starting, kernels, crew)[1]
    return Model(*_alias_table(exact, kernels, crew), starts, len(states), mdp.time_limit or 0)
