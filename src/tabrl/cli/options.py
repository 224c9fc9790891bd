"""What several commands take, and how it is read."""

import ast
import contextlib
import difflib
import inspect
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer

from .. import problems, schedules
from ..problems.mdp import MDP
from ..problems.toy_text import make
from . import bandits

DEFAULT_GAMMA = 0.99
SCHEDULES = "linear:START,END,OVER[,episode], exponential:START,RATE[,FLOOR[,episode]] or visits:SCALE[,POWER]"
WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False, "none": None}

Problem = Annotated[str, typer.Argument(help="A Gymnasium id such as Taxi-v4, or a problem that `tabrl info` lists.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="NAME=VALUE", help="An argument of the problem, such as is_rainy=true."),
]
Gamma = Annotated[float | None, typer.Option(help=f"The discount; 1 is the total reward.  [default: {DEFAULT_GAMMA}]")]
Average = Annotated[bool, typer.Option("--average", help="The long-run reward for each step, in place of a discount.")]
Threads = Annotated[int | None, typer.Option(help="[default: the cores that may be used]")]
Backend = Annotated[str | None, typer.Option(help="cpp or numba.  [default: see `tabrl info`]")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, with the fields named as in Python.")]


class Loaded(NamedTuple):
    mdp: MDP
    env: Any = None  # the Gymnasium environment that it came from


def literal(text: str) -> Any:
    """A number, list, true, false or none if `text` spells one, else the text."""
    spelled = text.strip()
    with contextlib.suppress(ValueError, SyntaxError):
        return WORDS[spelled.lower()] if spelled.lower() in WORDS else ast.literal_eval(spelled)
    return text


def named_values(option: str, settings: list[str] | None) -> dict[str, Any]:
    values = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise ValueError(f"{option} takes NAME=VALUE, not {setting!r}")
        values[key.strip().replace("-", "_")] = literal(value)
    return values


def made(name: str, make: Any, given: dict[str, Any], option: str) -> Any:
    parameters = inspect.signature(make).parameters
    if strays := given.keys() - parameters.keys():
        raise ValueError(f"{name} takes no {min(strays)}; it takes {', '.join(parameters) or 'nothing'}")
    if missing := [key for key, taken in parameters.items() if taken.default is taken.empty and key not in given]:
        raise ValueError(f"{name} needs {' '.join(f'{option} {key}=...' for key in missing)}")
    return make(**given)


def load(name: str, settings: list[str] | None) -> Loaded:
    options = named_values("--option", settings)
    if (ours := name.lower().replace("-", "_")) in problems.__all__:
        return Loaded(made(name, getattr(problems, ours), options, "-o"))
    if ours in bandits.PROBLEMS:
        raise ValueError(f"{name} is a bandit, which has no states to plan over; use `tabrl train`")
    try:
        env = make(name, **options)
    except ValueError as error:
        close = difflib.get_close_matches(ours, problems.__all__, 1)
        raise ValueError(f"{error} The nearest built-in problem is {close[0]}." if close else error) from None
    return Loaded(MDP.from_gymnasium(env), env.unwrapped)


def read_policy(mdp: MDP, text: str) -> Any:
    if text.lower() == "uniform":
        return mdp.legal / np.maximum(mdp.legal.sum(axis=1, keepdims=True), 1)
    words = [word.strip() for word in text.strip("[] ").split(",")]
    labels = set(mdp.actions.tolist())
    actions = [word if word in labels else literal(word) for word in words]
    if len(actions) not in (1, mdp.n_states):
        raise ValueError(f"--policy lists {len(actions)} actions; give one, or one for each of {mdp.n_states} states")
    return dict(zip(mdp.states.tolist(), actions * (mdp.n_states // len(actions)), strict=True))


def rate(option: str, text: str) -> schedules.Rate:
    """A number, or a schedule and its arguments, as in `linear:1,0.1,5000,episode`."""
    name, _, arguments = text.partition(":")
    try:
        if name.title() not in schedules.__all__:
            return float(text)
        schedule: schedules.Rate = getattr(schedules, name.title())(*map(literal, filter(None, arguments.split(","))))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{option} {text!r}: {error}. Give a number, {SCHEDULES}") from None
    return schedule


def count(option: str, text: str | None) -> Any:
    """As people type large numbers: 1e7, 10_000_000 or 10,000,000."""
    if text is None:
        return None
    groups = text.split(",")
    value = literal("".join(groups) if all(len(group) == 3 for group in groups[1:]) else text)
    if not isinstance(value, int | float):
        raise ValueError(f"{option} must be a whole number, not {text!r}")
    return value
