"""Rates that change as a run goes on. One goes wherever a step size, epsilon or temperature does."""

import math
from dataclasses import dataclass
from typing import Any

from . import checks
from .backends import structures
from .backends.structures import EPISODE, EXPONENTIAL, LINEAR, NEVER, STEP, VISIT

__all__ = ["Exponential", "Linear", "Visits"]

CLOCKS = {"step": STEP, "episode": EPISODE}
LEAST_RATE = 1e-150  # decay stops here, short of the subnormal numbers on which processors crawl


@dataclass(frozen=True)
class Linear:
    """From `start` to `end` in `over` steps or episodes, and `end` from then on."""

    start: float
    end: float
    over: int
    per: str = "step"

    def __post_init__(self) -> None:
        lower(self)


@dataclass(frozen=True)
class Exponential:
    """`max(start * rate ** n, floor)` after n steps or episodes."""

    start: float
    rate: float
    floor: float = 0.0
    per: str = "step"

    def __post_init__(self) -> None:
        lower(self)


@dataclass(frozen=True)
class Visits:
    """`start * (scale / (scale + n)) ** power` after n earlier visits.

    A step size counts visits to the pair, and an explorer visits to the state. `Visits()` averages.
    """

    scale: float = 1.0
    power: float = 1.0
    start: float = 1.0

    def __post_init__(self) -> None:
        lower(self)


Rate = float | Linear | Exponential | Visits


def lower(rate: Any, name: str = "", high: float = math.inf) -> structures.Schedule:
    """A rate as the kernels take it, checked to stay between 0 and `high`."""

    def level(field: str, most: float = high) -> float:
        return checks.number(f"{name}'s {field}" if name else field, getattr(rate, field), 0, most)

    if isinstance(rate, Visits):
        scale, power = checks.positive("scale", rate.scale), checks.positive("power", rate.power)
        return structures.Schedule(VISIT, start=checks.positive("start", level("start")), scale=scale, power=power)
    if not isinstance(rate, Linear | Exponential):
        return structures.Schedule(NEVER, start=checks.number(name, rate, 0, high))
    clock, start = CLOCKS[checks.one_of("per", rate.per, CLOCKS)], level("start")
    if isinstance(rate, Linear):
        return structures.Schedule(clock, LINEAR, start, level("end"), float(checks.integer("over", rate.over, 1)))
    floor = max(level("floor", start), min(start, LEAST_RATE))
    return structures.Schedule(clock, EXPONENTIAL, start, floor, checks.positive("rate", rate.rate, 1))


def lower_step_size(alpha: Any, high: float = 1) -> structures.Schedule:
    """A schedule may decay to 0, but a constant step of 0 would learn nothing."""
    schedule = lower(alpha, "alpha", high)
    if schedule.clock == NEVER:
        checks.positive("alpha", alpha)
    return schedule
