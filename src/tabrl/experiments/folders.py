"""The finished pieces of sweeps, kept in a folder under names that say all that they depend on."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from .. import checks
from ..offline.log import Log
from ..saving import kinds  # noqa: F401 (it registers what `summary` describes)
from ..saving.archive import Damaged, read_archive, write_archive
from ..saving.values import summary
from .pieces import Plan, Result
from .workers import Piece


class Folder:
    def __init__(self, path: Any) -> None:
        self.path = Path(os.fspath(path))
        self.path.mkdir(parents=True, exist_ok=True)

    def seed(self, given: int | None) -> int:
        """With none given, the one that the first sweep here had."""
        if not (path := self.path / "seed.npz").exists():
            write_archive(path, {"seed": checks.seed_or_drawn(given)}, {})
        try:
            return checks.seed_or_drawn(read_archive(path)[0]["seed"] if given is None else given)
        except Damaged as error:
            raise ValueError(f"{path} {error}; give seed=") from None

    def files(self, plan: Plan, pieces: list[Piece]) -> list[Path]:
        request = plan.request._replace(runs=0, dtype=plan.request.dtype and np.dtype(plan.request.dtype).name)
        shared = summary((_content(plan.problem), request, plan.budget, plan.tables))
        return [self.path / f"{summary((shared, *piece))}.npz" for piece in pieces]

    def read(self, file: Path, like: dict[str, Any]) -> Result | None:
        """A piece that is missing or damaged is trained again. `like` has the types of the records."""
        try:
            arrays = read_archive(file)[1]
        except (FileNotFoundError, Damaged):
            return None
        return {name: array.view(like[name]) if array.dtype.names else array for name, array in arrays.items()}

    def write(self, file: Path, result: Result) -> None:
        write_archive(file, {"piece": file.stem}, result)


def _content(problem: Any) -> Any:
    """A log has no saved form, so it stands as its columns."""
    columns = "state", "action", "reward", "next_state", "terminated", "episode"
    return tuple(getattr(problem, name) for name in columns) if isinstance(problem, Log) else problem
