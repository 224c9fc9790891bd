"""A training: what it is of, and where it stands. Each kind of problem has its own."""

import abc
import copy
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..backends import Kernels
from ..backends.arrays import Arrays, copied
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..backends.structures import Flags
from ..checks import Budget
from ..tables.hashing import with_index

if TYPE_CHECKING:
    from .run import Run

ALL = slice(None)
FIRST_CALL_CELLS = 2**20  # this many cells take a few milliseconds to read


class Request(NamedTuple):
    """The options of `train` that decide its result, with the defaults that mean "not given"."""

    runs: int
    seed: int
    unit: str  # of the first budget, and so of the curve
    curve: bool = True
    table: Any = None
    dtype: Any = None
    features: Any = None
    actors: int | None = None
    evaluate_every: int | None = None
    record: bool = False
    first_run: int = 0  # the index that seeds its first run, where this is a piece of a larger training

    def refuse(self, why: str, *names: str) -> None:
        for name in names:
            if (value := getattr(self, name)) is not self._field_defaults[name] and not (
                name == "actors" and value == 1
            ):
                raise ValueError(f"{name}= {why}")


class Training(abc.ABC):
    problem: Any
    learner: Any
    request: Request
    arrays: Arrays
    origin: Any = None  # with a checkpoint, a summary of each argument of the call
    started = mapped = False
    actors = 1

    def __len__(self) -> int:
        return len(self.tallies)

    @property
    def tallies(self) -> NDArray[Any]:
        return self.arrays["tallies"]

    @property
    def diverged(self) -> Flags:
        return np.zeros(len(self), bool)

    @property
    def filled(self) -> Arrays:
        """The parts of the arrays that are in use."""
        return self.arrays

    @property
    def portable(self) -> Arrays:
        """What a file or another process needs: all but a hashed table's index, which its keys give again."""
        return {name: array for name, array in self.filled.items() if name != "slots"}

    def adopt(self, portable: Arrays, started: bool) -> None:
        """Takes the arrays that came from a file or another process."""
        self.arrays = with_index(portable, self.problem.state_size) if "keys" in portable else portable
        self.started = started

    def copy(self, runs: Any = ALL) -> Self:
        twin = copy.copy(self)
        twin.arrays, twin.origin = copied(self.filled, runs), self.origin if runs is ALL else None
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "arrays": self.filled}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(self.__getstate__())
        return twin

    def check_budget(self, budget: Budget) -> None:
        """Refuses one that could not be met."""
        return

    def limit_memory(self, limit: int) -> None:
        raise ValueError("memory_limit is for a hashed table, and this run has none")

    def why_diverged(self) -> str:
        return "Lower alpha or lam, or scale the rewards down"

    @abc.abstractmethod
    def extend(self, budget: Budget, in_all: bool = False) -> None:
        """Sets each run's goal so many steps or episodes on from where it is or, `in_all`, from its start."""

    @abc.abstractmethod
    def unfinished(self) -> Flags: ...

    @abc.abstractmethod
    def advance(self, kernels: Kernels, crew: Crew, bar: Bar) -> None:
        """Takes every run to its goal."""

    @abc.abstractmethod
    def results(self, stacked: bool, backend: str) -> "Run": ...


class Trainable(abc.ABC):
    """A problem from a later package, which brings its own kind of training."""

    @abc.abstractmethod
    def _begin(self, learner: Any, request: Request, kernels: Kernels) -> Training:
        """A training that has taken no step."""
