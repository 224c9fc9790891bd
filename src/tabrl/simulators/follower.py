"""Following a policy in Python, where an environment cannot be compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .base import VectorProblem
from .policies import as_vector_policy, is_rule, is_uniform


class Follower:
    """Any form of policy as a Python function of an observation and a mask, for live environments."""

    def __init__(self, problem: VectorProblem, policy: Any, fallback: Any, uniform: Callable[[], float]) -> None:
        self.problem, self._uniform, self.untried, self._table = problem, uniform, 0, None
        if not is_rule(policy):
            self._table, policy = as_vector_policy(problem, policy), fallback
        self._otherwise: Callable[[Any], Any] | Any = policy

    def __call__(self, observation: Any, mask: Any = None) -> int:
        actions, otherwise = self.problem._actions, self._otherwise
        legal = np.ones(len(actions), bool) if mask is None else np.asarray(mask, bool)
        if self._table is not None:
            scores = self._table._scores_at(self._table._space.word("observation", observation))[0]
            if (known := legal & (scores > 0 if self._table._stochastic else np.isfinite(scores))).any():
                return (
                    self._draw(np.where(known, scores, 0))
                    if self._table._stochastic
                    else actions.values.item(np.where(known, scores, -np.inf).argmax())
                )
            self.untried += 1
        if otherwise is None or is_uniform(otherwise):
            return self._draw(legal) if otherwise else actions.values.item(legal.argmax())
        action = otherwise(observation) if callable(otherwise) else otherwise
        if not legal[position := actions.position(f"the action for {observation!r}", action)]:
            raise ValueError(f"the policy chose {action!r}, which is not legal at {observation!r}")
        return int(actions.values[position])

    def _draw(self, weights: Any) -> int:
        passed = np.cumsum(weights)
        return int(self.problem._actions.values[np.searchsorted(passed, self._uniform() * passed[-1], "right")])
