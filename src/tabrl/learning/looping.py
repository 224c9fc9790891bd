"""A training whose kernel takes the steps itself, in a model or a simulator."""

import abc
import functools
from typing import Any

import numpy as np

from ..backends import Kernels
from ..backends.crew import Crew
from ..backends.progress import Bar
from .stepping import NO_LIMIT, Stepping
from .training import FIRST_CALL_CELLS


class Looping(Stepping):
    step_cost = 8  # the least that a step is taken to cost, in cells read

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
        size = FIRST_CALL_CELLS // (self.step_cost + self.store.widest) // self.actors
        seed = np.uint64(self.request.seed)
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
