"""Random models for experiments."""

import numpy as np

from .. import checks
from .columns import MAX_STATES
from .mdp import MDP


def garnet(
    n_states: int, n_actions: int, n_outcomes: int, *, seed: int | None = None, time_limit: int | None = None
) -> MDP:
    """A random model that never terminates.

    Each pair leads to `n_outcomes` distinct states, with probabilities uniform on the simplex, and pays
    its own fixed reward, uniform between 0 and 1.
    """
    n_states = checks.integer("n_states", n_states, 1, MAX_STATES)
    n_actions = checks.integer("n_actions", n_actions, 1, MAX_STATES)
    n_outcomes = checks.integer("n_outcomes", n_outcomes, 1, n_states)
    n_pairs = n_states * n_actions
    checks.afford(f"a model of {n_pairs * n_outcomes:,} outcomes", 68 * n_pairs * n_outcomes)
    rng = np.random.default_rng(checks.seed_or_drawn(seed))

    # Sorted draws plus 0, 1, 2... are distinct, and a random rotation makes every state as likely.
    successor = rng.integers(n_states - n_outcomes + 1, size=(n_pairs, n_outcomes), dtype=np.uint32)
    successor.sort(axis=1)
    successor += np.arange(n_outcomes, dtype=np.uint32)
    successor += rng.integers(n_states, size=(n_pairs, 1), dtype=np.uint32)
    successor %= n_states
    return MDP.from_transitions(
        state=np.repeat(np.arange(n_states, dtype=np.int32), n_actions * n_outcomes),
        action=np.tile(np.repeat(np.arange(n_actions, dtype=np.int32), n_outcomes), n_states),
        next_state=successor.view(np.int32).ravel(),
        probability=rng.dirichlet(np.ones(n_outcomes), n_pairs).ravel(),
        reward=np.repeat(rng.random(n_pairs), n_outcomes),
        n_states=n_states,
        time_limit=time_limit,
    )
