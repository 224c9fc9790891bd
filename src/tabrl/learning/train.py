"""`train`: learning by experience."""

import contextlib
from typing import Any

from .. import backends, checks
from ..backends import Kernels
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..problems.mdp import MDP
from ..simulators.live import Live, is_env
from ..simulators.simulator import Simulator
from .learners import require_learner
from .on_live import LiveTraining
from .on_model import ModelTraining
from .on_simulator import SimulatorTraining
from .run import Run
from .training import Request, Trainable, Training

KINDS: dict[type, Any] = {MDP: ModelTraining, Simulator: SimulatorTraining, Live: LiveTraining}


def train(
    problem: Any,
    learner: Any,
    *,
    steps: int | None = None,
    episodes: int | None = None,
    runs: int | None = None,
    seed: int | None = None,
    table: Any = None,
    dtype: Any = None,
    features: Any = None,
    actors: int | None = None,
    threads: int | None = None,
    backend: str | None = None,
    progress: bool | None = None,
    curve: bool = True,
    evaluate_every: int | None = None,
    record: bool = False,
    checkpoint: Any = None,
) -> Run:
    """Trains `learner` on `problem` for a budget of `steps` or `episodes`, which each run gets in full.

    Args:
        problem: An `MDP`, a `Simulator`, a Gymnasium environment or a bandit.
        runs: How many independent runs. If given, every result has a leading axis.
        seed: With the run's index, decides the result. One is drawn if none is given.
        table: Values to start from, which are copied. It carries its type of number and its memory limit.
        dtype: float64, or float32 for half the memory.
        features: Makes the values linear in these; `table` is then the weights to start from.
        actors: How many trajectories take turns to update a run's table. By default 1, or 64 for a
            one-step learner with a budget of steps and a table that is hashed or has over 262,144 pairs.
        threads: How many work on the runs; by default, the cores that the process may use.
        backend: "cpp" or "numba"; by default TABRL_BACKEND, then "cpp" if it is built.
        progress: Whether to show a bar; by default, for long work on a terminal.
        curve: Whether to keep a learning curve.
        evaluate_every: Adds the exact optimality gap, or the error of predicted values, to the curve at
            each multiple of this many units of the budget.
        record: Whether to keep every step, in `run.record`.
        checkpoint: A file to which the run is saved as it goes, and from which the same call goes on.

    Raises:
        DivergenceError: If values stop being finite.
        Interrupted: On Ctrl-C. Both carry the work so far as `.run`.
    """
    choice, crew, bar = backends.choose(backend), Crew(threads), Bar("training", progress)
    kept = None
    if checkpoint is not None:
        from ..saving.checkpoints import Checkpoint

        kept = Checkpoint(checkpoint)
    budget, options = checks.budget(steps, episodes), (table, dtype, features, actors, curve, evaluate_every, record)
    request = read_request(runs, kept.seed if kept and seed is None else seed, budget.unit, *options)
    training = begin(problem, learner, request, choice.kernels)
    training.check_budget(budget)
    run = training.results(runs is not None, choice.name)
    if kept:
        kept.go_on(training, table, budget)
    training.extend(budget, in_all=True)
    with kept.keeping(run, crew) if kept else contextlib.nullcontext():
        return run._advance(crew, bar)


def read_request(
    runs: int | None,
    seed: int | None,
    unit: str,
    table: Any = None,
    dtype: Any = None,
    features: Any = None,
    actors: int | None = None,
    curve: bool = True,
    evaluate_every: int | None = None,
    record: bool = False,
) -> Request:
    every = None if evaluate_every is None else checks.integer("evaluate_every", evaluate_every, 1, checks.MAX_BUDGET)
    if not checks.flag("curve", curve) and every:
        raise ValueError("evaluate_every adds to the curve, so it does not go with curve=False")
    options = table, dtype, features, actors, every, checks.flag("record", record)
    return Request(
        1 if runs is None else checks.integer("runs", runs, 1), checks.seed_or_drawn(seed), unit, bool(curve), *options
    )


def begin(problem: Any, learner: Any, request: Request, kernels: Kernels) -> Training:
    if isinstance(problem, Trainable):
        return problem._begin(learner, request, kernels)
    problem = Live(problem) if is_env(problem) else problem
    for kind, training in KINDS.items():
        if isinstance(problem, kind):
            return training(problem, require_learner(learner), request).allocated(request.table, kernels)  # type: ignore[no-any-return]
    hint = "; MDP.from_gymnasium or Live takes an id" if isinstance(problem, str) else ""
    raise TypeError(f"problem must be an MDP, a Simulator, a Gymnasium environment or a bandit, not {problem!r}{hint}")
