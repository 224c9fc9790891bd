"""Budgets in steps or episodes."""

from typing import NamedTuple

from .. import checks
from ..planning.graph import endless_state
from ..problems.mdp import MDP
from .method import Layout, Method

UNITS = "step", "episode"
MAX_BUDGET = 10**18


class Budget(NamedTuple):
    amount: int
    unit: str


def read_amount(steps: int | None, episodes: int | None) -> Budget:
    if (steps is None) == (episodes is None):
        raise ValueError(f"give a budget of steps= or of episodes={'' if steps is None else ', not both'}")
    unit, amount = ("episode", episodes) if steps is None else ("step", steps)
    return Budget(checks.integer(f"{unit}s", amount, 0, MAX_BUDGET), unit)


def read_budget(mdp: MDP, method: Method, layout: Layout, steps: int | None, episodes: int | None) -> Budget:
    budget, anywhere = read_amount(steps, episodes), method.exploring_starts
    if budget.unit == "step" or mdp.time_limit is not None:
        return budget
    if layout.followed is None:
        state = mdp._remember((endless_state, anywhere), lambda: endless_state(mdp, None, anywhere))
    else:
        state = endless_state(mdp, layout.followed, anywhere)
    if state is not None:
        raise ValueError(
            f"episodes={episodes} might never be reached: an episode that comes to state {state!r} cannot end"
            f"{'' if layout.followed is None else ' under this policy'}. Give steps=, or give the problem a time_limit"
        )
    return budget
