"""Budgets in steps or episodes."""

from .. import checks
from ..planning.graph import endless_state
from ..problems.mdp import MDP
from .training import Budget

MAX_BUDGET = 10**18


def read_budget(mdp: MDP, steps: int | None, episodes: int | None) -> Budget:
    if (steps is None) == (episodes is None):
        raise ValueError(f"give a budget of steps= or of episodes={'' if steps is None else ', not both'}")
    if steps is not None:
        return Budget(checks.integer("steps", steps, 0, MAX_BUDGET), "step")
    budget = Budget(checks.integer("episodes", episodes, 0, MAX_BUDGET), "episode")
    if mdp.time_limit is None and (state := mdp._remember(endless_state, lambda: endless_state(mdp))) is not None:
        raise ValueError(
            f"episodes={episodes} might never be reached: an episode that comes to state {state!r} cannot end. "
            "Give steps=, or give the problem a time_limit"
        )
    return budget
