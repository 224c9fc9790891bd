"""What every training of values has in common, whatever the problem and the store."""

import abc
import copy
import functools
from typing import Any

import numpy as np

from .. import checks
from ..backends import Kernels
from ..backends.arrays import Arrays, Shapes, allocate, widen
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..backends.structures import EPISODE, MAX_BINS, STEP, TALLY, Curves, Extras, Flags, Ints, Rule, Runs
from ..checks import Budget
from . import memory
from .learners import Learner
from .linear_store import why_features_diverge
from .method import Method
from .results import ValueRun
from .stores import Store
from .training import FIRST_CALL_CELLS, Request, Training

UNITS = "step", "episode"
NO_LIMIT = 2**63 - 1
LARGE_TABLE = 2**18  # pairs; above this one trajectory would spend its time waiting for memory
MANY_ACTORS = 64
MAX_ACTORS = 2**16


class Stepping(Training):
    step_cost = 8  # the least that a step is taken to cost, in cells read

    def __init__(self, problem: Any, learner: Learner, method: Method, store: Store, request: Request) -> None:
        self.problem, self.learner, self.method, self.store = problem, learner, method, store
        many = request.features is None and method.one_step and request.unit == "step" and store.size > LARGE_TABLE
        default = MANY_ACTORS if many else 1
        self.actors = checks.integer("actors", default if request.actors is None else request.actors, 1, MAX_ACTORS)
        self.request = request._replace(table=None, dtype=store.dtype, actors=self.actors)

    def shapes(self) -> Shapes:
        return memory.shapes_of(self.method, self.store, self.actors, self.request.record)

    def allocated(self, table: Any, kernels: Kernels) -> "Stepping":
        runs, rule = self.request.runs, self.method.rule
        what = f"training {runs:,} run(s) of {self.store.n_cells:,} values and {self.actors:,} actor(s)"
        self.arrays = allocate(what, runs, self.shapes())
        self.method.check_strengths(self.store.fill(self.arrays, table, kernels))
        self.tallies["alpha"], self.tallies["exploration"] = rule.alpha.start, rule.explorer.rate.start
        return self

    @property
    def diverged(self) -> Flags:
        diverged: Flags = self.tallies["diverged"] != 0
        return diverged

    @property
    def filled(self) -> Arrays:
        return self.store.filled(self.arrays)

    def limit_memory(self, limit: int) -> None:
        if not hasattr(self.store, "limit"):
            super().limit_memory(limit)
        self.store = copy.copy(self.store)  # the run that this one was copied from keeps its own
        vars(self.store)["limit"] = limit

    def why_diverged(self) -> str:
        return super().why_diverged() if self.request.features is None else why_features_diverge(self.method)

    def results(self, stacked: bool, backend: str) -> ValueRun:
        return ValueRun(self, stacked, backend)

    def lower(self) -> tuple[Rule, Any, Runs, Extras | None]:
        bins, widest = self.arrays["bins"], self.store.widest + 8  # so that two runs' scratch shares no cache line
        curves = Curves(bins.reshape(-1), bins.shape[1] // 2, STEP if self.request.unit == "step" else EPISODE)
        scratch = np.empty(2 * len(self) * widest), np.zeros(len(self) * widest, np.int64), widest
        runs = Runs(
            self.tallies, self.arrays["lanes"].reshape(-1), self.actors, self.request.first_run, *scratch, curves
        )
        extras = memory.extras_of(self.arrays, self.method, self.store)
        return self.method.rule, self.store.lower(self.arrays), runs, extras

    def make_room(self, kernels: Kernels, coming: Ints) -> None:
        """`coming` are the states that runs are waiting to enter."""
        memory.make_room(self.arrays, self.method, self.store)
        self.store.make_room(self.arrays, kernels, coming)
        self.tallies["full"] = 0

    def extend(self, budget: Budget, in_all: bool = False) -> None:
        unit, base = self.request.unit, np.zeros(1, TALLY) if in_all else self.tallies
        if self.request.record:
            memory.check_record(self.arrays, int(base["steps"].max()) + budget.amount)
        if self.request.curve:
            # An episode takes at least a step, so steps bound episodes, but nothing bounds steps.
            furthest = int(base[f"{unit}s"].max()) + budget.amount
            bins = MAX_BINS if (unit, budget.unit) == ("step", "episode") else min(furthest, MAX_BINS)
            widen(self.arrays, "bins", 2 * bins, f"keeping {len(self):,} curves, which curve=False would not,")
        goals = np.full((len(self), 2), NO_LIMIT)
        goals[:, UNITS.index(budget.unit)] = base[f"{budget.unit}s"] + budget.amount
        self.arrays["goals"] = goals

    def unfinished(self) -> Flags:
        steps, episodes = self.arrays["goals"].T
        left: Flags = (self.tallies["steps"] < steps) & (self.tallies["episodes"] < episodes) & ~self.diverged
        return left

    @property
    def by_steps(self) -> bool:
        return bool(self.arrays["goals"][0, 1] == NO_LIMIT)

    def measure(self) -> tuple[float, Any]:
        """The work that is left, and a function that gives the share of it that is done."""
        done = self.tallies["steps" if self.by_steps else "episodes"]
        before = done.sum(dtype=float)
        work = max(self.arrays["goals"][:, 1 - self.by_steps].sum(dtype=float) - before, 1)
        return work, lambda: (done.sum() - before) / work


class Looping(Stepping):
    """A training whose kernel takes the steps itself, in a model or a simulator."""

    @abc.abstractmethod
    def environment(self, kernels: Kernels, crew: Crew) -> Any: ...

    def unblock(self, kernels: Kernels) -> None:
        self.make_room(kernels, np.zeros(0, np.int64))

    def pause(self, kernels: Kernels) -> Any:
        """Called whenever every run has stopped. Returns where each is to stop next, in units of the curve."""
        return NO_LIMIT

    def guarded(self, kernel: Any) -> Any:
        return kernel

    def watch(self) -> None:
        """Called after each call of the kernel."""

    def start(self, kernels: Kernels, crew: Crew) -> None:
        self.store.start(self.arrays, kernels, crew)
        size, seed = (
            FIRST_CALL_CELLS // (self.step_cost + self.store.widest) // self.actors,
            np.uint64(self.request.seed),
        )
        while not self.started:
            crew.spread(
                self.guarded(kernels.start_td),
                self.environment(kernels, crew),
                *self.lower(),
                seed,
                count=len(self),
                size=size,
            )
            if self.tallies["full"].any():
                self.unblock(kernels)
            else:
                self.started = True

    def advance(self, kernels: Kernels, crew: Crew, bar: Bar) -> None:
        if not self.started:  # starting again after Ctrl-C does no harm
            self.start(kernels, crew)
        tallies, method, limit = self.tallies, self.method, f"{self.request.unit}_limit"
        cost = (
            max(self.store.widest, self.step_cost)
            * (1 + method.planning_steps + 16 * bool(method.lam))
            * self.store.most_terms
        )
        quantum, (work, share_done) = FIRST_CALL_CELLS // cost + 1, self.measure()
        if self.by_steps and work <= quantum:  # over before a thread could start
            crew.threads = 1

        def after_call() -> None:
            self.watch()
            bar.show(share_done)

        while True:
            marks = self.pause(kernels)
            if not (going := self.unfinished()).any():
                return
            if tallies["full"].any():
                self.unblock(kernels)
            tallies["step_limit"], tallies["episode_limit"] = self.arrays["goals"].T
            np.minimum(tallies[limit], marks, out=tallies[limit])
            tallies["step_limit"][~going] = 0
            call = functools.partial(self.guarded(kernels.advance_td), self.environment(kernels, crew), *self.lower())
            crew.drive(call, len(self), quantum, after_call)
