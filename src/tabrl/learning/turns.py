"""Training on transitions that are handed in one at a time."""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import checks
from ..backends import Kernels
from ..backends.arrays import Shapes
from ..backends.structures import NO_ROOM, OBSERVE, OUTSIDE, REWARD, SIGHT, TERMINATED, WISH, Turn
from ..simulators.base import VectorProblem
from .learners import Learner
from .on_vectors import method_and_store
from .stepping import Stepping
from .training import Request


class TurnTaking(Stepping):
    def __init__(self, problem: VectorProblem, learner: Learner, request: Request) -> None:
        request.refuse("needs copies of the environment, and a live one is stepped alone", "actors")
        request = request._replace(actors=1)
        super().__init__(problem, learner, *method_and_store(problem, learner, request), request)

    def shapes(self) -> Shapes:
        return super().shapes() | {"last": (np.int64, self.problem.state_size + 1)}


class Hand:
    """Passes one run's messages to the kernel. Write one with `write` or `write_all`, and then `call`."""

    def __init__(self, training: TurnTaking, kernels: Kernels, run: int = 0) -> None:
        self.training, self.kernels, self.run, self.space = training, kernels, run, training.problem._space
        self.message = np.zeros(SIGHT + 2 * self.space.size + 1, np.int64)
        self.legal = np.ones(training.problem.n_actions, np.int64)
        self.bytes, self.flags = self.message.data.cast("B"), self.legal.data
        state = f"{self.space.size}{'d' if self.space.floats else 'q'}"
        self.write = struct.Struct(f"=qd?7x?7x{state}").pack_into
        self.write_all = struct.Struct(f"=qd?7x?7x{state}q{state}").pack_into
        self.anywhere = (0,) * self.space.size  # in place of a state that is not read
        self.call: Callable[[], int] = self._bind_and_call

    def _bind_and_call(self) -> int:
        turn = Turn(self.message, self.legal, self.training.arrays["last"][self.run], self.space.size, self.run)
        self.call = self.kernels.bind_take_turn(*self.training.lower(), turn)
        return int(self.call())

    def recover(self, status: int) -> int:
        """For a negative status: makes room and calls again, or says what is wrong. DIVERGED is returned."""
        sight, (action,), state = np.split(self.message[SIGHT:], [self.space.size, self.space.size + 1])
        observing = bool(self.message[WISH] & OBSERVE)
        states = [state] * observing + [sight] * (not (observing and self.message[TERMINATED]))
        while status == NO_ROOM:
            self.call = self._bind_and_call  # first, so that no kernel is left bound to outgrown arrays
            self.training.make_room(self.kernels, np.array(states))
            status = self.call()
        if status == OUTSIDE:
            checks.number("reward", self.message.view(np.float64)[REWARD])
            for words in states:
                checks.finite("state", self.space.numbers(words))
                if self.space.shape and self.space.positions(words) < 0:
                    raise ValueError(self.space.outside(words).replace(", outside", " is outside"))
                if (features := self.training.request.features) is not None and features.matrix is None:
                    features.terms(self.space, words[None].copy())
            checks.integer("action", int(action), 0, self.training.store.widest - 1)
        return status

    def offer(self, mask: Any) -> bool:
        """Takes the flags of the legal actions, and returns whether there is any."""
        self.legal[:] = mask
        return any(self.flags)
