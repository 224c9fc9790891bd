"""The kernels in numba. Each module mirrors the header of the same name in csrc/, which gives the reasons."""

from .arms import choose_arms, credit_arms
from .bandit import advance_bandits, start_bandits
from .batches import choose_greedy, seed_table, update_cells
from .bellman import copy_pairs, renumber, sweep
from .environments import build_outcomes
from .graph import attract, prune
from .platform import binder
from .tables import rank_rows
from .td import advance_td, start_td

bind_choose_arms, bind_credit_arms = binder(choose_arms), binder(credit_arms)

__all__ = [
    "advance_bandits",
    "advance_td",
    "attract",
    "bind_choose_arms",
    "bind_credit_arms",
    "build_outcomes",
    "choose_arms",
    "choose_greedy",
    "copy_pairs",
    "credit_arms",
    "prune",
    "rank_rows",
    "renumber",
    "seed_table",
    "start_bandits",
    "start_td",
    "sweep",
    "update_cells",
]
