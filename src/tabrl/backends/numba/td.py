"""One step of every value learner. At its heart are Q-learning, SARSA and Expected SARSA."""

import math

from ..structures import BEST, CRITIC, DOUBLE, EXPECTED, FOLLOW, SAMPLED, STEP, Extras
from .explore import choose, expected_value
from .extras import list_of
from .lanes import Work, diverges, end_episode, step_size, tick_rates
from .linear import column_of, runs_away, value_at
from .models import prefetch_move
from .platform import Bits, Float, Int, Record, inline
from .pointers import prefetch
from .random import below, draw
from .rows import best_in, pair_at, put, row_of
from .tables import count_visit
from .updates import correct, critic_at, estimate_of, plan, second_opinion, settle, spread_error

Choice = tuple[float, float]


@inline
def act(work: Work, extras: Extras | None, tally: Record, lane: Record, state: int) -> Choice:
    row = row_of(work.table, work, extras, tally, state)
    lane.bits = draw(lane.random)
    lane.state = state
    position = choose(work.rule.explorer.kind, row, lane.bits, work.weights)
    if extras is not None and extras.exploring_starts and lane.age == 0:
        position = below(lane.bits, row.length)
    lane.pair = pair_at(work, row.begin, position)
    return row.values[position], row.leader[0]


@inline
def prefetch_step(work: Work, extras: Extras | None, lane: Record) -> None:
    column = column_of(work.table, extras, lane.state, lane.pair)
    prefetch(work.table.visits[lane.pair :])
    prefetch(work.table.values[column:])
    if extras is not None:
        prefetch(extras.cells.updates[column:])
    prefetch_move(work.environment, lane)


@inline
def update(
    work: Work,
    extras: Extras,
    tally: Record,
    lane: Record,
    state: int,
    pair: int,
    clocked: float,
    future: float,
    over: bool,
) -> float:
    rule, cells, n_cells = work.rule, extras.cells, work.table.n_cells
    old, own = estimate_of(work, extras, state, pair), 0
    if runs_away(work.table, rule, tally, lane.reward, old):
        return math.inf
    if rule.target == DOUBLE:
        bits = draw(lane.random)
        own = Int(bits >> Bits(63)) * n_cells
        if lane.next_state >= 0:
            future = second_opinion(work, cells, own, lane.next_state, bits)
        old = cells.twins[own + pair]
    td_error: float = lane.reward - tally.gain + rule.gamma * future - old
    if extras.record.room:
        entry = extras.record.items[tally.steps - 1]
        entry.pair, entry.episode, entry.reward, entry.td_error = pair, tally.episodes, lane.reward, td_error
        tally.full |= tally.steps == extras.record.room
    if lane.age == 1:
        lane.fading = 1.0
    if extras.episode.room:
        step = list_of(extras.episode, lane.actor).items[lane.held]
        step.state, step.pair, step.reward = state, pair, lane.reward
        lane.held += 1
        tally.full |= lane.held == extras.episode.room
        return settle(work, extras, tally, lane, clocked, future) if over else 0.0
    if extras.traces.room:
        return spread_error(work, extras, tally, lane, state, pair, clocked, td_error)
    if rule.target == DOUBLE:
        cells.twins[own + pair] = old + step_size(rule, clocked, cells.twin_updates[own + pair]) * td_error
        cells.updates[pair] += 1
        cells.twin_updates[own + pair] += 1
        return put(work.table, extras, tally, state, pair, 0.5 * cells.twins[pair] + 0.5 * cells.twins[n_cells + pair])
    if extras.eta != 0.0:
        tally.gain += extras.eta * step_size(rule, clocked, cells.updates[pair]) * td_error
    witness = correct(work, extras, tally, lane, state, pair, clocked, td_error)
    return witness + plan(work, extras, tally, lane, clocked) if extras.replay.room else witness


@inline
def expected_in(work: Work, extras: Extras | None, tally: Record, state: int) -> float:
    if extras is not None and work.rule.target == CRITIC:
        return critic_at(work.table, extras, state)
    return expected_value(work.rule.explorer.kind, row_of(work.table, work, extras, tally, state), work.weights)


@inline
def learn(work: Work, extras: Extras | None, tally: Record, lane: Record, time_limit: int) -> bool:
    rule, table = work.rule, work.table
    state, pair, next_state = lane.state, lane.pair, lane.next_state
    visits, clocked = count_visit(table, pair), tally.alpha
    tally.steps += 1
    tick_rates(rule, tally, Int(STEP), tally.steps)
    lane.age += 1
    lane.total += lane.reward

    terminated = next_state < 0
    over, future = terminated or lane.age == time_limit, 0.0
    if not terminated:
        if rule.target == SAMPLED:
            future = act(work, extras, tally, lane, next_state)[0]
            if extras is not None and rule.explorer.kind == FOLLOW:
                future = value_at(table, extras, next_state, lane.pair)
            if extras is not None and extras.traces.room:
                prefetch_step(work, extras, lane)
        elif rule.target == EXPECTED or rule.target == CRITIC:
            future = expected_in(work, extras, tally, next_state)
        else:
            future = best_in(table, work, extras, next_state)
    if extras is not None:
        witness = update(work, extras, tally, lane, state, pair, clocked, future, over)
    else:
        old = Float(table.values[pair])
        td_error = lane.reward + rule.gamma * future - old
        witness = put(table, None, tally, state, pair, old + step_size(rule, clocked, visits) * td_error)
    if diverges(tally, witness):
        return False
    if over:
        end_episode(work, tally, lane)
    return bool(over)


@inline
def cut(work: Work, extras: Extras, tally: Record, lane: Record, clocked: float, future: float) -> None:
    if extras.episode.room:
        diverges(tally, settle(work, extras, tally, lane, clocked, future))
    lane.held = 0


@inline
def cut_if_exploring(
    work: Work, extras: Extras | None, tally: Record, lane: Record, clocked: float, choice: Choice
) -> None:
    taken, best = choice
    if extras is not None and lane.held and work.rule.target == BEST and taken < best:
        cut(work, extras, tally, lane, clocked, best)
