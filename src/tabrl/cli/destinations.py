"""The files that a command writes."""

from pathlib import Path
from typing import Any

from .. import plots
from ..files.atomic import replacing
from .sources import ROWS, Loaded


def check_out(paths: list[Path] | None, loaded: Loaded, *others: Any) -> list[Path]:
    """Before the work, so that none is lost to a slip. `others` may name further files in use."""
    for path in paths or []:
        if not path.name.lower().endswith((*ROWS, ".npz")):
            raise ValueError(f"--out {path} must end in {', '.join(ROWS)} or .npz")
        if not path.parent.is_dir() or path.is_dir():
            raise ValueError(f"--out {path} is not a file in a folder that exists")
        if any(path.resolve() == Path(used).resolve() for used in (*loaded.read, *filter(None, others))):
            raise ValueError(f"--out {path} would overwrite the input")
    return paths or []


def check_plot(path: Path | None) -> None:
    if path is None:
        return
    try:
        from matplotlib.backend_bases import FigureCanvasBase
    except ImportError:
        raise ValueError("--plot needs Matplotlib, which the extra `plot` installs") from None
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes() or not path.parent.is_dir():
        raise ValueError(f"--plot {path} must be a picture, such as .png, .svg or .pdf, in a folder that exists")


def write_plot(path: Path | None, thing: Any) -> None:
    if path is not None:
        from matplotlib.figure import Figure

        figure = Figure(layout="constrained")
        plots.usual(thing, figure.subplots())
        with replacing(path) as temporary:
            figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=150)


def write_out(paths: list[Path], rows: Any, saved: Any) -> None:
    for path in sorted(paths, key=lambda path: path.suffix.lower() != ".npz"):  # those cannot be refused
        (saved.save if path.name.lower().endswith(".npz") else rows.write)(path)
