"""`tabrl sweep`."""

import contextlib
import itertools
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import checks
from ..experiments.results import WORST
from ..experiments.sweep import sweep as run_sweep
from .destinations import check_out, check_plot, write_plot
from .learners import NAMES, make_learner, read_budget
from .options import Backend, Gamma, IsLog, Json, Plot, Problem, Settings, Start, Threads, named_values
from .output import print_fields, print_json
from .sources import load


def sweep(
    problem: Problem,
    learner: Annotated[list[str] | None, typer.Option(help=f"Give it once for each: {NAMES}")] = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B,...", help="The values of a setting, such as alpha or epsilon."),
    ] = None,
    gamma: Gamma = None,
    steps: Annotated[str | None, typer.Option(metavar="N", help="For each run.  [default: as in train]")] = None,
    episodes: Annotated[str | None, typer.Option(metavar="N", help="A budget in place of steps.")] = None,
    runs: Annotated[int, typer.Option(help="Of each learner.")] = 10,
    seed: Annotated[int | None, typer.Option(help="[default: drawn, and printed]")] = None,
    metric: Annotated[str | None, typer.Option(help=f"{', '.join(WORST)}.  [default: chosen]")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask cluster to work on.")] = None,
    directory: Annotated[Path | None, typer.Option(help="Keep finished pieces here, and do only the rest.")] = None,
    option: Settings = None,
    start: Start = None,
    log: IsLog = False,
    out: Annotated[list[Path] | None, typer.Option(help="Write a row for each run: .csv, .csv.gz or .parquet.")] = None,
    plot: Plot = None,
    threads: Threads = None,
    backend: Backend = None,
    as_json: Json = False,
) -> None:
    """Compare learners and settings over many runs."""
    subject, paths = (loaded := load(problem, option, start, log)).problem, check_out(out, loaded)
    check_plot(plot)
    if metric is not None:
        checks.one_of("--metric", metric := metric.lower().replace("-", "_"), WORST)
    if any(path.suffix.lower() == ".npz" for path in paths):
        raise ValueError("a sweep's --out is rows; to keep its pieces, give --directory")
    varied = {
        key: value if isinstance(value, tuple | list) else [value]
        for key, value in named_values("--grid", grid).items()
    }
    learners, fixed = {}, {} if gamma is None else {"gamma": gamma}
    for kind, combination in itertools.product(learner or [""], itertools.product(*varied.values())):
        chosen = dict(zip(varied, combination, strict=True))
        made = make_learner(subject, kind, fixed | chosen, "--grid")
        learners[" ".join([type(made).__name__, *(f"{key}={value}" for key, value in chosen.items())])] = made
    options: Any = {"runs": runs, "seed": seed, "threads": threads, "backend": backend, "directory": directory}
    with _cluster(scheduler) as executor:
        result = run_sweep(
            subject, learners, executor=executor, tables=False, **read_budget(subject, steps, episodes), **options
        )
    for path in paths:
        result.write(path)
    write_plot(plot, result)
    summary = result.summary(metric)
    gammas = sorted({each.gamma for each in learners.values() if getattr(each, "gamma", None) is not None})
    if as_json:
        rows = {name: row._asdict() for name, row in summary.rows.items()}
        print_json({"problem": problem, "gamma": gammas, "seed": result.seed, "metric": summary.metric, "rows": rows})
        return
    print_fields(
        {"problem": f"{problem}, {subject}", "gamma": ", ".join(map(str, gammas)) or "none", "seed": result.seed}
    )
    print(f"\n{summary.text()}")


def _cluster(address: str | None) -> Any:
    if address is None:
        return contextlib.nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask, which the extra `cluster` installs") from None
    return Client(address, timeout=10, set_as_default=False)
