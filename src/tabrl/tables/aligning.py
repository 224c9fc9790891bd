"""A policy in any form that a user may give, checked and aligned with a model's pairs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..backends.structures import Floats, Ints
from .labels import by_label
from .pairs import Pairs, reduce_pieces
from .policy import Policy


def as_policy(pairs: Pairs, policy: Any, steps: int | None = None) -> Policy:
    """Any form of policy, checked and aligned with `pairs`. It may have a row for each of `steps`."""
    if isinstance(policy, str) and policy == "uniform":
        return Policy.normalised(pairs, np.ones(len(pairs)))
    if isinstance(policy := by_label(policy), Mapping):
        return _from_mapping(pairs, policy)
    if not isinstance(policy, Policy):
        return _from_array(pairs, checks.numeric("policy", policy), steps)
    policy = policy._on(pairs)
    if policy._choice.ndim > 1 and len(policy) != steps:
        raise ValueError(f"policy has {len(policy)} rows, for runs or steps; take one, as in policy[0]")
    if policy._pairs is pairs:
        return policy  # type: ignore[no-any-return]
    rows = policy._pairs.states.find_all(pairs.states)
    if (missing := ((rows < 0) | policy._pairs.terminal[rows]) & ~pairs.terminal).any():
        raise ValueError(f"policy has no action for state {pairs.states[missing.argmax()]!r}")
    columns, array = pairs.actions.find_all(policy._pairs.actions), np.asarray(policy)
    if not policy._stochastic:
        chosen = array[..., rows]
        return _from_actions(pairs, np.where(chosen < 0, -1, columns[chosen]), policy.actions[chosen])
    grid = np.zeros((*array.shape[:-2], *pairs.shape))
    grid[..., columns[columns >= 0]] = array[..., rows, :][..., columns >= 0]
    return _from_probabilities(pairs, grid)


def _from_mapping(pairs: Pairs, policy: Mapping[Any, Any]) -> Policy:
    states = np.array([pairs.states.position("policy's state", state) for state in policy], np.int64)
    missing = ~pairs.terminal
    missing[states] = False
    if missing.any():
        raise ValueError(f"policy has no action for state {pairs.states[missing.argmax()]!r}")
    live = [(s, entry) for s, entry in zip(states, policy.values(), strict=True) if not pairs.terminal[s]]

    def column(state: int, action: Any) -> int:
        return pairs.actions.position(f"policy's action in state {pairs.states[state]!r}", action)

    if not any(isinstance(entry, Mapping) for _, entry in live):
        actions = np.zeros(len(pairs.states), np.int64)
        actions[[state for state, _ in live]] = [column(*item) for item in live]
        return _from_actions(pairs, actions, pairs.actions.values[actions])
    grid = pairs.to_grid(np.zeros(len(pairs)), 0.0)
    for state, entry in live:
        for action, chance in entry.items() if isinstance(entry, Mapping) else [(entry, 1.0)]:
            grid[state, column(state, action)] = checks.number("policy's probability", chance)
    return _from_probabilities(pairs, grid)


def _from_array(pairs: Pairs, array: NDArray[Any], steps: int | None) -> Policy:
    n_states = len(pairs.states)
    actions = array.shape in ((n_states,), (steps, n_states))
    probabilities = array.shape in (pairs.shape, (steps, *pairs.shape))
    if actions and probabilities:
        actions = not np.allclose(array.sum(-1)[~pairs.terminal], 1)
        if not actions and (array == np.round(array)).all():
            raise ValueError(
                f"policy shaped {array.shape} could be actions for each step or probabilities for each "
                "state; give it as probabilities shaped (horizon, states, actions)"
            )
    if actions:
        whole = np.isin(array, np.arange(len(pairs.actions)))
        return _from_actions(pairs, np.where(whole, array, -1).astype(np.int64), array)
    if probabilities:
        return _from_probabilities(pairs, array.astype(np.float64))
    rows = "" if steps is None else f", or either with {steps} rows"
    raise ValueError(
        f"policy must be actions shaped ({n_states},) or probabilities shaped {pairs.shape}{rows}, not {array.shape}"
    )


def _from_actions(pairs: Pairs, actions: Ints, as_given: NDArray[Any]) -> Policy:
    choice = pairs.find(np.arange(len(pairs.states)), actions)
    if (wrong := (choice < 0) & ~pairs.terminal).any():
        state = pairs.states[np.nonzero(wrong)[-1][0]]
        raise ValueError(f"policy: action {as_given[wrong].item(0)!r} is not legal in state {state!r}")
    return Policy(pairs, choice)


def _from_probabilities(pairs: Pairs, grid: Floats) -> Policy:
    legal = pairs.to_grid(np.ones(len(pairs), bool), False)
    wrong = np.where(legal, ~(grid >= 0), grid != 0) & ~pairs.terminal[:, None]
    if wrong.any():
        *_, state, action = np.argwhere(wrong)[0]
        what = "action" if legal[state, action] else "the illegal action"
        raise ValueError(
            f"policy: in state {pairs.states[state]!r}, {what} {pairs.actions[action]!r} "
            f"has probability {grid[wrong][0]}"
        )
    weights = pairs.from_grid(grid)
    totals = reduce_pieces(np.add, weights, pairs.first, 1.0)
    if (wrong := np.abs(totals - 1) > checks.SUM_TOLERANCE).any():
        state = pairs.states[np.nonzero(wrong)[-1][0]]
        raise ValueError(f"policy: in state {state!r}, probabilities sum to {totals[wrong][0]:.8g}, not 1")
    return Policy.normalised(pairs, weights)
