"""Action values in the least memory: float64 or float32, 32-bit counts, and no leaders."""

from typing import Any

import numpy as np
from numba import types

from ..structures import ILLEGAL, MOST_VISITS, Floats, Grid, Ints, Linear
from .platform import Bits, Float, Int, inline, overloads
from .pointers import bit_cast, item_size, prefetch
from .spaces import address_in, insert, row_in, slot_of, space_of


@overloads(Grid)
def table_of(tables: Grid, run: int) -> Grid:
    rows, values, visits, n_pairs, n_cells, masked, space, initial = tables
    values, visits = values[run * n_cells :], visits[run * n_pairs :]
    return Grid(rows, values, visits, n_pairs, n_cells, masked, space_of(space, run), initial)


@overloads(Grid, Linear)
def is_masked(table: Grid) -> bool:
    return table.masked != 0


@overloads(Grid, Linear)
def is_legal(table: Grid, pair: int) -> bool:
    return not Int(table.visits[pair]) & ILLEGAL


@overloads(Grid, Linear)
def visits_to(table: Grid, pair: int) -> int:
    return Int(table.visits[pair]) & MOST_VISITS


@overloads(Grid, Linear)
def count_visit(table: Grid, pair: int) -> int:
    earlier: int = visits_to(table, pair)
    table.visits[pair] += earlier < MOST_VISITS
    return earlier


@overloads(types.float64)
def assign(values: Floats, cell: int, value: float, steps: int) -> float:
    values[cell] = value
    return value


@overloads(types.float32)
def assign(values: Floats, cell: int, value: float, steps: int) -> float:
    dither = (Bits(steps) * Bits(0x9E3779B97F4A7C15)) >> Bits(35)
    values[cell] = bit_cast((bit_cast(value, np.uint64) + dither) >> Bits(29) << Bits(29), np.float64)
    return Float(values[cell])


@inline
def mark_legal(table: Grid, state: int, legal: Ints) -> None:
    visits = table.visits[state * table.rows.width :]
    for k in range(table.rows.width):
        visits[k] = (Int(visits[k]) & MOST_VISITS) | (Int(legal[k] == 0) << 31)


@overloads(Grid)
def address_of(table: Grid, state: Ints) -> int:
    return address_in(table.space, state)


@overloads(Grid)
def locate(table: Grid, address: int, state: Ints, age: int) -> int:
    if not table.space.n_slots:
        return address
    slot = slot_of(table.space, address, state)
    row = row_in(table.space, slot)
    if row < 0:
        row = insert(table.space, slot, address, state)
        if row >= 0:
            for k in range(table.rows.width):
                table.values[row * table.rows.width + k] = table.initial
    return row


@inline
def prefetch_span(items: Any, count: int) -> None:
    for k in range(0, min(count, 128), 64 // item_size(items)):
        prefetch(items[k:])
    prefetch(items[count - 1 :])


@overloads(Grid, Linear)
def prefetch_row(table: Grid, state: int, whole: bool) -> None:
    if not table.rows.width:
        prefetch(table.rows.first[state:])
        return
    prefetch_span(table.values[state * table.rows.width :], table.rows.width)
    if table.masked:
        prefetch_span(table.visits[state * table.rows.width :], table.rows.width)
