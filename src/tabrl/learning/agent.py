"""A learner for people who keep their own loop."""

import struct
import threading
from typing import Any

import numpy as np

from .. import backends, checks
from ..approximation.features import TileCoding
from ..backends.arrays import seeded_stream
from ..backends.structures import ACT, OBSERVE, OFFERED
from ..errors import DivergenceError
from ..keeping import Saveable
from ..simulators.base import MAX_ACTIONS, VectorProblem
from ..simulators.follower import Follower
from ..tables.spaces import MAX_SIZE, StateSpace, read_shape
from .learners import Learner, require_learner
from .on_model import TERMINATES
from .training import Request
from .turns import Hand, TurnTaking

ARRAY = np.ndarray
FLAGS = bool, np.bool_, int, np.integer, float
MASKS = np.dtype(bool), np.dtype(np.int8)


class AgentTraining(TurnTaking):
    def advance(self, *_: Any) -> None:
        raise TypeError("an agent learns only from what it observes")


class Agent(Saveable):
    """Chooses actions, and learns from the transitions that it is shown. A call that is refused changes nothing.

    A state is a position below `n_states`, or a vector if that is a shape. With `state_size` in its place, a
    state is any vector of that many whole numbers, and the table is hashed. Actions are positions.
    """

    def __init__(
        self,
        learner: Learner,
        n_states: Any = None,
        n_actions: int | None = None,
        *,
        state_size: int | None = None,
        seed: int | None = None,
        table: Any = None,
        dtype: Any = None,
        features: Any = None,
        backend: str | None = None,
    ) -> None:
        if n_states is None and state_size is None and isinstance(features, TileCoding):
            state_size = len(features.low)
        if (n_states is None) == (state_size is None):
            raise TypeError("Agent needs one of n_states=, for a dense table, and state_size=, for a hashed one")
        if n_states is None:
            space = StateSpace(checks.integer("state_size", state_size, 1, MAX_SIZE), features is not None)
        else:
            space = StateSpace.box(read_shape("n_states", n_states))
        problem = VectorProblem(space, checks.integer("n_actions", n_actions, 1, MAX_ACTIONS), True)
        choice = backends.choose(backend)
        request = Request(1, checks.seed_or_drawn(seed), "episode", False, table, dtype, features)
        training = AgentTraining(problem, require_learner(learner), request).allocated(table, choice.kernels)
        training.arrays["lanes"]["random"] = seeded_stream(choice.kernels, request.seed)
        self.__setstate__({"_training": training, "backend": choice.name})

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {"_training": self._training.copy(), "backend": self.backend}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._training: AgentTraining = state["_training"]
        self.backend: str = state["backend"]
        training = self._training
        self._hand, self._lock = Hand(training, backends.choose(self.backend).kernels), threading.Lock()
        self._space, policy = training.problem._space, training.method.policy
        self._follow = None if policy is None else Follower(training.problem, policy, None, self._uniform)
        self._scalar = self._space.size == 1 and not self._space.floats
        self._plain = not (self._follow or training.method.eta)

    def __repr__(self) -> str:
        return f"Agent({type(self.learner).__name__}, {self.steps:,} steps, seed={self.seed})"

    def _uniform(self) -> float:
        """From the agent's own stream, which the kernel draws from too."""
        stream = self._training.arrays["lanes"]["random"][0, 0]
        bits = np.random.SFC64()
        bits.state = {**bits.state, "state": {"state": np.array(stream.tolist(), np.uint64)}}
        drawn = np.random.Generator(bits).random()
        stream["a"], stream["b"], stream["c"], stream["counter"] = bits.state["state"]["state"]
        return drawn

    def _offer(self, name: str, legal: Any) -> bool:
        if not (type(legal) is ARRAY and legal.dtype in MASKS and legal.shape == self._hand.legal.shape):
            legal = self._training.problem._actions.selection(name, legal)
        return self._hand.offer(legal)

    def _numbers(self, name: str, state: Any) -> Any:
        return self._space.numbers(self._space.word(name, state))[0].tolist()

    def _recover(self, status: int) -> int:
        if (status := self._hand.recover(status)) < 0:
            raise DivergenceError(
                f"values have diverged, at step {self._training.tallies['steps'][0]:,}. {self._training.why_diverged()}"
            )
        return status

    def act(self, state: Any, legal: Any = None) -> int:
        """The action to take, exploring as the learner does. `legal` is a list of actions or a mask; by default all."""
        hand, wish = self._hand, ACT
        with self._lock:
            if legal is not None:
                if not self._offer("legal", legal):
                    raise ValueError(f"no action is legal in state {state!r}, so its episode is over")
                wish = ACT | OFFERED
            if self._follow:
                return self._follow(state, None if legal is None else hand.legal)
            try:
                if self._scalar:
                    hand.write(hand.bytes, 0, wish, 0.0, False, False, state)
                else:
                    hand.write(
                        hand.bytes, 0, wish, 0.0, False, False, *(state.tolist() if type(state) is ARRAY else state)
                    )
            except (struct.error, TypeError):
                hand.write(hand.bytes, 0, wish, 0.0, False, False, *self._numbers("state", state))
            return action if (action := hand.call()) >= 0 else self._recover(action)

    def observe(
        self,
        state: Any,
        action: int,
        reward: float,
        next_state: Any,
        terminated: bool,
        truncated: bool = False,
        next_legal: Any = None,
    ) -> None:
        """Learns from one transition. `next_legal` is by default what was last legal in `next_state`."""
        hand, wish = self._hand, OBSERVE
        with self._lock:
            if next_legal is not None and not terminated:
                terminated, wish = not self._offer("next_legal", next_legal), OBSERVE | OFFERED * (not self._follow)
            if not self._plain:
                if terminated and self._training.method.eta:
                    raise ValueError(TERMINATES)
                if self._follow:
                    checks.integer("action", action, 0, self._training.problem.n_actions - 1)
                    action = 0
            if terminated or truncated:
                for name, flag in ("terminated", terminated), ("truncated", truncated):
                    if not isinstance(flag, FLAGS) or flag not in (0, 1):
                        checks.flag(name, flag)
            try:
                if self._scalar:
                    hand.write_all(hand.bytes, 0, wish, reward, terminated, truncated, next_state, action, state)
                else:
                    if type(state) is ARRAY is type(next_state):
                        state, next_state = state.tolist(), next_state.tolist()
                    if len(state) != len(next_state):
                        raise TypeError
                    hand.write_all(hand.bytes, 0, wish, reward, terminated, truncated, *next_state, action, *state)
            except (struct.error, TypeError):
                after = hand.anywhere if terminated else self._numbers("next_state", next_state)
                rest = *after, checks.integer("action", action), *self._numbers("state", state)
                hand.write_all(hand.bytes, 0, wish, checks.number("reward", reward), terminated, truncated, *rest)
            if (status := hand.call()) < 0:
                self._recover(status)

    def _result(self, name: str) -> Any:
        with self._lock:
            return getattr(self._training.results(False, self.backend), name)

    @property
    def learner(self) -> Learner:
        return self._training.learner  # type: ignore[no-any-return]

    @property
    def seed(self) -> int:
        return self._training.request.seed

    steps = property(lambda self: self._result("steps"))
    episodes = property(lambda self: self._result("episodes"))
    q = property(lambda self: self._result("q"), doc="As a run's. It is read-only: start from values with table=.")
    value = property(lambda self: self._result("value"))
    visits = property(lambda self: self._result("visits"))
    table = property(lambda self: self._result("table"))
    policy = property(lambda self: self._result("policy"))
    weights = property(lambda self: self._result("weights"))
    preferences = property(lambda self: self._result("preferences"))
    predict = property(lambda self: self._result("predict"))
    gain = property(lambda self: self._result("gain"))
