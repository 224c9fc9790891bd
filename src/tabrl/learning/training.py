"""The state of a training, all in arrays, and the calls that advance it."""

import dataclasses
import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..backends import Kernels
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..backends.structures import (
    BIN,
    EPISODE,
    LANE,
    LEADER,
    MAX_BINS,
    STEP,
    TALLY,
    Curves,
    Flags,
    Floats,
    Model,
    Rule,
    Runs,
    Table,
)
from ..problems.mdp import MDP
from ..problems.sampling import aligned_zeros, build_model
from .learners import Learner

NO_LIMIT = 2**63 - 1
FIRST_CALL_CELLS = 2**20  # a step reads at most one row, so this many cells take a few milliseconds


class Budget(NamedTuple):
    amount: int
    unit: str  # "step" or "episode"


@dataclass
class Training:
    """Every array in `arrays` has a leading axis of runs."""

    problem: MDP
    learner: Learner
    seed: int
    actors: int
    curve_unit: str | None
    known: Flags | None  # the pairs for which the starting table had values
    arrays: dict[str, NDArray[Any]]

    def __len__(self) -> int:
        return len(self.tallies)

    @property
    def tallies(self) -> NDArray[Any]:
        return self.arrays["tallies"]

    def allocate(self, runs: int, values: Floats | float, budget: Budget) -> None:
        pairs = self.problem._pairs
        shapes: dict[str, tuple[int, Any]] = {
            "values": (len(pairs), np.float64),
            "visits": (len(pairs), np.int64),
            "leaders": (len(pairs.states), LEADER),
            "lanes": (self.actors, LANE),
            "bins": (min(budget.amount, MAX_BINS) if self.curve_unit else 0, BIN),
        }
        size = TALLY.itemsize + sum(count * np.dtype(dtype).itemsize for count, dtype in shapes.values())
        checks.afford(f"training {runs:,} run(s) of {len(pairs):,} pairs and {self.actors:,} actor(s)", runs * size)
        self.arrays = {name: aligned_zeros((runs, count), dtype) for name, (count, dtype) in shapes.items()}
        self.arrays["tallies"] = np.zeros(runs, TALLY)
        if np.any(values):
            self.arrays["values"][:] = values

    def copy(self, runs: slice = slice(None)) -> Self:
        parts = {name: array[runs] for name, array in self.arrays.items()}
        checks.afford("a copy of the run", sum(part.nbytes for part in parts.values()))
        arrays = {name: aligned_zeros(part.shape, part.dtype) for name, part in parts.items()}
        for name, part in parts.items():
            arrays[name][...] = part
        known = self.known[runs] if self.known is not None and self.known.ndim > 1 else self.known
        return dataclasses.replace(self, arrays=arrays, known=known)

    def _bind(self, kernels: Kernels, crew: Crew) -> tuple[Model, Rule, Table, Runs]:
        mdp, pairs = self.problem, self.problem._pairs
        model = mdp._remember(
            Model, lambda: build_model(pairs, mdp._transitions, mdp._start, mdp.time_limit, kernels, crew)
        )
        flat = {name: array.reshape(-1) for name, array in self.arrays.items()}
        table = Table(pairs.rows, flat["values"], flat["visits"], flat["leaders"], len(pairs.states), len(pairs))
        curves = Curves(flat["bins"], self.arrays["bins"].shape[1], STEP if self.curve_unit == "step" else EPISODE)
        weights = np.empty(len(self) * pairs.widest)
        runs = Runs(flat["tallies"], flat["lanes"], self.actors, weights, pairs.widest, curves)
        return model, self.learner._rule(), table, runs

    def start(self, kernels: Kernels, crew: Crew) -> None:
        model, rule, table, runs = self._bind(kernels, crew)
        cells = FIRST_CALL_CELLS // self.problem._pairs.widest
        crew.spread(kernels.rank_rows, table, count=len(self) * table.n_states, size=cells)
        seed = np.uint64(self.seed)
        crew.spread(kernels.start_td, model, rule, table, runs, seed, count=len(self), size=cells // self.actors)

    def extend(self, budget: Budget) -> None:
        """Sets each run's limits so many steps or episodes on from where it is."""
        other = "episode" if budget.unit == "step" else "step"
        if self.curve_unit:
            # An episode takes at least a step, so steps bound episodes, but nothing bounds steps.
            furthest = int(self.tallies[f"{self.curve_unit}s"].max()) + budget.amount
            self._widen("bins", MAX_BINS if other == self.curve_unit == "step" else min(furthest, MAX_BINS))
        self.tallies[f"{budget.unit}_limit"] = self.tallies[f"{budget.unit}s"] + budget.amount
        self.tallies[f"{other}_limit"] = NO_LIMIT
        idle = (self.tallies["diverged"] != 0) | (budget.amount == 0)
        self.tallies["step_limit"][idle] = self.tallies["steps"][idle]

    def _widen(self, name: str, width: int) -> None:
        old = self.arrays[name]
        if width > old.shape[1]:
            checks.afford(f"the {name} of {len(self):,} run(s)", len(self) * width * old.itemsize)
            wider = np.zeros((len(self), width), old.dtype)
            wider[:, : old.shape[1]] = old
            self.arrays[name] = wider

    def advance(self, kernels: Kernels, crew: Crew, bar: Bar) -> None:
        """Takes every run to its limit."""
        unit = "step" if self.tallies["episode_limit"][0] == NO_LIMIT else "episode"
        done, limit = self.tallies[f"{unit}s"], self.tallies[f"{unit}_limit"]
        before = done.sum(dtype=float)
        work = limit.sum(dtype=float) - before
        advance = functools.partial(kernels.advance_td, *self._bind(kernels, crew))
        quantum = math.ceil(FIRST_CALL_CELLS / max(self.problem._pairs.widest, 8))
        if unit == "step" and work <= quantum:  # over before a thread could start
            crew.threads = 1
        crew.drive(advance, len(self), quantum, lambda: bar.show(lambda: (done.sum() - before) / max(work, 1)))
