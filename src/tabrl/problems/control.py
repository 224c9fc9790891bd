"""Problems with continuous states."""

import functools
import math
from typing import Any

from ..simulators.simulator import Simulator


def _reset(state: Any, rng: Any) -> None:
    state[0] = rng.uniform(-0.6, -0.4)


def _step(state: Any, action: int, rng: Any) -> tuple[float, bool]:
    velocity = min(max(state[1] + ((action - 1) * 0.001 + math.cos(3 * state[0]) * -0.0025), -0.07), 0.07)
    position = min(max(state[0] + velocity, -1.2), 0.6)
    state[0], state[1] = position, 0.0 if position == -1.2 and velocity < 0 else velocity
    return -1.0, position >= 0.5 and velocity >= 0


@functools.cache
def _car() -> Simulator:
    return Simulator(_reset, _step, n_actions=3, state_size=2, state_dtype=float)


def mountain_car(time_limit: int | None = None) -> Simulator:
    """Gymnasium's MountainCar-v0, without its limit of 200 steps.

    The state is the position, from -1.2 to 0.6, and the velocity, within 0.07 of 0. The actions push left, not
    at all, and right.
    """
    return _car().with_time_limit(time_limit)
