"""The loops that take runs through a model or a simulator."""

from typing import Any

from ..structures import SAMPLED, Extras, Records, Rule, Runs
from .extras import extras_of
from .lanes import Work, begin_episode, work_of
from .platform import Record, inline, lean_kernel
from .pointers import local, raw
from .random import seed_stream
from .rows import is_linear
from .simulation import arrive, environment_of, first_state, move, move_together, prepare
from .td import act, cut_if_exploring, learn, prefetch_step


@inline
def take_step(work: Work, extras: Extras | None, tally: Record, lane: Record) -> bool:
    if not arrive(work.environment, work.table, lane):
        tally.full = 1
        tally.step_limit = tally.steps
        return False
    clocked, next_state = tally.alpha, lane.next_state
    if learn(work, extras, tally, lane, work.environment.time_limit):
        begin_episode(lane)
        next_state = first_state(work.environment, work.table, lane)
    elif work.rule.target == SAMPLED or tally.diverged:
        return not tally.diverged
    cut_if_exploring(work, extras, tally, lane, clocked, act(work, extras, tally, lane, next_state))
    return True


@inline
def goes_on(extras: Extras | None, tally: Record, pause: int) -> bool:
    return bool(tally.steps < min(pause, tally.step_limit)) and not (extras is not None and tally.full != 0)


@inline
def advance_alone(work: Work, extras: Extras | None, tally: Record, stored: Records, pause: int) -> None:
    lane = local(stored[0])
    while goes_on(extras, tally, pause) and take_step(work, extras, tally, lane):
        if extras is not None and not extras.episode.room:
            work.offsets[-1] = tally.steps + 1
        move(work.environment, work.table, lane)
    stored[0] = lane


@inline
def advance_together(work: Work, extras: Extras | None, tally: Record, lanes: Records, actors: int, pause: int) -> None:
    while goes_on(extras, tally, pause):
        last = first = tally.steps % actors
        while last < actors and goes_on(extras, tally, pause) and take_step(work, extras, tally, lanes[last]):
            prefetch_step(work, extras, lanes[last])
            last += 1
        move_together(work.environment, work.table, lanes[first:], last - first, work.rule.target)


@inline
def advance_run(work: Work, extras: Extras | None, runs: Runs, run: int, pause: int) -> None:
    tally = local(runs.tallies[run])
    if is_linear(work.table) or runs.actors == 1:
        advance_alone(work, extras, tally, runs.lanes[run:], pause)
    else:
        advance_together(work, extras, tally, runs.lanes[run * runs.actors :], runs.actors, pause)
    runs.tallies[run] = tally


@inline
def start_run(work: Work, extras: Extras | None, runs: Runs, seed: int, run: int) -> None:
    tally = runs.tallies[run]
    for actor in range(runs.actors):
        lane = runs.lanes[run * runs.actors + actor]
        lane.actor = actor
        seed_stream(lane.random, seed, runs.first_run + run, actor)
        tally.full = not prepare(work.environment, work.table, lane, seed, runs.first_run + run)
        if tally.full:
            return
        act(work, extras, tally, lane, first_state(work.environment, work.table, lane))
        move(work.environment, work.table, lane)


@lean_kernel
def start_td(
    environment: Any, rule: Rule, tables: Any, runs: Runs, extras: Extras | None, seed: int, first: int, last: int
) -> None:
    environment, tables, runs = raw((environment, tables, runs))
    for run in range(first, last):
        work = work_of(environment_of(environment, run * runs.actors), rule, tables, runs, run)
        start_run(work, raw(extras), runs, seed, run)


@lean_kernel
def advance_td(
    environment: Any, rule: Rule, tables: Any, runs: Runs, extras: Extras | None, first: int, last: int, quantum: int
) -> int:
    environment, tables, runs = raw((environment, tables, runs))
    for run in range(first, last):
        work = work_of(environment_of(environment, run * runs.actors), rule, tables, runs, run)
        tally = runs.tallies[run]
        pause = tally.steps + quantum
        if extras is not None:
            advance_run(work, extras_of(raw(extras), rule, tables.n_cells, runs.actors, run), runs, run, pause)
        else:
            advance_run(work, None, runs, run, pause)
        quantum = pause - tally.steps
        if tally.steps < tally.step_limit and not tally.full:
            return run
    return last
