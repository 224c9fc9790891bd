"""What a training keeps beside its values, and the kernels' view of it."""

import math
from typing import Any

import numpy as np

from ..backends.arrays import Arrays, Shapes, widen
from ..backends.structures import DOUBLE, ENTRY, LANE, TALLY, TRACE, TRANSITION, Cells, Extras, List
from ..errors import TooLargeError
from .method import Method
from .record import MAX_RECORD
from .stores import Store

LISTS = "traces", "episode", "replay", "record", "critic"
FIRST_ROOM = 64
MAX_EPISODE = 2**24


def shapes_of(method: Method, store: Store, actors: int, record: bool) -> Shapes:
    cells, double = store.n_cells, method.rule.target == DOUBLE
    shapes: Shapes = {
        "tallies": (TALLY,),
        "lanes": (LANE, actors),
        "goals": (np.int64, 2),  # in steps and in episodes
        "bins": (np.float64, 0),
        "scores": (np.float64, 0),
        "scored": (np.int64,),
    }
    if record or double or store.needs_extras or method.eta or method.gradient or not method.one_step:
        shapes |= {
            "updates": (np.int64, cells),
            "stamps": (np.int64, store.n_stamps * method.first_visit),
            "critic": (np.float64, store.n_rows * bool(method.critic_alpha)),
            "twins": (np.float64, 2 * double, cells),
            "twin_updates": (np.int64, 2 * double, cells),
            "traces": (TRACE, actors, max(FIRST_ROOM, 2 * store.most_terms) * bool(method.lam)),
            "episode": (TRANSITION, actors, FIRST_ROOM * method.monte_carlo),
            "replay": (TRANSITION, FIRST_ROOM * bool(method.planning_steps)),
            "record": (ENTRY, FIRST_ROOM * record),
        }
    return shapes | store.shapes()


def check_record(arrays: Arrays, steps: int) -> None:
    if "record" in arrays and arrays["record"].size and (total := steps * len(arrays["record"])) > MAX_RECORD:
        raise TooLargeError(f"record=True keeps at most {MAX_RECORD:,} steps in all, not {total:,}")


def make_room(arrays: Arrays, method: Method, store: Store) -> None:
    """Doubles each list that is full in some run."""
    if "updates" not in arrays:
        return
    held, steps = int(arrays["lanes"]["held"].max()), int(arrays["tallies"]["steps"].max())
    if method.monte_carlo and held >= MAX_EPISODE:
        raise TooLargeError(
            f"a Monte Carlo episode has lasted {held:,} steps and may never end: give the problem a time_limit"
        )
    check_record(arrays, steps)
    needs = {
        "traces": (held + store.most_terms - 1, math.inf, f"keeping {held:,} traces"),
        "episode": (held, math.inf, f"a Monte Carlo episode of over {held:,} steps, which a time_limit would cut,"),
        "replay": (steps, method.buffer, "Dyna's buffer"),
        "record": (steps, MAX_RECORD // len(arrays["record"]) + 1, f"a record of over {steps:,} steps"),
    }
    for name, (used, most, what) in needs.items():
        if 0 < (room := arrays[name].shape[-1]) <= used:
            widen(arrays, name, int(min(2 * room, most)), what)


def extras_of(arrays: Arrays, method: Method, store: Store) -> Extras | None:
    if "updates" not in arrays:
        return None
    flat = {name: array.reshape(-1) for name, array in arrays.items()}
    cells = Cells(
        *store.sharing, flat["updates"], flat["stamps"], flat["twins"], flat["twin_updates"], arrays["stamps"].shape[1]
    )
    lists: Any = (List(flat[name], arrays[name].shape[-1]) for name in LISTS)
    switches = int(method.accumulate), int(arrays["stamps"].size > 0), int(method.exploring_starts)
    rest = (
        method.critic_alpha,
        int(method.normalised),
        method.lam,
        *switches,
        method.eta,
        method.planning_steps,
        method.buffer,
    )
    return Extras._make([cells, *lists, *rest])
