"""The kernels in numba. Each module mirrors the header of the same name in csrc/, which gives the reasons."""

from .arms import choose_arms, choose_arms_at, credit_arms, credit_arms_at
from .bandit import advance_bandits, start_bandits
from .batches import choose_greedy, seed_table, update_cells
from .bellman import copy_pairs, renumber, sweep
from .environments import build_outcomes
from .features import encode_states
from .graph import attract, prune
from .loops import advance_td, start_td
from .parcels import binder
from .policies import improve_policies
from .spaces import find_rows, index_keys
from .tables import rank_rows
from .turns import take_turn_at

bind_choose_arms, bind_credit_arms, bind_take_turn = map(binder, (choose_arms_at, credit_arms_at, take_turn_at))

__all__ = [
    "advance_bandits",
    "advance_td",
    "attract",
    "bind_choose_arms",
    "bind_credit_arms",
    "bind_take_turn",
    "build_outcomes",
    "choose_arms",
    "choose_greedy",
    "copy_pairs",
    "credit_arms",
    "encode_states",
    "find_rows",
    "improve_policies",
    "index_keys",
    "prune",
    "rank_rows",
    "renumber",
    "seed_table",
    "start_bandits",
    "start_td",
    "sweep",
    "update_cells",
]
