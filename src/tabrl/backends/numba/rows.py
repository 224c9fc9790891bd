"""Reading and writing the values of one state, in any store."""

import math
from typing import Any

from ..structures import FOLLOW, RANKED, TIED, VISIT, Extras, Floats, Grid, Linear, Table
from .explore import Row
from .grids import assign
from .lanes import Work
from .linear import scanned, sum_columns
from .platform import Float, Int, Record, inline, larger, outline, overloads
from .pointers import select
from .schedules import after_visits
from .segments import span
from .tables import Leader, greatest, is_legal, is_masked, kept, visits_to, write


@overloads(Table, Grid)
def is_linear(table: Any) -> bool:
    return False


@overloads(Linear)
def is_linear(table: Linear) -> bool:
    return True


@inline
def is_ranked(extras: Extras | None) -> bool:
    if extras is not None:
        return extras.cells.layout == RANKED
    return True


@inline
def legal_pairs(work: Work, state: int) -> tuple[int, int]:
    begin, count = span(work.table.rows, state)
    if not is_masked(work.table):
        return begin, count
    legal = 0
    for k in range(count):
        work.offsets[legal] = k
        legal += is_legal(work.table, begin + k)
    return begin, legal


@inline
def pair_at(work: Work, begin: int, position: int) -> int:
    return begin + (work.offsets[position] if is_masked(work.table) else position)


@inline
def rate_at(work: Work, tally: Record, state: int) -> float:
    if work.rule.explorer.rate.clock != VISIT:
        return Float(tally.exploration)
    begin, count = span(work.table.rows, state)
    total = 0
    for pair in range(begin, begin + count):
        total += visits_to(work.table, pair)
    return after_visits(work.rule.explorer.rate, total)


@inline
def is_wide(table: Any, extras: Extras | None, count: int) -> bool:
    if extras is not None and extras.cells.layout == TIED:
        return False
    return count >= 16 and not is_linear(table) and not is_masked(table)


@outline
def scan_wide(row: Floats, count: int, gathered: Floats) -> Leader:
    top, best, ties = greatest(row, count), Int(0), Int(0)
    for k in range(count):
        gathered[k] = row[k]
        if gathered[k] >= top:
            best, ties = best if ties else k, ties + 1
    return top, math.inf, best, ties


@inline
def scan_row(work: Work, extras: Extras | None, tally: Record, state: int) -> Row:
    begin, count = legal_pairs(work, state)
    rate = rate_at(work, tally, state)
    if extras is not None and work.rule.explorer.kind == FOLLOW:
        return Row(extras.cells.chances[begin:], begin, count, (0.0, 0.0, Int(0), Int(0)), rate)
    if is_wide(work.table, extras, count):
        return Row(work.gathered, begin, count, scan_wide(work.table.values[begin:], count, work.gathered), rate)
    sum_columns(work.table, state, work.weights)
    top, best, ties = -math.inf, Int(0), Int(0)
    for k in range(count):
        value = work.gathered[k] = scanned(work.table, extras, state, pair_at(work, begin, k), work.weights)
        best, ties = select(value <= top, best, k), select(value <= top, ties, 0) + (value >= top)
        top = larger(value, top)
    return Row(work.gathered, begin, count, (top, math.inf, best, ties), rate)


@inline
def scan_best(work: Work, extras: Extras | None, state: int) -> float:
    begin, count = legal_pairs(work, state)
    if is_wide(work.table, extras, count):
        return greatest(work.table.values[begin:], count)
    sum_columns(work.table, state, work.weights)
    best: float = scanned(work.table, extras, state, pair_at(work, begin, Int(0)), work.weights)
    for k in range(1, count):
        best = larger(best, scanned(work.table, extras, state, pair_at(work, begin, k), work.weights))
    return best


@overloads(Table)
def row_of(table: Table, work: Work, extras: Extras | None, tally: Record, state: int) -> Row:
    if extras is not None and not is_ranked(extras):  # the first test spares compiling the scan
        return scan_row(work, extras, tally, state)
    begin, count = span(table.rows, state)
    return Row(table.values[begin:], begin, count, kept(table.leaders[state]), rate_at(work, tally, state))


@overloads(Grid, Linear)
def row_of(table: Any, work: Work, extras: Extras | None, tally: Record, state: int) -> Row:
    return scan_row(work, extras, tally, state)


@overloads(Table)
def best_in(table: Table, work: Work, extras: Extras | None, state: int) -> float:
    if extras is not None and not is_ranked(extras):
        return scan_best(work, extras, state)
    return Float(table.leaders[state].value)


@overloads(Grid, Linear)
def best_in(table: Any, work: Work, extras: Extras | None, state: int) -> float:
    return scan_best(work, extras, state)


@overloads(Table)
def put(table: Table, extras: Extras | None, tally: Record, state: int, cell: int, value: float) -> float:
    if is_ranked(extras):
        write(table, state, cell, value)
    else:
        table.values[cell] = value
    return value


@overloads(Grid, Linear)
def put(table: Grid, extras: Extras | None, tally: Record, state: int, cell: int, value: float) -> float:
    return Float(assign(table.values, cell, value, tally.steps))
