"""Reading a log."""

import re
from collections.abc import Sequence
from typing import Any

from ..offline.log import Log
from .headers import Wanted, plain
from .sheet import open_sheet
from .states import read_states


def read_log(
    source: Any,
    state: str | Sequence[str] | None = None,
    action: str | None = None,
    reward: str | None = None,
    next_state: str | Sequence[str] | None = None,
    terminated: str | None = None,
    episode: str | None = None,
    propensity: str | None = None,
    truncated: str | None = None,
) -> Log:
    """From a row for each decision, in a CSV, gzipped CSV or Parquet file, or in a data frame.

    The keywords name columns, where the usual names do not fit. `state` and `next_state` may be lists of them,
    which make a vector if they hold numbers and a tuple if not. `episode` gives the next states from the order of
    the rows; with neither it nor `next_state`, each row is a decision of one step.
    """
    optional = {"state": state, "next_state": next_state, "terminated": terminated}
    optional |= {"episode": episode, "propensity": propensity, "truncated": truncated}
    wanted = Wanted(("action", "reward"), tuple(optional), optional | {"action": action, "reward": reward}, True)
    with open_sheet(source, wanted) as sheet:
        found = sheet.found
        columns: dict[str, Any] = {role: sheet.numbers(role) for role in ("reward", "propensity") if role in found}
        columns |= {role: sheet.filled(role)[0].values() for role in ("action", "episode") if role in found}
        if "propensity" in found:
            wrong = (columns["propensity"] <= 0) | (columns["propensity"] > 1)
            sheet.refuse("propensity", wrong, "but the chance of an action taken is above 0 and at most 1")
        if "terminated" in found:
            columns["terminated"] = sheet.flags("terminated")
        if "truncated" in found and ("episode" in found or "next_state" in found):
            columns["truncated"] = sheet.flags("truncated")
            if "terminated" in found and plain(sheet.source.header[found["terminated"][0]]) == "done":
                columns["terminated"] = columns["terminated"] & ~columns["truncated"]  # it marks either kind of end
        if "state" in found:
            numbered = plain(sheet.source.header[found["state"][0]]) == "state0"
            states = read_states(sheet, numbered or isinstance(state, list | tuple), columns.get("terminated", False))
            columns |= zip(("state", "next_state"), states, strict=False)
        elif "next_state" in found:
            raise ValueError(f"{sheet.source.name} has a next state but no column for the state; state= names one")
        try:
            return Log(**columns)
        except ValueError as error:
            if row := re.match(r"row (\d+)(.*)", str(error)):
                raise ValueError(sheet.source.locate(int(row[1]))[0] + row[2]) from None
            raise ValueError(f"{sheet.source.name}: {error}") from None
