"""The step size, exploration and kind of trace that a learner has when it names none."""

from typing import NamedTuple

from ..backends.structures import DOUBLE
from ..schedules import Exponential, Visits
from .explorers import EpsilonGreedy
from .method import Method


class Setting(NamedTuple):
    """What the defaults depend on."""

    ends: bool = True  # whether the problem can terminate
    overlapping: bool = False  # whether a state has several features
    binary: bool = True  # whether every feature is 0 or 1


def default_explorer(setting: Setting) -> EpsilonGreedy:
    """A table can afford to explore for ever. Features are fitted where the learner goes, so they cannot."""
    return EpsilonGreedy(Exponential(0.1, 0.99995, 0.002) if setting.overlapping else 0.3)


def default_alpha(method: Method, setting: Setting) -> Visits:
    """With h / (h + n), the initial error decays as n ** -(h * (1 - gamma)), so h must match the horizon.

    Nearer to 1 than 0.9999, on a problem that ends, episodes set the horizon, and a lower power suits any.
    """
    gamma = method.rule.gamma
    if method.monte_carlo and not (method.afterstates or setting.overlapping):
        return Visits(2, start=0.5) if method.proportional else Visits()
    # Whole steps would zero a strength for good, leave two tables chasing each other, or overshoot with
    # traces above 1. The scale makes up for a lower start, so that late steps are as large.
    start = 0.1 if method.proportional or method.rule.target == DOUBLE else 1.0
    if method.accumulate:
        start = min(start, max(1 - gamma * method.lam, 0.01))
    if setting.overlapping:  # some mixtures of features are learned far more slowly than others
        start = min(start, 0.1 if method.monte_carlo else 0.5)
        return Visits(100, 0.5, start)
    by_discount = gamma < (0.99991 if setting.ends else 1)
    return Visits(max(30, round(1 / (1 - gamma))) / start, 1, start) if by_discount else Visits(30 / start, 0.75, start)
