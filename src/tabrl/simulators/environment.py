"""A simulator as a `gymnasium.Env`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ..backends.structures import ENDED, FAULT, RESET
from ..errors import SimulatorError
from .entries import CALLBACK
from .simulator import Simulator


class SimulatorEnv(gymnasium.Env[Any, Any]):
    """Where some actions can be illegal, `info["action_mask"]` has the legal ones.

    Gymnasium requires that any action can be taken, so an illegal one counts as the first legal one, and sets
    `info["illegal_action"]`. With `n_states`, the observation is the state's one number.
    """

    def __init__(self, simulator: Simulator, n_states: int | None = None) -> None:
        self.simulator, self._scalar, dtype = simulator, n_states is not None, simulator.state_dtype
        self.action_space = spaces.Discrete(simulator.n_actions)
        if n_states is not None:
            self.observation_space = spaces.Discrete(n_states)
        elif simulator.shape:
            self.observation_space = spaces.MultiDiscrete(list(simulator.shape))
        else:
            limits: Any = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
            self.observation_space = spaces.Box(limits.min, limits.max, (simulator.state_size,), dtype.type)
        self._scene, self._sights = simulator._engine.lane()
        self._age: int | None = None

    def _play(self, action: int) -> bool:
        engine, sight = self.simulator._engine, self._sights[int(action == RESET)]
        call = engine.guarded(CALLBACK(engine.play.address))
        status = call(self._scene.ctypes.data, sight.ctypes.data, action, engine.params)
        if status == FAULT:
            raise engine.fault(None, self._scene, self._sights)
        self._sights[0] = sight
        return bool(status == ENDED)

    def _seen(self, ended: bool) -> tuple[Any, dict[str, Any]]:
        space, (words, flags) = self.simulator._space, np.split(self._sights[0], [self.simulator.state_size])
        state = words.view(self.simulator._engine.frame.word).astype(self.observation_space.dtype)
        if space.shape and ended:  # a final state need not lie in the shape, but an observation must
            state = np.clip(state, 0, np.array(space.shape) - 1)
        elif space.shape and space.positions(words) < 0:
            raise SimulatorError(f"the simulator came to {space.outside(words)}")
        mask = flags[: self.simulator.n_actions].astype(np.int8) * (not ended)
        return int(state[0]) if self._scalar else state, {"action_mask": mask} if self.simulator._masked else {}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._scene["random"] = (*self.np_random.bit_generator.random_raw(3), 1)
        self._play(RESET)
        self._age = 0
        return self._seen(False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._age is None:
            raise gymnasium.error.ResetNeeded("call reset before step, and again after an episode terminates")
        if not self.action_space.contains(action):
            raise ValueError(f"action must be one of 0 to {self.simulator.n_actions - 1}, not {action!r}")
        flags = self._sights[0, self.simulator.state_size :]
        illegal = self.simulator._masked and not flags[action]
        ended = self._play(int(flags.argmax() if illegal else action))
        age, self._age = self._age + 1, None if ended else self._age + 1
        observation, info = self._seen(ended)
        truncated = not ended and age >= (self.simulator.time_limit or np.inf)
        return (
            observation,
            float(self._scene["reward"][0]),
            ended,
            truncated,
            info | ({"illegal_action": True} if illegal else {}),
        )
