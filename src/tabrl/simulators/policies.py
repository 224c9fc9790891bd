"""The forms in which a policy may be given for a problem whose states are vectors."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import backends, checks
from ..backends.arrays import allocate
from ..tables.hashing import Index, index_shapes
from ..tables.policy import Policy
from ..tables.spaces import flattened
from ..tables.vector_policy import TablePolicy, VectorPolicy
from .base import VectorProblem


def is_uniform(policy: Any) -> bool:
    return isinstance(policy, str) and checks.one_of("a policy given by name", policy, ["uniform"]) == "uniform"


def is_rule(policy: Any) -> bool:
    """A function, "uniform" or one action, and so no table."""
    return callable(policy) or is_uniform(policy) or isinstance(policy, int | np.integer)


def as_vector_policy(problem: VectorProblem, policy: Any) -> Any:
    """From a `Policy`, a `{state: action}`, or an array of actions or of probabilities over the shape."""
    space, actions = problem._space, problem._actions
    if isinstance(policy, VectorPolicy):
        if policy._space.size != space.size or not np.array_equal(policy.actions, actions.values):
            raise ValueError(f"policy was learned on states or actions other than those of {problem}")
        policy._scores_at(np.zeros((0, space.size), np.int64))  # refuses one for several runs
        return policy
    if isinstance(policy, Policy):
        policy._single()
        columns, grid = actions.find_all(policy._pairs.actions), policy._pairs.to_grid(policy.weights(), 0.0)
        if (columns < 0).any():
            raise ValueError(
                f"policy takes action {policy._pairs.actions[columns.argmin()]!r}, which {problem} lacks; "
                "np.asarray(policy) gives positions"
            )
        chances = np.zeros((len(grid), len(actions)))
        chances[:, columns] = grid
        return _listed(problem, policy.states.tolist(), chances, policy._stochastic)
    if isinstance(policy, Mapping):
        chosen = [actions.position(f"policy's action in state {state!r}", action) for state, action in policy.items()]
        return _listed(problem, list(policy), np.arange(len(actions)) == np.c_[chosen], False)
    array, shapes = checks.numeric("policy", policy), (space.shape, (space.n_states,)) if space.shape else ()
    if array.shape in shapes:
        taken = checks.positions("policy", np.where(array == -1, 0, array), len(actions)).reshape(-1, 1)
        return TablePolicy(
            space, actions, np.where((np.arange(len(actions)) == taken) & (array.reshape(-1, 1) >= 0), 1.0, np.nan)
        )
    if array.shape[:-1] not in shapes or array.shape[-1] != len(actions):
        dense = f", or an array shaped {space.shape} or {(*space.shape, len(actions))}" if space.shape else ""
        raise ValueError(f"policy must be a Policy, a function of the state or a {{state: action}}{dense}")
    chances = checks.finite("policy", array)
    if (wrong := (np.abs(chances.sum(-1) - 1) > checks.SUM_TOLERANCE) | (chances.min(-1) < 0)).any():
        raise ValueError(f"policy{checks.place(wrong)} is {chances[wrong][0]}, not probabilities that sum to 1")
    return TablePolicy(space, actions, chances.reshape(-1, len(actions)), stochastic=True)


def _listed(problem: VectorProblem, states: list[Any], chances: Any, stochastic: bool) -> TablePolicy:
    space = problem._space
    index = Index(allocate("a policy", 1, index_shapes(space.size)), space.size)
    rows = index.find(backends.lightest(), space.words("policy's states", [flattened(s) for s in states]), adding=True)
    scores = np.full((len(index.keys()), problem.n_actions), np.nan)
    scores[rows] = np.where(chances > 0, chances, np.nan)
    return TablePolicy(space, problem._actions, scores, index, stochastic)
