"""Small models for tests."""

import functools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

import tabrl as tr

DATA = Path(__file__).parents[2] / "shared" / "data"
BACKENDS = ["numba"] if tr.backends.missing_core() else ["cpp", "numba"]


def model(*rows, **options):
    """From rows of (state, action, probability, next_state, reward[, terminated])."""
    names = "state", "action", "probability", "next_state", "reward", "terminated"
    columns = zip(*((*row, False)[:6] for row in rows), strict=True)
    return tr.MDP.from_transitions(**dict(zip(names, columns, strict=True)), **options)


gym = functools.cache(tr.MDP.from_gymnasium)


def public_columns(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not here")
    return np.loadtxt(DATA / name, delimiter=",", skiprows=1).T


def random_rows(seed, n_states, n_actions, n_outcomes, ending, rewards, ragged=True):
    """Probabilities in small whole ratios and few distinct rewards make ties, traps and exact cycles."""
    rng, rows = np.random.default_rng(seed), []
    for state in range(n_states):
        if state and rng.random() < ending / 2:
            continue
        count = rng.integers(1, n_actions + 1) if ragged else n_actions
        for action in rng.choice(n_actions, count, replace=False):
            weights = rng.integers(1, 4, rng.integers(1, n_outcomes + 1) if ragged else n_outcomes)
            reward = rng.choice(rewards)
            for weight in weights:
                paid = reward if rng.random() < 0.8 else rng.choice(rewards)
                rows.append(
                    (state, action, weight / weights.sum(), rng.integers(n_states), paid, rng.random() < ending)
                )
    return rows


@st.composite
def mdps(draw, max_states=12, max_actions=11, max_outcomes=9, time_limits=(None, 1, 7)):
    n_states = draw(st.integers(1, max_states))
    rows = random_rows(
        draw(st.integers(0, 2**32)),
        n_states,
        draw(st.integers(1, max_actions)),
        draw(st.integers(1, max_outcomes)),
        draw(st.sampled_from([0.0, 0.1, 0.4])),
        draw(st.sampled_from([(0, 0, 1), (-1, 0), (-2, -1, 0, 0, 1), (-1, 1), (-3.7, -0.1, 2.3), (-1,)])),
        draw(st.booleans()),
    )
    return model(*rows, n_states=n_states, time_limit=draw(st.sampled_from(time_limits)))
