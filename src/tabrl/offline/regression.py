"""Values held by regressors with scikit-learn's interface, one for each action."""

import copy
import functools
from typing import Any

import numpy as np

from .. import checks
from ..approximation.prediction import Prediction, greedy
from ..backends.structures import Flags, Floats, Ints
from ..errors import DivergenceError
from ..tables.labels import Labels
from ..tables.pairs import Pairs, offsets
from ..tables.policy import Policy
from ..tables.vector_policy import VectorPolicy
from .inputs import Inputs

MARGIN = 100


def horizon_of(gamma: float, steps: float) -> float:
    """How many rewards a return of at most `steps` can add up to."""
    return min(1 / max(1 - gamma, 1e-18), steps)


class Fit:
    """What a regressor learned. `changes` has the largest change of a target in each iteration."""

    def __init__(self, inputs: Inputs, actions: Labels | None, regressor: Any, method: str, seed: int = 0) -> None:
        if isinstance(regressor, type) or not (hasattr(regressor, method) and hasattr(regressor, "predict")):
            raise TypeError(f"regressor must be an object with {method} and predict, not {regressor!r}")
        self._inputs, self._actions, self._blank = inputs, actions, copy.deepcopy(regressor)
        if getattr(self._blank, "random_state", 0) is None:  # which would mean NumPy's global stream
            self._blank.random_state = checks.derived_seed(seed)
        self.regressors: list[Any] = [None] * (len(actions) if actions else 1)  # None for an action never tried
        self.changes: list[float] = []
        self._allowed: Flags | None = None  # by state and action, where states are labels
        self._fitted_to: Any = None

    def _learn(self, rows: Any, actions: Ints, targets: Floats, method: str = "fit") -> None:
        for action in np.unique(actions):
            if method == "fit" or self.regressors[action] is None:
                self.regressors[action] = copy.deepcopy(self._blank)
            chosen = np.flatnonzero(actions == action)
            getattr(self.regressors[action], method)(rows[chosen], targets[chosen])

    def _scores(self, rows: Any) -> Floats:
        """By row and action, with NaN for an action never tried."""
        scores = np.full((rows.shape[0], len(self.regressors)), np.nan)
        for action, regressor in enumerate(self.regressors):
            if regressor is not None and len(scores):
                scores[:, action] = np.ravel(regressor.predict(rows))
                if not np.isfinite(scores[:, action]).all():
                    raise DivergenceError("the regressor's predictions stopped being finite; scale its inputs", self)
        return scores

    def _check(self, values: Floats, reward: float, horizon: float) -> None:
        if (largest := np.abs(values).max(initial=0)) > MARGIN * max(reward * horizon, 1):
            raise DivergenceError(
                f"values reached {largest:.3g}, far beyond what rewards of {reward:.3g} allow. A regressor that "
                "extrapolates can feed its own errors back; trees and nearest neighbours cannot",
                self,
            )

    def predict(self, states: Any, legal: Any = None) -> Prediction:
        """The `value`, `q` and greedy `action` of some states. `legal` is a mask with a row for each."""
        scores = self._scores(self._inputs(read := self._inputs.read(states)))
        if self._actions is None:
            return Prediction(scores[:, 0], None, None)
        tried = ~np.isnan(scores) if self._allowed is None else ~np.isnan(scores) & self._allowed[read]
        return greedy(scores, self._actions.values, tried, legal)

    @property
    def states(self) -> Any:
        """The labels that `value` and `q` go by; None, as they are, where states are vectors."""
        return None if self._inputs.labels is None else self._inputs.labels.values

    @property
    def value(self) -> Any:
        return None if self.states is None else self.predict(self.states).value

    @property
    def q(self) -> Any:
        return None if self.states is None else self.predict(self.states).q

    @functools.cached_property
    def policy(self) -> Policy | None:
        """Greedy among the actions that were tried."""
        if self._actions is None:
            return None
        if (states := self._inputs.labels) is None:
            policy: Policy = RegressionPolicy(self, self._actions)
        else:
            allowed = np.isfinite(q := self.q)
            pairs = Pairs(states, self._actions, offsets(allowed.sum(axis=1)), np.nonzero(allowed)[1].astype(np.int32))
            policy = Policy.greedy(pairs, q[allowed])
        policy._fitted_to = self._fitted_to
        return policy

    def __repr__(self) -> str:
        return f"Fit({type(self._blank).__name__}{f', {len(self.changes)} iterations' * bool(self.changes)})"


class RegressionPolicy(VectorPolicy):
    def __init__(self, fit: Fit, actions: Labels) -> None:
        super().__init__(fit._inputs.space, actions, False)
        self._fit = fit

    def _scores_at(self, words: Ints) -> Floats:
        if not len(words):
            return np.zeros((0, len(self._actions)))
        return self._fit._scores(self._fit._inputs(self._space.numbers(words)))

    def __repr__(self) -> str:
        return f"Policy({self._fit}, {len(self._actions):,} actions)"
