"""Policy iteration whose rounds run inside a kernel."""

import numpy as np

from .. import checks
from ..backends.structures import Floats, Search
from ..problems.means import WIDE
from ..tables.pairs import owners
from .iteration import Iteration
from .process import CALL_OUTCOMES, Changes, Process

TINY = 128  # states, up to which elimination is quick whatever the model
ROUNDS = 32
SMALL = 2**15  # outcomes, for which those take about as long as the other methods take to set up
MAX_REACH = 32
NARROW_ROUNDS = 16  # beyond these, a corridor is being improved a state at a time


def _is_discounted(process: Process) -> bool:
    """Enough for elimination to need no pivots."""
    return process.gamma < 1 - 1e-6


def _improve(process: Process, search: Search, it: Iteration, rounds: int) -> tuple[int, Changes]:
    """The kernel aims below the target, which allows for a rounding that is not yet known."""
    aim = max(it.target / 2, process.reward_error), process.noise
    taken, changes = process.kernels.improve_policies(process.model, search, *aim, rounds)
    it.job.iterations += taken
    return taken, Changes(*changes)


def is_small(process: Process) -> bool:
    """Where pairs have many outcomes, extrapolating gains more than the calls cost."""
    outcomes = len(process.model.successor)
    return outcomes <= SMALL and (process.n_states <= TINY or outcomes < WIDE * len(process.reward))


def compiled_policy_iteration(it: Iteration, patient: bool) -> None:
    """Some rounds of modified policy iteration. A tiny model's later policies are solved exactly."""
    process, n = it.process, it.process.n_states
    exact = n <= TINY and _is_discounted(process)
    band = np.empty(n * (2 * n - 1) * exact)
    # Where sure moves lead to an end, values settle a step further from it in each round, whatever the sweeps.
    trips, plain = (0, 24) if process.ends and process.terms == 1 else (3, 8)
    search = Search(it.values, it.fresh, it.choice, int(process.ends), trips, band, n - 1, plain if exact else ROUNDS)
    _, it.changes = _improve(process, search, it, plain + 24 if exact else ROUNDS)
    it.note(it.changes)


def solve_narrow(ordered: Process, values: Floats, it: Iteration) -> None:
    """Improves `values` by exact rounds, if each state leads only to those near it in the order."""
    n, successor = ordered.n_states, ordered.model.successor
    state = owners(ordered.first_outcome[ordered.first_pair], np.int32)
    reach = int(np.abs(successor - state).max(where=successor < n, initial=0))
    if reach > MAX_REACH or not _is_discounted(ordered):
        return
    checks.afford("a policy's equations", 8 * n * (2 * reach + 1))
    search = Search(values, ordered.zeros(), ordered.no_choice(), 1, 0, np.empty(n * (2 * reach + 1)), reach, 0)
    a_call = min(CALL_OUTCOMES // (len(successor) + n * reach**2) + 1, NARROW_ROUNDS)
    for _ in range(0, NARROW_ROUNDS, a_call):
        if _improve(ordered, search, it, a_call)[0] < a_call:
            return
