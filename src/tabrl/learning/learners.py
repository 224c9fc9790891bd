"""Learners: frozen descriptions of algorithms."""

from dataclasses import dataclass
from typing import ClassVar

from .. import checks
from ..backends.structures import BEST, EXPECTED, NEVER, SAMPLED, Rule
from ..schedules import Rate, Visits, lower
from .explorers import EpsilonGreedy, Explorer, lower_explorer


def default_alpha(gamma: float) -> Visits:
    """With h / (h + n), the initial error decays as n ** -(h * (1 - gamma)), so h must match the horizon.

    Where the horizon is too long to wait for, a lower power keeps the steps large enough at any gamma.
    """
    return Visits(max(30.0, round(1 / (1 - gamma)))) if gamma <= 0.999 else Visits(30.0, 0.75)


@dataclass(frozen=True, kw_only=True)
class Learner:
    """`alpha=None` is a step size that decays with the visits to each pair, at a pace that suits `gamma`."""

    gamma: float
    alpha: Rate | None = None
    explore: Explorer = EpsilonGreedy(0.3)
    initial: float = 0.0

    _target: ClassVar[int]

    def __post_init__(self) -> None:
        checks.number("initial", self.initial)
        self._rule()

    def _rule(self) -> Rule:
        gamma = checks.number("gamma", self.gamma, 0, 1)
        alpha = lower(default_alpha(gamma) if self.alpha is None else self.alpha, "alpha", 1)
        if alpha.clock == NEVER:
            checks.positive("alpha", alpha.start)
        return Rule(self._target, gamma, alpha, lower_explorer(self.explore))


@dataclass(frozen=True, kw_only=True)
class QLearning(Learner):
    """Moves q(s, a) towards `reward + gamma * max q(s', .)`: the optimal values, however it explores."""

    _target = BEST


@dataclass(frozen=True, kw_only=True)
class Sarsa(Learner):
    """Moves q(s, a) towards `reward + gamma * q(s', a')`, for the action a' that it takes next."""

    _target = SAMPLED


@dataclass(frozen=True, kw_only=True)
class ExpectedSarsa(Learner):
    """Moves q(s, a) towards `reward + gamma * mean q(s', .)`, the mean under its exploring policy."""

    _target = EXPECTED
