"""From a state vector to its row: by position in a box, or through a hashed index of exact keys."""

import numpy as np

from ..structures import NO_ROOM, OUTSIDE, Ints, Space
from .platform import Bits, Int, inline, kernel
from .pointers import prefetch, raw, recast

AHEAD = 32


@inline
def space_of(space: Space, run: int) -> Space:
    size, low, shape, n_slots, slots, keys, width, capacity, room, used = space
    keys = keys[run * capacity * size * width :]
    return Space(size, low, shape, n_slots, slots[run * n_slots :], keys, width, capacity, room, used[run:])


@inline
def key_at(space: Space, index: int) -> int:
    if space.width == 1:
        return Int(space.keys[index])
    if space.width == 2:
        return Int(recast(space.keys, np.int16)[index])
    if space.width == 4:
        return Int(recast(space.keys, np.int32)[index])
    return Int(recast(space.keys, np.int64)[index])


@inline
def set_key(space: Space, index: int, number: int) -> None:
    if space.width == 1:
        space.keys[index] = number
    if space.width == 2:
        recast(space.keys, np.int16)[index] = number
    if space.width == 4:
        recast(space.keys, np.int32)[index] = number
    if space.width == 8:
        recast(space.keys, np.int64)[index] = number


@inline
def stir(hashed: int, number: int) -> int:
    return Bits((((hashed << Bits(29)) | (hashed >> Bits(35))) ^ Bits(number)) * Bits(0x9E3779B97F4A7C15))


@inline
def finish_hash(hashed: int) -> int:
    return Int(((hashed ^ (hashed >> Bits(32))) * Bits(0xD6E8FEB86659FD93)) >> Bits(1))


@inline
def address_in(space: Space, state: Ints) -> int:
    address = Bits(0)
    if space.n_slots:
        for k in range(space.size):
            address = stir(address, state[k])
        return finish_hash(address)
    inside = True
    for k in range(space.size):
        position = Bits(state[k]) - Bits(space.low[k])
        inside &= position < Bits(space.shape[k])
        address = address * Bits(space.shape[k]) + position
    return Int(address) if inside else OUTSIDE


@inline
def home_slot(space: Space, hashed: int) -> int:
    return (hashed >> 31) & (space.n_slots - 1)


@inline
def tag_of(space: Space, hashed: int) -> int:
    return (hashed << 8) & 0xFFFFFFFF & -space.n_slots


@inline
def row_in(space: Space, slot: int) -> int:
    return (Int(space.slots[slot]) & (space.n_slots - 1)) - 1


@inline
def probe(space: Space, hashed: int, slot: int) -> int:
    tag = tag_of(space, hashed)
    while space.slots[slot] and (Int(space.slots[slot]) & -space.n_slots) != tag:
        slot = (slot + 1) & (space.n_slots - 1)
    return slot


@inline
def slot_of(space: Space, hashed: int, state: Ints) -> int:
    slot = home_slot(space, hashed)
    while True:
        slot = probe(space, hashed, slot)
        row, differences = row_in(space, slot), 0
        if row < 0:
            return slot
        for k in range(space.size):
            differences |= key_at(space, row * space.size + k) ^ state[k]
        if not differences:
            return slot
        slot = (slot + 1) & (space.n_slots - 1)


@inline
def insert(space: Space, slot: int, hashed: int, state: Ints) -> int:
    row: int = space.used[0]
    if row >= space.room:
        return NO_ROOM
    for k in range(space.size):
        set_key(space, row * space.size + k, state[k])
        if key_at(space, row * space.size + k) != state[k]:
            return NO_ROOM
    space.slots[slot] = tag_of(space, hashed) | (row + 1)
    space.used[0] = row + 1
    return row


@kernel
def index_keys(spaces: Space, run: int, first: int, last: int) -> None:
    space, hashes = space_of(raw(spaces), run), np.empty(AHEAD, np.int64)
    for begin in range(first, last, AHEAD):
        count = min(last - begin, AHEAD)
        for i in range(count):
            hashed = Bits(0)
            for k in range(space.size):
                hashed = stir(hashed, key_at(space, (begin + i) * space.size + k))
            hashes[i] = finish_hash(hashed)
            prefetch(space.slots[home_slot(space, hashes[i]) :])
        for i in range(count):
            slot = home_slot(space, hashes[i])
            while space.slots[slot]:
                slot = (slot + 1) & (space.n_slots - 1)
            space.slots[slot] = tag_of(space, hashes[i]) | (begin + i + 1)


@kernel
def find_rows(space: Space, states: Ints, rows: Ints, adding: int, first: int, last: int) -> int:
    space, states, rows = raw((space, states, rows))
    for begin in range(first, last, AHEAD):
        end = min(begin + AHEAD, last)
        for i in range(begin, end):
            rows[i] = address_in(space, states[i * space.size :])
            prefetch(space.slots[home_slot(space, rows[i]) :])
        for i in range(begin, end):
            hashed, state = rows[i], states[i * space.size :]
            slot = slot_of(space, hashed, state)
            rows[i] = row_in(space, slot)
            if adding and rows[i] < 0:
                rows[i] = insert(space, slot, hashed, state)
            if rows[i] == NO_ROOM:
                return i
    return last
