"""Simulating a learner on a bandit problem."""

import functools
from typing import Any

import numpy as np

from ..backends import Kernels
from ..backends.arrays import widen
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..backends.structures import BETA_THOMPSON, LEDGER, LIN_UCB, MAX_BINS, Bandit, Flags, Floats, Pulls
from ..checks import Budget
from ..learning.training import FIRST_CALL_CELLS, Request, Trainable, Training
from . import memory
from .learners import Learner, refuse_for_beta, require_learner
from .results import BanditRun

NOTHING = np.zeros(0)
PLAIN = Bandit(0, 0.0, 0.0, 0, NOTHING, 0, NOTHING, NOTHING, 0, 0)


class Problem(Trainable):
    def __init__(self, means: Floats, spread: float = 0.0, **fields: Any) -> None:
        """Each run's means are `means` plus `spread` times standard normals."""
        self._means, self._spread, self._bandit = means, spread, PLAIN._replace(**fields)

    @property
    def arms(self) -> int:
        return len(self._means)

    @property
    def features(self) -> int:
        return self._bandit.features

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.arms:,} arms{f', {self.features:,} features' if self.features else ''})"

    def _begin(self, learner: Any, request: Request, kernels: Kernels) -> "BanditTraining":
        why = f"is for problems with states; a run on {self} starts afresh, and its curve is already exact"
        request.refuse(why, "table", "dtype", "features", "actors", "evaluate_every", "record")
        kind, bandit = require_learner(learner)._kind, self._bandit
        if kind >= LIN_UCB and not self.features:
            raise ValueError(f"{type(learner).__name__} needs contexts, and {self} has none")
        if kind == BETA_THOMPSON and not bandit.bernoulli:
            paid = bandit.rewards if bandit.rewards.size else self._means
            if bandit.noise or bandit.drift or bandit.linear or self._spread or paid.min() < 0 or paid.max() > 1:
                raise refuse_for_beta(f"{self} pays others")
        return BanditTraining(self, learner, request)


class BanditTraining(Training):
    problem: Problem

    def __init__(self, problem: Problem, learner: Learner, request: Request) -> None:
        self.problem, self.learner, self.request, runs = problem, learner, request, request.runs
        self.arrays = memory.allocate(learner, runs, problem.arms, problem.features)
        self.arrays |= {
            "tallies": np.zeros(runs, LEDGER),
            "means": np.tile(problem._means, (runs, 1)),
            "bins": np.zeros((runs, 0)),
        }

    def results(self, stacked: bool, backend: str) -> BanditRun:
        return BanditRun(self, stacked, backend)

    def extend(self, budget: Budget, in_all: bool = False) -> None:
        limits = self.tallies["steps"] * (not in_all) + budget.amount
        bins = 3 * min(int(limits.max()), MAX_BINS) * self.request.curve
        widen(self.arrays, "bins", bins, f"keeping {len(self):,} curves, which curve=False would not,")
        self.tallies["step_limit"] = limits

    def unfinished(self) -> Flags:
        left: Flags = self.tallies["steps"] < self.tallies["step_limit"]
        return left

    def advance(self, kernels: Kernels, crew: Crew, bar: Bar) -> None:
        problem, arrays, done = self.problem, self.arrays, self.tallies["steps"]
        pulls = Pulls(
            self.tallies, arrays["means"].reshape(-1), arrays["bins"].reshape(-1), arrays["bins"].shape[1] // 3
        )
        arguments = self.learner._strategy(), memory.arms_of(arrays, problem.features), pulls
        quantum = memory.pulls_per_call(problem.arms, problem.features)
        before = done.sum(dtype=float)
        if (work := max(self.tallies["step_limit"].sum(dtype=float) - before, 1)) <= quantum:
            crew.threads = 1
        if not self.started:
            arrays["means"][:] = problem._means
            size = FIRST_CALL_CELLS // (problem.arms + 50)
            crew.spread(
                kernels.start_bandits,
                *arguments,
                problem._spread,
                np.uint64(self.request.seed),
                self.request.first_run,
                count=len(self),
                size=size,
            )
            self.started = True
        call = functools.partial(kernels.advance_bandits, problem._bandit, *arguments)
        crew.drive(call, len(self), quantum, lambda: bar.show(lambda: (done.sum() - before) / work))
