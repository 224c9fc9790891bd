"""Models as the arrays P and R of the planning textbooks, to and from columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..tables.labels import Labels
from ..tables.pairs import owners
from .columns import Dynamics

LAYOUTS = {"SAS": "P[state, action, next_state]", "ASS": "P[action, state, next_state]"}


def _is_sparse(value: Any) -> bool:
    return hasattr(value, "tocoo")


def _is_sparse_list(value: Any) -> bool:
    listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object)
    return listed and any(map(_is_sparse, value))


def _layout(shape: tuple[int, ...], layout: str | None) -> str:
    fitting = [name for name in LAYOUTS if len(shape) == 3 and shape[name.index("S")] == shape[2] and all(shape)]
    allowed = list(LAYOUTS) if layout is None else [checks.one_of("layout", layout, LAYOUTS)]
    readings = [f"{LAYOUTS[name]} (layout={name!r})" for name in allowed]
    fitting = [name for name in fitting if name in allowed]
    if not fitting:
        raise ValueError(f"P shaped {shape} cannot be {' or '.join(readings)}")
    if len(fitting) == 2 and shape != (1, 1, 1):
        raise ValueError(f"P shaped {shape} could be {' or '.join(readings)}: say which")
    return fitting[0]


def _matrices(name: str, value: Any, layout: str | None) -> list[Any]:
    """One square matrix for each action: views of a dense array, or sparse ones."""
    if _is_sparse(value):
        raise TypeError(f"{name} is one sparse matrix; give a list of them, one for each action")
    if not _is_sparse_list(value):
        array = checks.numeric(name, value)
        return list(array.swapaxes(0, 1) if _layout(array.shape, layout) == "SAS" else array)
    from scipy.sparse import csr_array

    if layout not in (None, "ASS"):
        raise ValueError(f"layout is {layout!r}, but a list of sparse matrices has one for each action ('ASS')")
    matrices = [csr_array(matrix, copy=True) for matrix in value]
    for action, matrix in enumerate(matrices):
        matrix.sum_duplicates()
        if matrix.shape != (square := (matrices[0].shape[0],) * 2):
            raise ValueError(f"{name}[{action}] is shaped {matrix.shape}, not {square}")
    return matrices


def _rewards(rewards: Any, transitions: Any, layout: str | None, shape: tuple[int, int]) -> Any:
    """An array shaped (states, actions), or a matrix for each action."""
    n_states, n_actions = shape
    sparse = _is_sparse_list(transitions)
    like_p = (n_actions, n_states, n_states) if sparse else np.shape(transitions)
    if _is_sparse_list(rewards):
        matrices = _matrices("R", rewards, None)
        if (given := (len(matrices), *matrices[0].shape)) == (n_actions, n_states, n_states):
            return matrices
    else:
        array = checks.numeric("R", rewards.toarray() if _is_sparse(rewards) and rewards.shape == shape else rewards)
        if (given := array.shape) in ((n_states,), shape):
            return np.broadcast_to(array.reshape(n_states, -1), shape)
        if given == like_p:
            return _matrices("R", array, "ASS" if sparse else layout)
    raise ValueError(f"R must be shaped ({n_states},), {shape} or {like_p}, not {given}")


def columns_of_arrays(transitions: Any, rewards: Any, layout: str | None, legal: Any, terminal: Any) -> dict[str, Any]:
    matrices = _matrices("P", transitions, layout)
    n_states, n_actions = shape = matrices[0].shape[0], len(matrices)
    rewards = _rewards(rewards, transitions, layout, shape)
    allowed = np.ones(shape, bool) if legal is None else checks.flags("legal", legal)
    if allowed.shape != shape:
        raise ValueError(f"legal must be shaped {shape}, not {allowed.shape}")
    if terminal is not None:
        allowed = allowed & ~Labels.counting(n_states).selection("terminal", terminal)[:, None]
    if not isinstance(rewards, list) and (barred := allowed & np.isneginf(rewards)).any():
        state, action = np.argwhere(barred)[0]
        raise ValueError(
            f"state {state}, action {action}: a reward is -inf; if that means illegal, give legal=np.isfinite(R)"
        )
    if not allowed.any():
        raise ValueError("legal and terminal leave no action in any state")
    size = sum(matrix.nnz if _is_sparse(matrix) else np.count_nonzero(matrix) for matrix in matrices)
    checks.afford(f"a model of {size:,} outcomes", 100 * int(size))

    parts = []
    for action, matrix in enumerate(matrices):
        state, next_state = matrix.nonzero()
        kept = allowed[state, action]
        state, next_state = state[kept], next_state[kept]
        if (empty := allowed[:, action] & (np.bincount(state, minlength=n_states) == 0)).any():
            raise ValueError(
                f"state {empty.argmax()}, action {action}: probabilities sum to 0, not 1; "
                "use legal= if the action is not allowed there, or terminal= if the state has none"
            )
        if len(state):
            reward = rewards[action][state, next_state] if isinstance(rewards, list) else rewards[state, action]
            parts.append((state, np.full(len(state), action), next_state, matrix[state, next_state], reward))
    names = "state", "action", "next_state", "probability", "reward"
    columns = dict(zip(names, map(np.concatenate, zip(*parts, strict=True)), strict=True))
    return {**columns, "n_states": n_states, "n_actions": n_actions}


def arrays_of(dynamics: Dynamics, mean_reward: NDArray[Any], layout: str, sparse: bool) -> tuple[Any, NDArray[Any]]:
    from scipy.sparse import csr_array

    pairs, outcomes, final_states = dynamics
    n_states, n_actions = pairs.shape
    pair = owners(outcomes.first_outcome)
    state, ends = pairs.state[pair], outcomes.successor == n_states
    next_state = dynamics.next_states()
    at_rest = np.bincount(state, (outcomes.reward != 0) | (next_state != state), n_states) == 0
    next_state[ends] = np.where(at_rest[final_states], final_states, n_states)
    size = max(n_states, int(next_state.max()) + 1)
    checks.afford(f"P for {size:,} states", 8 * size * n_actions * (4 if sparse else size))

    rewards = np.zeros((size, n_actions))
    rewards[:n_states][~pairs.terminal] = -np.inf
    rewards[pairs.state, pairs.action] = mean_reward
    idle = np.ones((size, n_actions), bool)
    idle[pairs.state, pairs.action] = False
    idle_state, idle_action = np.nonzero(idle)
    rows = np.concatenate([pairs.action[pair].astype(np.int64) * size + state, idle_action * size + idle_state])
    entries = np.concatenate([outcomes.probability, np.ones(len(idle_state))])
    stacked = csr_array((entries, (rows, np.concatenate([next_state, idle_state]))), (n_actions * size, size))
    if sparse:
        return [stacked[action * size : (action + 1) * size] for action in range(n_actions)], rewards
    dense = stacked.toarray().reshape(n_actions, size, size)
    return dense.swapaxes(0, 1) if checks.one_of("layout", layout, LAYOUTS) == "SAS" else dense, rewards
