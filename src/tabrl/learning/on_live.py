"""Training on a live environment."""

import struct
from typing import Any

import numpy as np

from .. import checks
from ..backends import Kernels
from ..backends.arrays import Shapes
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..backends.structures import ACT, FRESH, OBSERVE, OFFERED
from ..errors import SimulatorError, TooLargeError
from ..simulators.base import endless
from ..simulators.follower import Follower
from ..simulators.live import LONGEST_LIVE_EPISODE, Live
from .learners import Learner
from .on_model import TERMINATES
from .training import Request
from .turns import Hand, TurnTaking

STEPS_A_LOOK = 256  # at the progress bar and the clock


class LiveTraining(TurnTaking):
    problem: Live

    def __init__(self, live: Live, learner: Learner, request: Request) -> None:
        if live._space.floats and request.features is None:
            raise ValueError(
                f"observations are continuous ({live.env.observation_space}), so a table would never meet one twice: "
                "train on Live(env, bins=...), or give features="
            )
        super().__init__(live, learner, request)

    def shapes(self) -> Shapes:
        return super().shapes() | {"number": (np.int64,)}

    def allocated(self, table: Any, kernels: Kernels) -> "LiveTraining":
        super().allocated(table, kernels)
        # A run keeps its number when it is taken from among the others.
        self.arrays["number"][:] = self.request.first_run + np.arange(len(self))
        return self

    def advance(self, kernels: Kernels, crew: Crew, bar: Bar) -> None:
        """The runs use the environment one after another."""
        _ = self.problem.env  # a loaded run may lack it
        share_done = self.measure()[1]

        def look() -> None:
            bar.show(share_done)
            crew.check_in()

        for run in np.flatnonzero(self.unfinished()).tolist():
            try:
                self._play(Hand(self, kernels, run), look)
            except (SimulatorError, TooLargeError, OSError):
                raise
            except Exception as error:
                raise SimulatorError(f"after step {self.tallies['steps'][run]:,} of run {run}: {error!r}") from error

    def _play(self, hand: Hand, look: Any) -> None:
        live, tally, env = self.problem, self.tallies[hand.run], self.problem.env
        steps, episodes = (self.arrays["goals"][hand.run] - (tally["steps"], tally["episodes"])).tolist()
        seed: int | None = checks.derived_seed(
            self.request.seed, int(self.arrays["number"][hand.run]), int(tally["steps"])
        )
        follow = (
            None
            if self.method.policy is None
            else Follower(live, self.method.policy, None, np.random.default_rng(seed).random)
        )
        read, step, write, message = live._reader(), env.step, hand.write, hand.bytes
        masked, first, offered = live._masked, int(live._actions.values[0]), OFFERED * self.store.masked
        terminated = truncated = True
        mask, action = None, 0
        while steps and episodes:
            if terminated or truncated:
                (observation, info), seed = env.reset(seed=seed), None
                wish, reward, terminated, truncated = FRESH | ACT, 0.0, False, False
            else:
                observation, reward, terminated, truncated, info = step(
                    follow(observation, mask) if follow else action + first
                )
                wish, steps = OBSERVE | ACT, steps - 1
            if masked and not terminated and not hand.offer(mask := live._mask(info)):
                if wish & FRESH:
                    raise SimulatorError(f"an episode starts at {observation!r}, where no action is legal")
                terminated = True
            if terminated or truncated:
                if terminated and self.method.eta:
                    raise SimulatorError(f"{TERMINATES}, and this environment has terminated")
                wish, episodes = OBSERVE, episodes - 1
            try:
                write(
                    message,
                    0,
                    wish | offered,
                    reward,
                    terminated,
                    truncated,
                    *(hand.anywhere if terminated else read(observation)),
                )
            except (struct.error, TypeError):
                raise SimulatorError(
                    f"{observation!r} and {reward!r} are not an observation in {env.observation_space} and a reward"
                ) from None
            if (action := hand.call()) < 0 and (action := hand.recover(action)) < 0:
                return
            if not steps % STEPS_A_LOOK:
                look()
                if not self.by_steps and self.arrays["lanes"]["age"][hand.run] >= LONGEST_LIVE_EPISODE:
                    raise endless(LONGEST_LIVE_EPISODE)
