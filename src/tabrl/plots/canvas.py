"""What all the pictures share. Matplotlib is optional, so it loads on first use."""

from typing import Any

import numpy as np

NAMED = "tabrl:"  # starts the gid of a line that belongs in the legend, whatever its label
LONG_LEGEND = 10
MEASURES = {
    "returns": "return per episode",
    "return": "mean return per episode",
    "reward": "reward per pull",
    "optimal": "share of pulls of a best arm",
}


def axes(ax: Any) -> Any:
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plots need Matplotlib, from the plot extra: pip install 'tabrl[plot]'") from error
    return pyplot.subplots(layout="constrained")[1]


def words(measure: str) -> str:
    return MEASURES.get(measure, measure.replace("_", " "))


def literal(text: Any) -> str:
    """Matplotlib reads what is between dollar signs as a formula."""
    return str(text).replace("$", r"\$")


def line(ax: Any, x: Any, y: Any, name: str, band: Any = None, marker: str = "") -> Any:
    """Leaves a gap wherever `y` is not finite, and returns the colour."""
    shown = np.isfinite(y)
    padded = np.pad(shown, 1)
    alone = shown & ~padded[:-2] & ~padded[2:]
    style = {"marker": marker} if marker else {"marker": ".", "markevery": alone.tolist()} if alone.any() else {}
    earlier = sum(_is_named(drawn) for drawn in ax.lines)
    style["linestyle"] = ("-", "--", "-.")[earlier // 10 % 3]  # the colours repeat after ten
    (drawn,) = ax.plot(x, np.where(shown, y, np.nan), label=literal(name), gid=f"{NAMED}{earlier}", **style)
    if band is not None:
        low, high = np.where(shown & np.isfinite(band).all(axis=0), band, np.nan)
        ax.fill_between(x, low, high, color=drawn.get_color(), alpha=0.2, linewidth=0)
    return drawn.get_color()


def mark_edge(ax: Any, x: Any, marker: str, colour: Any) -> None:
    """Along the top, for what has no place on the scale."""
    if len(x):
        height = np.ones(len(x))
        ax.plot(x, height, marker, color=colour, transform=ax.get_xaxis_transform(), clip_on=False, markersize=5)


def _is_named(artist: Any) -> bool:
    return str(artist.get_gid()).startswith(NAMED)


def legend(ax: Any, notes: list[str]) -> None:
    ours = [drawn for drawn in ax.lines if _is_named(drawn)]
    handles = ours + [handle for handle in ax.get_legend_handles_labels()[0] if handle not in ours]
    beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(handles) > LONG_LEGEND else {"loc": "best"}
    title = "\n".join(dict.fromkeys(notes))
    box = ax.legend(handles, ["-"] * len(handles), title=title, title_fontsize="small", alignment="left", **beside)
    for text, handle in zip(box.get_texts(), handles, strict=True):
        text.set_text(handle.get_label())  # given at first, one that starts with an underscore would be left out
