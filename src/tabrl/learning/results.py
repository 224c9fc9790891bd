"""The results of learning the values of states and actions."""

import dataclasses
import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from ..approximation.prediction import Prediction
from .curve import Curve, read_curve
from .linear_store import LinearStore
from .record import Record, read_record
from .run import Run

if TYPE_CHECKING:
    from .stepping import Stepping


class ValueRun(Run):
    _training: "Stepping"

    @property
    def gain(self) -> Any:
        """The learned reward for each step, with `average=True`."""
        return self._each(self._training.tallies["gain"].copy()) if self._training.method.eta else None

    @property
    def _predicts(self) -> bool:
        return self._training.method.policy is not None

    @functools.cached_property
    def q(self) -> Any:
        """Action values shaped (states, actions), with -inf for illegal actions. None for prediction."""
        return None if self._predicts or self._training.method.gradient else self._by_pair

    @functools.cached_property
    def _by_pair(self) -> Any:
        return self._each(self._training.store.q(self._training.arrays))

    @property
    def preferences(self) -> Any:
        """A policy gradient's, shaped like `q`."""
        return self._by_pair if self._training.method.gradient else None

    @property
    def weights(self) -> Any:
        """With features: by feature and action, or for prediction by feature."""
        store = self._training.store
        return self._each(store.weights(self._training.arrays)) if isinstance(store, LinearStore) else None

    def predict(self, states: Any, legal: Any = None) -> Prediction:
        """With features: the `value`, `q` and greedy `action` of any states. `legal` has a row for each."""
        if not isinstance(store := self._training.store, LinearStore):
            raise TypeError("predict is for a run with features=; a table has lookup and greedy")
        results = store.predict(self._training.arrays, states, legal)
        return Prediction._make(part if self._stacked or part is None else part[0] for part in results)

    @functools.cached_property
    def visits(self) -> Any:
        """How often each pair was taken or, for prediction, each state left."""
        return self._each(self._training.store.visits(self._training.arrays))

    @functools.cached_property
    def table(self) -> Any:
        """By pair; by state for prediction; in the order of `problem.afterstates` for `Afterstates`."""
        return self._training.store.table(self._training.arrays, self._each, self.backend)

    @functools.cached_property
    def policy(self) -> Any:
        """The first best action among those tried in each state or, for prediction, the policy followed."""
        policies = self._training.store.policies(self._training.arrays)
        policy = policies if self._stacked else policies[0]
        if (fitted_to := getattr(self.problem, "_fitted_to", None)) is not None and not self._predicts:
            policy._fitted_to = fitted_to
        return policy

    @functools.cached_property
    def value(self) -> Any:
        """The learned value of following the policy from each state, and 0 where nothing more can happen."""
        if self._training.method.gradient and not self._training.method.critic_alpha:
            return None
        return self._each(self._training.store.value(self._training.arrays))

    @functools.cached_property
    def curve(self) -> Curve | None:
        tallies, arrays, request = self._training.tallies, self._training.arrays, self._training.request
        if not request.curve:
            return None
        reached = int(tallies[f"{request.unit}s"].max())
        curve = read_curve(arrays["bins"], tallies["shift"], reached, request.unit, self._stacked)
        if request.evaluate_every is None:
            return curve
        marks = np.arange(1, arrays["scored"].max() + 1)
        scores = self._each(np.where(marks <= arrays["scored"][:, None], arrays["scores"][:, : len(marks)], np.nan))
        named = {"value_error" if self._predicts else "optimality_gap": scores}
        return dataclasses.replace(curve, evaluated_at=marks * request.evaluate_every, **named)

    @functools.cached_property
    def record(self) -> Record | None:
        training = self._training
        if not training.request.record:
            return None
        return read_record(training.arrays["record"], training.tallies["steps"], training.store.split, self._stacked)
