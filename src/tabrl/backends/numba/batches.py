"""The batched operations of a table that the user holds."""

import math

from ..structures import Floats, Ints, Records
from .platform import kernel
from .pointers import prefetch, raw
from .random import draw, seed_stream
from .tables import break_tie, find_leader


@kernel
def seed_table(random: Records, seed: int) -> None:
    seed_stream(random[0], seed, 0, 0)


@kernel
def choose_greedy(values: Floats, width: int, states: Ints, actions: Ints, count: int, random: Records) -> int:
    values, states, actions, random = raw((values, states, actions, random))
    for i in range(count):
        if i + 16 < count:
            prefetch(values[states[i + 16] * width :])
        row = values[states[i] * width :]
        broken = False
        for k in range(width):
            broken |= math.isnan(row[k])
        if broken:
            return i
        leader = find_leader(row, width)
        action = break_tie(row, width, leader, draw(random[0]))
        actions[i] = action if leader[0] > -math.inf else -1
    return count


@kernel
def update_cells(values: Floats, cells: Ints, targets: Floats, alphas: Floats, before: Floats, count: int) -> int:
    values, cells, targets, alphas, before = raw((values, cells, targets, alphas, before))
    for i in range(count):
        if i + 16 < count:
            prefetch(values[cells[i + 16] :])
        before[i] = values[cells[i]]
        value = before[i] + alphas[i] * (targets[i] - before[i])
        if not math.isfinite(value):
            return i
        values[cells[i]] = value
    return count
