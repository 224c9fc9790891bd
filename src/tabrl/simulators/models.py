"""A model as a simulator, whose state is one position."""

from typing import Any, NamedTuple

import numpy as np

from ..backends.structures import Flags, Floats, Ints, Positions
from ..problems.mdp import MDP
from .simulator import Simulator


class Tables(NamedTuple):
    starts: Floats  # cumulative
    pairs: Ints  # by state and action; -1 if illegal
    first: Ints
    probability: Floats
    successor: Positions
    reward: Floats
    terminated: Flags


def _reset(state: Any, rng: Any, tables: Tables) -> None:
    state[0] = np.searchsorted(tables.starts, rng.random() * tables.starts[-1], "right")


def _step(state: Any, action: int, rng: Any, tables: Tables) -> tuple[float, bool]:
    pair, left = tables.pairs[state[0], action], rng.random()
    outcome = tables.first[pair]
    while left >= tables.probability[outcome] and outcome + 1 < tables.first[pair + 1]:
        left -= tables.probability[outcome]
        outcome += 1
    state[0] = tables.successor[outcome]
    return tables.reward[outcome], tables.terminated[outcome]


def _legal(state: Any, action: int, tables: Tables) -> bool:
    return bool(tables.pairs[state[0], action] >= 0)


_BUILT: dict[int, dict[Any, Any]] = {}  # the code depends only on the number of actions


def as_simulator(mdp: MDP, compiled: bool) -> Simulator:
    """Its episodes start only where there is a step to take."""
    (first, successor, probability, reward, end), pairs = mdp._transitions, mdp._pairs
    reached, by_cell = mdp._dynamics.next_states(), pairs.to_grid(np.arange(len(pairs)), -1)
    tables = Tables(mdp._live_start().cumsum(), by_cell, first, probability, reached, reward, successor == end)
    options: dict[str, Any] = {"legal": _legal, "time_limit": mdp.time_limit, "params": tables, "compiled": False}
    simulator = Simulator(_reset, _step, mdp.n_actions, 1, **options)
    if compiled:
        simulator = simulator.in_python()
        simulator._built = _BUILT.setdefault(mdp.n_actions, {})
    return simulator
