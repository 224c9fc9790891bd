"""Action values, with each state's best kept ready."""

import math

from ..structures import Floats, Table
from .platform import Float, Int, Record, inline, kernel, larger, overloads, smaller
from .pointers import prefetch, raw, select
from .random import below
from .segments import span

Leader = tuple[float, float, int, int]


@overloads(Table)
def table_of(tables: Table, run: int) -> Table:
    return Table(
        tables.rows,
        tables.values[run * tables.n_cells :],
        tables.visits[run * tables.n_pairs :],
        tables.leaders[run * tables.n_states :],
        tables.n_states,
        tables.n_pairs,
        tables.n_cells,
    )


@overloads(Table)
def is_masked(table: Table) -> bool:
    return False


@overloads(Table)
def is_legal(table: Table, pair: int) -> bool:
    return True


@overloads(Table)
def visits_to(table: Table, pair: int) -> int:
    return int(table.visits[pair])


@overloads(Table)
def count_visit(table: Table, pair: int) -> int:
    table.visits[pair] += 1
    return int(table.visits[pair] - 1)


@overloads(Table)
def prefetch_row(table: Table, state: int, whole: bool) -> None:
    prefetch(table.leaders[state:])
    prefetch(table.leaders[state + 1 :])
    if not table.rows.width:
        prefetch(table.rows.first[state:])
    if whole:
        prefetch(table.values[state * table.rows.width :])


@inline
def greatest(values: Floats, count: int) -> float:
    a = b = c = d = values[0]
    for k in range(0, count - 3, 4):
        a, b = larger(a, values[k]), larger(b, values[k + 1])
        c, d = larger(c, values[k + 2]), larger(d, values[k + 3])
    for k in range(count & -4, count):
        a = larger(a, values[k])
    return Float(larger(larger(a, b), larger(c, d)))


@inline
def find_leader(row: Floats, count: int) -> Leader:
    value, rest = row[0], -math.inf
    for k in range(1, count):
        rest = larger(rest, smaller(value, row[k]))
        value = larger(value, row[k])
    best, ties = 0, 0
    for k in range(count - 1, -1, -1):
        top = row[k] >= value
        best = select(top, k, best)
        ties += top
    return value, rest, best, ties


@inline
def keep(leader: Record, found: Leader) -> None:
    leader.value, leader.rest, leader.best, leader.ties = found


@inline
def kept(leader: Record) -> Leader:
    return leader.value, leader.rest, Int(leader.best), Int(leader.ties)


@inline
def break_tie(row: Floats, count: int, leader: Leader, bits: int) -> int:
    value, _, best, ties = leader
    if ties == 1:
        return int(best)
    wanted = below(bits, ties)
    if ties == count:
        return wanted
    position, seen = 0, 0
    for k in range(count - 1):
        seen += row[k] >= value
        position += seen <= wanted
    return position


@inline
def rewrite(row: Floats, count: int, leader: Record, position: int, value: float) -> None:
    old = row[position]
    row[position] = value
    if position == leader.best:
        if value > leader.rest:
            leader.value, leader.ties = value, 1
            return
    elif larger(old, value) < leader.value:
        leader.rest = larger(leader.rest, value)
        return
    if value != old:
        keep(leader, find_leader(row, count))


@inline
def write(table: Table, state: int, pair: int, value: float) -> None:
    begin, count = span(table.rows, state)
    rewrite(table.values[begin:], count, table.leaders[state], pair - begin, value)


@kernel
def rank_rows(tables: Table, first: int, last: int) -> None:
    tables = raw(tables)
    run, state = divmod(first, tables.n_states)
    for index in range(first, last):
        begin, count = span(tables.rows, state)
        if count:
            keep(tables.leaders[index], find_leader(table_of(tables, run).values[begin:], count))
        state += 1
        if state == tables.n_states:
            state, run = 0, run + 1
