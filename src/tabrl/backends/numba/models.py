"""Lanes that move through a model."""

from typing import Any

from ..structures import BEST, Model, Records
from .environments import sample
from .platform import Bits, Int, Record, inline, overloads
from .pointers import prefetch
from .random import draw, low_half
from .segments import span
from .tables import prefetch_row


@overloads(Model)
def environment_of(model: Model, first_lane: int) -> Model:
    return model


@overloads(Model)
def prepare(model: Model, table: Any, lane: Record, seed: int, run: int) -> bool:
    return True


@overloads(Model)
def arrive(model: Model, table: Any, lane: Record) -> bool:
    return True


@overloads(Model)
def first_state(model: Model, table: Any, lane: Record) -> int:
    return Int(sample(model.starts, model.n_starts, draw(lane.random)).next_state)


@overloads(Model)
def move(model: Model, table: Any, lane: Record) -> None:
    begin, count = span(model.slots, lane.pair)
    outcome = sample(model.outcomes[begin:], count, lane.bits)
    lane.next_state = outcome.next_state
    lane.reward = outcome.reward


@inline
def prefetch_outcome(model: Model, lane: Record) -> None:
    begin, count = span(model.slots, lane.pair)
    prefetch(model.outcomes[begin + Int((low_half(lane.bits) * Bits(count)) >> Bits(32)) :])


@overloads(Model)
def prefetch_move(model: Model, lane: Record) -> None:
    if model.slots.width:
        prefetch_outcome(model, lane)
    else:
        prefetch(model.slots.first[lane.pair :])


@overloads(Model)
def move_together(model: Model, table: Any, lanes: Records, count: int, target: int) -> None:
    if not model.slots.width:
        for k in range(count):
            prefetch_outcome(model, lanes[k])
    for k in range(count):
        move(model, table, lanes[k])
        prefetch_row(table, max(lanes[k].next_state, 0), target != BEST)
