"""The ways in which a result leaves the process, and comes back. The packages that do the work load on first use."""

import os
from collections.abc import Iterable
from typing import Any

Path = str | os.PathLike[str]


class Tabular:
    def to_frame(self) -> Any:
        """As a pandas data frame, with the user's labels."""
        from .files.writing import to_frame

        return to_frame(self)

    def write(self, path: Path) -> None:
        """Writes the rows of `to_frame` as .csv, .csv.gz or .parquet, by the path's ending."""
        from .files.writing import write

        write(self, path)


class Plottable:
    def plot(self, ax: Any = None) -> Any:
        """Draws the usual picture of this on Matplotlib axes, and returns them. `tabrl.plots` has others."""
        from .plots import usual

        return usual(self, ax)


class Saveable:
    def save(self, path: Path) -> None:
        """Writes one file, at exactly this path, for `tabrl.load`. A failure leaves any earlier file whole."""
        from .saving.kinds import save

        save(self, path)


def load(path: Path, problem: Any = None, mmap: bool = False, *, functions: Iterable[Any] = ()) -> Any:
    """A saved run, policy, agent, table or MDP.

    Args:
        problem: The simulator or live environment of a run, which it needs only to resume. One whose code or
            `params` have changed is refused.
        mmap: Leaves the values on disk, read-only, to be read as they are used.
        functions: Any function of features, or rule to predict, that the file names.
    """
    from .saving import kinds

    return kinds.load(path, problem, mmap, functions)
