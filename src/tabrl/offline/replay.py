"""Q-learning on a log: episodes of one step, from any state of the log's model, are its rows drawn at random."""

import dataclasses
from typing import Any

from .. import checks
from ..backends import Kernels
from ..learning.explorers import EpsilonGreedy
from ..learning.learners import QLearning
from ..learning.on_model import ModelTraining
from ..learning.results import ValueRun
from ..learning.training import Request, Training
from .log import Log
from .model import frequencies, learnable


class ReplayTraining(ModelTraining):
    """Has no exact scores: on the log's own model they would pass its noise off as the truth."""

    def check_budget(self, budget: checks.Budget) -> None:
        if budget.unit == "episode":
            raise ValueError("a log is replayed a row at a time, so its budget is steps=, not episodes=")

    def results(self, stacked: bool, backend: str) -> Any:
        return ValueRun(self, stacked, backend)


def begin_replay(log: Log, learner: Any, request: Request, kernels: Kernels) -> Training:
    if type(learner) is not QLearning or learner.lam:
        raise ValueError(
            f"a log replays through one-step QLearning, whose target needs neither the next action nor the order of "
            f"the rows, and not through {learner!r:.200}. Train that on MDP.from_log(log), or for a bandit's learner "
            "use bandits.Agent.from_log"
        )
    request.refuse("needs the true model, and a log has none; use evaluate_off_policy", "evaluate_every")
    used = learnable(log, "give its value with train(MDP.from_log(log, dead_end=...), ...)")
    mdp = frequencies(log, log._listed, used, start=None, time_limit=1)
    uniform = dataclasses.replace(learner, explore=EpsilonGreedy(1.0))
    return ReplayTraining(mdp, uniform, request._replace(curve=False)).allocated(request.table, kernels)
