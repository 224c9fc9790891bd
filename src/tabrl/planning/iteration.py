"""The search for a fixed point of the Bellman operator: its state, and when it stops."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..backends.progress import Bar
from ..backends.structures import Floats
from ..errors import ConvergenceError
from .process import Changes, Process

DEFAULT_TOLERANCE = 1e-8
FLOOR = 2  # a residual within this many roundings is as small as it can be shown to be


@dataclass
class Job:
    """What one call of a verb asked for, and the work that it has done."""

    tol: float | None
    method: str | None
    bar: Bar
    hopeless: float = math.inf  # a residual at which to give up
    iterations: int = 0
    finished_by: str = ""

    @property
    def tolerance(self) -> float:
        return self.tol or DEFAULT_TOLERANCE

    def aside(self) -> "Job":
        """For a supporting solve, which chooses its own method and is not counted."""
        return Job(self.tol, None, self.bar)

    def accept(self, bound: float, scale: Floats | None, at_floor: bool) -> float:
        """Raises unless `bound` is the tolerance or, by default, the least that float64 can certify.

        That must still be small beside the largest finite entry of `scale`, if there is one.
        """
        if bound <= self.tolerance:
            return float(bound)
        if self.tol is None and at_floor and (scale is None or bound <= 1e-4 * np.abs(scale[np.isfinite(scale)]).max()):
            return float(bound)
        if math.isinf(bound):
            raise ConvergenceError(
                "the values could not be certified: some policies last too long for float64. Try a gamma below 1"
            )
        why = "rounding allows no better on this model" if at_floor else "the iteration stopped improving"
        raise ConvergenceError(
            f"the error bound reached is {bound:.3g}, not the {self.tolerance:.3g} asked for: {why}. Give a larger tol",
            bound,
        )


class Iteration:
    """`values` is the guess. After `check`, `fresh` is its backup and `choice` its greedy pairs."""

    def __init__(self, process: Process, job: Job, goal: Callable[[float], float], start: Floats | None) -> None:
        """`goal` gives the residual to reach, from the rounding of one backup."""
        self.process, self.job, self.goal, self.start = process, job, goal, start
        self.values = process.zeros() if start is None else start.copy()
        self.fresh, self.choice = process.zeros(), process.no_choice()
        self.changes, self.residual, self.rounding = Changes(0, 0, 0), math.inf, 0.0
        self._first, self._least, self._checks, self._improved = 0.0, math.inf, 0, 0

    def measure(self, changes: Changes) -> float:
        """With no termination a constant added to every value changes nothing, so only the span counts."""
        return max(changes.high, -changes.low) if self.process.ends else (changes.high - changes.low) / 2

    @property
    def target(self) -> float:
        return max(self.goal(self.rounding), FLOOR * self.rounding)

    @property
    def done(self) -> bool:
        return self.residual <= self.target

    @property
    def stalled(self) -> bool:
        """Whether the residual is hopeless, or has long stopped falling at what compounded rounding explains."""
        if self.residual > self.job.hopeless:
            return True
        horizon = 1 / max(1 - self.process.gamma, 1e-6)
        return self._least <= 4 * horizon * self.rounding and self._checks > 100 + 1.5 * self._improved

    def note(self, changes: Changes) -> None:
        """Counts a sweep of every pair."""
        changes.refuse_overflow()
        self.residual = self.measure(changes)
        self.rounding = self.process.rounding(changes.size + max(changes.high, -changes.low))
        self._checks += 1
        self._first = max(self._first, self.residual)
        if self.residual < self._least:
            self._least, self._improved = self.residual, self._checks
        self.job.iterations += 1
        self.job.bar.show(self._share_done)

    def _share_done(self) -> float:
        return 1.0 if self.done else math.log(self._first / self.residual) / math.log(self._first / self.target)

    def check(self) -> bool:
        """Backs up the guess, and says whether it is good enough."""
        self.changes = self.process.back_up(self.values, self.fresh, self.choice)
        self.note(self.changes)
        return self.done

    def centred(self, values: Floats) -> Floats:
        """Small values round less, and the bounds restore the constant at the end."""
        if not self.process.ends:
            values[:-1] -= values[0]
        return values

    def step(self) -> None:
        """Takes the backup as the next guess."""
        self.values, self.fresh = self.centred(self.fresh), self.values

    def restart(self) -> None:
        self.values = self.process.zeros()
        self._least, self._improved = math.inf, self._checks
