"""Parameter studies."""

import numbers
from typing import Any

import numpy as np

from . import canvas


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def varied(sweep: Any) -> dict[str, list[Any]]:
    """The distinct values of each setting."""
    found: dict[str, dict[str, Any]] = {}
    for settings in sweep.settings.values():
        for key, value in settings.items():
            found.setdefault(key, {})[str(value)] = value
    return {key: list(values.values()) for key, values in found.items()}


def study(sweep: Any, parameter: str | list[str], metric: str | None = None, *, ax: Any = None) -> Any:
    """A Sweep's mean `metric` against a setting, with a line for each combination of the other settings.

    The band is the summary's interval of the mean. Given several parameters, each learner is drawn against
    the first that it has. One that has none of them is a level line.
    """
    if not hasattr(sweep, "settings"):
        raise TypeError(f"study takes a Sweep, not {sweep!r}")
    parameters, choices = [parameter] if isinstance(parameter, str) else list(parameter), varied(sweep)
    if not parameters or not set(parameters) <= set(choices):
        raise ValueError(f"parameter must be a setting that varies, from {list(choices)}, not {parameter!r}")
    values = [value for key in parameters for value in choices[key]]
    categories = [] if all(map(is_number, values)) else list(dict.fromkeys(map(str, values)))
    summary, lines = sweep.summary(metric), dict[str, list[tuple[float, Any]]]()
    for name, row in summary.rows.items():
        settings = sweep.settings[name]
        own = next((key for key in parameters if key in settings), None)
        others = [str(value) if key == "learner" else f"{key}={value}" for key, value in settings.items() if key != own]
        if own is None:
            lines[str(name)] = [(np.nan, row)]
            continue
        place = categories.index(str(settings[own])) if categories else settings[own]
        label = (", ".join(others) or "mean") + f" ({own})" * (len(parameters) > 1)
        lines.setdefault(label, []).append((place, row))

    ax, notes = canvas.axes(ax), ["band: 95% interval of the mean"]
    ticks = np.arange(len(categories)) if categories else np.unique(values)
    for label, points in lines.items():
        level = np.isnan(points[0][0])
        ordered = [(end, points[0][1]) for end in ticks[[0, -1]]] if level else sorted(points, key=lambda at: at[0])
        notes += _draw(ax, ordered, label, "" if level else "o")
    if _suits_log(ticks):
        ax.set_xscale("log")
    if categories or len(ticks) <= 12:
        ax.set_xticks(ticks, [canvas.literal(name) for name in categories] or [f"{tick:.3g}" for tick in ticks])
        ax.minorticks_off()
    ax.set(xlabel=canvas.literal(", ".join(parameters)), ylabel=canvas.words(summary.metric))
    canvas.legend(ax, notes)
    return ax


def _suits_log(ticks: Any) -> bool:
    """Whether it spaces them more evenly."""
    if len(ticks) < 3 or ticks[0] <= 0:
        return False
    plain, log = (np.diff(places).max() / np.ptp(places) for places in (ticks, np.log(ticks)))
    return bool(log < plain and ticks[-1] >= 8 * ticks[0])


def _draw(ax: Any, points: list[tuple[float, Any]], label: str, marker: str) -> list[str]:
    """A setting with a failed run gets a mark on the edge, since the mean of its other runs would flatter it."""
    x, rows = np.array([place for place, _ in points]), [row for _, row in points]
    failed = np.array([bool(row.diverged or row.infinite) for row in rows])
    means, band = np.array([row.mean for row in rows]), np.transpose([row.interval for row in rows])
    colour = canvas.line(ax, x, np.where(failed, np.nan, means), label, band, marker)
    canvas.mark_edge(ax, x[failed], "x", colour)
    return ["\N{MULTIPLICATION SIGN} some run diverged or is infinite"] * bool(failed.any())
