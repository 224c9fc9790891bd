"""Policies, by label for people and by position for arrays."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..backends.structures import Floats, Ints
from ..keeping import Saveable, Tabular
from .labels import Label, as_label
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
