"""What every training of values has in common, whatever the problem and the store."""

import copy
from typing import Any

import numpy as np

from .. import checks
from ..backends import Kernels
from ..backends.arrays import Arrays, Shapes, allocate, widen
from ..backends.structures import EPISODE, MAX_BINS, STEP, TALLY, Curves, Extras, Flags, Ints, Rule, Runs
from ..checks import Budget
from . import memory
from .learners import Learner
from .linear_store import why_features_diverge
from .method import Method
from .results import ValueRun
from .stores import Store
from .training import Request, Training

UNITS = "step", "episode"
NO_LIMIT = 2**63 - 1
LARGE_TABLE = 2**18  # pairs; above this one trajectory would spend its time waiting for memory
MANY_ACTORS = 64
MAX_ACTORS = 2**16


class Stepping(Training):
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
