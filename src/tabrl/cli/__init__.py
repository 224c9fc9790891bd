"""The `tabrl` command."""

import sys

import typer

from ..errors import ConvergenceError, DivergenceError
from .info import info
from .planning import evaluate, solve
from .play import play
from .sweep import sweep
from .train import train

app = typer.Typer(
    help="Fast tabular reinforcement learning, with exact answers to check it by.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (train, solve, evaluate, sweep, play, info):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    """A user's mistake gets one line on standard error."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        sys.exit(app(arguments or ["--help"], prog_name="tabrl", standalone_mode=False))
    except typer.TyperException as error:
        message, status = error.format_message(), 2
    except typer.Abort:
        message, status = "stopped", 130
    except (ValueError, TypeError, MemoryError, OSError, ConvergenceError, DivergenceError) as error:
        message, status = str(error), 1
    print(f"tabrl: {' '.join(message.split())}", file=sys.stderr)
    sys.exit(status)
