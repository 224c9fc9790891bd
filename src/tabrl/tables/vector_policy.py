"""Policies over states that are vectors of numbers."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import backends, checks
from ..backends.structures import Floats, Ints
from .hashing import Index
from .labels import Label, Labels
from .pairs import Pairs
from .policy import Policy
from .spaces import StateSpace, as_vectors


def first_best(scores: Floats) -> Ints:
    """Along the last axis: the best of those tried, else the first legal, else -1. Untried is NaN, illegal -inf."""
    ranks = np.where(np.isnan(scores), np.finfo(scores.dtype).min, scores)
    best = ranks.argmax(-1)
    return np.where(np.take_along_axis(ranks, best[..., None], -1)[..., 0] > -np.inf, best, -1)


def softmax(preferences: Floats) -> Floats:
    """Along the last axis. An illegal action stays at -inf."""
    with np.errstate(invalid="ignore"):
        weights = np.exp(np.maximum(preferences - preferences.max(-1, keepdims=True), -500))
        weights[illegal := preferences == -np.inf] = 0
        return np.where(illegal, -np.inf, weights / weights.sum(-1, keepdims=True))


class VectorPolicy(Policy):
    """A policy that scores the actions of any state vector. A stochastic one's scores are its probabilities."""

    def __init__(self, space: StateSpace, actions: Labels, stochastic: bool) -> None:
        self._space, self._actions, self._stochastic = space, actions, stochastic

    def _scores_at(self, words: Ints) -> Floats:
        """Shaped (states, actions), with NaN for an action never tried and -inf for an illegal one."""
        raise NotImplementedError

    @property
    def actions(self) -> NDArray[Any]:
        return self._actions.values

    @property
    def _array(self) -> NDArray[Any]:
        raise TypeError("this policy has no list of states, and so no array; use act_batch")

    def __len__(self) -> int:
        return len(self._array)

    def __getitem__(self, index: Any) -> Any:
        return self._array[index]

    def __bool__(self) -> bool:
        return True

    def scores(self, state: Any) -> dict[Any, float]:
        row = self._scores_at(self._space.word("state", state))[0]
        return dict(zip(self.actions[np.isfinite(row)].tolist(), row[np.isfinite(row)].tolist(), strict=True))

    def act(self, state: Any, legal: Any = None, fallback: Any = None) -> Label:
        allowed = None if legal is None else self._actions.selection("legal", legal)
        return self._decide(self._space.word("state", state), allowed, fallback).item(0)  # type: ignore[no-any-return]

    def act_batch(self, states: Any, legal: Any = None, fallback: Any = None) -> NDArray[Any]:
        """`act` for each of `states`. `legal` is a mask with a row for each."""
        words = self._space.words("states", states)
        shape = (*words.shape[:-1], len(self._actions))
        if legal is not None and (legal := checks.flags("legal", legal)).shape not in (shape, shape[-1:]):
            raise ValueError(f"legal must be shaped {shape}, not {legal.shape}")
        allowed = None if legal is None else legal.reshape(-1, shape[-1])
        return self._decide(words.reshape(-1, self._space.size), allowed, fallback).reshape(shape[:-1])

    def _decide(self, words: Ints, allowed: Any, fallback: Any) -> NDArray[Any]:
        scores = self._scores_at(words)
        known = np.isfinite(scores) if allowed is None else np.isfinite(scores) & allowed
        actions: NDArray[Any] = self.actions[np.where(known, scores, -np.inf).argmax(-1)]
        if (lost := ~known.any(-1)).any():
            if fallback is None:
                raise ValueError(
                    f"no {'' if allowed is None else 'legal '}action was tried in "
                    f"{self._space.name(words[lost.argmax()])}; pass fallback= to act there anyway"
                )
            actions = actions if isinstance(fallback, int | np.integer) else actions.astype(object)
            actions[lost] = fallback
        return actions

    def _on(self, pairs: Pairs) -> Policy:
        """For a model whose labels are this policy's states and actions."""
        scores = self._scores_at(self._space.words("the model's states", as_vectors(pairs.states.values)))
        if ((columns := self._actions.find_all(pairs.actions)) < 0).any():
            raise ValueError(f"policy has no action {pairs.actions[columns.argmin()]!r}")
        by_pair = scores[pairs.state, columns[pairs.action]].astype(np.float64)
        if self._stochastic:
            return Policy.normalised(pairs, np.where(np.isfinite(by_pair), by_pair, 1.0 * np.isnan(by_pair)))
        return Policy.greedy(pairs, np.where(np.isfinite(by_pair), by_pair, np.nan))


class TablePolicy(VectorPolicy):
    """`scores` has a row for each state of the box, or of the index. Over a box it may have an axis of runs."""

    _scores: Floats

    def __init__(
        self, space: StateSpace, actions: Labels, scores: Floats, index: Index | None = None, stochastic: bool = False
    ) -> None:
        super().__init__(space, actions, stochastic)
        self._scores, self._index = scores, index

    def _scores_at(self, words: Ints) -> Floats:
        if self._scores.ndim > 2:
            raise ValueError(f"this policy has {len(self)} rows, for runs; take one, as in policy[0]")
        rows = self._index.find(backends.lightest(), words) if self._index else self._space.positions(words)
        scores = np.full((len(rows), len(self._actions)), np.nan)
        scores[rows >= 0] = self._scores[rows[rows >= 0]]
        return scores

    @property
    def states(self) -> NDArray[Any]:
        """A vector for each row, in the order of a flattened box or of the hashed table."""
        if self._index is None:
            return self._space.states_at(np.arange(self._space.n_states))
        return self._space.numbers(self._index.keys().astype(np.int64))  # type: ignore[no-any-return]

    @functools.cached_property
    def _array(self) -> NDArray[Any]:
        shape = (*self._scores.shape[:-2], *(self._space.shape if self._index is None else [-1]))  # type: ignore[misc]
        if self._stochastic:
            return checks.read_only(np.maximum(self._scores, 0).reshape(*shape, len(self._actions)))
        return checks.read_only(first_best(self._scores).reshape(shape))

    def __len__(self) -> int:
        return len(self._scores)

    def __getitem__(self, index: Any) -> Any:
        if self._scores.ndim > 2 and isinstance(index, int | np.integer):
            return TablePolicy(self._space, self._actions, self._scores[index], None, self._stochastic)
        if self._index:
            raise TypeError("a hashed policy has no positions; use policy.act(state)")
        return self._array[index]

    def __repr__(self) -> str:
        stack = f"{len(self)} rows of " if self._scores.ndim > 2 else ""
        return f"Policy({stack}{self._scores.shape[-2]:,} states, {len(self._actions):,} actions)"
