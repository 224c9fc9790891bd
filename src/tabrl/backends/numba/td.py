"""One step of every value learner. At its heart are Q-learning, SARSA and Expected SARSA."""

from ..structures import DOUBLE, EXPECTED, SAMPLED, STEP, Extras
from .explore import choose, expected_value
from .extras import cell_of, list_of
from .lanes import Work, diverges, end_episode, step_size, tick_rates
from .models import prefetch_move
from .platform import Bits, Float, Int, Record, inline
from .pointers import prefetch
from .random import below, draw
from .rows import best_in, pair_at, put, row_of, value_at
from .tables import count_visit
from .updates import plan, second_opinion, settle, spread_error


@inline
def act(work: Work, extras: Extras | None, tally: Record, lane: Record, state: int) -> float:
    row = row_of(work.table, work, extras, tally, state)
    lane.bits = draw(lane.random)
    lane.state = state
    position = choose(work.rule.explorer.kind, row, lane.bits, work.weights)
    if extras is not None and extras.exploring_starts and lane.age == 0:
        position = below(lane.bits, row.length)
    lane.pair = pair_at(work, row.begin, position)
    return Float(row.leader[0])


@inline
def prefetch_step(work: Work, extras: Extras | None, lane: Record) -> None:
    cell = cell_of(extras, lane.pair)
    prefetch(work.table.visits[lane.pair :])
    prefetch(work.table.values[cell:])
    if extras is not None:
        prefetch(extras.cells.updates[cell:])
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
    rule, cells = work.rule, extras.cells
    cell, n_cells = cell_of(extras, pair), work.table.n_cells
    old, witness, own = Float(work.table.values[cell]), 0.0, 0
    if rule.target == DOUBLE:
        bits = draw(lane.random)
        own = Int(bits >> Bits(63)) * n_cells
        if lane.next_state >= 0:
            future = second_opinion(work, cells, own, lane.next_state, bits)
        old = cells.twins[own + cell]
    td_error: float = lane.reward - tally.gain + rule.gamma * future - old
    if extras.record.room:
        entry = extras.record.items[tally.steps - 1]
        entry.pair, entry.episode, entry.reward, entry.td_error = pair, tally.episodes, lane.reward, td_error
        tally.full |= tally.steps == extras.record.room
    if extras.episode.room:
        step = list_of(extras.episode, lane.actor).items[lane.held]
        step.state, step.cell, step.reward = state, cell, lane.reward
        lane.held += 1
        tally.full |= lane.held == extras.episode.room
        return settle(work, extras, tally, lane, clocked, future) if over else 0.0

    updates = cells.updates[cell]
    cells.updates[cell] += 1
    if rule.target == DOUBLE:
        updates = cells.twin_updates[own + cell]
        cells.twin_updates[own + cell] += 1
    alpha = step_size(rule, clocked, updates)
    if extras.traces.room:
        return spread_error(work, extras, tally, lane, cell, alpha, td_error)
    value = old + alpha * td_error
    if rule.target == DOUBLE:
        cells.twins[own + cell] = value
        value = 0.5 * cells.twins[cell] + 0.5 * cells.twins[n_cells + cell]
    value = put(work.table, extras, tally, state, cell, value)
    if extras.eta != 0.0:
        tally.gain += extras.eta * alpha * td_error
    if extras.replay.room:
        witness = plan(work, extras, tally, lane, clocked)
    return value + witness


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
            act(work, extras, tally, lane, next_state)
            future = value_at(table, extras, lane.pair)
            if extras is not None and extras.traces.room:
                prefetch_step(work, extras, lane)
        elif rule.target == EXPECTED:
            future = expected_value(rule.explorer.kind, row_of(table, work, extras, tally, next_state), work.weights)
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
    work: Work, extras: Extras | None, tally: Record, lane: Record, clocked: float, best: float
) -> None:
    if extras is not None and lane.held and value_at(work.table, extras, lane.pair) < best:
        cut(work, extras, tally, lane, clocked, best)
