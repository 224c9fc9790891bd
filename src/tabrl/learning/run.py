"""What a training produced, and going on from it."""

import functools
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import backends, checks
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..backends.structures import Flags, Floats, Ints
from ..errors import DivergenceError, Interrupted
from ..problems.mdp import MDP
from ..tables.dense import QTable
from ..tables.policy import Policy
from .budgets import read_budget
from .curve import Curve, read_curve
from .learners import Learner
from .scores import gaps, optimum, start_values
from .training import Training


class Run:
    """The result of `train`. With `runs=n` every result has a leading axis, and `run[i]` is one run."""

    def __init__(self, training: Training, stacked: bool, backend: str) -> None:
        self._training, self._stacked, self._backend = training, stacked, backend

    def _each(self, results: NDArray[Any]) -> Any:
        """Drops the axis of runs if none was asked for."""
        if self._stacked:
            return checks.read_only(results)
        return results.item() if results.ndim == 1 else checks.read_only(results[0])

    @property
    def problem(self) -> MDP:
        return self._training.problem

    @property
    def learner(self) -> Learner:
        return self._training.learner

    @property
    def seed(self) -> int:
        return self._training.seed

    @property
    def actors(self) -> int:
        return self._training.actors

    @property
    def backend(self) -> str:
        return self._backend

    @property
    def steps(self) -> Any:
        return self._each(self._training.tallies["steps"].copy())

    @property
    def episodes(self) -> Any:
        """How many have ended, by termination or at the time limit."""
        return self._each(self._training.tallies["episodes"].copy())

    @property
    def diverged(self) -> Any:
        return self._each(self._training.tallies["diverged"] != 0)

    @functools.cached_property
    def q(self) -> Floats:
        """Action values shaped (states, actions), with -inf for illegal actions."""
        return self._each(self.problem._pairs.to_grid(self._training.arrays["values"], -np.inf))  # type: ignore[no-any-return]

    @functools.cached_property
    def visits(self) -> Ints:
        return self._each(self.problem._pairs.to_grid(self._training.arrays["visits"], 0))  # type: ignore[no-any-return]

    @property
    def _tried(self) -> Flags:
        tried: Flags = self._training.arrays["visits"] > 0
        return tried if self._training.known is None else tried | self._training.known

    @functools.cached_property
    def table(self) -> QTable:
        return QTable._view(self.q, self._each(self.problem._pairs.to_grid(self._tried, False)), self.backend)

    @functools.cached_property
    def _policies(self) -> Policy:
        return Policy.greedy(self.problem._pairs, np.where(self._tried, self._training.arrays["values"], np.nan))

    @property
    def policy(self) -> Policy:
        """The first best action among those tried in each state."""
        return self._policies if self._stacked else self._policies[0]

    @functools.cached_property
    def value(self) -> Floats:
        """The learned value of the policy's action in each state, and 0 in a terminal state."""
        choice = self._policies._choice
        values = np.take_along_axis(self._training.arrays["values"], choice, axis=1)
        return self._each(np.where(choice < 0, 0.0, values))  # type: ignore[no-any-return]

    @functools.cached_property
    def curve(self) -> Curve | None:
        unit, tallies = self._training.curve_unit, self._training.tallies
        if unit is None:
            return None
        reached = int(tallies[f"{unit}s"].max())
        return read_curve(self._training.arrays["bins"], tallies["shift"], reached, unit, self._stacked)

    @functools.cached_property
    def _scores(self) -> Floats:
        scores = start_values(self.problem, self._policies, self.learner, self.backend)
        return np.where(self._training.tallies["diverged"], np.nan, scores)

    @property
    def start_value(self) -> Any:
        """The learned policy's exact value from the start; NaN for a run that diverged."""
        return self._each(self._scores[0])

    @property
    def optimality_gap(self) -> Any:
        """The optimal start value minus the learned policy's, computed on first use."""
        return self._each(gaps(optimum(self.problem, self.learner, self.backend), *self._scores))

    def __len__(self) -> int:
        if not self._stacked:
            raise TypeError("a single run has no length and no index; train with runs=n for several")
        return len(self._training)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int | slice) -> "Run":
        """A copy of one run, or of a slice of them."""
        runs = range(len(self))
        if isinstance(index, slice):
            if not runs[index]:
                raise IndexError(f"{index} selects none of the {len(runs)} runs")
            return Run(self._training.copy(index), True, self.backend)
        if not -len(runs) <= operator.index(index) < len(runs):
            raise IndexError(f"there is no run {index} among {len(runs)}")
        return Run(self._training.copy(slice(runs[index], runs[index] + 1)), False, self.backend)

    def __iter__(self) -> Iterator["Run"]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        runs = f"{len(self):,} runs of " if self._stacked else ""
        steps = self._training.tallies["steps"].mean()
        return f"Run({type(self.learner).__name__}, {runs}{steps:,.0f} steps, seed={self.seed})"

    def resume(
        self,
        *,
        steps: int | None = None,
        episodes: int | None = None,
        in_place: bool = False,
        threads: int | None = None,
        backend: str | None = None,
        progress: bool | None = None,
    ) -> "Run":
        """Trains for that many more, as if it had never stopped. With neither, finishes its budget.

        Returns a new run, or with `in_place=True` this one, which saves copying the tables.
        """
        budget = None if steps is None and episodes is None else read_budget(self.problem, steps, episodes)
        tallies = self._training.tallies
        if budget is None and (tallies["steps"] == tallies["step_limit"]).all():
            raise ValueError("this run has used its budget; give steps= or episodes= to train for more")
        name, crew, bar = backends.choose(backend).name, Crew(threads), Bar("training", progress)
        if checks.flag("in_place", in_place):
            run = self
            run.__dict__ = vars(Run(self._training, self._stacked, name))  # forgets the cached results
        else:
            run = Run(self._training.copy(), self._stacked, name)
        if budget:
            run._training.extend(budget)
        return run._advance(crew, bar)

    def _advance(self, crew: Crew, bar: Bar) -> "Run":
        tallies = self._training.tallies
        try:
            with bar, crew:
                self._training.advance(backends.choose(self.backend).kernels, crew, bar)
        except KeyboardInterrupt:
            message = f"stopped after {tallies['steps'].sum():,} steps; this exception's .run holds the work"
            raise Interrupted(message, self) from None
        if (diverged := np.flatnonzero(tallies["diverged"])).size:
            first = diverged[0]
            raise DivergenceError(
                f"values stopped being finite in {len(diverged)} of {len(tallies)} run(s): in run {first} at step "
                f"{tallies['steps'][first]:,}. Scale the rewards down. This exception's .run holds all the runs",
                self,
            )
        return self
