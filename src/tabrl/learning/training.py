"""A training: what it is of, where it stands, and the calls that advance it."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..backends import Kernels
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..backends.structures import (
    EPISODE,
    MAX_BINS,
    RANKED,
    STEP,
    Curves,
    Extras,
    Flags,
    Floats,
    Model,
    Rule,
    Runs,
    Table,
)
from ..problems.mdp import MDP
from ..problems.sampling import build_model
from ..tables.policy import Policy
from . import memory
from .budgets import UNITS, Budget, read_budget
from .learners import Learner
from .method import Layout, Method
from .record import MAX_RECORD

MAX_EVALUATIONS = 100_000
NO_LIMIT = 2**63 - 1
FIRST_CALL_CELLS = 2**20  # this many cells take a few milliseconds to read


@dataclass
class Training:
    problem: MDP
    learner: Learner
    method: Method
    layout: Layout
    seed: int
    unit: str  # of the first budget, and so of the curve
    curve: bool
    evaluate_every: int | None
    blank: float  # what a cell holds until it is tried
    known: Flags | None  # the cells for which the starting table had values
    arrays: memory.Arrays
    started: bool = False

    def __len__(self) -> int:
        return len(self.tallies)

    @property
    def tallies(self) -> NDArray[Any]:
        return self.arrays["tallies"]

    @property
    def actors(self) -> int:
        return int(self.arrays["lanes"].shape[1])

    def copy(self, runs: slice = slice(None)) -> Self:
        known = self.known[runs] if self.known is not None and self.known.ndim > 1 else self.known
        return dataclasses.replace(self, arrays=memory.copied(self.arrays, runs), known=known)

    def tried(self) -> Flags:
        """By cell."""
        tried: Flags = self.arrays.get("updates", self.arrays["visits"]) > 0
        return tried if self.known is None else tried | self.known

    def policies(self) -> Policy:
        if self.layout.followed is not None:
            return self.layout.followed._stacked(len(self))
        return Policy.greedy(
            self.problem._pairs, self.layout.by_pair(np.where(self.tried(), self.arrays["values"], np.nan))
        )

    def _bind(self, kernels: Kernels, crew: Crew) -> tuple[Model, Rule, Table, Runs, Extras | None]:
        mdp, pairs, anywhere = self.problem, self.problem._pairs, self.method.exploring_starts
        model = mdp._remember((Model, anywhere), lambda: build_model(mdp, anywhere, kernels, crew))
        values, visits, leaders, bins, lanes = (
            self.arrays[name].reshape(-1) for name in ("values", "visits", "leaders", "bins", "lanes")
        )
        table = Table(pairs.rows, values, visits, leaders, len(pairs.states), len(pairs), self.layout.n_cells)
        curves = Curves(bins, self.arrays["bins"].shape[1] // 2, STEP if self.unit == "step" else EPISODE)
        widest = pairs.widest + 8  # so that two runs' scratch shares no cache line
        runs = Runs(self.tallies, lanes, self.actors, np.empty(2 * len(self) * widest), widest, curves)
        return model, self.method.rule, table, runs, memory.extras_of(self.arrays, self.method, self.layout)

    def _start(self, kernels: Kernels, crew: Crew) -> None:
        arguments, rows = self._bind(kernels, crew), FIRST_CALL_CELLS // self.problem._pairs.widest
        if self.layout.store == RANKED:
            crew.spread(kernels.rank_rows, arguments[2], count=len(self) * self.problem.n_states, size=rows)
        crew.spread(kernels.start_td, *arguments, np.uint64(self.seed), count=len(self), size=rows // self.actors)
        self.started = True

    def budget(self, steps: int | None, episodes: int | None) -> Budget:
        return read_budget(self.problem, self.method, self.layout, steps, episodes)

    def extend(self, budget: Budget) -> None:
        """Sets each run's goal so many steps or episodes on from where it is."""
        steps = int(self.tallies["steps"].max()) + budget.amount  # at least
        if "record" in self.arrays and self.arrays["record"].size and steps * len(self) > MAX_RECORD:
            raise ValueError(f"record=True keeps at most {MAX_RECORD:,} steps in all, not {steps * len(self):,}")
        if self.evaluate_every and budget.unit == self.unit and budget.amount // self.evaluate_every > MAX_EVALUATIONS:
            raise ValueError(
                f"evaluate_every={self.evaluate_every} would evaluate each run more than {MAX_EVALUATIONS:,} times"
            )
        if self.curve:
            # An episode takes at least a step, so steps bound episodes, but nothing bounds steps.
            furthest = int(self.tallies[f"{self.unit}s"].max()) + budget.amount
            bins = MAX_BINS if (self.unit, budget.unit) == ("step", "episode") else min(furthest, MAX_BINS)
            memory.widen(self.arrays, "bins", 2 * bins, f"keeping {len(self):,} curves, which curve=False would not,")
        goals = np.full((len(self), 2), NO_LIMIT)
        goals[:, UNITS.index(budget.unit)] = self.tallies[f"{budget.unit}s"] + budget.amount
        self.arrays["goals"] = goals

    def unfinished(self) -> Flags:
        steps, episodes = self.arrays["goals"].T
        left: Flags = (self.tallies["steps"] < steps) & (self.tallies["episodes"] < episodes)
        left &= self.tallies["diverged"] == 0
        return left

    def advance(self, kernels: Kernels, crew: Crew, bar: Bar, score: Callable[[Flags], Floats]) -> None:
        """Takes every run to its goal, pausing for lists to grow and for `score` to evaluate some runs."""
        if not self.started:  # starting again after Ctrl-C does no harm
            self._start(kernels, crew)
        tallies, goals = self.tallies, self.arrays["goals"]
        by_steps = bool(goals[0, 1] == NO_LIMIT)
        done = tallies["steps" if by_steps else "episodes"]
        before = done.sum(dtype=float)
        work = max(goals[:, 1 - by_steps].sum(dtype=float) - before, 1)
        cost = max(self.problem._pairs.widest, 8) * (1 + self.method.planning_steps + 16 * bool(self.method.lam))
        quantum = FIRST_CALL_CELLS // cost + 1
        if by_steps and work <= quantum:  # over before a thread could start
            crew.threads = 1
        while True:
            marks = self._evaluate(score)
            if tallies["full"].any():
                memory.make_room(self.arrays, self.method)
            if not (going := self.unfinished()).any():
                return
            tallies["step_limit"], tallies["episode_limit"] = goals.T
            np.minimum(tallies[f"{self.unit}_limit"], marks, out=tallies[f"{self.unit}_limit"])
            tallies["step_limit"][~going] = 0
            call = functools.partial(kernels.advance_td, *self._bind(kernels, crew))
            crew.drive(call, len(self), quantum, lambda: bar.show(lambda: (done.sum() - before) / work))

    def _evaluate(self, score: Callable[[Flags], Floats]) -> Any:
        """Scores the runs that stand at a mark for the first time, and returns each run's next mark."""
        if self.evaluate_every is None:
            return NO_LIMIT
        passed = self.tallies[f"{self.unit}s"] // self.evaluate_every
        if (due := passed > self.arrays["scored"]).any():
            if passed.max() > self.arrays["scores"].shape[1]:
                memory.widen(self.arrays, "scores", 2 * int(passed.max()), "keeping the evaluations")
            self.arrays["scores"][due, passed[due] - 1] = score(due)
            self.arrays["scored"][due] = passed[due]
        return (passed + 1) * self.evaluate_every
