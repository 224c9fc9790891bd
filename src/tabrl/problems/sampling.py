"""The tables from which kernels sample a model."""

import numpy as np

from .. import checks
from ..backends import Kernels
from ..backends.arrays import aligned_zeros
from ..backends.crew import Crew
from ..backends.structures import OUTCOME, Model, Records, Segments, Transitions
from .mdp import MDP

BLOCK = 2**20  # outcomes for one call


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
    exact, start = mdp._transitions, mdp._live_start(np.ones(mdp.n_states) if start_anywhere else None)
    states = np.flatnonzero(start).astype(np.int32)
    starting = Transitions(np.array([0, len(states)]), states, start[states], np.zeros(len(states)), exact.end)
    starts = _alias_table(starting, kernels, crew)[1]
    return Model(*_alias_table(exact, kernels, crew), starts, len(states), mdp.time_limit or 0)
