"""Action values, with each state's best kept ready."""

from ..structures import Floats, Table
from .platform import Record, inline, kernel, larger
from .pointers import raw, select
from .random import below
from .segments import span

Leader = tuple[float, int, int]


@inline
def table_of(tables: Table, run: int) -> Table:
    return Table(
        tables.rows,
        tables.values[run * tables.n_pairs :],
        tables.visits[run * tables.n_pairs :],
        tables.leaders[run * tables.n_states :],
        tables.n_states,
        tables.n_pairs,
    )


@inline
def scan(row: Floats, count: int) -> Leader:
    value = row[0]
    for k in range(1, count):
        value = larger(value, row[k])
    best, ties = 0, 0
    for k in range(count - 1, -1, -1):
        top = row[k] >= value
        best = select(top, k, best)
        ties += top
    return value, best, ties


@inline
def find_leader(row: Floats, count: int) -> Leader:
    if count == 4:
        return scan(row, 4)
    if count == 8:
        return scan(row, 8)
    if count == 6:
        return scan(row, 6)
    if count == 2:
        return scan(row, 2)
    if count == 3:
        return scan(row, 3)
    if count == 5:
        return scan(row, 5)
    return scan(row, count)


@inline
def keep(leader: Record, found: Leader) -> None:
    leader.value, leader.best, leader.ties = found


@inline
def break_tie(row: Floats, count: int, leader: Leader, bits: int) -> int:
    value, best, ties = leader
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
def write(table: Table, state: int, pair: int, value: float) -> None:
    begin, count = span(table.rows, state)
    leader = table.leaders[state]
    old = table.values[pair]
    table.values[pair] = value
    if count > 8:
        if value > leader.value:
            keep(leader, (value, pair - begin, 1))
            return
        if value == old or larger(old, value) < leader.value:
            return
    keep(leader, find_leader(table.values[begin:], count))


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
