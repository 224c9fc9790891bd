"""The kernels in numba. Each module mirrors the header of the same name in csrc/, which gives the reasons."""

from .batches import choose_greedy, seed_table, update_cells
from .bellman import copy_pairs, renumber, sweep
from .environments import build_outcomes
from .graph import attract, prune
from .tables import rank_rows
from .td import advance_td, start_td

__all__ = [
    "advance_td",
    "attract",
    "build_outcomes",
    "choose_greedy",
    "copy_pairs",
    "prune",
    "rank_rows",
    "renumber",
    "seed_table",
    "start_td",
    "sweep",
    "update_cells",
]
