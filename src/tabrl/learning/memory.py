"""The arrays that hold a training, each with a leading axis of runs, and the kernels' view of them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import checks
from ..backends.structures import (
    DOUBLE,
    ENTRY,
    LANE,
    LEADER,
    RANKED,
    TALLY,
    TRACE,
    TRANSITION,
    Cells,
    Extras,
    Floats,
    List,
)
from ..errors import TooLargeError
from ..problems.sampling import aligned_zeros
from ..tables.pairs import Pairs
from .method import Layout, Method
from .record import MAX_RECORD

LISTS = "traces", "episode", "replay", "record"
FIRST_ROOM = 64
MAX_EPISODE = 2**24

Arrays = dict[str, NDArray[Any]]


def allocate(pairs: Pairs, method: Method, layout: Layout, runs: int, actors: int, record: bool) -> Arrays:
    cells, double = layout.n_cells, method.rule.target == DOUBLE
    shapes: dict[str, tuple[Any, ...]] = {
        "tallies": (TALLY,),
        "lanes": (LANE, actors),
        "values": (np.float64, cells),
        "visits": (np.int64, len(pairs)),
        "leaders": (LEADER, len(pairs.states) * (layout.store == RANKED)),
        "goals": (np.int64, 2),  # in steps and in episodes
        "bins": (np.float64, 0),
        "scores": (np.float64, 0),
        "scored": (np.int64,),
    }
    if record or double or layout.store != RANKED or method.eta or not method.one_step:
        shapes |= {
            "updates": (np.int64, cells),
            "stamps": (np.int64, cells * method.first_visit),
            "twins": (np.float64, 2 * double, cells),
            "twin_updates": (np.int64, 2 * double, cells),
            "traces": (TRACE, actors, FIRST_ROOM * bool(method.lam)),
            "episode": (TRANSITION, actors, FIRST_ROOM * method.monte_carlo),
            "replay": (TRANSITION, FIRST_ROOM * bool(method.planning_steps)),
            "record": (ENTRY, FIRST_ROOM * record),
        }
    size = runs * sum(np.dtype(dtype).itemsize * math.prod(shape) for dtype, *shape in shapes.values())
    checks.afford(f"training {runs:,} run(s) of {len(pairs):,} pairs and {actors:,} actor(s)", size)
    return {name: aligned_zeros((runs, *shape), dtype) for name, (dtype, *shape) in shapes.items()}


def fill(arrays: Arrays, values: Floats | float) -> None:
    if np.any(values):
        arrays["values"][:] = values
        if "twins" in arrays:
            arrays["twins"][:] = arrays["values"][:, None]


def copied(arrays: Arrays, runs: slice) -> Arrays:
    checks.afford("a copy of the run", sum(array[runs].nbytes for array in arrays.values()))
    copies = {name: aligned_zeros(array[runs].shape, array.dtype) for name, array in arrays.items()}
    for name, copy in copies.items():
        copy[...] = arrays[name][runs]
    return copies


def widen(arrays: Arrays, name: str, width: int, what: str) -> None:
    *leading, old = arrays[name].shape
    if width > old:
        checks.afford(what, math.prod(leading) * width * arrays[name].itemsize)
        wider = np.zeros((*leading, width), arrays[name].dtype)
        wider[..., :old] = arrays[name]
        arrays[name] = wider


def make_room(arrays: Arrays, method: Method) -> None:
    """Doubles each list that is full in some run."""
    held, steps = int(arrays["lanes"]["held"].max()), int(arrays["tallies"]["steps"].max())
    if method.monte_carlo and held >= MAX_EPISODE:
        raise TooLargeError(
            f"a Monte Carlo episode has lasted {held:,} steps and may never end: give the problem a time_limit"
        )
    if arrays["record"].size and steps * len(arrays["record"]) > MAX_RECORD:
        raise TooLargeError(f"record=True keeps at most {MAX_RECORD:,} steps in all")
    needs = {
        "traces": (held, math.inf, f"keeping {held:,} traces"),
        "episode": (held, math.inf, f"a Monte Carlo episode of over {held:,} steps, which a time_limit would cut,"),
        "replay": (steps, method.buffer, "Dyna's buffer"),
        "record": (steps, MAX_RECORD // len(arrays["record"]) + 1, f"a record of over {steps:,} steps"),
    }
    for name, (used, most, what) in needs.items():
        if 0 < (room := arrays[name].shape[-1]) <= used:
            widen(arrays, name, int(min(2 * room, most)), what)
    arrays["tallies"]["full"] = 0


def extras_of(arrays: Arrays, method: Method, layout: Layout) -> Extras | None:
    if "updates" not in arrays:
        return None
    flat = {name: array.reshape(-1) for name, array in arrays.items()}
    cell = np.zeros(0, np.int32) if layout.cell is None else layout.cell
    chances = np.zeros(0) if layout.chances is None else layout.chances
    cells = Cells(layout.store, cell, chances, flat["updates"], flat["stamps"], flat["twins"], flat["twin_updates"])
    traces, episode, replay, record = (List(flat[name], arrays[name].shape[-1]) for name in LISTS)
    switches = int(method.accumulate), int(method.first_visit), int(method.exploring_starts)
    return Extras(
        cells, traces, episode, replay, record, method.lam, *switches, method.eta, method.planning_steps, method.buffer
    )
