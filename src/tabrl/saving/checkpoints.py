"""Saving a run as it goes, and going on from the file."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

from ..backends.crew import Crew
from ..checks import Budget
from ..files.atomic import clear_leftovers
from ..learning.run import Run
from ..learning.training import Training
from ..simulators.base import VectorProblem
from . import problems
from .archive import Damaged, read_archive
from .kinds import save
from .trainings import adopted
from .values import Reader, summary

SOONEST, LATEST = 0.25, 60.0  # seconds between two saves, which grow with the time trained
WORK_PER_SAVE = 10  # saving takes at most a tenth of the time


class Checkpoint:
    def __init__(self, path: Any) -> None:
        self.path, self.saved = path, None
        if os.path.exists(os.fspath(path)):
            try:
                header, arrays = read_archive(path)
                if header["content"]["type"] != "Run":
                    raise Damaged("holds no run")
            except Damaged as error:
                raise self._refusal(str(error)) from None
            self.saved, self._reader = header["content"]["training"], Reader(arrays)

    def _refusal(self, why: str) -> ValueError:
        return ValueError(f"the checkpoint {self.path} {why}, so it is left as it is; remove it, or name another")

    @property
    def seed(self) -> int | None:
        return self.saved and self.saved["options"]["seed"]

    def go_on(self, training: Training, table: Any, budget: Budget) -> None:
        """Puts a new training where the file's has come to, if they are of one call."""
        problem, options = training.problem, training.request._asdict()
        training.origin = {name: summary(value) for name, value in options.items() if name not in ("table", "dtype")}
        training.origin |= {
            "dtype": str(options["dtype"]),
            "learner": summary(training.learner),
            "table": summary(table),
        }
        training.origin["problem"] = "" if isinstance(problem, VectorProblem) else summary(problem)
        if self.saved is None:
            return
        if (origin := self._reader.make(self.saved["origin"])) is None:
            raise self._refusal("was not written as a checkpoint")
        if others := [name for name, value in training.origin.items() if origin.get(name) != value]:
            raise self._refusal(f"is from a call with another {others[0].replace('unit', 'kind of budget')}")
        if isinstance(problem, VectorProblem) and (
            what := problems.difference(self._reader.make(self.saved["problem"]).fields, problem)
        ):
            raise self._refusal(f"is from a problem that differs in its {what}")
        arrays = self._reader.make(self.saved["arrays"])
        adopted(training, arrays, self.saved["started"])
        counter = f"{budget.unit}s" if f"{budget.unit}s" in training.tallies.dtype.fields else "steps"  # type: ignore[operator]
        if (done := training.tallies[counter].max()) > budget.amount:
            raise self._refusal(f"is already at {done:,} {counter}, beyond this budget")

    @contextlib.contextmanager
    def keeping(self, run: Run, crew: Crew) -> Iterator[None]:
        """Saves at the start, from time to time, on SIGTERM, and however the block ends."""
        began, terminated = time.monotonic(), list[bool]()

        def save_now() -> None:
            before = time.monotonic()
            try:
                save(run, self.path)
            except OSError as error:
                vars(error)["run"] = run
                raise
            now = time.monotonic()
            crew.deadline = now + max(SOONEST, WORK_PER_SAVE * (now - before), min((now - began) / 4, LATEST))
            if terminated:
                terminated.clear()
                signal.signal(signal.SIGTERM, usual)
                signal.raise_signal(signal.SIGTERM)

        def note(*_: Any) -> None:
            terminated.append(True)
            crew.deadline = 0

        usual = signal.getsignal(signal.SIGTERM)
        listens = threading.current_thread() is threading.main_thread() and usual is not None
        clear_leftovers(self.path)
        if listens:
            signal.signal(signal.SIGTERM, note)
        try:
            crew.at_deadline, crew.deadline = save_now, time.monotonic() + SOONEST
            if self.saved is None:
                save_now()
            try:
                yield
            except OSError:
                raise
            except BaseException:
                save_now()
                raise
            save_now()
        finally:
            if listens:
                signal.signal(signal.SIGTERM, usual)
