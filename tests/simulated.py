"""Small simulators for tests. Each is compiled once."""

import functools
from typing import NamedTuple

import numpy as np

import tabrl as tr


class Walk(NamedTuple):
    length: int = 6
    slip: float = 0.2
    stride: int = 1  # what the state counts in, to reach wide keys
    step_cost: float = 1.0


def reset(state, rng, walk):
    state[1] = rng.integers(2)


def step(state, action, rng, walk):
    """Action 0 goes back, 1 goes on, and 2 pays well but is legal only in the second lane."""
    position = state[0] // walk.stride
    if action == 2:
        state[1] = 0
        return 0.5, False
    position = max(position + (2 * action - 1) * (rng.random() >= walk.slip), 0)
    state[0], state[1] = position * walk.stride, rng.integers(2)
    return -walk.step_cost, position == walk.length


def legal(state, action, walk):
    return action < 2 or state[1] == 1


@functools.cache
def walk():
    return tr.Simulator(reset, step, n_actions=3, shape=(6, 2), legal=legal, time_limit=40, params=Walk())


@functools.cache
def walk_model():
    def outcomes(state, action):
        if action == 2:
            return [(1, (state[0], 0), 0.5, False)]
        position = max(state[0] + 2 * action - 1, 0)
        moves = (0.1, state[0]), (0.4, position)
        return [(chance, (to % 6, lane), -1, to == 6) for chance, to in moves for lane in range(2)]

    return tr.MDP.from_function(outcomes, lambda state: range(2 + state[1]), {(0, 0): 0.5, (0, 1): 0.5})


def hashed(**options):
    return tr.QTable.hashed(2, 3, **options)


def optimal_q(gamma=0.9):
    return np.reshape(tr.solve(walk_model(), gamma=gamma).q, (6, 2, 3))
