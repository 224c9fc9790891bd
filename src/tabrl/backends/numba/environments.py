"""Sampling a model in constant time, by Walker's alias method."""

from ..structures import Records, Segments, Transitions
from .platform import Bits, Int, Record, inline, kernel
from .pointers import raw, select
from .random import low_half
from .segments import span


@inline
def sample(outcomes: Records, count: int, bits: int) -> Record:
    if count == 1:
        return outcomes[0]
    drawn = low_half(bits) * Bits(count)
    cut = Bits(outcomes[drawn >> Bits(32)].cut) * Bits(count)
    return outcomes[select(low_half(drawn) < low_half(cut), drawn, cut) >> Bits(32)]


@inline
def encode_cut(alias: int, chance: float, count: int) -> int:
    fraction: int = min(Int(chance * 2.0**32), (1 << 32) - count)
    return ((alias << 32) + fraction + count - 1) // count


@inline
def next_slot(slots: Records, count: int, slot: int, light: bool) -> int:
    while slot < count and (slots[slot].reward < 1.0) != light:
        slot += 1
    return slot


@inline
def pair_slots(slots: Records, count: int) -> None:
    light = scanned = next_slot(slots, count, Int(0), True)
    heavy = next_slot(slots, count, Int(0), False)
    while light < count and heavy < count:
        slots[light].cut = encode_cut(heavy, slots[light].reward, count)
        slots[heavy].reward = (slots[heavy].reward + slots[light].reward) - 1.0
        light = count
        if slots[heavy].reward < 1.0:
            if heavy < scanned:
                light = heavy
            heavy = next_slot(slots, count, heavy + 1, False)
        if light == count:
            light = scanned = next_slot(slots, count, scanned + 1, True)


@kernel
def build_outcomes(exact: Transitions, layout: Segments, outcomes: Records, first: int, last: int) -> None:
    exact, layout, outcomes = raw((exact, layout, outcomes))
    for pair in range(first, last):
        begin, count = span(layout, pair)
        source = exact.first_outcome[pair]
        real = exact.first_outcome[pair + 1] - source
        slots = outcomes[begin:]
        for k in range(count):
            slots[k].reward = exact.probability[source + k] * float(count) if k < real else 0.0
            slots[k].cut = encode_cut(k, 0.0, count)
        pair_slots(slots, count)
        for k in range(count):
            row = source + k if k < real else source
            slots[k].reward = exact.reward[row]
            slots[k].next_state = -1 if exact.successor[row] == exact.end else exact.successor[row]
