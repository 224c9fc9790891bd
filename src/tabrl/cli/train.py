"""`tabrl train`."""

import dataclasses
import itertools
import time
from typing import Annotated, Any

import numpy as np
import typer

from .. import checks
from ..errors import Interrupted
from ..learning import learners
from ..learning.curve import Curve
from ..learning.explorers import Boltzmann, EpsilonGreedy
from ..learning.run import Run
from ..learning.train import train as run_training
from .options import DEFAULT_GAMMA, Backend, Gamma, Json, Problem, Settings, Threads, count, load, rate
from .output import print_fields, print_json, print_table, symbol

DEFAULT_STEPS = 10_000_000
LEARNERS: dict[str, Any] = {
    "q-learning": learners.QLearning,
    "sarsa": learners.Sarsa,
    "expected-sarsa": learners.ExpectedSarsa,
}
RATE = "A number, or linear:START,END,OVER[,episode], exponential:START,RATE[,FLOOR[,episode]] or visits:SCALE[,POWER]."


def train(
    problem: Problem,
    learner: Annotated[str, typer.Option(help=", ".join(LEARNERS) + ".")] = "q-learning",
    gamma: Gamma = None,
    alpha: Annotated[str | None, typer.Option(metavar="RATE", help=f"The step size. {RATE}")] = None,
    epsilon: Annotated[str | None, typer.Option(metavar="RATE", help="The chance of a random action.")] = None,
    temperature: Annotated[str | None, typer.Option(metavar="RATE", help="Explore by Boltzmann's rule.")] = None,
    initial: Annotated[float | None, typer.Option(help="The value that every action starts with.")] = None,
    steps: Annotated[str | None, typer.Option(metavar="N", help=f"For each run.  [default: {DEFAULT_STEPS:,}]")] = None,
    episodes: Annotated[str | None, typer.Option(metavar="N", help="A budget in place of steps.")] = None,
    runs: Annotated[int | None, typer.Option(help="How many independent runs.")] = None,
    seed: Annotated[int | None, typer.Option(help="[default: drawn, and printed]")] = None,
    actors: Annotated[int | None, typer.Option(help="Trajectories that share each table.")] = None,
    option: Settings = None,
    threads: Threads = None,
    backend: Backend = None,
    as_json: Json = False,
) -> None:
    """Train a learner, and compare its policy's exact value with the optimum."""
    if epsilon is not None and temperature is not None:
        raise ValueError("--epsilon and --temperature are two ways to explore; give one")
    settings: dict[str, Any] = {"gamma": DEFAULT_GAMMA if gamma is None else gamma, "initial": initial}
    if alpha is not None:
        settings["alpha"] = rate("--alpha", alpha)
    if epsilon is not None:
        settings["explore"] = EpsilonGreedy(rate("--epsilon", epsilon))
    if temperature is not None:
        settings["explore"] = Boltzmann(rate("--temperature", temperature))
    kind = LEARNERS[checks.one_of("--learner", learner.lower().replace("_", "-"), LEARNERS)]
    chosen = kind(**{name: value for name, value in settings.items() if value is not None})
    budget = {"steps": count("--steps", steps), "episodes": count("--episodes", episodes)}
    if steps is None and episodes is None:
        budget["steps"] = DEFAULT_STEPS
    mdp = load(problem, option).mdp

    run_training(mdp, chosen, steps=0, threads=threads, backend=backend)  # so that compiling is not timed
    began, stopped = time.perf_counter(), False
    try:
        run = run_training(mdp, chosen, **budget, runs=runs, seed=seed, actors=actors, threads=threads, backend=backend)
    except Interrupted as interruption:
        run, stopped = interruption.run, True
    report = _report(problem, run, time.perf_counter() - began)
    if as_json:
        print_json({**report, "interrupted": stopped})
    else:
        _print(report, run, stopped)
    raise typer.Exit(130 if stopped else 0)


def _report(problem: str, run: Run, seconds: float) -> dict[str, Any]:
    assert run.curve
    return {
        "problem": problem,
        "learner": repr(run.learner),
        "gamma": run.learner.gamma,
        **{name: getattr(run, name) for name in ("backend", "seed", "actors", "steps", "episodes")},
        "seconds": seconds,
        "steps_per_second": np.sum(run.steps) / seconds,
        "start_value": run.start_value,
        "optimal_start_value": run._judge.optimum.start_value,
        "optimality_gap": run.optimality_gap,
        "curve": dataclasses.asdict(run.curve),
        "states": run.problem.states,
        "actions": run.problem.actions,
        "policy": np.asarray(run.policy),
    }


def _summary(values: Any, style: str) -> str:
    if np.ndim(values) == 0:
        return format(values, style)
    low, middle, high = (format(x, style) for x in np.quantile(values, [0, 0.5, 1], method="lower"))
    return middle if low == high else f"{middle} (median; {low} to {high})"


def _print(report: dict[str, Any], run: Run, stopped: bool) -> None:
    runs = f" in each of {len(run):,} runs" if np.ndim(run.steps) else ""
    print_fields(
        {
            "problem": f"{report['problem']}, {run.problem}",
            "learner": report["learner"],
            "backend": run.backend,
            "seed": run.seed,
            "steps": _summary(run.steps, ",") + runs + (", stopped by Ctrl-C" if stopped else ""),
            "episodes": _summary(run.episodes, ","),
            "speed": f"{report['steps_per_second']:,.0f} steps a second, for {report['seconds']:.3g} s",
        }
    )
    print()
    assert run.curve
    _print_curve(run.curve)
    print()
    print_fields(
        {
            "gamma": report["gamma"],
            "learned policy's value": _summary(run.start_value, ".6f"),
            "optimal value": f"{report['optimal_start_value']:.6f}",
            "optimality gap": _summary(run.optimality_gap, ".6f"),
        }
    )


def _print_curve(curve: Curve) -> None:
    """Each row covers twice as much as the last, since most of the learning comes early."""
    episodes = np.atleast_2d(curve.episodes).sum(0)
    totals = np.nansum(np.atleast_2d(curve.returns * curve.episodes), 0)
    edges = sorted({0, *(len(curve.x) >> halvings for halvings in range(11))})
    rows = [
        (curve.x[end - 1], totals[begin:end].sum() / episodes[begin:end].sum())
        for begin, end in itertools.pairwise(edges)
        if episodes[begin:end].any()
    ]
    if not rows:
        print("No episode ended, so there is no learning curve.")
        return
    low, high = min(mean for _, mean in rows), max(mean for _, mean in rows)
    bars = [symbol("█", "#") * (1 + round(39 * (mean - low) / (high - low or 1))) for _, mean in rows]
    lines = [(f"{x:,}", f"{mean:.4g}", bar.ljust(40)) for (x, mean), bar in zip(rows, bars, strict=True)]
    print_table([(f"up to {curve.unit}", "mean return", "(while exploring)".ljust(40)), *lines])
