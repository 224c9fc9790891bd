"""The problems and policies that a command names."""

import difflib
import os
from pathlib import Path
from typing import Any, NamedTuple

from .. import problems
from ..files import reading
from ..keeping import load as load_saved
from ..problems.mdp import MDP
from ..problems.toy_text import make
from ..simulators.live import Live
from . import bandits
from .options import literal, made, named_values

ROWS = ".csv", ".csv.gz", ".parquet"
FILES = *ROWS, ".npz", ".tsv", ".txt", ".gz"


class Loaded(NamedTuple):
    problem: Any
    env: Any = None  # the Gymnasium environment that a model came from
    read: tuple[Path, ...] = ()


def _is_file(name: str) -> bool:
    return name.lower().endswith(FILES) or os.path.isfile(name)


def load(name: str, settings: list[str] | None, start: Path | None = None, log: bool = False) -> Loaded:
    """Any kind of problem. An environment is stepped live only if it has no model."""
    options, ours = named_values("--option", settings), name.lower().replace("-", "_")
    ready = getattr(problems, ours) if ours in problems.__all__ else bandits.PROBLEMS.get(ours)
    saved = name.lower().endswith(".npz")
    if (start or log) and (ready or saved or not _is_file(name) or (start and log)):
        raise ValueError("--start is for a file of transitions, and --log for a file of logged decisions")
    if ready:
        return Loaded(made(name, ready, options, "-o"))
    if _is_file(name):
        read: Any = load_saved if saved else reading.read_log if log else reading.read_mdp
        found = read(name, **options, **({"start": start} if start else {}))
        return Loaded(getattr(found, "problem", found), read=(Path(name), *filter(None, [start])))
    ways = {key: options.pop(key) for key in ("bins", "low", "high", "action_mask") if key in options}
    try:
        env = make(name, **options)
    except ValueError as error:
        close = difflib.get_close_matches(ours, problems.__all__, 1)
        raise ValueError(f"{error} The nearest built-in problem is {close[0]}." if close else error) from None
    if ways or not hasattr(env.unwrapped, "P") or options.get("fickle_passenger"):
        return Loaded(Live(env, **ways))
    return Loaded(MDP.from_gymnasium(env), env.unwrapped)


def load_model(name: str, settings: list[str] | None, start: Path | None, log: bool, dead_end: float | None) -> Loaded:
    loaded = load(name, settings, start, log)
    if log:
        return loaded._replace(problem=MDP.from_log(loaded.problem, dead_end))
    if dead_end is not None:
        raise ValueError("--dead-end is for a model estimated with --log")
    if not isinstance(loaded.problem, MDP):
        kind = (
            "a bandit, which has no states"
            if name.lower() in bandits.PROBLEMS
            else f"{loaded.problem}, which has no model"
        )
        ready = ", or the ready problem blackjack" * name.startswith("Blackjack")
        raise ValueError(f"{name} is {kind} to plan over; use `tabrl train`{ready}")
    return loaded


def read_policy(problem: Any, text: str) -> Any:
    if text.lower() == "uniform":
        return "uniform"
    if text.lower().endswith(".npz"):
        return getattr(saved := load_saved(text), "policy", saved)
    if not isinstance(problem, MDP):
        return literal(text)
    if _is_file(text):
        return reading.read_policy(text, problem)
    words = [word.strip() for word in text.strip("[] ").split(",")]
    labels = set(problem.actions.tolist())
    actions = [word if word in labels else literal(word) for word in words]
    if len(actions) not in (1, problem.n_states):
        raise ValueError(
            f"--policy lists {len(actions)} actions; give one, or one for each of {problem.n_states} states"
        )
    return dict(zip(problem.states.tolist(), actions * (problem.n_states // len(actions)), strict=True))
