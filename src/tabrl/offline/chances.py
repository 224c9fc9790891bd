"""The chance that a policy, in any form, gives to each logged action."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .. import checks
from ..backends.structures import Floats
from ..simulators.policies import is_uniform
from ..tables.aligning import as_policy
from ..tables.labels import Labels, as_label, by_label
from ..tables.pairs import Pairs, offsets
from ..tables.policy import Policy
from ..tables.spaces import as_vectors
from ..tables.vector_policy import VectorPolicy, first_best
from .log import Log


def chances_of(log: Log, policy: Any, fallback: Any) -> Floats:
    """By row. The helpers below give a row for each distinct state, which is all 0 where the policy is silent."""
    (actions, action), policy = log._action_positions, by_label(policy)
    if is_uniform(policy):
        return np.full(len(log), 1 / len(actions)) if log.legal is None else 1 / log.legal.sum(axis=1)
    if log.state.ndim == 2 and (callable(policy) or isinstance(policy, VectorPolicy)):
        states, state = np.unique(log.state, axis=0, return_inverse=True)
        state = state.reshape(-1)
    else:
        if not (callable(policy) or isinstance(policy, Mapping | Policy)):
            policy = _from_array(log, checks.numeric("policy", policy))
            if not isinstance(policy, Policy):
                return _all_logged(policy[None], actions, action)[0, action]  # type: ignore[no-any-return]
        found = log._positions
        visited, state = np.unique(found.state, return_inverse=True)
        states = found.states.values[visited]
    checks.afford(f"a policy over {len(states):,} states", 24 * len(states) * len(actions))
    if isinstance(policy, VectorPolicy):
        masks = None if log.legal is None else log.legal[np.unique(state, return_index=True)[1]]
        grid = _of_vectors(policy, states, actions, masks)
    elif isinstance(policy, Policy):
        grid = _of_labels(policy, Labels(states), actions)
    else:
        grid = _of_function(policy.get if isinstance(policy, Mapping) else policy, states, actions)
    if (silent := ~np.asarray(grid.any(axis=1))).any():
        if fallback is None:
            row = silent[state].argmax()
            raise ValueError(
                f"row {log._rows[row]}: policy has no action for state {log.state[row : row + 1].tolist()[0]!r}; "
                "pass fallback= for an action to take there"
            )
        grid[silent, actions.position("fallback", fallback)] = 1
    return _all_logged(grid, actions, action)[state, action]


def _all_logged(grid: Floats, actions: Labels, action: Any) -> Floats:
    """A part of a split log has the labels of the whole, and may lack the rows of some."""
    if (absent := grid.any(axis=0) & (np.bincount(action, minlength=len(actions)) == 0)).any():
        raise _unsupported(actions[absent.argmax()])
    return grid


def _unsupported(action: Any) -> ValueError:
    return ValueError(f"policy takes action {action!r}, which the log never does, so the log cannot tell its value")


def _distribution(name: str, chances: Floats) -> Floats:
    if not (chances.min() >= 0 and abs(chances.sum() - 1) <= checks.SUM_TOLERANCE):
        raise ValueError(f"{name} must be probabilities that sum to 1, not {chances.tolist()!r:.200}")
    shares: Floats = chances / chances.sum()
    return shares


def _from_array(log: Log, array: Any) -> Any:
    """A Policy over the log's states or, for one-step decisions, a probability for each action."""
    actions, whole = log._action_positions[0], (array == np.floor(array)).all()
    if log._one_step and array.ndim == 1:
        by_state = whole and log.state.dtype.kind != "f" and len(array) == len(log._listed.states)
        if len(array) == len(actions) and not by_state:
            return _distribution("policy", array)
        if not whole:
            raise ValueError(f"policy has {len(array)} probabilities, but the log has {len(actions)} actions")
        if len(array) == len(actions) > 1 and array.sum() == 1:
            raise ValueError(
                f"policy {array.tolist()!r:.200} could be an action for each state or a probability for each action; "
                "give a {state: action}"
            )
    states, _, state, _, _ = log._listed
    taken = np.bincount(state, minlength=len(states)) > 0
    first, action = offsets(taken) * len(actions), np.arange(len(actions), dtype=np.int32)
    return as_policy(Pairs(states, actions, first, np.tile(action, taken.sum())), array)


def _by_logged_action(grid: Floats, own: Labels, actions: Labels) -> Floats:
    columns, aligned = actions.find_all(own), np.zeros((len(grid), len(actions)))
    if (foreign := (columns < 0) & grid.any(axis=0)).any():
        raise _unsupported(own[foreign.argmax()])
    aligned[:, columns[columns >= 0]] = grid[:, columns >= 0]
    return aligned


def _of_labels(policy: Policy, states: Labels, actions: Labels) -> Floats:
    policy._single()
    pairs, rows = policy._pairs, policy._pairs.states.find_all(states)
    weights = policy.weights() if policy._scores is None else policy.weights() * ~np.isnan(policy._scores)
    return _by_logged_action(pairs.to_grid(weights, 0.0)[rows] * (rows >= 0)[:, None], pairs.actions, actions)


def _of_vectors(policy: VectorPolicy, states: Any, actions: Labels, masks: Any) -> Floats:
    scores = policy._scores_at(policy._space.words("the log's states", as_vectors(states)))
    known = np.isfinite(scores)
    if masks is not None and masks.shape == known.shape:
        known &= masks
    if policy._stochastic:
        grid = np.where(known, scores, 0.0)
        grid /= np.maximum(grid.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    else:
        grid = 1.0 * (np.arange(known.shape[1]) == first_best(np.where(known, scores, -np.inf))[:, None])
    return _by_logged_action(grid, policy._actions, actions)


def _of_function(policy: Callable[[Any], Any], states: Any, actions: Labels) -> Floats:
    grid = np.zeros((len(states), len(actions)))
    for row, state in zip(grid, states if states.ndim == 2 else states.tolist(), strict=True):
        if (answer := policy(state)) is None:
            continue
        for action, chance in answer.items() if isinstance(answer, Mapping) else [(answer, 1.0)]:
            if chance := checks.number("policy's probability", chance):
                if (column := actions.find(as_label("policy's action", action))) < 0:
                    raise _unsupported(action)
                row[column] = chance
        if isinstance(answer, Mapping):
            row[:] = _distribution(f"policy in state {state!r}", row)
    return grid
