"""What a training produced, and going on from it."""

import contextlib
import dataclasses
import functools
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import backends, checks
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..errors import DivergenceError, Interrupted, TooLargeError
from ..problems.mdp import MDP
from ..tables.dense import QTable, ValueTable
from ..tables.pairs import reduce_pieces
from ..tables.policy import Policy
from .curve import Curve, read_curve
from .learners import Learner
from .record import Record, read_record
from .scores import Judge
from .training import Training

_CLAIMS: dict[int, object] = {}


@contextlib.contextmanager
def _claimed(training: Training) -> Iterator[None]:
    """Two kernels in one run's arrays would corrupt it."""
    if _CLAIMS.setdefault(id(training), claim := object()) is not claim:
        raise RuntimeError("another thread is resuming this run in place")
    try:
        yield
    finally:
        del _CLAIMS[id(training)]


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
        return self._each(self._diverged)

    @property
    def _diverged(self) -> Any:
        return self._training.tallies["diverged"] != 0

    @property
    def regret(self) -> Any:
        """For a bandit; otherwise None."""
        return None

    @property
    def gain(self) -> Any:
        """The learned reward for each step, with `average=True`."""
        return self._each(self._training.tallies["gain"].copy()) if self._training.method.eta else None

    @property
    def _predicts(self) -> bool:
        return self._training.layout.followed is not None

    @functools.cached_property
    def q(self) -> Any:
        """Action values shaped (states, actions), with -inf for illegal actions. None for prediction."""
        if self._predicts:
            return None
        by_pair = self._training.layout.by_pair(self._training.arrays["values"])
        return self._each(self.problem._pairs.to_grid(by_pair, -np.inf))

    @functools.cached_property
    def visits(self) -> Any:
        """How often each pair was taken or, for prediction, each state left."""
        pairs, visits = self.problem._pairs, self._training.arrays["visits"]
        return self._each(reduce_pieces(np.add, visits, pairs.first, 0) if self._predicts else pairs.to_grid(visits, 0))

    @functools.cached_property
    def table(self) -> QTable | ValueTable:
        """By pair; by state for prediction; in the order of `problem.afterstates` for `Afterstates`."""
        tried = self._training.tried()
        if self._training.layout.cell is None:
            return QTable._view(
                self.q, self._training.blank, self._each(self.problem._pairs.to_grid(tried, False)), self.backend
            )
        return ValueTable._view(
            self._each(self._training.arrays["values"]), self._training.blank, self._each(tried), self.backend
        )

    @functools.cached_property
    def _policies(self) -> Policy:
        return self._training.policies()

    @property
    def policy(self) -> Policy:
        """The first best action among those tried in each state or, for prediction, the policy followed."""
        return self._policies if self._stacked else self._policies[0]

    @functools.cached_property
    def value(self) -> Any:
        """The learned value of following the policy from each state, and 0 where nothing more can happen."""
        choice, by_pair = self._policies._choice, self._training.layout.by_pair(self._training.arrays["values"])
        return self._each(np.where(self.problem._at_rest, 0.0, np.take_along_axis(by_pair, choice, axis=1)))

    @functools.cached_property
    def curve(self) -> Curve | None:
        training, arrays = self._training, self._training.arrays
        if not training.curve:
            return None
        reached = int(training.tallies[f"{training.unit}s"].max())
        curve = read_curve(arrays["bins"], training.tallies["shift"], reached, training.unit, self._stacked)
        if training.evaluate_every is None:
            return curve
        marks = np.arange(1, arrays["scored"].max() + 1)
        scores = self._each(np.where(marks <= arrays["scored"][:, None], arrays["scores"][:, : len(marks)], np.nan))
        named = {"value_error" if self._predicts else "optimality_gap": scores}
        return dataclasses.replace(curve, evaluated_at=marks * training.evaluate_every, **named)

    @functools.cached_property
    def record(self) -> Record | None:
        entries, steps = self._training.arrays.get("record"), self._training.tallies["steps"]
        if entries is None or not entries.size:
            return None
        return read_record(entries, steps, self.problem._pairs, self._stacked)

    @functools.cached_property
    def _judge(self) -> Judge:
        return Judge(self._training, self.backend)

    @functools.cached_property
    def start_value(self) -> Any:
        """The policy's exact value from the start; NaN for a run that diverged."""
        return self._each(self._judge.start_values(np.ones(len(self._training), bool))[0])

    @functools.cached_property
    def optimality_gap(self) -> Any:
        """The optimal start value minus the policy's, computed on first use."""
        return self._each(self._judge.gaps(np.ones(len(self._training), bool)))

    @functools.cached_property
    def value_error(self) -> Any:
        """For prediction, the root mean square error of `value` over the states that the policy can act in."""
        return self._each(self._judge.value_errors(np.ones(len(self._training), bool))) if self._predicts else None

    def __len__(self) -> int:
        if not self._stacked:
            raise TypeError("a single run has no length and no index; train with runs=n for several")
        return len(self._training)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: Any) -> "Run":
        """A copy of one run, or of those that a slice or a mask selects."""
        runs = range(len(self))
        if isinstance(index, slice) or np.ndim(index) == 1:
            if not np.array(runs)[index].size:
                raise IndexError(f"{index} selects none of the {len(runs)} runs")
            return type(self)(self._training.copy(index), True, self.backend)
        if not -len(runs) <= operator.index(index) < len(runs):
            raise IndexError(f"there is no run {index} among {len(runs)}")
        return type(self)(self._training.copy(slice(runs[index], runs[index] + 1)), False, self.backend)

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
        training, budget = self._training, None
        if steps is not None or episodes is not None:
            budget = training.budget(steps, episodes)
        elif not training.unfinished().any():
            raise ValueError("this run has used its budget; give steps= or episodes= to train for more")
        name, crew, bar = backends.choose(backend).name, Crew(threads), Bar("training", progress)
        if not checks.flag("in_place", in_place):
            training = training.copy()
        with _claimed(training):
            run = type(self)(training, self._stacked, name)
            if in_place:
                self.__dict__, run = vars(run), self  # forgets the cached results
            if budget:
                training.extend(budget)
            return run._advance(crew, bar)

    def _work(self, kernels: backends.Kernels, crew: Crew, bar: Bar) -> None:
        self._training.advance(kernels, crew, bar, self._judge.score)

    def _advance(self, crew: Crew, bar: Bar) -> "Run":
        tallies = self._training.tallies
        try:
            with bar, crew:
                self._work(backends.choose(self.backend).kernels, crew, bar)
        except KeyboardInterrupt:
            message = f"stopped after {tallies['steps'].sum():,} steps; this exception's .run holds the work"
            raise Interrupted(message, self) from None
        except TooLargeError as error:
            error.run = self
            raise
        if (diverged := np.flatnonzero(self._diverged)).size:
            first = diverged[0]
            raise DivergenceError(
                f"values stopped being finite in {len(diverged)} of {len(tallies)} run(s): in run {first} at step "
                f"{tallies['steps'][first]:,}. Lower alpha or lam, or scale the rewards down. "
                "This exception's .run holds all the runs",
                self,
            )
        return self
