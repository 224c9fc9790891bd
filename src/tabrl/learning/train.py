"""`train`: learning by experience."""

import abc
from typing import Any

import numpy as np

from .. import backends, checks
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..backends.structures import Flags, Floats
from ..problems.mdp import MDP, require_mdp
from ..tables.dense import DenseTable
from ..tables.pairs import Pairs
from . import memory
from .budgets import MAX_BUDGET, read_budget
from .learners import Learner
from .method import Layout, check_strengths, layout_of
from .run import Run
from .training import Training

LARGE_TABLE = 2**18  # legal pairs; above this one trajectory would spend its time waiting for memory
MANY_ACTORS = 64
MAX_ACTORS = 2**16


class OwnKind(abc.ABC):
    """A problem that is no MDP, and has learners and runs of its own."""

    @abc.abstractmethod
    def _begin(self, learner: Any, runs: int, seed: int, curve: bool, stacked: bool, backend: str) -> Run:
        """A run that has taken no step."""


def train(
    problem: MDP | OwnKind,
    learner: Any,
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
    evaluate_every: int | None = None,
    record: bool = False,
) -> Run:
    """Trains `learner` on `problem` for a budget of `steps` or `episodes`, which each run gets in full.

    Args:
        runs: How many independent runs. If given, every result has a leading axis.
        seed: With the run's index, decides the result. One is drawn if none is given.
        table: Values to start from, which are copied.
        actors: How many trajectories take turns to update a run's table. By default 1, or 64 for a
            one-step learner with a budget of steps and more than 262,144 legal pairs.
        threads: How many work on the runs; by default, the cores that the process may use.
        backend: "cpp" or "numba"; by default TABRL_BACKEND, then "cpp" if it is built.
        progress: Whether to show a bar; by default, for long work on a terminal.
        curve: Whether to keep a learning curve.
        evaluate_every: Adds the exact optimality gap, or the error of predicted values, to the curve at
            each multiple of this many units of the budget.
        record: Whether to keep every step, in `run.record`.

    Raises:
        DivergenceError: If values stop being finite.
        Interrupted: On Ctrl-C. Both carry the work so far as `.run`.
    """
    choice, crew, bar = backends.choose(backend), Crew(threads), Bar("training", progress)
    count, seed = 1 if runs is None else checks.integer("runs", runs, 1), checks.seed_or_drawn(seed)
    if isinstance(problem, OwnKind):
        given = {
            "table": table,
            "actors": None if actors == 1 else actors,
            "evaluate_every": evaluate_every,
            "record": record or None,
        }
        if strays := [name for name, value in given.items() if value is not None]:
            raise ValueError(
                f"{strays[0]}= is for an MDP; a run on {problem} starts afresh, and its curve is already exact"
            )
        run = problem._begin(learner, count, seed, checks.flag("curve", curve), runs is not None, choice.name)
        run._training.extend(run._training.budget(steps, episodes))
        return run._advance(crew, bar)

    mdp = require_mdp("problem", problem)
    if not isinstance(learner, Learner):
        raise TypeError(f"learner must be one for an MDP, such as QLearning(gamma=0.99), not {learner!r}")
    method = learner._method_for(mdp._terminates)
    layout = layout_of(method, mdp)
    budget = read_budget(mdp, method, layout, steps, episodes)
    if actors is None:
        actors = MANY_ACTORS if method.one_step and budget.unit == "step" and len(mdp._pairs) > LARGE_TABLE else 1
    actors = checks.integer("actors", actors, 1, MAX_ACTORS)
    values, known = (learner.initial, None) if table is None else _read_table(mdp._pairs, layout, table, runs)
    blank = table._initial if isinstance(table, DenseTable) else learner.initial
    check_strengths(method, mdp, values)
    if layout.followed is not None:
        values = np.where(mdp._at_rest, 0.0, values)
    curve, record = checks.flag("curve", curve), checks.flag("record", record)
    every = None if evaluate_every is None else checks.integer("evaluate_every", evaluate_every, 1, MAX_BUDGET)
    if every and not curve:
        raise ValueError("evaluate_every adds to the curve, so it does not go with curve=False")

    arrays = memory.allocate(mdp._pairs, method, layout, count, actors, record)
    memory.fill(arrays, values)
    training = Training(mdp, learner, method, layout, seed, budget.unit, curve, every, blank, known, arrays)
    training.extend(budget)
    return Run(training, runs is not None, choice.name)._advance(crew, bar)


def _read_table(pairs: Pairs, layout: Layout, table: Any, runs: int | None) -> tuple[Floats, Flags]:
    given, shape = checks.numeric("table", table), pairs.shape if layout.cell is None else (layout.n_cells,)
    if given.shape not in (shape, (runs, *shape)):
        stack = "" if runs is None else f" or {(runs, *shape)}"
        raise ValueError(f"table must be shaped {shape}{stack}, not {given.shape}")
    known = table.known.copy() if isinstance(table, DenseTable) else np.broadcast_to(True, given.shape)
    if layout.cell is not None:
        return checks.finite("table", given), known
    values = pairs.from_grid(given)
    if (wrong := ~np.isfinite(values)).any():
        raise ValueError(f"table: {pairs.name(np.nonzero(wrong)[-1][0])} is legal, but holds {values[wrong][0]}")
    return values, pairs.from_grid(known)
