"""`tabrl train`."""

import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from .. import checks
from ..approximation.features import TileCoding
from ..bandits.training import Problem as BanditProblem
from ..errors import Interrupted
from ..learning import learners
from ..learning.explorers import Boltzmann, EpsilonGreedy, Explorer, Proportional
from ..learning.train import train as run_training
from ..simulators.live import Live
from . import bandits, report
from .options import (
    DEFAULT_GAMMA,
    SCHEDULES,
    Average,
    Backend,
    Gamma,
    IsLog,
    Json,
    Out,
    Problem,
    Settings,
    Start,
    Threads,
    count,
    made,
    named_values,
    rate,
)
from .sources import check_out, load, read_policy, write_out

DEFAULT_STEPS, LIVE_STEPS = 10_000_000, 200_000
LEARNERS: dict[str, Any] = {
    "q-learning": learners.QLearning,
    "sarsa": learners.Sarsa,
    "expected-sarsa": learners.ExpectedSarsa,
    "double-q-learning": learners.DoubleQLearning,
    "dyna-q": learners.DynaQ,
    "monte-carlo": learners.MonteCarlo,
    "td": learners.TD,
    "afterstates": learners.Afterstates,
    "reinforce": learners.Reinforce,
    "actor-critic": learners.ActorCritic,
}
RATE = f"A number, or {SCHEDULES}."


def train(
    problem: Problem,
    learner: Annotated[
        str | None, typer.Option(help=f"{', '.join(LEARNERS)}; for a bandit, {', '.join(bandits.LEARNERS)}.")
    ] = None,
    gamma: Gamma = None,
    average: Average = False,
    alpha: Annotated[str | None, typer.Option(metavar="RATE", help=f"The step size. {RATE}")] = None,
    epsilon: Annotated[str | None, typer.Option(metavar="RATE", help="The chance of a random action.")] = None,
    temperature: Annotated[str | None, typer.Option(metavar="RATE", help="Explore by Boltzmann's rule.")] = None,
    proportional: Annotated[bool, typer.Option("--proportional", help="Explore in proportion to the values.")] = False,
    lam: Annotated[float | None, typer.Option(help="The fading of eligibility traces.")] = None,
    policy: Annotated[str | None, typer.Option(help="To predict the values of; see `tabrl evaluate`.")] = None,
    setting: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any other keyword of the learner.")
    ] = None,
    tiles: Annotated[str | None, typer.Option(metavar="LOW:HIGH,...", help="Tile coding over these ranges.")] = None,
    initial: Annotated[float | None, typer.Option(help="The value that every action starts with.")] = None,
    steps: Annotated[str | None, typer.Option(metavar="N", help=f"For each run.  [default: {DEFAULT_STEPS:,}]")] = None,
    episodes: Annotated[str | None, typer.Option(metavar="N", help="A budget in place of steps.")] = None,
    runs: Annotated[int | None, typer.Option(help="How many independent runs.")] = None,
    seed: Annotated[int | None, typer.Option(help="[default: drawn, and printed]")] = None,
    actors: Annotated[int | None, typer.Option(help="Trajectories that share each table.")] = None,
    option: Settings = None,
    start: Start = None,
    log: IsLog = False,
    out: Out = None,
    checkpoint: Annotated[Path | None, typer.Option(help="Save here as it goes, and go on from here.")] = None,
    threads: Threads = None,
    backend: Backend = None,
    as_json: Json = False,
) -> None:
    """Train a learner, and compare its policy's exact value with the optimum."""
    subject, paths = (loaded := load(problem, option, start, log)).problem, check_out(out, loaded)
    bandit = isinstance(subject, BanditProblem) or None
    kinds = LEARNERS if bandit is None else bandits.LEARNERS
    name = checks.one_of("--learner", (learner or next(iter(kinds))).lower().replace("_", "-"), kinds)
    keywords = {
        "gamma": DEFAULT_GAMMA if gamma is None and not (average or bandit or name == "afterstates") else gamma,
        "average": average or None,
        "alpha": None if alpha is None else rate("--alpha", alpha),
        "explore": _explorer(epsilon, temperature, proportional),
        "initial": initial,
        "lam": lam,
        "policy": read_policy(subject, policy or "uniform") if not bandit and (policy or name == "td") else policy,
    }
    given = {key: value for key, value in keywords.items() if value is not None}
    for key, value in named_values("--set", setting).items():
        if key in keywords:
            raise ValueError(f"{key} has its own option; give it there, not with --set")
        given[key] = value
    if "explore" in given and "explore" not in kinds[name].__dataclass_fields__:
        raise ValueError(f"{name} takes no --epsilon, --temperature or --proportional")
    if "policy" in given and "explore" in given:
        raise ValueError("with --policy the learner follows that policy, and does not explore")
    chosen = made(name, kinds[name], given, "--set")
    budget = {"steps": count("--steps", steps), "episodes": count("--episodes", episodes)}
    if steps is None and episodes is None:
        budget["steps"] = bandits.STEPS if bandit else LIVE_STEPS if isinstance(subject, Live) else DEFAULT_STEPS
        runs = bandits.RUNS if bandit and runs is None else runs

    features = _tiles(tiles)
    run_training(
        subject, chosen, steps=1, features=features, threads=threads, backend=backend
    )  # so that compiling is not timed
    began, stopped = time.perf_counter(), False
    try:
        run = run_training(
            subject,
            chosen,
            **budget,
            runs=runs,
            seed=seed,
            actors=actors,
            features=features,
            threads=threads,
            backend=backend,
            checkpoint=checkpoint,
        )
    except Interrupted as interruption:
        run, stopped = interruption.run, True
        if np.ndim(run.steps) and run.steps.any():
            run = run[run.steps > 0]
    seconds = time.perf_counter() - began
    write_out(paths, run, run)
    (report.as_json if as_json else report.as_text)(problem, run, seconds, stopped)
    raise typer.Exit(130 if stopped else 0)


def _tiles(ranges: str | None) -> TileCoding | None:
    if ranges is None:
        return None
    try:
        low, high = zip(*(map(float, part.split(":")) for part in ranges.split(",")), strict=True)
    except ValueError:
        raise ValueError(f"--tiles takes LOW:HIGH for each number of a state, not {ranges!r}") from None
    return TileCoding(low, high)


def _explorer(epsilon: str | None, temperature: str | None, proportional: bool) -> Explorer | None:
    if (epsilon is not None) + (temperature is not None) + proportional > 1:
        raise ValueError("--epsilon, --temperature and --proportional are three ways to explore; give one")
    if epsilon is not None:
        return EpsilonGreedy(rate("--epsilon", epsilon))
    if temperature is not None:
        return Boltzmann(rate("--temperature", temperature))
    return Proportional() if proportional else None
