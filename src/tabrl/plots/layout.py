"""Where the states of a model lie on a grid, for pictures in a terminal or a figure."""

from typing import Any, NamedTuple

import numpy as np

from ..problems.grids import MOVES
from ..problems.mdp import MDP
from ..tables.pairs import owners

LAKE_DIRECTIONS, CLIFF_DIRECTIONS = ["left", "down", "right", "up"], ["up", "right", "down", "left"]
CLIFF_MARKS, CLIFF_START = np.array([""] * 37 + ["C"] * 10 + ["G"]).reshape(4, 12), 36


class Grid(NamedTuple):
    states: Any  # by row and column; -1 where there is none
    directions: list[str]  # by action
    marks: Any  # by row and column: what to draw where there is nothing to choose, else ""


def coordinates(states: Any) -> Any:
    """Labels as rows of integers, or None if they are not all such rows of one length."""
    labels = [state if isinstance(state, tuple | list) else (state,) for state in states.tolist()]
    if len(set(map(len, labels))) != 1 or not all(isinstance(part, int) for label in labels for part in label):
        return None
    return np.array(labels)


def find_grid(mdp: MDP, lake: Any = None) -> Grid | None:
    """`lake` is FrozenLake's `desc`, if at hand. Without it a goal is told from a hole by what it pays."""
    if mdp.actions.tolist() == [0, 1, 2, 3] and mdp.legal.all():
        return _gymnasium_grid(mdp, lake)
    cells = coordinates(mdp.states) if set(mdp.actions) <= set(MOVES) else None
    if cells is None or cells.shape[1] != 2 or cells.min() < 0:
        return None
    shape = cells.max(axis=0) + 1 if mdp._map is None else mdp._map.shape
    if mdp._map is None and np.prod(shape, dtype=float) > 100 * mdp.n_states:
        return None
    states = np.full(shape, -1)
    states[tuple(cells.T)] = np.arange(mdp.n_states)
    drawn = np.where(states < 0, "#", "*") if mdp._map is None else mdp._map
    return Grid(states, list(mdp.actions), np.where((states < 0) | mdp.terminal[states], drawn, ""))


def _gymnasium_grid(mdp: MDP, lake: Any) -> Grid | None:
    """CliffWalking and FrozenLake are known by their moves, so a model read back from a file is known too."""
    first, _, _, reward, _ = mdp._transitions
    if np.diff(first).max() > 3 or mdp._at_rest.all():
        return None
    pair, after = owners(first), mdp._dynamics.next_states().astype(np.int64)
    moving, states = ~mdp._at_rest[pair // 4], np.arange(mdp.n_states)
    pair, after, reward = pair[moving], after[moving], reward[moving]

    def fits(cells: Any, directions: list[str], lands: Any) -> bool:
        """Whether each action can go its own way, and otherwise only slips to a side."""
        steps = np.array([MOVES[direction] for direction in directions])[(pair + np.c_[[0, -1, 1]]) % 4]
        to = np.clip(np.stack(np.divmod(pair // 4, cells.shape[1]), -1) + steps, 0, np.subtract(cells.shape, 1))
        matches = lands[cells[to[..., 0], to[..., 1]]] == after
        return bool(matches.any(axis=0).all() and np.isin(pair, pair[matches[0]]).all())

    if mdp.n_states == CLIFF_MARKS.size:
        cells, lands = states.reshape(CLIFF_MARKS.shape), np.where(CLIFF_MARKS.ravel() == "C", CLIFF_START, states)
        if fits(cells, CLIFF_DIRECTIONS, lands):
            return Grid(cells, CLIFF_DIRECTIONS, CLIFF_MARKS)
    if lake is not None and lake.size == mdp.n_states:
        marks = np.where(np.isin(lake, [b"H", b"G"]), lake.astype(str), "")
        return Grid(states.reshape(lake.shape), LAKE_DIRECTIONS, marks)
    for width in (int(np.abs(after - pair // 4).max()), mdp.n_states):
        if width and mdp.n_states % width == 0 and fits(cells := states.reshape(-1, width), LAKE_DIRECTIONS, states):
            marks, ends = np.where(mdp._at_rest, "*", ""), mdp._at_rest[after]
            if ends.any() and ((best := reward[ends].max()) > 0 or best > reward[ends].min()):
                marks[after[ends]] = np.where(reward[ends] == best, "G", "H")
            return Grid(cells, LAKE_DIRECTIONS, marks[cells])
    return None
