"""A policy whose scores are linear in the features of a state."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.structures import Floats, Ints
from ..tables.labels import Labels
from ..tables.spaces import StateSpace
from ..tables.vector_policy import VectorPolicy, softmax
from .features import Basis


def weighted(features: Basis, space: StateSpace, words: Ints, weights: Floats) -> Floats:
    """The features of each state, times `weights` shaped (features, columns)."""
    sums = np.empty((len(words), weights.shape[1]))
    block = max(2**20 // (features.coder(space).length * weights.shape[1]), 1)
    for first in range(0, len(words), block):
        active, amounts = features.terms(space, words[first : first + block])
        sums[first : first + block] = np.einsum("st,stc->sc", amounts, weights[active])
    return sums


class LinearPolicy(VectorPolicy):
    """Greedy, or a softmax. Where actions can be illegal, `rules` is the simulator that says which, if there is one."""

    def __init__(
        self,
        space: StateSpace,
        actions: Labels,
        features: Basis,
        weights: Floats,
        stochastic: bool,
        masked: bool,
        rules: Any = None,
    ) -> None:
        super().__init__(space, actions, stochastic)
        self.features, self.weights_by_feature, self._masked, self._rules = features, weights, masked, rules

    def _scores_at(self, words: Ints) -> Floats:
        scores = weighted(self.features, self._space, words, self.weights_by_feature)
        if self._rules is not None:
            scores[~self._rules._engine.legal_at(words)] = -np.inf
        return softmax(scores) if self._stochastic else scores

    def _decide(self, words: Ints, allowed: Any, fallback: Any) -> NDArray[Any]:
        if self._masked and self._rules is None and allowed is None:
            raise ValueError(
                "this policy was learned where some actions are illegal, and cannot tell which: pass legal="
            )
        return super()._decide(words, allowed, fallback)

    def _guide(self, masked: bool) -> Any:
        from .guide import LinearGuide

        return LinearGuide(self, masked)

    def __repr__(self) -> str:
        return f"Policy({self.features}, {len(self._actions):,} actions)"
