"""Exact scores of what was learned, under the learner's own objective."""

import functools
import hashlib

import numpy as np

from ..backends.arrays import Arrays
from ..backends.structures import Flags, Floats
from ..planning.reach import reachable
from ..planning.solution import Solution
from ..planning.verbs import evaluate, solve
from ..problems.mdp import MDP
from ..tables.policy import Policy
from .listed_store import ListedStore
from .method import Method
from .pair_store import PairStore


class Judge:
    """Remembers each policy that it has evaluated, since runs keep arriving at the same ones."""

    def __init__(self, mdp: MDP, method: Method, store: PairStore | ListedStore, backend: str) -> None:
        self._objective, self._store, self._mdp = method.objective, store, mdp
        self._options = {**method.objective, "backend": backend, "progress": False}
        self._known: dict[bytes, tuple[float, float]] = {}

    @property
    def optimum(self) -> Solution:
        key = solve, *self._objective.items()
        return self._mdp._remember(key, lambda: solve(self._mdp, **self._options))

    def _start_value(self, policy: Policy) -> tuple[float, float]:
        if (
            key := hashlib.blake2b((policy.weights() if policy._stochastic else policy._choice).tobytes()).digest()
        ) not in self._known:
            learned = evaluate(self._mdp, policy, **self._options)
            self._known[key] = learned.start_value, learned.error_bound
        return self._known[key]

    def start_values(self, arrays: Arrays, chosen: Flags) -> Floats:
        """For the chosen runs: the start values, and their error bounds. NaN for a run that diverged."""
        policies, diverged = self._store.policies(arrays), arrays["tallies"]["diverged"]
        runs = np.flatnonzero(chosen)
        return np.array([(np.nan, 0) if diverged[run] else self._start_value(policies[run]) for run in runs]).T

    def gaps(self, arrays: Arrays, chosen: Flags) -> Floats:
        """A difference within the error bounds is 0."""
        best, (values, bounds) = self.optimum, self.start_values(arrays, chosen)
        with np.errstate(invalid="ignore"):
            return np.where(values >= best.start_value - best.error_bound - bounds, 0.0, best.start_value - values)

    @functools.cached_property
    def _true_values(self) -> Floats:
        return evaluate(self._mdp, self._store.followed, **self._options).value

    @functools.cached_property
    def _visited(self) -> Flags:
        return reachable(self._mdp, self._store.followed) & ~self._mdp._at_rest

    def value_errors(self, arrays: Arrays, chosen: Flags) -> Floats:
        """The root mean square error of predicted values, over the states that the policy can act in."""
        errors = (self._store.value(arrays)[chosen] - self._true_values)[:, self._visited]
        with np.errstate(over="ignore", invalid="ignore"):
            root: Floats = np.sqrt(np.sum(errors**2, axis=1) / max(errors.shape[1], 1))
        return root

    def score(self, arrays: Arrays, chosen: Flags) -> Floats:
        return self.gaps(arrays, chosen) if self._store.followed is None else self.value_errors(arrays, chosen)
