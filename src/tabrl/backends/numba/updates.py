"""The updates that reach beyond one step or one table. Each returns a witness for `diverges`."""

from ..structures import VISIT, Cells, Extras, Records
from .extras import list_of
from .grids import assign
from .lanes import Work, step_size
from .platform import Float, Int, Record, inline, larger
from .pointers import select
from .random import below, draw
from .rows import best_in, legal_pairs, pair_at, put
from .tables import break_tie, find_leader

FADED = 1e-6


@inline
def compact(traces: Records, lane: Record) -> None:
    kept = 0
    for k in range(lane.held):
        old, new = traces[k], traces[kept]
        new.cell, new.trace, new.weight = old.cell, old.trace * lane.fading, old.weight * lane.fading
        kept += new.trace >= FADED
    lane.held = kept
    lane.fading = 1.0


@inline
def spread_error(
    work: Work, extras: Extras, tally: Record, lane: Record, cell: int, alpha: float, td_error: float
) -> float:
    traces, values = list_of(extras.traces, lane.actor).items, work.table.values
    if lane.held == 0 or lane.fading < 0.125:
        compact(traces, lane)
    by_visits, held = work.rule.alpha.clock == VISIT, lane.held
    step, old = (td_error if by_visits else alpha * td_error) * lane.fading, Float(values[cell])
    witness, own = 0.0, held
    for k in range(held):
        other = traces[k].cell
        value = assign(values, other, values[other] + step * traces[k].weight, tally.steps)
        witness = larger(abs(value), witness)
        own = select(other == cell, k, own)
    trace = 1.0 / lane.fading + (traces[own].trace if extras.accumulate and own < held else 0.0)
    traces[own].cell, traces[own].trace, traces[own].weight = cell, trace, alpha * trace if by_visits else trace
    value = assign(values, cell, old + step * traces[own].weight, tally.steps)
    lane.held += own == held
    lane.fading *= work.rule.gamma * extras.lam
    tally.full |= lane.held == extras.traces.room
    return larger(witness, abs(value))


@inline
def settle(work: Work, extras: Extras, tally: Record, lane: Record, clocked: float, future: float) -> float:
    steps, count = list_of(extras.episode, lane.actor).items, lane.held
    lane.held = 0
    for k in range(count - 1, -1, -1):
        future = steps[k].reward = steps[k].reward + work.rule.gamma * future
    if extras.first_visit:
        kept = 0
        for k in range(count):
            cell = steps[k].cell
            steps[kept].state, steps[kept].cell, steps[kept].reward = steps[k].state, cell, steps[k].reward
            kept += extras.cells.stamps[cell] != tally.steps
            extras.cells.stamps[cell] = tally.steps
        count = kept
    witness = 0.0
    for k in range(count):
        step = steps[k]
        alpha = step_size(work.rule, clocked, extras.cells.updates[step.cell])
        extras.cells.updates[step.cell] += 1
        old = work.table.values[step.cell]
        witness += 0.0 * put(work.table, extras, tally, Int(step.state), step.cell, old + alpha * (step.reward - old))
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
    real.state, real.next_state, real.cell, real.reward = lane.state, lane.next_state, lane.pair, lane.reward
    tally.full |= kept == extras.replay.room and kept < extras.buffer
    witness = 0.0
    for _ in range(extras.planning_steps):
        step = extras.replay.items[below(draw(lane.random), kept)]
        alpha = step_size(work.rule, clocked, extras.cells.updates[step.cell] - 1)
        future = 0.0 if step.next_state < 0 else best_in(table, work, None, Int(step.next_state))
        old = table.values[step.cell]
        value = old + alpha * (step.reward + work.rule.gamma * future - old)
        witness += 0.0 * put(table, None, tally, Int(step.state), step.cell, value)
    return witness
