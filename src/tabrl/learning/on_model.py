"""Training on a model, whose exact answers score it."""

import functools
from typing import Any

import numpy as np

from .. import backends
from ..backends import Kernels
from ..backends.arrays import widen
from ..backends.crew import Crew
from ..backends.structures import Model
from ..checks import Budget
from ..planning.reach import endless_state
from ..problems.mdp import MDP
from ..problems.sampling import build_model
from ..tables.pairs import piece_of
from .learners import Learner
from .linear_store import setting_of
from .listed_store import ListedStore
from .looping import Looping
from .method import NEEDS_POSITIVE, Method
from .pair_store import PairStore
from .results import ValueRun
from .scores import Judge
from .stepping import NO_LIMIT
from .training import Request

MAX_EVALUATIONS = 100_000
TERMINATES = "average=True needs a problem that never terminates: once it has, any policy gains 0"


def _check(mdp: MDP, method: Method) -> None:
    if method.eta and mdp._terminates:
        raise ValueError(TERMINATES)
    if method.monte_carlo and mdp.time_limit is None and not mdp._terminates:
        raise ValueError(
            "Monte Carlo learns when an episode ends, and here one cannot end: give the problem a time_limit"
        )
    first, _, _, reward, _ = mdp._transitions
    if method.proportional and not method.eta and reward.min() < 0:
        raise ValueError(
            f"{NEEDS_POSITIVE}, but {mdp._pairs.name(piece_of(first, reward.argmin()))} can pay {reward.min()}"
        )


class ModelTraining(Looping):
    problem: MDP
    store: PairStore | ListedStore

    def __init__(self, mdp: MDP, learner: Learner, request: Request) -> None:
        _check(mdp, method := learner._method_for(setting_of(request.features, mdp._terminates)))
        store = PairStore if request.features is None else ListedStore
        super().__init__(mdp, learner, method, store(mdp, method, learner.initial, request), request)
        self._judge: Judge | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_judge": None}

    def judge(self, backend: str) -> Judge:
        self._judge = self._judge or Judge(self.problem, self.method, self.store, backend)
        return self._judge

    def results(self, stacked: bool, backend: str) -> "ModelRun":
        return ModelRun(self, stacked, backend)

    def environment(self, kernels: Kernels, crew: Crew) -> Model:
        mdp, anywhere = self.problem, self.method.exploring_starts
        return mdp._remember((Model, anywhere), lambda: build_model(mdp, anywhere, kernels, crew))

    def check_budget(self, budget: Budget) -> None:
        mdp, anywhere = self.problem, self.method.exploring_starts
        every, followed = self.request.evaluate_every, self.store.followed
        if every and budget.unit == self.request.unit and budget.amount // every > MAX_EVALUATIONS:
            raise ValueError(f"evaluate_every={every} would evaluate each run more than {MAX_EVALUATIONS:,} times")
        if budget.unit == "step" or mdp.time_limit is not None:
            return
        if followed is None:
            state = mdp._remember((endless_state, anywhere), lambda: endless_state(mdp, None, anywhere))
        else:
            state = endless_state(mdp, followed, anywhere)
        if state is not None:
            raise ValueError(
                f"episodes={budget.amount} might never be reached: an episode that comes to state {state!r} cannot end"
                f"{'' if followed is None else ' under this policy'}. Give steps=, or give the problem a time_limit"
            )

    def pause(self, kernels: Kernels) -> Any:
        """Scores the runs that stand at a mark for the first time."""
        arrays, every = self.arrays, self.request.evaluate_every
        if every is None:
            return NO_LIMIT
        passed = self.tallies[f"{self.request.unit}s"] // every
        if (due := passed > arrays["scored"]).any():
            if passed.max() > arrays["scores"].shape[1]:
                widen(arrays, "scores", 2 * int(passed.max()), "keeping the evaluations")
            arrays["scores"][due, passed[due] - 1] = self.judge(backends.name_of(kernels)).score(arrays, due)
            arrays["scored"][due] = passed[due]
        return (passed + 1) * every


class ModelRun(ValueRun):
    _training: ModelTraining

    @property
    def _judge(self) -> Judge:
        return self._training.judge(self.backend)

    @property
    def _all(self) -> tuple[Any, Any]:
        return self._training.arrays, np.ones(len(self._training), bool)

    @functools.cached_property
    def start_value(self) -> Any:
        """The policy's exact value from the start; NaN for a run that diverged."""
        return self._each(self._judge.start_values(*self._all)[0])

    @functools.cached_property
    def optimality_gap(self) -> Any:
        """The optimal start value minus the policy's, computed on first use."""
        return self._each(self._judge.gaps(*self._all))

    @functools.cached_property
    def value_error(self) -> Any:
        """For prediction, the root mean square error of `value` over the states that the policy can act in."""
        return self._each(self._judge.value_errors(*self._all)) if self._predicts else None
