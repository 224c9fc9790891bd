"""Tic-tac-toe against a fixed opponent. A board is nine marks, row by row, such as "X...O...."; X moves first."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .. import checks
from ..tables.policy import Policy
from .functions import UnequalOutcomes
from .grids import Outcomes
from .mdp import MDP

EMPTY = "." * 9
LINES = (0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)
SYMMETRIES = [
    np.rot90(grid, turns).ravel().tolist()
    for grid in (np.arange(9).reshape(3, 3), np.arange(9).reshape(3, 3).T)
    for turns in range(4)
]

Opponent = Callable[[str], Any]


@functools.cache
def result(board: str) -> str | None:
    """The winner's mark, "draw", or None if the game goes on."""
    for a, b, c in LINES:
        if board[a] == board[b] == board[c] != ".":
            return board[a]
    return None if "." in board else "draw"


def mover(board: str) -> str:
    return "X" if board.count(".") % 2 else "O"


@functools.cache
def moves(board: str) -> dict[int, str]:
    """The board after each move that can be made."""
    squares = [] if result(board) else [square for square in range(9) if board[square] == "."]
    return {square: board[:square] + mover(board) + board[square + 1 :] for square in squares}


@functools.cache
def canonical(board: str) -> str:
    return min("".join([board[square] for square in order]) for order in SYMMETRIES)


@functools.cache
def _minimax(board: str) -> int:
    """1, 0 or -1 for the side that has just moved."""
    return int(result(board) != "draw") if result(board) else -max(map(_minimax, moves(board).values()))


def _evenly(squares: Any) -> dict[int, float]:
    return dict.fromkeys(squares, 1 / len(squares))


def _perfect(board: str) -> dict[int, float]:
    return _evenly([square for square, after in moves(board).items() if _minimax(after) == -_minimax(board)])


def _trained(policy: Policy, side: str) -> Opponent:
    """Even among its best moves, so that it has the symmetries of its values; random where it knows none."""
    boards = [board for board, over in zip(policy.states, policy._pairs.terminal, strict=True) if not over]
    if not all(isinstance(board, str) and len(board) == 9 and mover(board) != side for board in boards):
        raise ValueError(f"opponent: this policy does not play tic-tac-toe against {side}")

    def play(board: str) -> dict[int, float]:
        scores: dict[Any, float] = policy.scores(board)
        if policy._stochastic and scores:
            return scores
        best = max(scores.values(), default=0)
        return _evenly([square for square, score in scores.items() if score >= best - 1e-9] or moves(board))

    return play


def _opponent(opponent: Any, side: str) -> Opponent:
    policy = getattr(opponent, "policy", opponent)
    if isinstance(policy, Policy):
        return _trained(policy, side)
    if callable(opponent):
        return opponent  # type: ignore[no-any-return]
    named = {"random": lambda board: _evenly(moves(board)), "perfect": _perfect}
    return named[checks.one_of("opponent, unless it is a function or a trained player,", opponent, named)]


def _chances(choice: Any, board: str, mistake_rate: float) -> dict[int, float]:
    chosen = choice if isinstance(choice, Mapping) else {choice: 1} if np.ndim(choice) == 0 else {}
    if (
        not chosen.keys() <= moves(board).keys()
        or min(chosen.values(), default=-1) < 0
        or abs(sum(chosen.values()) - 1) > checks.SUM_TOLERANCE
    ):
        raise ValueError(f"opponent: on {board!r}, {choice!r} is not an empty square or a {{square: probability}}")
    return {
        square: (1 - mistake_rate) * chosen.get(square, 0) + mistake_rate / len(moves(board)) for square in moves(board)
    }


def tic_tac_toe(
    player: str = "X",
    opponent: Any = "random",
    symmetries: bool = True,
    *,
    mistake_rate: float = 0.0,
    win: float = 1.0,
    draw: float = 0.0,
    loss: float = 0.0,
) -> MDP:
    """States are the boards on which `player` is to move, and actions the squares, from 0 to 8.

    `opponent` is "random", "perfect", a trained run or policy, or a function from a board to a square or a
    `{square: probability}`. With chance `mistake_rate` it moves at random instead. With `symmetries`, turned
    and mirrored boards are one afterstate.
    """
    player = checks.one_of("player", player, ("X", "O"))
    mistake_rate = checks.number("mistake_rate", mistake_rate, 0, 1)
    rewards: dict[str | None, float] = {None: 0.0, "draw": checks.number("draw", draw)}
    rewards |= {side: checks.number("win", win) if side == player else checks.number("loss", loss) for side in "XO"}
    choose, name = _opponent(opponent, player), canonical if checks.flag("symmetries", symmetries) else str

    @functools.cache
    def replies(board: str) -> dict[str, float]:
        if result(board):
            return {board: 1.0}
        chances = _chances(choose(board), board, mistake_rate)
        return {moves(board)[square]: chance for square, chance in chances.items() if chance}

    def outcomes(board: str, square: int) -> Outcomes:
        for after, chance in replies(moves(board)[square]).items():
            yield chance, after, rewards[result(after)], result(after) is not None

    start = {EMPTY: 1.0} if player == "X" else replies(EMPTY)
    try:
        return MDP.from_function(outcomes, moves, start, lambda board, square: name(moves(board)[square]))
    except UnequalOutcomes as error:
        raise ValueError(
            f"this opponent lacks the symmetries of the board, so give symmetries=False or, if it plays at random, "
            "have it return its probabilities: "
            f"{error}"
        ) from None
