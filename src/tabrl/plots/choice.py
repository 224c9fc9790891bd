"""The picture that `result.plot()` draws."""

from collections.abc import Mapping
from typing import Any

from ..learning.run import Run
from . import canvas
from .learning import curves, regret
from .studies import is_number, study, varied
from .values import grid


def usual(thing: Any, ax: Any = None) -> Any:
    """Learning curves, or a bandit's regret. A study for a large Sweep, and values where there is no curve."""
    if isinstance(thing, Mapping):
        curve = next((getattr(run, "curve", None) for run in thing.values()), None)
        settings = varied(thing) if hasattr(thing, "settings") else {}
        counts = {key: len(values) for key, values in settings.items() if all(map(is_number, values))}
        if counts and (len(thing) > canvas.LONG_LEGEND or not _has_points(curve)):
            return study(thing, max(counts, key=counts.__getitem__), ax=ax)
    else:
        curve = getattr(thing, "curve", None)
        if not _has_points(curve) and not (isinstance(thing, Run) and (thing._stacked or thing.regret is not None)):
            return grid(thing, ax=ax)
    return (curves if getattr(curve, "regret", None) is None else regret)(thing, ax=ax)


def _has_points(curve: Any) -> bool:
    return curve is not None and (curve.evaluated_at is not None or curve.episodes.any())
