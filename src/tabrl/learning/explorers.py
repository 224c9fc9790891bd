"""How a learner chooses among the legal actions while it learns."""

from dataclasses import dataclass
from typing import Any

from ..backends import structures
from ..schedules import Rate, lower


@dataclass(frozen=True)
class EpsilonGreedy:
    """With chance `epsilon` any legal action, the greedy one included; otherwise a best one."""

    epsilon: Rate

    def __post_init__(self) -> None:
        lower_explorer(self)


@dataclass(frozen=True)
class Boltzmann:
    """Each legal action with chance in proportion to `exp(q / temperature)`. At 0 it is greedy."""

    temperature: Rate

    def __post_init__(self) -> None:
        lower_explorer(self)


@dataclass(frozen=True)
class Proportional:
    """Each legal action with chance in proportion to its value, which must be positive."""


Explorer = EpsilonGreedy | Boltzmann | Proportional


def lower_explorer(explorer: Any) -> structures.Explorer:
    if isinstance(explorer, EpsilonGreedy):
        return structures.Explorer(structures.EPSILON_GREEDY, lower(explorer.epsilon, "epsilon", 1))
    if isinstance(explorer, Boltzmann):
        return structures.Explorer(structures.BOLTZMANN, lower(explorer.temperature, "temperature"))
    if isinstance(explorer, Proportional):
        return structures.Explorer(structures.PROPORTIONAL, lower(0.0))
    raise TypeError(f"explore must be an explorer such as EpsilonGreedy(0.1), not {explorer!r}")
