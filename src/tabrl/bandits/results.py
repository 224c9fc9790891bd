"""The results of simulating a learner on a bandit problem."""

import functools
from typing import Any

import numpy as np

from ..learning.curve import Curve, merge_bins
from ..learning.run import Run
from . import memory


class BanditRun(Run):
    @property
    def episodes(self) -> Any:
        return self.steps

    @property
    def regret(self) -> Any:
        """The expected reward given up, against pulling a best arm each time."""
        return self._each(self._training.tallies["regret"].copy())

    @property
    def pulls(self) -> Any:
        return self._each(self._training.arrays["pulls"].copy())

    @property
    def estimates(self) -> Any:
        """Of each arm's mean reward; NaN where the learner has none."""
        return self._each(memory.estimates(self._training.learner, self._training.arrays))

    @property
    def preferences(self) -> Any:
        """A `Gradient` learner's."""
        return self._each(memory.preferences(self._training.learner, self._training.arrays))

    @property
    def weights(self) -> Any:
        """A linear learner's, by arm and feature."""
        return self._each(memory.weights(self._training.arrays))

    @property
    def means(self) -> Any:
        """The true mean of each arm at the last pull."""
        return self._each(self._training.arrays["means"].copy())

    @functools.cached_property
    def curve(self) -> Curve | None:
        if not self._training.request.curve:
            return None
        tallies, bins = self._training.tallies, self._training.arrays["bins"]
        x, sums = merge_bins(bins.reshape(len(bins), -1, 3), tallies["shift"], int(tallies["steps"].max()))
        steps = (
            tallies["steps"][:, None] if self._training.unfinished().any() or np.ptp(tallies["steps"]) else x[-1:].sum()
        )
        pulls = np.diff(np.minimum(x, steps), prepend=0)
        with np.errstate(invalid="ignore"):
            reward, optimal = (self._each(sums[..., k] / pulls) for k in range(2))
        counts, regret = self._each(np.broadcast_to(pulls, sums.shape[:2])), self._each(sums[..., 2].cumsum(axis=1))
        return Curve(x, reward, counts, "step", reward=reward, optimal=optimal, regret=regret)

    q, visits = estimates, pulls
