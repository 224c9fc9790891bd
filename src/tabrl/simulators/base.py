"""What simulators and live environments have in common."""

import numpy as np

from ..errors import SimulatorError
from ..tables.labels import Labels
from ..tables.spaces import StateSpace

MAX_ACTIONS = 2**20
LONGEST_EPISODE = 10**8  # under a budget of episodes, with no time limit


def endless(steps: int = LONGEST_EPISODE) -> SimulatorError:
    return SimulatorError(f"an episode has lasted {steps:,} steps and may never end: give steps=, or a time_limit")


def stride_of(size: int, n_flags: int) -> int:
    """The words of a sight. A lane's two fill whole cache lines, so that no two threads write to one."""
    return -(-(size + n_flags) // 4) * 4


class VectorProblem:
    """A problem whose states are vectors, and whose actions are counted from `first_action`."""

    def __init__(self, space: StateSpace, n_actions: int, masked: bool, first_action: int = 0) -> None:
        self._space, self._masked = space, masked
        self._actions = Labels(np.arange(first_action, first_action + n_actions))

    @property
    def n_actions(self) -> int:
        return len(self._actions)

    @property
    def state_size(self) -> int:
        return self._space.size

    @property
    def shape(self) -> tuple[int, ...] | None:
        """Of the states in a dense table; None where the table is hashed."""
        return self._space.shape

    @property
    def _box(self) -> StateSpace | None:
        """The space, where its positions list the states as they are observed, unbinned."""
        return self._space if self.shape and not self._space.edges else None

    def __repr__(self) -> str:
        states = f"shape {self.shape}" if self.shape else f"states of {self.state_size:,} numbers"
        return f"{type(self).__name__}({states}, {self.n_actions:,} actions)"
