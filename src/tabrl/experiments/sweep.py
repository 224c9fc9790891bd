"""`sweep`: several learners, many runs, one call."""

import contextlib
from collections.abc import Mapping
from typing import Any

from .. import backends, checks
from ..backends.crew import Crew
from ..backends.progress import Bar
from ..learning.train import read_request
from ..simulators.live import Live, is_env
from .pieces import Plan, Result, joined
from .results import Sweep

OPTIONS = {"table", "dtype", "features", "actors", "curve", "evaluate_every", "record"}


def sweep(
    problem: Any,
    learners: Mapping[Any, Any],
    *,
    executor: Any = None,
    directory: Any = None,
    tables: bool = True,
    steps: int | None = None,
    episodes: int | None = None,
    runs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    backend: str | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Sweep:
    """Trains each of `{name: learner}` as `train` would, with the same seeds. `result[name]` is that learner's run.

    Args:
        executor: Any `concurrent.futures.Executor`, or a Dask client. By default, `threads` of this process.
        directory: Where finished pieces are kept, so that the same call does only the rest.
        tables: False keeps only curves and scores.
    """
    from .folders import Folder
    from .workers import on_executor, on_threads

    if not isinstance(learners, Mapping) or not learners:
        raise TypeError(f"learners must be a {{name: learner}}, or a grid(...), not {learners!r:.200}")
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise TypeError(f"executor must be a concurrent.futures.Executor or a Dask client, not {executor!r}")
    if strays := options.keys() - OPTIONS:
        raise TypeError(
            f"sweep takes no {min(strays)}={'; it keeps its work in directory=' * ('checkpoint' in strays)}"
        )
    folder, budget = None if directory is None else Folder(directory), checks.budget(steps, episodes)
    request = read_request(runs, folder.seed(seed) if folder else seed, budget.unit, **options)
    backends.choose(backend)
    plan = Plan(Live(problem) if is_env(problem) else problem, request, budget, backend, checks.flag("tables", tables))

    blanks, types = {}, dict[str, Any]()
    for name, learner in learners.items():  # so that a mistake is found before any work
        try:
            blanks[name] = blank = plan.begun(learner, 0, 1)
        except (ValueError, TypeError) as error:
            raise type(error)(f"{name}: {error}") from None
        types |= {key: array.dtype for key, array in blank.arrays.items()}
        blank.arrays = {}

    names, blocks = list(learners), plan.blocks
    pieces = [(learner, block) for learner in learners.values() for block in blocks]
    files = folder.files(plan, pieces) if folder else []
    parts: dict[Any, dict[int, Result]] = {name: {} for name in names}
    found: dict[Any, Any] = dict.fromkeys(names)

    def take(index: int, result: Result) -> None:
        name = names[index // len(blocks)]
        parts[name][index] = result
        if len(parts[name]) == len(blocks):
            run = joined(blanks.pop(name), [part for _, part in sorted(parts.pop(name).items())], plan)
            run._stacked, found[name] = runs is not None or not tables, run

    left = []
    for index in range(len(pieces)):
        if folder and (kept := folder.read(files[index], types)):
            take(index, kept)
        else:
            left.append(index)
    todo, count = [pieces[index] for index in left], 1 if isinstance(plan.problem, Live) else Crew(threads).threads
    finished = on_threads(plan, todo, count) if executor is None else on_executor(plan, todo, executor)
    with Bar("sweeping", progress) as bar, contextlib.closing(finished):
        for done, (position, result) in enumerate(finished):
            if folder:
                folder.write(files[left[position]], result)
            take(left[position], result)
            bar.show(lambda done=done: (done + 1) / len(left))  # type: ignore[misc]
    return Sweep(found, learners)
