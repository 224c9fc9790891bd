"""Bandit learners: frozen descriptions of algorithms."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .. import checks
from ..backends import structures
from ..backends.structures import EPISODE, N_ROOTS, NEVER, PROPORTIONAL, STEP, Schedule, Strategy
from ..backends.ziggurat import layers
from ..learning.explorers import Boltzmann, EpsilonGreedy, Proportional, lower_explorer
from ..schedules import Rate, Visits, lower_step_size

LARGEST = 1e50  # for any reward, feature or scale, so that no sum or product can overflow
ROOTS = np.sqrt(np.log(np.arange(1, N_ROOTS + 1)))
UNUSED = Schedule(NEVER)
BY_WEIGHT = structures.Explorer(PROPORTIONAL, UNUSED)


def _by_pull(schedule: Schedule) -> Schedule:
    """Each pull is both a step and an episode."""
    return schedule._replace(clock=STEP) if schedule.clock == EPISODE else schedule


@dataclass(frozen=True)
class Learner:
    _kind: ClassVar[int]

    def __post_init__(self) -> None:
        self._strategy()

    def _scale(self) -> float:
        return 0.0

    def _strategy(self) -> Strategy:
        return Strategy(self._kind, self._scale(), UNUSED, BY_WEIGHT, layers(), ROOTS)


def require_learner(learner: Any) -> Learner:
    if not isinstance(learner, Learner):
        raise TypeError(f"learner must be one from tabrl.bandits, such as UCB(c=2), not {learner!r}")
    return learner


@dataclass(frozen=True, kw_only=True)
class ActionValue(Learner):
    """Estimates each arm's reward, by its sample average unless `alpha` is given, and explores by `explore`."""

    explore: EpsilonGreedy | Boltzmann = EpsilonGreedy(0.1)
    alpha: Rate | None = None
    initial: float = 0.0

    _kind = structures.ACTION_VALUE

    def _strategy(self) -> Strategy:
        if isinstance(self.explore, Proportional):
            raise ValueError("explore must be EpsilonGreedy or Boltzmann: an arm's estimate need not stay positive")
        checks.number("initial", self.initial, -LARGEST, LARGEST)
        kind, rate = lower_explorer(self.explore)
        alpha = _by_pull(lower_step_size(Visits() if self.alpha is None else self.alpha))
        return super()._strategy()._replace(alpha=alpha, explorer=structures.Explorer(kind, _by_pull(rate)))


@dataclass(frozen=True)
class Gradient(Learner):
    """Chooses by a softmax of preferences, which climb the gradient of the reward less its running mean."""

    alpha: Rate = 0.1
    baseline: bool = True

    _kind = structures.GRADIENT

    def _strategy(self) -> Strategy:
        baseline = float(checks.flag("baseline", self.baseline))
        return super()._strategy()._replace(scale=baseline, alpha=_by_pull(lower_step_size(self.alpha, LARGEST)))


@dataclass(frozen=True)
class ExploreThenCommit(Learner):
    """Pulls each arm `pulls` times, and from then on the one that did best in those."""

    pulls: int

    _kind = structures.COMMIT

    def _scale(self) -> float:
        return float(checks.integer("pulls", self.pulls, 1, 2**50))


@dataclass(frozen=True)
class UCB(Learner):
    """Tries each arm, and then takes the greatest `mean + c * sqrt(ln t / n)`."""

    c: float = 2.0

    _kind = structures.UCB

    def _scale(self) -> float:
        return checks.number("c", self.c, 0, LARGEST)


@dataclass(frozen=True)
class Thompson(Learner):
    """For rewards from 0 to 1: takes the greatest draw from each arm's beta posterior, from Beta(1, 1)."""

    _kind = structures.BETA_THOMPSON


@dataclass(frozen=True)
class GaussianThompson(Learner):
    """Tries each arm, and then takes the greatest draw from a normal of its mean and `scale / sqrt(n)`."""

    scale: float = 1.0

    _kind = structures.GAUSSIAN_THOMPSON

    def _scale(self) -> float:
        return checks.number("scale", self.scale, 0, LARGEST)


@dataclass(frozen=True)
class LinUCB(UCB):
    """A ridge regression for each arm. Takes the greatest `theta . x + c * sqrt(x' inv(A) x)`."""

    c: float = 1.0

    _kind = structures.LIN_UCB


@dataclass(frozen=True)
class LinearThompson(GaussianThompson):
    """A ridge regression for each arm, whose weights are drawn with covariance `scale ** 2 * inv(A)`."""

    _kind = structures.LINEAR_THOMPSON


def refuse_for_beta(what: str) -> ValueError:
    return ValueError(f"Thompson() needs rewards from 0 to 1, but {what}; use GaussianThompson()")
