"""Problems on a grid. States are (row, column), counted from the top left, and actions are directions."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .. import checks
from .mdp import MDP

MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}  # clockwise
LEGEND = "S (start), F or . (floor), # or W (wall), H (hole) and G (goal)"

Cell = tuple[int, int]
Outcomes = Iterator[tuple[float, Any, float, bool]]


def _read_map(text: str | Iterable[str]) -> Any:
    lines = text.splitlines() if isinstance(text, str) else list(text) if isinstance(text, Iterable) else [text]
    if not all(isinstance(line, str) for line in lines):
        raise TypeError(f"text must be a map, as one string or a list of rows, not {text!r}")
    rows = [row for line in lines if (row := line.strip(" \t\ufeff,;").upper())]
    if all(re.fullmatch(r"\S([ \t,;]+\S)*", row) for row in rows):
        rows = [re.sub(r"[ \t,;]", "", row) for row in rows]
    for index, row in enumerate(rows):
        if stray := re.search(r"[^SF.#WHG]", row):
            raise ValueError(f"map row {index}, column {stray.start()}: {stray.group()!r} is not one of {LEGEND}")
        if len(row) != len(rows[0]):
            raise ValueError(f"map row {index} has {len(row)} cells, but row 0 has {len(rows[0])}")
    if not re.search(r"[SF.]", "".join(rows)):
        raise ValueError(f"the map has no cell to stand on; draw it with {LEGEND}")
    return np.array([list(row) for row in rows])


def grid_world(
    text: str | Iterable[str],
    *,
    slip: float = 0.0,
    step_reward: float = 0.0,
    goal_reward: float = 1.0,
    hole_reward: float = 0.0,
    time_limit: int | None = None,
) -> MDP:
    """A map of S (start), F or . (floor), # or W (wall), H (hole) and G (goal). Holes and goals terminate.

    A move goes to either side with chance `slip / 2` each; FrozenLake's is 2/3. Every step pays
    `step_reward`, and entering a goal or a hole pays its reward as well. With no S, any floor is a start.
    """
    marks, slip = _read_map(text), checks.number("slip", slip, 0, 1)
    paid = checks.number("step_reward", step_reward) + checks.number("goal_reward", goal_reward) * (marks == "G")
    paid += checks.number("hole_reward", hole_reward) * (marks == "H")
    open_cells = np.pad(~np.isin(marks, ["#", "W"]), 1)
    row, column = np.nonzero(np.isin(marks, ["S", "F", "."]))
    cells = np.fromiter(np.ndindex(marks.shape), object, marks.size).reshape(marks.shape)

    parts = []
    for turn, action in enumerate(MOVES):
        for swerve, chance in ((0, 1 - slip), (-1, slip / 2), (1, slip / 2))[: 3 if slip else 1]:
            down, right = list(MOVES.values())[(turn + swerve) % 4]
            free = open_cells[row + down + 1, column + right + 1]
            to = row + down * free, column + right * free
            parts.append(
                (cells[row, column], np.full(len(row), action), cells[to], np.full(len(row), chance), paid[to])
            )
    state, chosen, next_state, probability, reward = map(np.concatenate, zip(*parts, strict=True))
    starts = cells[marks == "S"]
    world = MDP.from_transitions(
        state=state,
        action=chosen,
        next_state=next_state,
        probability=probability,
        reward=reward,
        start=dict.fromkeys(starts, 1 / len(starts)) if len(starts) else None,
        time_limit=time_limit,
    )
    world._map = marks
    return world


def _moved(cell: Cell, action: str, height: int, width: int, wind: int = 0) -> Cell:
    down, right = MOVES[action]
    return min(max(cell[0] + down - wind, 0), height - 1), min(max(cell[1] + right, 0), width - 1)


def goal_grid() -> MDP:
    """Two rows of three cells. Entering the top right one pays 100 and terminates."""

    def actions(cell: Cell) -> list[str]:
        return [action for action in MOVES if _moved(cell, action, 2, 3) != cell]

    def outcomes(cell: Cell, action: str) -> Outcomes:
        to = _moved(cell, action, 2, 3)
        yield 1, to, 100 * (to == (0, 2)), to == (0, 2)

    return MDP.from_function(outcomes, actions, {(1, 0): 1})


def jump_grid() -> MDP:
    """Sutton and Barto's example 3.5: two cells of a 5 by 5 grid pay and move you, and the edge costs 1."""
    jumps = {(0, 1): ((4, 1), 10), (0, 3): ((2, 3), 5)}

    def outcomes(cell: Cell, action: str) -> Outcomes:
        to = _moved(cell, action, 5, 5)
        yield 1, *jumps.get(cell, (to, -(to == cell))), False

    return MDP.from_function(outcomes, lambda _: MOVES, dict.fromkeys(np.ndindex(5, 5), 1 / 25))


def windy_grid() -> MDP:
    """Sutton and Barto's example 6.5: cross an upward wind, at -1 a step."""
    winds = 0, 0, 0, 1, 1, 1, 2, 2, 1, 0

    def outcomes(cell: Cell, action: str) -> Outcomes:
        to = _moved(cell, action, 7, 10, winds[cell[1]])
        yield 1, to, -1, to == (3, 7)

    return MDP.from_function(outcomes, lambda _: MOVES, {(3, 0): 1})


def cliff() -> MDP:
    """Sutton and Barto's example 6.6: -1 a step, but the cliff costs 100 and sends you back to the start."""

    def outcomes(cell: Cell, action: str) -> Outcomes:
        to = _moved(cell, action, 4, 12)
        yield (1, (3, 0), -100, False) if to[0] == 3 and 0 < to[1] < 11 else (1, to, -1, to == (3, 11))

    return MDP.from_function(outcomes, lambda _: MOVES, {(3, 0): 1})


def maze() -> MDP:
    """Sutton and Barto's example 8.1: the goal, 14 steps away, pays 1."""
    return grid_world([".......#G", "..#....#.", "S.#....#.", "..#......", ".....#...", "........."])
