"""`tabrl solve` and `tabrl evaluate`."""

from typing import Annotated, Any

import numpy as np
import typer

from ..planning import verbs
from ..planning.methods import METHODS
from ..planning.solution import Solution
from .destinations import check_out, check_plot, write_out, write_plot
from .options import DEFAULT_GAMMA, Average, Backend, Gamma, IsLog, Json, Out, Plot, Problem, Settings, Start, Threads
from .output import print_fields, print_json
from .pictures import print_states
from .sources import Loaded, load_model, read_policy

Horizon = Annotated[int | None, typer.Option(help="A number of steps; gamma is then 1 unless given.")]
Tolerance = Annotated[float | None, typer.Option(help="The largest error to accept.  [default: 1e-8]")]
DeadEnd = Annotated[float | None, typer.Option(help="With --log, the value of a state that is never left.")]
Everything = Annotated[bool, typer.Option("--all", help="Print every state, however many there are.")]


def solve(
    problem: Problem,
    gamma: Gamma = None,
    horizon: Horizon = None,
    average: Average = False,
    tol: Tolerance = None,
    method: Annotated[str | None, typer.Option(help=f"{', '.join(METHODS)}.  [default: chosen]")] = None,
    option: Settings = None,
    start: Start = None,
    log: IsLog = False,
    dead_end: DeadEnd = None,
    out: Out = None,
    plot: Plot = None,
    threads: Threads = None,
    backend: Backend = None,
    everything: Everything = False,
    as_json: Json = False,
) -> None:
    """Compute the optimal values and policy, with a bound on the error."""
    loaded, objective = load_model(problem, option, start, log, dead_end), _objective(gamma, horizon, average)
    paths = check_out(out, loaded)
    check_plot(plot)
    named = method and method.lower().replace("-", "_")
    solution = verbs.solve(loaded.problem, **objective, tol=tol, method=named, threads=threads, backend=backend)
    write_out(paths, solution, solution.policy)
    _print(problem, loaded, objective, solution, everything, as_json)
    write_plot(plot, solution)


def evaluate(
    problem: Problem,
    policy: Annotated[
        str,
        typer.Option(help="uniform, a file, one action for every state, or a comma-separated action for each state."),
    ] = "uniform",
    gamma: Gamma = None,
    horizon: Horizon = None,
    average: Average = False,
    tol: Tolerance = None,
    option: Settings = None,
    start: Start = None,
    log: IsLog = False,
    dead_end: DeadEnd = None,
    out: Out = None,
    plot: Plot = None,
    threads: Threads = None,
    backend: Backend = None,
    everything: Everything = False,
    as_json: Json = False,
) -> None:
    """Compute the exact values of a policy."""
    loaded, objective = load_model(problem, option, start, log, dead_end), _objective(gamma, horizon, average)
    paths = check_out(out, loaded, policy)
    check_plot(plot)
    given = read_policy(loaded.problem, policy)
    solution = verbs.evaluate(loaded.problem, given, **objective, tol=tol, threads=threads, backend=backend)
    write_out(paths, solution, solution.policy)
    _print(problem, loaded, objective, solution, everything, as_json)
    write_plot(plot, solution)


def _objective(gamma: float | None, horizon: int | None, average: bool) -> dict[str, Any]:
    if gamma is None and not average:
        gamma = DEFAULT_GAMMA if horizon is None else 1.0
    return {"gamma": gamma, "horizon": horizon, "average": average}


def _print(
    problem: str, loaded: Loaded, objective: dict[str, Any], solution: Solution, everything: bool, as_json: bool
) -> None:
    if as_json:
        names = "start_value", "error_bound", "iterations", "method", "value", "gain", "bias"
        fields = {"problem": problem, **objective, **{name: getattr(solution, name) for name in names}}
        labels = {"states": loaded.problem.states, "actions": loaded.problem.actions}
        print_json({**fields, **labels, "policy": np.asarray(solution.policy)})
        return
    print_states(loaded, solution, everything)
    aims = [f"{name} {objective[name]}" for name in ("gamma", "horizon") if objective[name] is not None]
    print_fields(
        {
            "problem": f"{problem}, {loaded.problem}",
            "objective": ", ".join(aims) or "average reward",
            "method": f"{solution.method}, {solution.iterations:,} iterations",
            "start value": f"{solution.start_value:.6f}",
            "error bound": f"{solution.error_bound:.2g}",
        }
    )
