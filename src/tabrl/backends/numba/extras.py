"""What the TD loop needs beyond one-step learning in a plain table.

numba compiles away a branch on `extras is not None` where the argument is None.
"""

from ..structures import DOUBLE, TIED, Cells, Extras, List, Rule
from .platform import Int, inline


@inline
def list_of(lists: List, index: int) -> List:
    return List(lists.items[index * lists.room :], lists.room)


@inline
def extras_of(extras: Extras, rule: Rule, n_cells: int, actors: int, run: int) -> Extras:
    layout, cell, chances, updates, stamps, twins, twin_updates, n_stamps = extras.cells
    both = 2 * run * n_cells if rule.target == DOUBLE else 0
    stamps = stamps[run * n_stamps :]
    return Extras(
        Cells(layout, cell, chances, updates[run * n_cells :], stamps, twins[both:], twin_updates[both:], n_stamps),
        list_of(extras.traces, run * actors),
        list_of(extras.episode, run * actors),
        list_of(extras.replay, run),
        list_of(extras.record, run),
        list_of(extras.critic, run),
        *extras[6:],
    )


@inline
def cell_of(extras: Extras | None, pair: int) -> int:
    if extras is not None and extras.cells.layout == TIED:
        return int(Int(extras.cells.cell[pair]))
    return pair
