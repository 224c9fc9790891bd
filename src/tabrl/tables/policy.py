"""Policies, by label for people and by position for arrays."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..backends.structures import Floats, Ints
from ..keeping import Saveable, Tabular
from .labels import Label, as_label, by_label
from .pairs import Pairs, reduce_pieces


class Policy(Saveable, Tabular):
    """What to do in each state. `np.asarray(policy)` gives action positions, or (S, A) probabilities.

    A policy for several runs or steps has a leading axis, and `policy[i]` is one of them.
    """

    _fitted_to: Any = None  # which rows of which log, if it was learned from one

    def __init__(self, pairs: Pairs, choice: Ints, scores: Floats | None = None, stochastic: bool = False) -> None:
        """`choice` is a pair for each state. `scores` rank all the pairs, with NaN for those never tried.

        A stochastic policy's scores are its probabilities.
        """
        if not isinstance(pairs, Pairs):
            raise TypeError("a Policy comes from train or solve; elsewhere, give an array or a {state: action}")
        self._pairs, self._choice, self._scores, self._stochastic = pairs, choice, scores, stochastic

    @classmethod
    def greedy(cls, pairs: Pairs, scores: Floats) -> "Policy":
        return cls(pairs, pairs.first_best(np.where(np.isnan(scores), -np.inf, scores)), scores)

    @classmethod
    def mixed(cls, pairs: Pairs, weights: Floats) -> "Policy":
        return cls(pairs, pairs.first_best(weights), weights, stochastic=True)

    @classmethod
    def normalised(cls, pairs: Pairs, weights: Floats) -> "Policy":
        return cls.mixed(pairs, weights / reduce_pieces(np.add, weights, pairs.first, 1.0)[..., pairs.state])

    def _on(self, pairs: Pairs) -> "Policy":
        """As a policy over labels, which this one already is."""
        return self

    @property
    def states(self) -> NDArray[Any]:
        return self._pairs.states.values

    @property
    def actions(self) -> NDArray[Any]:
        return self._pairs.actions.values

    @functools.cached_property
    def _array(self) -> NDArray[Any]:
        if self._stochastic:
            return checks.read_only(self._pairs.to_grid(self.weights(), 0.0))
        return checks.read_only(np.where(self._choice < 0, np.int64(-1), self._pairs.action[self._choice]))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array, dtype)

    def __len__(self) -> int:
        return len(self._choice)

    def __getitem__(self, index: Any) -> Any:
        """One run's or step's policy or, with no such axis, the entry of the array."""
        if isinstance(index, str):
            raise TypeError(f"a policy is indexed by position; for a label, use policy.act({index!r})")
        if self._choice.ndim == 1 or not isinstance(index, int | np.integer):
            return self._array[index]
        scores = None if self._scores is None else self._scores[index]
        one = Policy(self._pairs, self._choice[index], scores, self._stochastic)
        one._fitted_to = self._fitted_to
        return one

    def __repr__(self) -> str:
        stack = f"{len(self)} rows of " if self._choice.ndim > 1 else ""
        return f"Policy({stack}{len(self.states):,} states, {len(self.actions):,} actions)"

    def _stacked(self, count: int) -> "Policy":
        choice, scores = (a if a is None else np.broadcast_to(a, (count, len(a))) for a in (self._choice, self._scores))
        return Policy(self._pairs, choice, scores, self._stochastic)  # type: ignore[arg-type]

    def _single(self) -> None:
        if self._choice.ndim > 1:
            raise ValueError(f"this policy has {len(self)} rows, for runs or steps; take one, as in policy[0]")

    def scores(self, state: Any) -> dict[Any, float]:
        """By label: the value of each action tried in a state or, for a stochastic policy, its probability."""
        self._single()
        pairs, position = self._pairs, self._pairs.states.find(as_label("state", state))
        if position < 0 or self._scores is None:
            return {}
        row = slice(*pairs.first[position : position + 2])
        scored = zip(pairs.actions.values[pairs.action[row]].tolist(), self._scores[row].tolist(), strict=True)
        return {action: score for action, score in scored if score == score}

    def weights(self) -> Floats:
        """The probability of each legal pair."""
        if self._stochastic and self._scores is not None:
            return checks.read_only(self._scores)
        weights = np.zeros((*self._choice.shape[:-1], len(self._pairs)))
        np.put_along_axis(weights, self._choice[..., ~self._pairs.terminal], 1.0, axis=-1)
        return weights

    def act(self, state: Any, legal: Any = None, fallback: Any = None) -> Label:
        """The action for a state, both by label. A stochastic policy gives its likeliest.

        `legal` narrows the choice to some labels, or to a mask. Where no action was tried, or the state is
        terminal or unknown, this returns `fallback`, or raises if there is none.
        """
        self._single()
        pairs, scores = self._pairs, self._scores
        allowed = None if legal is None else pairs.actions.selection("legal", legal)
        try:
            position = pairs.states.position("state", state)
            pair = self._choice[position]
            if pair < 0:
                raise ValueError(f"state {state!r} is terminal")
            if allowed is not None and not allowed[pairs.action[pair]]:
                row = np.arange(pairs.first[position], pairs.first[position + 1])
                row = row[allowed[pairs.action[row]]]
                if scores is None or np.isnan(scores[row]).all():
                    raise ValueError(f"in state {state!r}, no action in `legal` has a known value")
                row = row[~np.isnan(scores[row])]
                pair = row[scores[row].argmax()]
            if scores is not None and np.isnan(scores[pair]):
                raise ValueError(f"no action was tried in state {state!r}")
        except ValueError as error:
            if fallback is None:
                raise ValueError(f"{error}; pass fallback= to act there anyway") from None
            return fallback  # type: ignore[no-any-return]
        return pairs.actions[pairs.action[pair]]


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
