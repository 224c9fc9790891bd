"""What the TD loop needs beyond one-step learning in a plain table.

numba compiles away a branch on `extras is not None` where the argument is None.
"""

import math

from ..structures import DOUBLE, FOLLOW, RANKED, TIED, Cells, Extras, List, Rule, Table
from .explore import Row, rate_in
from .lanes import Work
from .platform import Int, Record, inline, larger
from .pointers import select
from .segments import span
from .tables import kept, write


@inline
def list_of(lists: List, index: int) -> List:
    return List(lists.items[index * lists.room :], lists.room)


@inline
def extras_of(extras: Extras, rule: Rule, n_cells: int, actors: int, run: int) -> Extras:
    store, cell, chances, updates, stamps, twins, twin_updates = extras.cells
    both = 2 * run * n_cells if rule.target == DOUBLE else 0
    stamps = stamps[extras.first_visit * run * n_cells :]
    return Extras(
        Cells(store, cell, chances, updates[run * n_cells :], stamps, twins[both:], twin_updates[both:]),
        list_of(extras.traces, run * actors),
        list_of(extras.episode, run * actors),
        list_of(extras.replay, run),
        list_of(extras.record, run),
        *extras[5:],
    )


@inline
def cell_of(extras: Extras | None, pair: int) -> int:
    if extras is not None and extras.cells.store == TIED:
        return int(Int(extras.cells.cell[pair]))
    return pair


@inline
def row_of(work: Work, extras: Extras | None, tally: Record, state: int) -> Row:
    table = work.table
    begin, count = span(table.rows, state)
    rate = rate_in(work.rule.explorer, tally.exploration, table.visits[begin:], count)
    if extras is not None and extras.cells.store != RANKED:
        if work.rule.explorer.kind == FOLLOW:
            return Row(extras.cells.chances[begin:], begin, count, (0.0, 0.0, Int(0), Int(0)), rate)
        top, best, ties = -math.inf, Int(0), Int(0)
        for k in range(count):
            value = work.gathered[k] = table.values[cell_of(extras, begin + k)]
            best, ties = select(value <= top, best, k), select(value <= top, ties, 0) + (value >= top)
            top = larger(value, top)
        return Row(work.gathered, begin, count, (top, math.inf, best, ties), rate)
    return Row(table.values[begin:], begin, count, kept(table.leaders[state]), rate)


@inline
def best_in(table: Table, extras: Extras | None, state: int) -> float:
    if extras is not None and extras.cells.store != RANKED:
        begin, count = span(table.rows, state)
        best: float = table.values[cell_of(extras, begin)]
        for pair in range(begin + 1, begin + count):
            best = larger(best, table.values[cell_of(extras, pair)])
        return best
    return float(table.leaders[state].value)


@inline
def put(table: Table, extras: Extras | None, state: int, cell: int, value: float) -> float:
    if extras is not None and extras.cells.store != RANKED:
        table.values[cell] = value
    else:
        write(table, state, cell, value)
    return value
