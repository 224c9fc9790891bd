"""What the TD loop needs beyond one-step learning in a plain table.

numba compiles away a branch on `extras is not None` where the argument is None.
"""

from ..structures import DOUBLE, FOLLOW, RANKED, TIED, Cells, Extras, List, Rule, Table
from .explore import Row, rate_in
from .lanes import Work
from .platform import Int, Record, inline, larger
from .segments import span
from .tables import find_leader, write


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
        values = work.gathered
        if extras.cells.store == TIED:
            for k in range(count):
                values[k] = table.values[extras.cells.cell[begin + k]]
        else:
            values = table.values[begin:]
        return Row(values, begin, count, find_leader(values, count), rate)
    kept = table.leaders[state]
    return Row(table.values[begin:], begin, count, (kept.value, kept.rest, Int(kept.best), Int(kept.ties)), rate)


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
