"""Learning from transitions that are handed in one at a time, by a live environment or the user's own loop."""

import math
from typing import Any

import numpy as np

from ..structures import (
    ACT,
    BEST,
    DIVERGED,
    FRESH,
    MOST_VISITS,
    NO_ROOM,
    OBSERVE,
    OFFERED,
    OUTSIDE,
    REWARD,
    SAMPLED,
    SIGHT,
    TERMINATED,
    TRUNCATED,
    WISH,
    Extras,
    Ints,
    Rule,
    Runs,
    Turn,
)
from .extras import extras_of
from .grids import address_of, is_legal, locate, mark_legal
from .lanes import Work, begin_episode, work_of
from .linear import remembers, value_at
from .parcels import unpack
from .platform import Int, Record, inline, lean_kernel, outline, overloads
from .pointers import bit_cast
from .rows import best_in
from .td import act, cut, cut_if_exploring, expected_in, learn


@overloads(Turn)
def prefetch_move(turn: Turn, lane: Record) -> None:
    pass


@inline
def same_state(one: Ints, other: Ints, size: int) -> bool:
    differences = 0
    for k in range(size):
        differences |= one[k] ^ other[k]
    return not differences


@inline
def mark_offered(table: Any, state: int, turn: Turn) -> None:
    if table.masked:
        for k in range(0 if turn.message[WISH] & OFFERED else table.rows.width):
            turn.legal[k] = 1
        mark_legal(table, state, turn.legal)


@outline
def abandon(work: Work, extras: Extras | None, tally: Record, lane: Record, turn: Turn) -> None:
    if extras is not None and lane.held:
        state = locate(work.table, address_of(work.table, turn.last), turn.last, lane.age)
        cut(work, extras, tally, lane, tally.alpha, expected_in(work, extras, tally, state))
    begin_episode(lane)
    turn.last[turn.size] = 0


@inline
def observe(work: Work, extras: Extras | None, tally: Record, lane: Record, turn: Turn) -> int:
    table, message = work.table, turn.message
    sight, origin = message[SIGHT:], message[SIGHT + turn.size + 1 :]
    action, width, reward = sight[turn.size], table.rows.width, bit_cast(message[REWARD], np.float64)
    address, next_address = address_of(table, origin), 0 if message[TERMINATED] else address_of(table, sight)
    if action < 0 or action >= width or not math.isfinite(reward) or address < 0 or next_address < 0:
        return OUTSIDE
    if lane.age and not same_state(origin, turn.last, turn.size):
        abandon(work, extras, tally, lane, turn)
    state = locate(table, address, origin, lane.age)
    next_state = -1 if message[TERMINATED] else locate(table, next_address, sight, lane.age + 1)
    if min(state, next_state) < -1:
        return min(state, next_state)

    lane.state, lane.pair, lane.reward, lane.next_state = state, state * width + action, reward, next_state
    table.visits[lane.pair] = Int(table.visits[lane.pair]) & MOST_VISITS
    if extras is not None and lane.held and work.rule.target == BEST:
        choice = value_at(table, extras, state, lane.pair), best_in(table, work, extras, state)
        cut_if_exploring(work, extras, tally, lane, tally.alpha, choice)
    if next_state >= 0 and (message[WISH] & OFFERED or not remembers(table)):
        mark_offered(table, next_state, turn)
    over = learn(work, extras, tally, lane, lane.age + 1 if message[TRUNCATED] else 0)
    if over:
        begin_episode(lane)
    for k in range(turn.size):
        turn.last[k] = sight[k]
    turn.last[turn.size] = lane.pair - next_state * width + 1 if not over and work.rule.target == SAMPLED else 0
    return 0


@inline
def decide(work: Work, extras: Extras | None, tally: Record, lane: Record, turn: Turn) -> int:
    table, sight = work.table, turn.message[SIGHT:]
    address, width = address_of(table, sight), table.rows.width
    follows_on = same_state(sight, turn.last, turn.size)
    age = lane.age + (0 if follows_on or not lane.age else 2)
    state: int = address if address < 0 else locate(table, address, sight, age)
    if state < 0:
        return state
    mark_offered(table, state, turn)
    action: int = turn.last[turn.size] - 1
    if action >= 0 and follows_on and is_legal(table, state * width + action):
        turn.last[turn.size] = 0
    else:
        act(work, extras, tally, lane, state)
        action = lane.pair - state * width
    sight[turn.size] = action
    for k in range(turn.size):
        sight[turn.size + 1 + k] = sight[k]
    return action


@inline
def serve(work: Work, extras: Extras | None, tally: Record, lane: Record, turn: Turn) -> int:
    wish = turn.message[WISH]
    if tally.full:
        return NO_ROOM
    if wish & FRESH:
        abandon(work, extras, tally, lane, turn)
    status = observe(work, extras, tally, lane, turn) if wish & OBSERVE and not tally.diverged else 0
    if tally.diverged:
        return DIVERGED
    return decide(work, extras, tally, lane, turn) if status == 0 and wish & ACT else status


@inline
def take_turn(rule: Rule, tables: Any, runs: Runs, extras: Extras | None, turn: Turn) -> int:
    work, tally, lane = work_of(turn, rule, tables, runs, turn.run), runs.tallies[turn.run], runs.lanes[turn.run]
    if extras is not None:
        return serve(work, extras_of(extras, rule, tables.n_cells, Int(1), turn.run), tally, lane, turn)
    return serve(work, None, tally, lane, turn)


@lean_kernel
def take_turn_at(address: int, kind: Any) -> int:
    return take_turn(*unpack(address, kind))
