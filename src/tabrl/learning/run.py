"""What a training produced, and going on from it."""

import contextlib
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from .. import backends, checks
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..errors import DivergenceError, Interrupted, SimulatorError, TooLargeError
from ..keeping import Plottable, Saveable, Tabular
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


class Run(Plottable, Saveable, Tabular):
    """The result of `train`. With `runs=n` every result has a leading axis, and `run[i]` is one run.

    A result that has no meaning for the problem or the learner is None.
    """

    q: Any = None
    value: Any = None
    visits: Any = None
    table: Any = None
    policy: Any = None
    gain: Any = None
    weights: Any = None
    preferences: Any = None
    curve: Any = None
    record: Any = None
    regret: Any = None
    start_value: Any = None
    optimality_gap: Any = None
    value_error: Any = None

    def __init__(self, training: Training, stacked: bool, backend: str) -> None:
        self._training, self._stacked, self._backend = training, stacked, backend

    def __getstate__(self) -> dict[str, Any]:
        return {"_training": self._training, "_stacked": self._stacked, "_backend": self._backend}

    def _each(self, results: Any) -> Any:
        """Drops the axis of runs if none was asked for. Results that differ in length come as a list."""
        if results is None:
            return None
        if isinstance(results, list):
            items = tuple(checks.read_only(item) if isinstance(item, np.ndarray) else item for item in results)
            return items if self._stacked else items[0]
        if self._stacked:
            return checks.read_only(results)
        return results.item() if results.ndim == 1 else checks.read_only(results[0])

    @property
    def problem(self) -> Any:
        return self._training.problem

    @property
    def learner(self) -> Any:
        return self._training.learner

    @property
    def seed(self) -> int:
        return self._training.request.seed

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
        return self._each(self._training.diverged)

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
        memory_limit: int | None = None,
        threads: int | None = None,
        backend: str | None = None,
        progress: bool | None = None,
    ) -> "Run":
        """Trains for that many more, as if it had never stopped. With neither, finishes its budget.

        Returns a new run, or with `in_place=True` this one, which saves copying the tables.
        `memory_limit` is a new one for a hashed table.
        """
        training, budget = self._training, None
        if training.mapped:
            raise ValueError("a run loaded with mmap=True is read-only; load it without to resume it")
        if steps is not None or episodes is not None:
            training.check_budget(budget := checks.budget(steps, episodes))
        elif not training.unfinished().any():
            raise ValueError("this run has used its budget; give steps= or episodes= to train for more")
        name, crew, bar = backends.choose(backend).name, Crew(threads), Bar("training", progress)
        if not checks.flag("in_place", in_place):
            training = training.copy()
        with _claimed(training):
            run = type(self)(training, self._stacked, name)
            if in_place:
                self.__dict__, run = vars(run), self  # forgets the cached results
            if budget and budget.unit != training.request.unit:
                training.origin = None  # no one call gives this
            if memory_limit is not None:
                training.limit_memory(checks.integer("memory_limit", memory_limit, 1))
            if budget:
                training.extend(budget)
            return run._advance(crew, bar)

    def _advance(self, crew: Crew, bar: Bar) -> "Run":
        tallies = self._training.tallies
        try:
            with bar, crew:
                self._training.advance(backends.choose(self.backend).kernels, crew, bar)
        except KeyboardInterrupt:
            message = f"stopped after {tallies['steps'].sum():,} steps; this exception's .run holds the work"
            raise Interrupted(message, self) from None
        except (TooLargeError, SimulatorError) as error:
            error.run = self
            raise
        if (diverged := np.flatnonzero(self._training.diverged)).size:
            first = diverged[0]
            raise DivergenceError(
                f"values diverged in {len(diverged)} of {len(tallies)} run(s): in run {first} at step "
                f"{tallies['steps'][first]:,}. {self._training.why_diverged()}. "
                "This exception's .run holds all the runs",
                self,
            )
        return self
