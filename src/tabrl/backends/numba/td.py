"""The loop of every value learner. At its heart are Q-learning, SARSA and Expected SARSA."""

from ..structures import BEST, DOUBLE, EXPECTED, SAMPLED, STEP, Extras, Model, Records, Rule, Runs, Table
from .explore import choose, expected_value
from .extras import best_in, cell_of, extras_of, list_of, put, row_of
from .lanes import Work, begin_episode, diverges, end_episode, move, prefetch_outcome, step_size, tick_rates, work_of
from .platform import Bits, Int, Record, inline, kernel
from .pointers import local, prefetch, raw
from .random import below, draw, seed_stream
from .updates import plan, second_opinion, settle, spread_error


@inline
def act(work: Work, extras: Extras | None, tally: Record, lane: Record, state: int) -> float:
    row = row_of(work, extras, tally, state)
    lane.bits = draw(lane.random)
    lane.state = state
    lane.pair = row.begin + choose(work.rule.explorer.kind, row, lane.bits, work.weights)
    if extras is not None and extras.exploring_starts and lane.age == 0:
        lane.pair = row.begin + below(lane.bits, row.length)
    return row.leader[0]


@inline
def prefetch_step(work: Work, extras: Extras | None, lane: Record) -> None:
    cell = cell_of(extras, lane.pair)
    prefetch(work.table.visits[lane.pair :])
    prefetch(work.table.values[cell:])
    if extras is not None:
        prefetch(extras.cells.updates[cell:])
    if work.model.slots.width:
        prefetch_outcome(work.model, lane)
    else:
        prefetch(work.model.slots.first[lane.pair :])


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
    old, witness, own = float(work.table.values[cell]), 0.0, 0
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
    put(work.table, extras, state, cell, value)
    if extras.eta != 0.0:
        tally.gain += extras.eta * alpha * td_error
    if extras.replay.room:
        witness = plan(work, extras, tally, lane, clocked)
    return value + witness


@inline
def learn(work: Work, extras: Extras | None, tally: Record, lane: Record) -> None:
    rule, table = work.rule, work.table
    state, pair = lane.state, lane.pair
    visits, clocked = table.visits[pair], tally.alpha
    table.visits[pair] = visits + 1
    tally.steps += 1
    tick_rates(rule, tally, Int(STEP), tally.steps)
    lane.age += 1
    lane.total += lane.reward

    next_state = lane.next_state
    terminated = next_state < 0
    over, future = terminated or lane.age == work.model.time_limit, 0.0
    if not terminated:
        if rule.target == SAMPLED:
            act(work, extras, tally, lane, next_state)
            future = table.values[cell_of(extras, lane.pair)]
            if extras is not None and extras.traces.room:
                prefetch_step(work, extras, lane)
        elif rule.target == EXPECTED:
            future = expected_value(rule.explorer.kind, row_of(work, extras, tally, next_state), work.weights)
        else:
            future = best_in(table, extras, next_state)
    if extras is not None:
        witness = update(work, extras, tally, lane, state, pair, clocked, future, over)
    else:
        td_error = lane.reward + rule.gamma * future - table.values[pair]
        witness = put(table, None, state, pair, table.values[pair] + step_size(rule, clocked, visits) * td_error)
    if diverges(tally, witness):
        return

    if over:
        end_episode(work, tally, lane)
        next_state = begin_episode(work.model, lane)
    elif rule.target == SAMPLED:
        return
    best = act(work, extras, tally, lane, next_state)
    if extras is not None and lane.held and table.values[cell_of(extras, lane.pair)] < best:
        if extras.episode.room:
            diverges(tally, settle(work, extras, tally, lane, clocked, best))
        lane.held = 0


@inline
def goes_on(extras: Extras | None, tally: Record, pause: int) -> bool:
    return bool(tally.steps < min(pause, tally.step_limit)) and not (extras is not None and tally.full != 0)


@inline
def advance_alone(work: Work, extras: Extras | None, tally: Record, stored: Records, pause: int) -> None:
    lane = local(stored[0])
    while goes_on(extras, tally, pause):
        learn(work, extras, tally, lane)
        move(work.model, lane)
    stored[0] = lane


@inline
def advance_together(work: Work, extras: Extras | None, tally: Record, lanes: Records, actors: int, pause: int) -> None:
    model, table = work.model, work.table
    while goes_on(extras, tally, pause):
        last = first = tally.steps % actors
        while last < actors and goes_on(extras, tally, pause):
            learn(work, extras, tally, lanes[last])
            prefetch_step(work, extras, lanes[last])
            last += 1
        if not model.slots.width:
            for k in range(first, last):
                prefetch_outcome(model, lanes[k])
        for k in range(first, last):
            move(model, lanes[k])
            next_state = max(lanes[k].next_state, 0)
            prefetch(table.leaders[next_state:])
            prefetch(table.leaders[next_state + 1 :])
            if not table.rows.width:
                prefetch(table.rows.first[next_state:])
            if work.rule.target != BEST:
                prefetch(table.values[next_state * table.rows.width :])


@inline
def advance_run(work: Work, extras: Extras | None, runs: Runs, run: int, pause: int) -> None:
    tally = local(runs.tallies[run])
    if runs.actors == 1:
        advance_alone(work, extras, tally, runs.lanes[run:], pause)
    else:
        advance_together(work, extras, tally, runs.lanes[run * runs.actors :], runs.actors, pause)
    runs.tallies[run] = tally


@kernel
def start_td(
    model: Model, rule: Rule, tables: Table, runs: Runs, extras: Extras | None, seed: int, first: int, last: int
) -> None:
    model, tables, runs = raw((model, tables, runs))
    for run in range(first, last):
        work, tally = work_of(model, rule, tables, runs, run), runs.tallies[run]
        tally.alpha = rule.alpha.start
        tally.exploration = rule.explorer.rate.start
        for actor in range(runs.actors):
            lane = runs.lanes[run * runs.actors + actor]
            lane.actor = actor
            seed_stream(lane.random, seed, run, actor)
            act(work, raw(extras), tally, lane, begin_episode(model, lane))
            move(model, lane)


@kernel
def advance_td(
    model: Model, rule: Rule, tables: Table, runs: Runs, extras: Extras | None, first: int, last: int, quantum: int
) -> int:
    model, tables, runs = raw((model, tables, runs))
    for run in range(first, last):
        work, tally = work_of(model, rule, tables, runs, run), runs.tallies[run]
        pause = tally.steps + quantum
        if extras is not None:
            advance_run(work, extras_of(raw(extras), rule, tables.n_cells, runs.actors, run), runs, run, pause)
        else:
            advance_run(work, None, runs, run, pause)
        quantum = pause - tally.steps
        if tally.steps < tally.step_limit and not tally.full:
            return run
    return last
