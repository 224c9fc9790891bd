"""Values that are sums of terms: a weight, times the amount of its feature.

A table is the case in which each state has one term, of amount 1.
"""

import math
from typing import Any

from ..structures import LISTED, OUTSIDE, TILES, Extras, Floats, Grid, Ints, Linear, Records, Rule, Table
from .extras import cell_of
from .features import encode, is_finite
from .platform import Float, Int, Record, larger, overloads, smaller
from .pointers import select
from .segments import span
from .spaces import address_in

MARGIN = 100.0


@overloads(Linear)
def table_of(tables: Linear, run: int) -> Linear:
    cells, terms = run * tables.n_cells, run * tables.n_terms
    own = tables.rows, tables.values[cells:], tables.visits[run * tables.n_pairs :]
    coded = tables.features[terms:], tables.amounts[terms:]
    return Linear(*own, *tables[3:10], *coded, *tables[12:16], tables.places[cells:], *tables[17:])  # type: ignore[arg-type]


@overloads(Linear)
def address_of(table: Linear, state: Ints) -> int:
    if table.coder.kind == LISTED:
        return address_in(table.space, state)
    return 0 if is_finite(table.coder, state) else OUTSIDE


@overloads(Linear)
def locate(table: Linear, address: int, state: Ints, age: int) -> int:
    if table.coder.kind == LISTED or address < 0:
        return address
    slot = age & table.slot_mask
    first = slot * table.coder.length
    return slot if encode(table.coder, state, table.features[first:], table.amounts[first:]) else OUTSIDE


@overloads(Table, Grid)
def remembers(table: Any) -> bool:
    return True


@overloads(Linear)
def remembers(table: Linear) -> bool:
    return table.coder.kind == LISTED


@overloads(Table, Grid)
def terms_of(table: Any, state: int) -> tuple[int, int]:
    return Int(state), Int(1)


@overloads(Linear)
def terms_of(table: Linear, state: int) -> tuple[int, int]:
    return span(table.terms, Int(state))


@overloads(Table, Grid)
def most_terms(table: Any) -> int:
    return 1


@overloads(Linear)
def most_terms(table: Linear) -> int:
    return table.most_terms


@overloads(Table, Grid)
def feature_at(table: Any, term: int) -> int:
    return term


@overloads(Linear)
def feature_at(table: Linear, term: int) -> int:
    return table.features[term]


@overloads(Table, Grid)
def amount_at(table: Any, term: int) -> float:
    return 1.0


@overloads(Linear)
def amount_at(table: Linear, term: int) -> float:
    return table.amounts[term]


@overloads(Table, Grid)
def column_of(table: Any, extras: Extras | None, state: int, pair: int) -> int:
    return cell_of(extras, pair)


@overloads(Linear)
def column_of(table: Linear, extras: Extras | None, state: int, pair: int) -> int:
    if table.columns == table.rows.width:
        return pair - state * table.columns
    return 0 if table.columns == 1 else Int(table.action[pair])


@overloads(Table, Grid)
def cell_at(table: Any, column: int, term: int) -> int:
    return column


@overloads(Linear)
def cell_at(table: Linear, column: int, term: int) -> int:
    return table.features[term] * table.columns + column


@overloads(Table, Grid)
def value_at(table: Any, extras: Extras | None, state: int, pair: int) -> float:
    return Float(table.values[cell_of(extras, pair)])


@overloads(Linear)
def value_at(table: Linear, extras: Extras | None, state: int, pair: int) -> float:
    begin, count = terms_of(table, state)
    column, total = column_of(table, extras, state, pair), 0.0
    for term in range(begin, begin + count):
        total += table.values[cell_at(table, column, term)] * table.amounts[term]
    return total


@overloads(Table, Grid)
def sum_columns(table: Any, state: int, sums: Floats) -> None:
    pass


@overloads(Linear)
def sum_columns(table: Linear, state: int, sums: Floats) -> None:
    begin, count = terms_of(table, state)
    last = table.columns - 1
    for a in range(0, table.columns, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        first, second, third, fourth = 0.0, 0.0, 0.0, 0.0
        for term in range(begin, begin + count):
            row, amount = table.values[table.features[term] * table.columns :], table.amounts[term]
            first, second = first + row[a] * amount, second + row[b] * amount
            third, fourth = third + row[c] * amount, fourth + row[d] * amount
        sums[a], sums[b], sums[c], sums[d] = first, second, third, fourth


@overloads(Table, Grid)
def scanned(table: Any, extras: Extras | None, state: int, pair: int, sums: Floats) -> float:
    return value_at(table, extras, state, pair)


@overloads(Linear)
def scanned(table: Linear, extras: Extras | None, state: int, pair: int, sums: Floats) -> float:
    return sums[column_of(table, extras, state, pair)]


@overloads(Table, Grid)
def share_of(table: Any, tally: Record, state: int) -> float:
    return 1.0


@overloads(Linear)
def share_of(table: Linear, tally: Record, state: int) -> float:
    begin, count = terms_of(table, state)
    norm = float(count) if table.coder.kind == TILES else 0.0
    for term in range(begin, begin + count * (table.coder.kind != TILES)):
        norm += table.amounts[term] * table.amounts[term]
    tally.norm = larger(tally.norm, norm)
    return 1.0 / tally.norm if table.normalised and tally.norm > 0.0 else 1.0


@overloads(Table, Grid)
def runs_away(table: Any, rule: Rule, tally: Record, reward: float, value: float) -> bool:
    return False


@overloads(Linear)
def runs_away(table: Linear, rule: Rule, tally: Record, reward: float, value: float) -> bool:
    tally.reach = larger(tally.reach, abs(reward))
    if abs(value) <= MARGIN * tally.reach:
        return False
    horizon = smaller(1.0 / (1.0 - rule.gamma), float(tally.steps))
    start = table.largest_start * math.sqrt(larger(tally.norm, 1.0) * float(table.most_terms))
    return tally.norm > 0.0 and abs(value) > MARGIN * (tally.reach * horizon + start)


@overloads(Table, Grid)
def find_trace(table: Any, traces: Records, held: int, cell: int) -> int:
    own = held
    for k in range(held):
        own = select(traces[k].cell == cell, k, own)
    return own


@overloads(Linear)
def find_trace(table: Linear, traces: Records, held: int, cell: int) -> int:
    place = Int(table.places[cell])
    return place if place < held and traces[place].cell == cell else held


@overloads(Table, Grid)
def note_trace(table: Any, cell: int, place: int) -> None:
    pass


@overloads(Linear)
def note_trace(table: Linear, cell: int, place: int) -> None:
    table.places[cell] = place
