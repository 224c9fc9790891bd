"""What several commands take, and how it is read."""

import ast
import contextlib
import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import schedules

DEFAULT_GAMMA = 0.99
SCHEDULES = "linear:START,END,OVER[,episode], exponential:START,RATE[,FLOOR[,episode]] or visits:SCALE[,POWER]"
WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False, "none": None}

Problem = Annotated[
    str, typer.Argument(help="A file, a Gymnasium id such as Taxi-v4, or a problem that `tabrl info` lists.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="NAME=VALUE", help="An argument of the problem, such as is_rainy=true."),
]
Gamma = Annotated[float | None, typer.Option(help=f"The discount; 1 is the total reward.  [default: {DEFAULT_GAMMA}]")]
Average = Annotated[bool, typer.Option("--average", help="The long-run reward for each step, in place of a discount.")]
Threads = Annotated[int | None, typer.Option(help="[default: the cores that may be used]")]
Backend = Annotated[str | None, typer.Option(help="cpp or numba.  [default: see `tabrl info`]")]
Start = Annotated[Path | None, typer.Option(help="For a model in a file: a file of state and probability.")]
IsLog = Annotated[bool, typer.Option("--log", help="The file is a log of decisions, not a model.")]
Out = Annotated[
    list[Path] | None,
    typer.Option(help="Write the result: .csv, .csv.gz or .parquet for its rows, .npz to load again."),
]
Plot = Annotated[Path | None, typer.Option(help="Draw the result in this file, such as plot.png.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, with the fields named as in Python.")]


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
        if (name := key.strip().replace("-", "_")) in values:
            raise ValueError(f"{option} gives {name} twice")
        values[name] = literal(value)
    return values


def made(name: str, make: Any, given: dict[str, Any], option: str) -> Any:
    parameters = inspect.signature(make).parameters
    if strays := given.keys() - parameters.keys():
        raise ValueError(f"{name} takes no {min(strays)}; it takes {', '.join(parameters) or 'nothing'}")
    if missing := [key for key, taken in parameters.items() if taken.default is taken.empty and key not in given]:
        raise ValueError(f"{name} needs {' '.join(f'{option} {key}=...' for key in missing)}")
    return make(**given)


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
