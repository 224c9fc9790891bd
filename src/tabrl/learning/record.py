"""Every step of a short run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backends.structures import Floats, Ints, Records

MAX_RECORD = 10**7  # steps, over all runs


@dataclass(frozen=True, eq=False)
class Record:
    """One entry for each step. `state` and `action` are positions; `episode` counts those ended before it.

    Where runs differ in length, the shorter are padded with -1 and NaN.
    """

    state: Ints
    action: Ints
    reward: Floats
    td_error: Floats
    episode: Ints

    def __repr__(self) -> str:
        return f"Record({self.state.shape[-1]:,} steps)"


def read_record(entries: Records, steps: Ints, split: Callable[[Ints], tuple[Any, Any]], stacked: bool) -> Record:
    entries = entries[:, : steps.max()]
    taken, pair = np.arange(entries.shape[1]) < steps[:, None], entries["pair"]
    columns = *split(pair), entries["reward"], entries["td_error"], entries["episode"]
    padded = (np.where(taken, column, np.nan if column.dtype == float else np.int64(-1)) for column in columns)
    return Record(*(column if stacked else column[0] for column in padded))
