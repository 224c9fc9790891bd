"""Learning curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import checks
from ..backends.structures import Floats, Ints
from ..learning.curve import Curve
from . import canvas

EXACT = "optimality_gap", "value_error"
KINDS = *EXACT, "reward", "returns", "optimal", "regret"  # the default is the first that every curve has


def curves(source: Any, what: str | None = None, *, points: int = 250, ax: Any = None) -> Any:
    """The mean over runs of a Run, a `{name: Run}` or a Sweep, in a band: its 95% confidence interval at each point.

    `what` is "returns", "optimality_gap", "value_error", or for a bandit "reward", "optimal" or "regret".
    Neighbouring bins are pooled to leave at most `points`. Runs that diverged are counted in the legend, not drawn.
    """
    named, points = _named(source), checks.integer("points", points, 1)
    kinds = [kind for kind in KINDS if all(getattr(run.curve, kind) is not None for run in named.values())]
    if (what := what or kinds[0]) not in kinds:
        hint = "; train with evaluate_every= for an exact score" * (what in EXACT)
        raise ValueError(f"what must be one that these runs have, {' or '.join(map(repr, kinds))}, not {what!r}{hint}")
    if len(units := {run.curve.unit for run in named.values()}) > 1:
        raise ValueError("some of these runs count steps and others episodes, so they cannot share an axis")
    if what == "returns" and not any(run.curve.episodes.any() or np.any(run.diverged) for run in named.values()):
        raise ValueError("no episode ended, so there are no returns to draw; train with evaluate_every=")

    ax, notes = canvas.axes(ax), []
    for name, run in named.items():
        x, rows = _series(run.curve, what, points)
        diverged = np.atleast_1d(run.diverged)
        if diverged.any():
            name = f"{name} ({diverged.sum():,} of {len(diverged):,} runs diverged, not drawn)"
        notes += _draw(ax, x, rows[~diverged], name)
    ax.set(xlabel="pulls" if "regret" in kinds else f"{units.pop()}s", ylabel=canvas.words(what))
    canvas.legend(ax, notes)
    return ax


def regret(source: Any, *, points: int = 250, ax: Any = None) -> Any:
    """A bandit's regret so far, drawn as by `curves`."""
    return curves(source, "regret", points=points, ax=ax)


def _named(source: Any) -> dict[Any, Any]:
    named = dict(source) if isinstance(source, Mapping) else {type(getattr(source, "learner", None)).__name__: source}
    if not named or not all(hasattr(run, "curve") for run in named.values()):
        raise TypeError(f"expected a Run, a {{name: Run}} or a Sweep, not {source!r}")
    for name, run in named.items():
        if run.curve is None:
            raise ValueError(f"{name} has no curve to draw, since it was trained with curve=False")
    return named


def _series(curve: Curve, what: str, points: int) -> tuple[Ints, Floats]:
    """By run and point, with NaN where a run has nothing to show."""
    rows, counts = np.atleast_2d(getattr(curve, what), curve.episodes)
    if what in EXACT:
        return np.asarray(curve.evaluated_at), rows
    if curve.unit == "step" and curve.regret is None:  # so that most points have an episode of every run
        points = min(points, max(int(np.median(counts.sum(axis=1))) // 8, 20))
    width = max(-(-len(curve.x) // points), 1)
    first = np.arange(0, len(curve.x), width)
    last = np.minimum(first + width, len(curve.x)) - 1
    pooled = np.add.reduceat(counts, first, axis=1)
    if what == "regret":
        return curve.x[last], np.where(pooled > 0, rows[:, last], np.nan)
    with np.errstate(invalid="ignore"):
        return curve.x[last], np.add.reduceat(np.where(counts > 0, rows, 0) * counts, first, axis=1) / pooled


def _draw(ax: Any, x: Ints, rows: Floats, name: str) -> list[str]:
    """Returns what the legend must explain."""
    from scipy.special import stdtrit

    count = (~np.isnan(rows)).sum(axis=0)
    with np.errstate(all="ignore"):
        mean = np.nansum(rows, axis=0) / count
        error = np.sqrt(np.nansum((rows - mean) ** 2, axis=0) / (count - 1) / count)
        band = mean + np.outer([-1, 1], stdtrit(count - 1, 0.975) * error)
    # A mean over just the runs that ended an episode flatters a learner whose other runs are stuck.
    partial = np.isfinite(mean) & (count < len(rows))
    colour = canvas.line(ax, x, np.where(partial, np.nan, mean), name, band if len(rows) > 1 else None)
    notes = ["band: 95% interval of the mean"] * (len(rows) > 1)
    if partial.any():
        ax.plot(x[partial], mean[partial], "o", color=colour, markersize=3, fillstyle="none", alpha=0.6)
        notes.append("○ only some runs have a value")
    if (infinite := np.isinf(rows).any(axis=0)).any():
        canvas.mark_edge(ax, x[infinite], "^", colour)
        notes.append("▲ infinite in some run")
    return notes
