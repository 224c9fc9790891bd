"""The temporal-difference loop: Q-learning, SARSA and Expected SARSA (Sutton and Barto, 6.4 to 6.6)."""

import math
from typing import NamedTuple

from ..structures import BEST, EPISODE, SAMPLED, STEP, VISIT, Curves, Floats, Model, Records, Rule, Runs, Table
from .curves import add_to_curve
from .environments import sample
from .explore import choose, expected_value
from .platform import Bits, Int, Record, inline, kernel
from .pointers import local, prefetch, raw
from .random import draw, low_half, seed_stream
from .schedules import after_visits, tick
from .segments import span
from .tables import table_of, write


class Work(NamedTuple):
    model: Model
    rule: Rule
    table: Table
    curve: Curves
    weights: Floats


@inline
def work_of(model: Model, rule: Rule, tables: Table, runs: Runs, run: int) -> Work:
    bins, n_bins, clock = runs.curves
    curve = Curves(bins[run * n_bins :], n_bins, clock)
    return Work(model, rule, table_of(tables, run), curve, runs.weights[run * runs.n_weights :])


@inline
def act(work: Work, tally: Record, lane: Record, state: int) -> None:
    lane.bits = draw(lane.random)
    lane.state = state
    lane.pair = choose(work.rule.explorer, tally.exploration, work.table, state, lane.bits, work.weights)


@inline
def move(model: Model, lane: Record) -> None:
    begin, count = span(model.slots, lane.pair)
    outcome = sample(model.outcomes[begin:], count, lane.bits)
    lane.next_state = outcome.next_state
    lane.reward = outcome.reward


@inline
def prefetch_outcome(model: Model, lane: Record) -> None:
    begin, count = span(model.slots, lane.pair)
    prefetch(model.outcomes[begin + Int((low_half(lane.bits) * Bits(count)) >> Bits(32)) :])


@inline
def begin_episode(model: Model, lane: Record) -> int:
    lane.age = 0
    lane.total = 0.0
    return int(Int(sample(model.starts, model.n_starts, draw(lane.random)).next_state))


@inline
def tick_rates(rule: Rule, tally: Record, clock: int, count: int) -> None:
    if rule.alpha.clock == clock:
        tally.alpha = tick(rule.alpha, tally.alpha, count)
    if rule.explorer.rate.clock == clock:
        tally.exploration = tick(rule.explorer.rate, tally.exploration, count)


@inline
def end_episode(work: Work, tally: Record, lane: Record) -> None:
    tally.episodes += 1
    tick_rates(work.rule, tally, EPISODE, tally.episodes)
    if work.curve.n_bins:
        position = (tally.steps if work.curve.clock == STEP else tally.episodes) - 1
        tally.shift = add_to_curve(work.curve.bins, tally.shift, position, lane.total)
    if tally.episodes == tally.episode_limit:
        tally.step_limit = tally.steps


@inline
def learn(work: Work, tally: Record, lane: Record) -> None:
    rule, table = work.rule, work.table
    state, pair = lane.state, lane.pair
    visits = table.visits[pair]
    table.visits[pair] = visits + 1
    alpha = after_visits(rule.alpha, visits) if rule.alpha.clock == VISIT else tally.alpha
    tally.steps += 1
    tick_rates(rule, tally, STEP, tally.steps)
    lane.age += 1
    lane.total += lane.reward

    next_state = lane.next_state
    terminated = next_state < 0
    future = 0.0
    if not terminated:
        if rule.target == BEST:
            future = table.leaders[next_state].value
        elif rule.target == SAMPLED:
            act(work, tally, lane, next_state)
            future = table.values[lane.pair]
        else:
            future = expected_value(rule.explorer, tally.exploration, table, next_state, work.weights)
    td_error = lane.reward + rule.gamma * future - table.values[pair]
    value = table.values[pair] + alpha * td_error
    write(table, state, pair, value)
    if not math.isfinite(value):
        tally.diverged = 1
        tally.step_limit = tally.steps
        return

    if terminated or lane.age == work.model.time_limit:
        end_episode(work, tally, lane)
        next_state = begin_episode(work.model, lane)
    elif rule.target == SAMPLED:
        return
    act(work, tally, lane, next_state)


@inline
def advance_alone(work: Work, tally: Record, stored: Records, pause: int) -> None:
    lane = local(stored[0])
    while tally.steps < min(pause, tally.step_limit):
        learn(work, tally, lane)
        move(work.model, lane)
    stored[0] = lane


@inline
def advance_together(work: Work, tally: Record, lanes: Records, actors: int, pause: int) -> None:
    model, table = work.model, work.table
    while tally.steps < min(pause, tally.step_limit):
        last = first = tally.steps % actors
        while last < actors and tally.steps < min(pause, tally.step_limit):
            learn(work, tally, lanes[last])
            pair = lanes[last].pair
            prefetch(table.visits[pair:])
            prefetch(table.values[pair:])
            if model.slots.width:
                prefetch_outcome(model, lanes[last])
            else:
                prefetch(model.slots.first[pair:])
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


@kernel
def start_td(model: Model, rule: Rule, tables: Table, runs: Runs, seed: int, first: int, last: int) -> None:
    model, tables, runs = raw((model, tables, runs))
    for run in range(first, last):
        work, tally = work_of(model, rule, tables, runs, run), runs.tallies[run]
        tally.alpha = rule.alpha.start
        tally.exploration = rule.explorer.rate.start
        for actor in range(runs.actors):
            lane = runs.lanes[run * runs.actors + actor]
            seed_stream(lane.random, seed, run, actor)
            act(work, tally, lane, begin_episode(model, lane))
            move(model, lane)


@kernel
def advance_td(model: Model, rule: Rule, tables: Table, runs: Runs, first: int, last: int, quantum: int) -> int:
    model, tables, runs = raw((model, tables, runs))
    for run in range(first, last):
        work, tally = work_of(model, rule, tables, runs, run), local(runs.tallies[run])
        pause = tally.steps + quantum
        if runs.actors == 1:
            advance_alone(work, tally, runs.lanes[run:], pause)
        else:
            advance_together(work, tally, runs.lanes[run * runs.actors :], runs.actors, pause)
        runs.tallies[run] = tally
        quantum = pause - tally.steps
        if tally.steps < tally.step_limit:
            return run
    return last
