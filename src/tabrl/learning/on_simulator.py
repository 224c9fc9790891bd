"""Training on a simulator."""

import warnings
from typing import Any

import numpy as np

from ..backends import Kernels
from ..backends.arrays import Shapes
from ..backends.crew import Crew, blocks
from ..backends.progress import Bar
from ..backends.structures import FAULT, GOES_ON, ILLEGAL, OUTSIDE, SCENE, Simulation
from ..errors import SimulatorError
from ..simulators.base import LONGEST_EPISODE, endless, stride_of
from ..simulators.simulator import Simulator
from .learners import Learner
from .looping import Looping
from .method import NEEDS_POSITIVE
from .on_model import TERMINATES
from .on_vectors import method_and_store
from .training import FIRST_CALL_CELLS, Request


class SimulatorTraining(Looping):
    problem: Simulator
    step_cost = 2**12  # the user's step may be slow, and the calls soon find their pace

    def __init__(self, simulator: Simulator, learner: Learner, request: Request) -> None:
        super().__init__(simulator, learner, *method_and_store(simulator, learner, request), request)
        self._guide: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_guide": None}

    def shapes(self) -> Shapes:
        stride = stride_of(self.problem.state_size, self.problem.n_actions * self.problem._masked)
        return super().shapes() | {"scenes": (SCENE, self.actors), "sights": (np.int64, self.actors, 2, stride)}

    def environment(self, kernels: Kernels, crew: Crew) -> Simulation:
        from ..simulators.guides import guide_for

        if self.method.policy is not None and self._guide is None:
            self._guide = guide_for(self.problem, self.method.policy)
        return self.problem._engine.lower(
            self._guide, self.arrays["scenes"], self.arrays["sights"], self.problem.time_limit
        )

    def start(self, kernels: Kernels, crew: Crew) -> None:
        space, visits = self.problem._space, self.arrays["visits"]
        if self.store.masked and self.store.listed:
            rows = visits.reshape(len(self), space.n_states, -1)
            for first, last in blocks(space.n_states, FIRST_CALL_CELLS // self.store.widest):
                legal = self.problem._engine.legal_at(space.states_at(np.arange(first, last)))
                rows[:, first:last] = ~legal * np.uint32(ILLEGAL)
        super().start(kernels, crew)

    def advance(self, kernels: Kernels, crew: Crew, bar: Bar) -> None:
        if not self.problem._engine.compiled:  # threads would only take turns at the interpreter
            crew.threads = 1
        super().advance(kernels, crew, bar)
        arrays, steps = self.filled, self.tallies["steps"].min()
        if self.method.proportional and arrays["values"].min() < 0:
            raise SimulatorError(f"{NEEDS_POSITIVE}, but rewards took one to {arrays['values'].min()}")
        if self.problem._space.floats and "used" in arrays and arrays["used"].min() > 0.9 * steps > 10**4:
            warnings.warn("almost no state was met twice, so little was learned: give features=", stacklevel=4)

    def guarded(self, kernel: Any) -> Any:
        return self.problem._engine.guarded(kernel)

    def watch(self) -> None:
        tallies, limit = self.tallies, self.problem.time_limit
        if not (self.by_steps or limit) and self.arrays["lanes"]["age"].max() >= LONGEST_EPISODE:
            raise endless()
        # A thread may be between the two counts, so the episodes are read first.
        if self.method.eta and (tallies["episodes"].copy() > (tallies["steps"] // limit if limit else 0)).any():
            raise SimulatorError(f"{TERMINATES}, and this simulator has terminated")

    def unblock(self, kernels: Kernels) -> None:
        size, blocked = self.problem.state_size, np.flatnonzero(self.tallies["full"])
        for run in blocked.tolist():
            due = int(self.tallies["steps"][run]) % self.actors
            for actor in [due] if self.started else range(self.actors):
                self._check(run, actor)
        self.make_room(kernels, self.arrays["sights"][blocked, :, :, :size])

    def _check(self, run: int, actor: int) -> None:
        scene, sights = self.arrays["scenes"][run, actor : actor + 1], self.arrays["sights"][run, actor]
        space, lane, status = self.problem._space, self.arrays["lanes"][run, actor], scene["status"][0]
        if status == FAULT:
            raise self.problem._engine.fault(self._guide, scene, sights)
        if (features := self.request.features) is not None and features.matrix is None:
            over = status != GOES_ON or lane["age"] + 1 == self.problem.time_limit
            features.terms(space, np.ascontiguousarray(sights[[status == GOES_ON, over], : space.size]))
        if status == GOES_ON and scene["address"] == OUTSIDE:
            state, action = self.store.split(lane["pair"])
            origin = space.name(space.states_at(state)) + (f", action {action}" if action >= 0 else "")
            raise SimulatorError(f"in {origin}: step led to {space.outside(sights[0, : space.size])}")
        if scene["fresh_address"] == OUTSIDE:
            raise SimulatorError(f"reset gave {space.outside(sights[1, : space.size])}")
