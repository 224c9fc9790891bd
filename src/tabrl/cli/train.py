"""`tabrl train`."""

import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from ..approximation.features import TileCoding
from ..bandits.training import Problem as BanditProblem
from ..errors import Interrupted
from ..learning.train import train as run_training
from ..problems.mdp import MDP
from . import bandits, report
from .destinations import check_out, check_plot, write_out, write_plot
from .learners import DEFAULT_STEPS, NAMES, make_learner, read_budget
from .options import (
    SCHEDULES,
    Average,
    Backend,
    Gamma,
    IsLog,
    Json,
    Out,
    Plot,
    Problem,
    Settings,
    Start,
    Threads,
    named_values,
)
from .sources import load

RATE = f"A number, or {SCHEDULES}."


def train(
    problem: Problem,
    learner: Annotated[str | None, typer.Option(help=NAMES)] = None,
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
    plot: Plot = None,
    checkpoint: Annotated[Path | None, typer.Option(help="Save here as it goes, and go on from here.")] = None,
    threads: Threads = None,
    backend: Backend = None,
    as_json: Json = False,
) -> None:
    """Train a learner, and compare its policy's exact value with the optimum."""
    subject, paths = (loaded := load(problem, option, start, log)).problem, check_out(out, loaded, policy, checkpoint)
    if tiles and not isinstance(subject, MDP) and any(path.suffix.lower() != ".npz" for path in paths):
        raise ValueError("with --tiles there is no list of states to write as rows; give --out a .npz")
    check_plot(plot)
    ways = {"alpha": alpha, "epsilon": epsilon, "temperature": temperature, "initial": initial, "lam": lam}
    flags = {"gamma": gamma, "average": average or None, "proportional": proportional or None, "policy": policy}
    given = {key: value for key, value in (ways | flags).items() if value is not None}
    others = named_values("--set", setting)
    if strays := others.keys() & (ways | flags | {"explore": None}).keys():
        raise ValueError(f"{min(strays)} has its own option; give it there, not with --set")
    chosen, budget = make_learner(subject, learner, given | others, "--set"), read_budget(subject, steps, episodes)
    if isinstance(subject, BanditProblem) and (steps, episodes, runs) == (None, None, None):
        runs = bandits.RUNS

    options: Any = {"features": _tiles(tiles), "threads": threads, "backend": backend}
    run_training(subject, chosen, steps=1, **options)  # so that compiling is not timed
    began, stopped = time.perf_counter(), False
    try:
        run = run_training(
            subject, chosen, **budget, runs=runs, seed=seed, actors=actors, checkpoint=checkpoint, **options
        )
    except Interrupted as interruption:
        run, stopped = interruption.run, True
        if np.ndim(run.steps) and run.steps.any():
            run = run[run.steps > 0]
    seconds = time.perf_counter() - began
    write_out(paths, run, run)
    (report.as_json if as_json else report.as_text)(problem, run, seconds, stopped)
    write_plot(plot, run)
    raise typer.Exit(130 if stopped else 0)


def _tiles(ranges: str | None) -> TileCoding | None:
    if ranges is None:
        return None
    try:
        low, high = zip(*(map(float, part.split(":")) for part in ranges.split(",")), strict=True)
    except ValueError:
        raise ValueError(f"--tiles takes LOW:HIGH for each number of a state, not {ranges!r}") from None
    return TileCoding(low, high)
