"""`train`: learning by experience."""

from typing import Any

import numpy as np

from .. import backends, checks
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..backends.structures import Flags, Floats
from ..problems.mdp import MDP, require_mdp
from ..tables.dense import QTable
from ..tables.pairs import Pairs
from .budgets import read_budget
from .learners import Learner
from .run import Run
from .training import Training

LARGE_TABLE = 2**18  # legal pairs; above this one trajectory would spend its time waiting for memory
MANY_ACTORS = 64
MAX_ACTORS = 2**16


def train(
    problem: MDP,
    learner: Learner,
    *,
    steps: int | None = None,
    episodes: int | None = None,
    runs: int | None = None,
    seed: int | None = None,
    table: Any = None,
    actors: int | None = None,
    threads: int | None = None,
    backend: str | None = None,
    progress: bool | None = None,
    curve: bool = True,
) -> Run:
    """Trains `learner` on `problem` for a budget of `steps` or `episodes`, which each run gets in full.

    Args:
        runs: How many independent runs. If given, every result has a leading axis.
        seed: With the run's index, decides the result. One is drawn if none is given.
        table: Values to start from, which are copied.
        actors: How many trajectories take turns to update a run's table. By default 1, or 64 with a
            budget of steps and more than 262,144 legal pairs.
        threads: How many work on the runs; by default, the cores that the process may use.
        backend: "cpp" or "numba"; by default TABRL_BACKEND, then "cpp" if it is built.
        progress: Whether to show a bar; by default, for long work on a terminal.
        curve: Whether to keep a learning curve.

    Raises:
        DivergenceError: If values stop being finite.
        Interrupted: On Ctrl-C. Both carry the work so far as `.run`.
    """
    mdp = require_mdp("problem", problem)
    if not isinstance(learner, Learner) or type(learner) is Learner:
        raise TypeError(f"learner must be one such as QLearning(gamma=0.99), not {learner!r}")
    budget = read_budget(mdp, steps, episodes)
    count = 1 if runs is None else checks.integer("runs", runs, 1)
    if actors is None:
        actors = MANY_ACTORS if budget.unit == "step" and len(mdp._pairs) > LARGE_TABLE else 1
    actors = checks.integer("actors", actors, 1, MAX_ACTORS)
    values, known = (learner.initial, None) if table is None else _read_table(mdp._pairs, table, runs)
    curve_unit = budget.unit if checks.flag("curve", curve) else None
    choice, bar = backends.choose(backend), Bar("training", progress)

    training = Training(mdp, learner, checks.seed_or_drawn(seed), actors, curve_unit, known, {})
    with Crew(threads) as crew:
        training.allocate(count, values, budget)
        training.start(choice.kernels, crew)
    training.extend(budget)
    return Run(training, runs is not None, choice.name)._advance(Crew(threads), bar)


def _read_table(pairs: Pairs, table: Any, runs: int | None) -> tuple[Floats, Flags]:
    grid = checks.numeric("table", table)
    if grid.shape not in (pairs.shape, (runs, *pairs.shape)):
        stack = "" if runs is None else f" or {(runs, *pairs.shape)}"
        raise ValueError(f"table must be shaped {pairs.shape}{stack}, not {grid.shape}")
    values = pairs.from_grid(grid)
    if (wrong := ~np.isfinite(values)).any():
        raise ValueError(f"table: {pairs.name(np.nonzero(wrong)[-1][0])} is legal, but holds {values[wrong][0]}")
    known = pairs.from_grid(table.known).copy() if isinstance(table, QTable) else np.ones(len(pairs), bool)
    return values, known
