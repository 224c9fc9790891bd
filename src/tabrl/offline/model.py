"""The model that a log's frequencies give."""

import warnings
from typing import Any

import numpy as np

from .. import checks
from ..backends.structures import Flags, Ints
from ..problems.columns import gather
from ..problems.mdp import MDP
from .log import Log, Positions, require_log
from .provenance import mark_of


def dead_ends(log: Log, found: Positions) -> Flags:
    """The states that an episode was in, and that no row with a known outcome leaves."""
    dead = np.zeros(len(found.states), bool)
    dead[found.next_state[log._goes_on]] = dead[found.state[log._first]] = True
    dead[found.state[~log._unknown]] = False
    return dead


def _refuse_dead_ends(log: Log, found: Positions, remedy: str) -> None:
    if (dead := dead_ends(log, found)).any():
        row = np.argmax((leads := log._goes_on & dead[found.next_state]) | dead[found.state])
        state = found.states[(found.next_state if leads[row] else found.state)[row]]
        others = f" (nor are {dead.sum() - 1:,} more)" * bool(dead.sum() > 1)
        raise ValueError(
            f"row {log._rows[row]} reaches state {state!r}, which is not flagged terminated and is never left{others}. "
            f"It could be an end, or a gap in the log: flag the ends in a terminated column, or {remedy}"
        )


def learnable(log: Log, remedy: str) -> Flags:
    """The rows that are not gaps. Only a log that flags its ends can tell a gap from one."""
    if not log._flagged:
        _refuse_dead_ends(log, log._positions, remedy)
    if log.gaps.all():
        raise ValueError(f"every row of the log is a gap, leading only to states that are never left; {remedy}")
    return ~log.gaps


def _distinct(*columns: Ints) -> tuple[Ints, Ints]:
    """One row of each kind, in sorted order, and how many there are of it."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        size = int(column.max()) + 1
        if (int(key.max()) + 1) * size >= 2**63:
            key = np.unique(key, return_inverse=True)[1]
        key *= size
        key += column
    order = np.argsort(key)
    first = np.flatnonzero(np.diff(key[order], prepend=-1))
    return order[first], np.diff(first, append=len(key))


def frequencies(
    log: Log, found: Positions, used: Flags, start: Any, time_limit: int | None = None, dead_end: float = 0.0
) -> MDP:
    """The model of the rows `used`. To be worth anything but 0, a dead end needs an action that pays it."""
    rows = np.flatnonzero(used)
    given = {"state": found.state, "action": found.action, "next_state": found.next_state, "terminated": log.terminated}
    paid = np.unique(log.reward[rows], return_inverse=True)[1]
    kinds, count = _distinct(*(np.asarray(column)[rows] for column in given.values()), paid)
    columns: dict[str, Any] = {name: column[rows[kinds]] for name, column in (given | {"reward": log.reward}).items()}
    first = np.flatnonzero(np.diff(columns["state"] * len(found.actions) + columns["action"], prepend=-1))
    totals, tried = np.add.reduceat(count, first), (columns["state"][first], columns["action"][first])
    columns["probability"] = count / np.repeat(totals, np.diff(first, append=len(count)))
    if dead_end:
        dead = np.flatnonzero(dead_ends(log, found))
        exits = {"state": dead, "action": 0, "next_state": dead, "terminated": True, "reward": dead_end}
        for name, value in (exits | {"probability": 1.0}).items():
            columns[name] = np.append(columns[name], np.broadcast_to(value, dead.shape))  # type: ignore[call-overload]
    dynamics = gather(columns, len(found.states), len(found.actions)).labelled(found.states, found.actions)
    mdp = MDP(dynamics, start, time_limit)
    mdp._counts, mdp._fitted_to = np.zeros(len(dynamics.pairs), np.int64), mark_of(log)
    mdp._counts[dynamics.pairs.find(*tried)] = totals
    return mdp


def model_of(log: Log, dead_end: float | None) -> MDP:
    found = require_log(log)._listed
    if log._unknown.all():
        raise ValueError("no row of the log has a known outcome")
    if dead_end is None:
        _refuse_dead_ends(log, found, "give its value as dead_end=")
    start = np.bincount(found.state[log._first], minlength=len(found.states)) / log.n_episodes
    value = 0.0 if dead_end is None else checks.number("dead_end", dead_end)
    if log._unknown.any():
        warnings.warn(
            f"the model leaves out {log._unknown.sum():,} of {len(log):,} rows, such as row "
            f"{log._rows[log._unknown.argmax()]}: each is the last of an episode that did not terminate, so its "
            "outcome is unknown. A next_state column would give it",
            stacklevel=3,
        )
    return frequencies(log, found, ~log._unknown, start, dead_end=value)
