"""The state of runs and of their trajectories."""

import math
from typing import Any, NamedTuple

from ..structures import EPISODE, STEP, VISIT, Curves, Floats, Ints, Rule, Runs
from .curves import widen_bins
from .platform import Int, Record, inline
from .schedules import after_visits, tick
from .tables import table_of


class Work(NamedTuple):
    environment: Any
    rule: Rule
    table: Any
    curve: Curves
    weights: Floats
    gathered: Floats
    offsets: Ints


@inline
def work_of(environment: Any, rule: Rule, tables: Any, runs: Runs, run: int) -> Work:
    bins, n_bins, clock = runs.curves
    curve, scratch = Curves(bins[2 * run * n_bins :], n_bins, clock), runs.scratch[2 * run * runs.widest :]
    offsets = runs.offsets[run * runs.widest + 1 :]
    return Work(environment, rule, table_of(tables, run), curve, scratch, scratch[runs.widest :], offsets)


@inline
def step_size(rule: Rule, clocked: float, updates: int) -> float:
    return after_visits(rule.alpha, updates) if rule.alpha.clock == VISIT else clocked


@inline
def begin_episode(lane: Record) -> None:
    lane.age = 0
    lane.total = 0.0
    lane.held = 0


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
