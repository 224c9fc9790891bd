"""The updates that reach beyond one step or one table. Each returns a witness for `diverges`."""

import math
from typing import Any

from ..structures import BOLTZMANN, CRITIC, VISIT, Cells, Extras, Records
from .explore import weigh
from .extras import cell_of, list_of
from .grids import assign
from .lanes import Work, step_size
from .linear import (
    amount_at,
    cell_at,
    column_of,
    feature_at,
    find_trace,
    most_terms,
    note_trace,
    runs_away,
    share_of,
    terms_of,
    value_at,
)
from .platform import Float, Int, Record, inline, larger
from .random import below, draw
from .rows import best_in, is_linear, legal_pairs, pair_at, put, row_of
from .tables import break_tie, find_leader

FADED, FADED_OVERLAPPING = 1e-6, 1e-2
LEAST_DISCOUNT = 1e-3


@inline
def nudge(work: Work, extras: Extras, tally: Record, state: int, pair: int, clocked: float, error: float) -> float:
    table = work.table
    begin, count = terms_of(table, state)
    column, shared, witness = column_of(table, extras, state, pair), error * share_of(table, tally, state), 0.0
    for term in range(begin, begin + count):
        cell, amount = cell_at(table, column, term), amount_at(table, term)
        alpha = step_size(work.rule, clocked, extras.cells.updates[cell])
        extras.cells.updates[cell] += amount != 0.0
        witness += 0.0 * put(table, extras, tally, state, cell, table.values[cell] + alpha * (shared * amount))
    return witness


@inline
def compact(table: Any, traces: Records, lane: Record, norm: float) -> None:
    faded = FADED_OVERLAPPING * math.sqrt(norm / float(most_terms(table))) if most_terms(table) > 1 else FADED
    kept = 0
    for k in range(lane.held):
        old, new = traces[k], traces[kept]
        new.cell, new.trace, new.weight = old.cell, old.trace * lane.fading, old.weight * lane.fading
        note_trace(table, new.cell, kept)
        kept += abs(new.trace) >= faded
    lane.held = kept
    lane.fading = 1.0


@inline
def spread_error(
    work: Work, extras: Extras, tally: Record, lane: Record, state: int, pair: int, clocked: float, td_error: float
) -> float:
    table, traces = work.table, list_of(extras.traces, lane.actor).items
    if lane.held == 0 or lane.fading < 0.125:
        compact(table, traces, lane, tally.norm)
    by_visits, held = work.rule.alpha.clock == VISIT, lane.held
    begin, count = terms_of(table, state)
    column, fresh = column_of(table, extras, state, pair), 1.0 / lane.fading
    for term in range(begin, begin + count):
        cell, amount = cell_at(table, column, term), amount_at(table, term)
        own = find_trace(table, traces, held, cell)
        trace = fresh * amount + (traces[own].trace if extras.accumulate and own < held else 0.0)
        weight = step_size(work.rule, clocked, extras.cells.updates[cell]) * trace if by_visits else trace
        traces[own].cell, traces[own].trace, traces[own].weight = cell, trace, weight
        if by_visits or not is_linear(table):
            extras.cells.updates[cell] += amount != 0.0
        note_trace(table, cell, own)
        held += own == held
    step = (td_error if by_visits else clocked * td_error) * lane.fading * share_of(table, tally, state)
    witness = step * step if is_linear(table) else 0.0
    for k in range(held):
        cell = traces[k].cell
        value = assign(table.values, cell, table.values[cell] + step * traces[k].weight, tally.steps)
        if not is_linear(table):
            witness = larger(witness, abs(value))
    lane.held = held
    lane.fading *= work.rule.gamma * extras.lam
    tally.full |= held + most_terms(table) > extras.traces.room
    return witness


@inline
def critic_at(table: Any, extras: Extras, state: int) -> float:
    begin, count = terms_of(table, state)
    total = 0.0
    for term in range(begin, begin + count * (extras.critic.room > 0)):
        total += extras.critic.items[feature_at(table, term)] * amount_at(table, term)
    return total


@inline
def climb(
    work: Work, extras: Extras, tally: Record, lane: Record, state: int, pair: int, clocked: float, error: float
) -> float:
    table, total = work.table, 0.0
    first, length = legal_pairs(work, state)
    if work.offsets[-1] != tally.steps:
        weigh(Int(BOLTZMANN), row_of(table, work, extras, tally, state), work.weights)
    for k in range(length):
        total += work.weights[k]
    shared = error * share_of(table, tally, state)
    if extras.scaled:
        tally.spread = larger(0.999 * tally.spread + 0.001 * error * error, 0.1 * error * error)
        clocked /= math.sqrt(larger(tally.spread, 1.0))
    begin, count = terms_of(table, state)
    witness = 0.0
    for k in range(length):
        other = pair_at(work, first, k)
        column = column_of(table, extras, state, other)
        step = clocked * lane.fading * shared * (Float(other == pair) - work.weights[k] / total)
        for term in range(begin, begin + count):
            cell = cell_at(table, column, term)
            witness += 0.0 * put(table, extras, tally, state, cell, table.values[cell] + step * amount_at(table, term))
    for term in range(begin, begin + count * (extras.critic.room > 0)):
        extras.critic.items[feature_at(table, term)] += extras.critic_alpha * shared * amount_at(table, term)
    lane.fading = 1.0 if lane.fading * work.rule.gamma < LEAST_DISCOUNT else lane.fading * work.rule.gamma
    return witness


@inline
def estimate_of(work: Work, extras: Extras, state: int, pair: int) -> float:
    if work.rule.target == CRITIC:
        return critic_at(work.table, extras, state)
    return value_at(work.table, extras, state, pair)


@inline
def correct(
    work: Work, extras: Extras, tally: Record, lane: Record, state: int, pair: int, clocked: float, error: float
) -> float:
    if work.rule.target == CRITIC:
        return climb(work, extras, tally, lane, state, pair, clocked, error)
    return nudge(work, extras, tally, state, pair, clocked, error)


@inline
def settle(work: Work, extras: Extras, tally: Record, lane: Record, clocked: float, future: float) -> float:
    steps, count = list_of(extras.episode, lane.actor).items, lane.held
    lane.held = 0
    for k in range(count - 1, -1, -1):
        future = steps[k].reward = steps[k].reward + work.rule.gamma * future
    if extras.first_visit:
        kept = 0
        for k in range(count):
            steps[kept].state, steps[kept].pair, steps[kept].reward = steps[k].state, steps[k].pair, steps[k].reward
            cell = cell_of(extras, steps[k].pair)
            kept += extras.cells.stamps[cell] != tally.steps
            extras.cells.stamps[cell] = tally.steps
        count = kept
    witness = 0.0
    for k in range(count):
        state, pair = Int(steps[k].state), steps[k].pair
        old = estimate_of(work, extras, state, pair)
        if runs_away(work.table, work.rule, tally, 0.0, old):
            return math.inf
        witness += correct(work, extras, tally, lane, state, pair, clocked, steps[k].reward - old)
    return witness


@inline
def second_opinion(work: Work, cells: Cells, own: int, state: int, bits: int) -> float:
    begin, count = legal_pairs(work, state)
    for k in range(count):
        work.gathered[k] = cells.twins[own + pair_at(work, begin, k)]
    best = break_tie(work.gathered, count, find_leader(work.gathered, count), bits)
    return float(cells.twins[work.table.n_cells - own + pair_at(work, begin, best)])


@inline
def plan(work: Work, extras: Extras, tally: Record, lane: Record, clocked: float) -> float:
    table, kept = work.table, min(tally.steps, extras.buffer)
    real = extras.replay.items[(tally.steps - 1) % extras.buffer]
    real.state, real.next_state, real.pair, real.reward = lane.state, lane.next_state, lane.pair, lane.reward
    tally.full |= kept == extras.replay.room and kept < extras.buffer
    witness = 0.0
    for _ in range(extras.planning_steps):
        step = extras.replay.items[below(draw(lane.random), kept)]
        alpha = step_size(work.rule, clocked, extras.cells.updates[step.pair] - 1)
        future = 0.0 if step.next_state < 0 else best_in(table, work, None, Int(step.next_state))
        old = table.values[step.pair]
        value = old + alpha * (step.reward + work.rule.gamma * future - old)
        witness += 0.0 * put(table, None, tally, Int(step.state), step.pair, value)
    return witness
