"""The state of runs and of their trajectories."""

import math
from typing import NamedTuple

from ..structures import EPISODE, STEP, VISIT, Curves, Floats, Model, Rule, Runs, Table
from .curves import widen_bins
from .environments import sample
from .platform import Bits, Int, Record, inline
from .pointers import prefetch
from .random import draw, low_half
from .schedules import after_visits, tick
from .segments import span
from .tables import table_of


class Work(NamedTuple):
    model: Model
    rule: Rule
    table: Table
    curve: Curves
    weights: Floats
    gathered: Floats


@inline
def work_of(model: Model, rule: Rule, tables: Table, runs: Runs, run: int) -> Work:
    bins, n_bins, clock = runs.curves
    curve, scratch = Curves(bins[2 * run * n_bins :], n_bins, clock), runs.scratch[2 * run * runs.widest :]
    return Work(model, rule, table_of(tables, run), curve, scratch, scratch[runs.widest :])


@inline
def step_size(rule: Rule, clocked: float, updates: int) -> float:
    return after_visits(rule.alpha, updates) if rule.alpha.clock == VISIT else clocked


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
    lane.held = 0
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
    tick_rates(work.rule, tally, Int(EPISODE), tally.episodes)
    if work.curve.n_bins:
        position = (tally.steps if work.curve.clock == STEP else tally.episodes) - 1
        tally.shift = widen_bins(work.curve.bins, Int(2), tally.shift, position)
        sums = work.curve.bins[2 * (position >> tally.shift) :]
        sums[0] += lane.total
        sums[1] += 1.0
    if tally.episodes == tally.episode_limit:
        tally.step_limit = tally.steps


@inline
def diverges(tally: Record, witness: float) -> bool:
    if math.isfinite(witness):
        return False
    tally.diverged = 1
    tally.step_limit = tally.steps
    return True
