"""`tabrl info`."""

import platform
from importlib.metadata import version

from .. import backends, problems
from ..backends.crew import usable_cores
from . import bandits
from .options import Json
from .output import print_fields, print_json


def info(as_json: Json = False) -> None:
    """Say which backend is in use and why, and list the built-in problems."""
    choice = backends.choose()
    fields = {
        "version": version("tabrl"),
        "backend": choice.name,
        "reason": choice.reason,
        "threads": usable_cores(),
        "python": platform.python_version(),
        **{package: version(package) for package in ("numpy", "numba", "scipy", "gymnasium")},
    }
    if as_json:
        print_json({**fields, "problems": problems.__all__, "bandits": list(bandits.PROBLEMS)})
    else:
        print_fields({**fields, "problems": ", ".join(problems.__all__), "bandits": ", ".join(bandits.PROBLEMS)})
