"""Reading a model."""

from typing import Any

import numpy as np

from ..backends.structures import Floats
from ..problems.columns import Dynamics, gather
from ..problems.mdp import MDP
from ..tables.labels import Labels
from .headers import Wanted
from .sheet import Coded, Sheet, open_sheet
from .sources import is_source
from .states import among


def read_mdp(
    source: Any,
    start: Any = None,
    *,
    time_limit: int | None = None,
    state: str | None = None,
    action: str | None = None,
    next_state: str | None = None,
    probability: str | None = None,
    reward: str | None = None,
    terminated: str | None = None,
) -> MDP:
    """From a row for each outcome, in a CSV, gzipped CSV or Parquet file, or in a data frame.

    The keywords name columns, where the usual names do not fit. `start` is a file or frame of states and
    probabilities, a `{label: probability}` or a vector. It and `time_limit` override any in the source.
    """
    names = {"state": state, "action": action, "next_state": next_state, "probability": probability, "reward": reward}
    optional = "terminated", "idoutcome", "start_probability", "next_start_probability", "time_limit"
    with open_sheet(source, Wanted(tuple(names), optional, names | {"terminated": terminated})) as sheet:
        sheet.require_constant("idoutcome", "unlike the first row's, so these are several models; keep one")
        origins, successors = sheet.filled("state", "next_state")
        coded = {"state": origins, "action": sheet.filled("action")[0], "next_state": successors}
        numbers: dict[str, Any] = {"probability": sheet.probabilities("probability"), "reward": sheet.numbers("reward")}
        numbers["terminated"] = sheet.flags("terminated") if "terminated" in sheet.found else None
        if start is None and "start_probability" in sheet.found:
            start = _start_in_rows(sheet, origins, successors)
        if time_limit is None and "time_limit" in sheet.found:
            sheet.require_constant("time_limit", "unlike the first row's")
            limits = sheet.numbers("time_limit")[:1]
            sheet.refuse("time_limit", (limits < 1) | (limits % 1 != 0), "not a count of steps")
            time_limit = int(limits[0])
    try:
        dynamics = _dynamics(coded, numbers)
    except ValueError as error:
        raise type(error)(f"{sheet.source.name}: {error}") from None
    return MDP(dynamics, _read_start(start, origins.labels) if is_source(start) else start, time_limit)


def _dynamics(coded: dict[str, Coded], numbers: dict[str, Any]) -> Dynamics:
    """Built on positions, which is several times faster than on text."""
    states, actions = coded["state"].labels, coded["action"].labels
    labelled = ((name, column.values()) for name, column in coded.items())
    if states.values.dtype == object and type(states[0]) is not type(states[-1]):  # 7 and "7" may be confused
        return gather(numbers | dict(labelled), None, None)
    try:
        built = gather(numbers | {name: column.codes for name, column in coded.items()}, len(states), len(actions))
    except ValueError:
        gather(numbers | dict(labelled), None, None)  # to name the labels
        raise
    return built.labelled(states, actions)


def _start_in_rows(sheet: Sheet, origins: Coded, successors: Coded) -> Floats:
    start = np.zeros(len(origins.labels))
    roles = {"next_start_probability": successors.codes, "start_probability": origins.codes}
    given = {role: sheet.probabilities(role) for role in roles if role in sheet.found}
    for role, chances in given.items():
        start[roles[role]] = chances
    for role, chances in given.items():
        sheet.refuse(role, start[roles[role]] != chances, "but another row gives that state another")
    return start


def _read_start(source: Any, states: Labels) -> Floats:
    with open_sheet(source, Wanted(("state", "probability"))) as sheet:
        positions = among(states, sheet.filled("state")[0])
        sheet.refuse("state", positions < 0, "which is not a state of the model")
        sheet.refuse("state", np.bincount(positions)[positions] > 1, "which has more than one row")
        return np.bincount(positions, sheet.probabilities("probability"), len(states)).astype(np.float64)
