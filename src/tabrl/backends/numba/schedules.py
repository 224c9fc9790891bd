"""Rates that change as a run goes on."""

import math

from ..structures import EXPONENTIAL, Schedule
from .platform import inline, larger, smaller


@inline
def tick(schedule: Schedule, rate: float, count: int) -> float:
    if schedule.shape == EXPONENTIAL:
        return larger(rate * schedule.scale, schedule.end)
    share = smaller(float(count) / schedule.scale, 1.0)
    return (1.0 - share) * schedule.start + share * schedule.end


@inline
def after_visits(schedule: Schedule, visits: int) -> float:
    ratio = schedule.scale / (schedule.scale + float(visits))
    if schedule.power == 1.0:
        return schedule.start * ratio
    if schedule.power == 0.5:
        return schedule.start * math.sqrt(ratio)
    if schedule.power == 0.75:
        return schedule.start * math.sqrt(ratio * math.sqrt(ratio))
    return schedule.start * math.pow(ratio, schedule.power)
