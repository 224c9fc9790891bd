"""Values over the states, with the policy where they lie on a grid."""

from typing import Any

import numpy as np

from .. import checks
from ..approximation.features import TileCoding
from ..backends.structures import Floats
from ..learning.run import Run
from ..planning.solution import Solution
from ..problems.grids import MOVES
from ..problems.mdp import MDP
from . import canvas
from .layout import Grid, coordinates, find_grid

MAX_MARKED = 2500  # cells; beyond this, arrows and letters would hide the colours
MAX_NAMED = 60
MAX_CELLS = 10**7
SAMPLES = 100  # along each side of a box


def grid(source: Any, values: Any = None, *, ax: Any = None) -> Any:
    """The values of a Solution or a single Run, or in their place any `values` by state.

    On a grid world, FrozenLake or CliffWalking they are colours under the policy's arrows. Over one other
    dimension they are a line, and over two a heat map. A state that a run never acted in is left blank.
    """
    _require_one(source)
    mdp, name = source.problem, "value" if values is None else ""
    if not isinstance(mdp, MDP):
        if values is not None:
            raise ValueError("values= is by state, so it needs a problem with a model")
        return _without_model(source, ax)
    if values is None:
        values = source.value if source.value is not None else np.full(mdp.n_states, np.nan)
        if getattr(source, "bias", None) is not None:
            values, name = (source.bias, "bias") if np.allclose(values, values[0]) else (values, "gain")
        values = np.where(_acted_in(source, mdp.n_states), values, np.nan)
    values = checks.numeric("values", values).astype(float)
    if values.shape != (mdp.n_states,):
        raise ValueError(f"values must be one for each of {mdp.n_states:,} states, not shaped {values.shape}")
    if layout := find_grid(mdp):
        return _world(canvas.axes(ax), source, layout, values, name)
    return _by_label(ax, mdp.states[~mdp.terminal], values[~mdp.terminal], name)


def _require_one(source: Any) -> None:
    if not isinstance(source, Solution | Run):
        raise TypeError(f"expected a Solution or a Run, not {source!r}")
    if isinstance(source, Run):
        if source.regret is not None:
            raise ValueError("a bandit has no states to draw; use curves or regret")
        if source._stacked:
            raise ValueError(f"there are {len(source):,} runs; take one, as in runs[0]")
        if source.diverged:
            raise ValueError("this run diverged, so its values mean nothing")


def _acted_in(source: Any, count: int) -> Any:
    """With features, a state is learned about without a visit."""
    if isinstance(source, Solution) or source.weights is not None or source.visits.size % count:
        return np.ones(count, bool)
    return source.visits.reshape(count, -1).any(axis=1)


def _colours(ax: Any, picture: Floats, name: str, **options: Any) -> None:
    image = ax.imshow(np.ma.masked_invalid(picture), interpolation="nearest", **options)
    if np.isfinite(picture).any():
        ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1)), label=name)
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_major_locator().set_params(integer=True)


def _world(ax: Any, source: Any, layout: Grid, values: Floats, name: str) -> Any:
    from matplotlib.colors import ListedColormap

    states, directions, marks = layout
    picture = np.where(marks == "", values[states], np.nan)
    kinds = np.ma.masked_where(marks == "", np.isin(marks, ["#", "W"]))
    ax.imshow(kinds, cmap=ListedColormap(["0.85", "0.35"]), vmin=0, vmax=1, interpolation="nearest")
    _colours(ax, picture, name)
    ax.set(xlabel="column", ylabel="row")
    if states.size > MAX_MARKED:
        return ax
    for row, column in np.argwhere(~np.isin(marks, ["", "#", "W"])):
        ax.text(column, row, marks[row, column], ha="center", va="center")
    for row, column in np.argwhere(np.isinf(picture)):
        ax.text(column, row + 0.45, f"{picture[row, column]}", ha="center", va="bottom", size="x-small")

    policy = source.policy[0] if source.policy._choice.ndim > 1 else source.policy
    chances = source.problem._pairs.to_grid(policy.weights(), 0.0) * _acted_in(source, len(values))[:, None]
    row, column, action = np.nonzero((chances[states] > 0) & (marks == "")[..., None])
    chance = chances[states[row, column], action]
    down, right = np.array([MOVES[direction] for direction in directions])[action].T
    # A sure move is centred in its cell. Others fan out from the centre, as long as they are likely.
    sure, length = chance == 1, np.where(chance == 1, 0.6, 0.45 * chance / chances.max(axis=1)[states[row, column]])
    tails = column - 0.3 * right * sure, row - 0.3 * down * sure
    scale = {"angles": "xy", "scale_units": "xy", "scale": 1, "units": "xy", "width": 0.07}
    heads = {"headwidth": 3.5, "headlength": 3.5, "headaxislength": 3.2}
    if len(row):
        ax.quiver(*tails, right * length, down * length, color="w", edgecolor="k", linewidth=0.5, **scale, **heads)
    return ax


def _by_label(ax: Any, states: Any, values: Floats, name: str) -> Any:
    cells = coordinates(states)
    if cells is not None and cells.shape[1] == 2 and np.prod(np.ptp(cells, axis=0) + 1.0) <= MAX_CELLS:
        low, high = cells.min(axis=0), cells.max(axis=0)
        picture = np.full(high - low + 1, np.nan)
        picture[tuple((cells - low).T)] = values
        return _heat_map(canvas.axes(ax), picture, low - 0.5, high + 0.5, name)
    if cells is not None and cells.shape[1] == 1:
        order = cells[:, 0].argsort()
        return _line(canvas.axes(ax), cells[order, 0], values[order], name)
    if len(states) > MAX_NAMED:
        raise ValueError(f"{len(states):,} states such as {states[0]!r} do not lie along one or two dimensions")
    ax = canvas.axes(ax)
    ax.plot(np.where(np.isfinite(values), values, np.nan), np.arange(len(states)), "o")
    names = [f"{state} ({value})" if np.isinf(value) else state for state, value in zip(states, values, strict=True)]
    ax.set_yticks(np.arange(len(states)), [canvas.literal(name) for name in names])
    ax.set(xlabel=name, ylabel="state", ylim=(len(states) - 0.5, -0.5))
    return ax


def _line(ax: Any, x: Any, values: Floats, name: str) -> Any:
    canvas.line(ax, x, values, name)
    ax.set(xlabel="state", ylabel=name)
    return ax


def _heat_map(ax: Any, picture: Floats, low: Any, high: Any, name: str) -> Any:
    _colours(ax, picture.T, name, origin="lower", aspect="auto", extent=(low[0], high[0], low[1], high[1]))
    ax.set(xlabel="state[0]", ylabel="state[1]")
    return ax


def _without_model(run: Any, ax: Any) -> Any:
    if run.table is not None and run.value is not None:
        states = run.table.states if hasattr(run.table, "states") else np.argwhere(np.ones(run.value.shape, bool))
        return _by_label(ax, states, np.where(_acted_in(run, run.value.size), run.value.ravel(), np.nan), "value")
    tiles = run._training.request.features
    if not isinstance(tiles, TileCoding) or len(tiles.low) > 2:
        raise ValueError("without a table, values are drawn only over a TileCoding of one or two dimensions")
    sides = [
        low + (high - low) * (np.arange(SAMPLES) + 0.5) / SAMPLES
        for low, high in zip(tiles.low, tiles.high, strict=True)
    ]
    states = np.stack(np.meshgrid(*sides, indexing="ij"), axis=-1)
    values = run.predict(states.reshape(-1, len(sides))).value.reshape(states.shape[:-1])
    if len(sides) == 1:
        return _line(canvas.axes(ax), sides[0], values, "value")
    return _heat_map(canvas.axes(ax), values, tiles.low, tiles.high, "value")
