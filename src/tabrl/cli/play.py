"""`tabrl play`."""

from typing import Annotated

import numpy as np
import typer

from .. import checks
from ..learning.self_play import self_play
from ..problems.tic_tac_toe import EMPTY, mover, moves, result
from .options import Backend
from .output import print_table


def _draw(board: str, empty: dict[int, str]) -> None:
    cells = [empty.get(square, mark).center(4) for square, mark in enumerate(board)]
    print()
    print_table([cells[0:3], cells[3:6], cells[6:9]])
    print()


def _ask(board: str) -> int | None:
    """The square that the person picks, or None to stop."""
    free = {str(square + 1): square for square in moves(board)}
    while True:
        try:
            answer = input(f"Your move as {mover(board)} ({', '.join(free)}, or q to quit): ").strip()
        except EOFError:
            return None
        if answer in free or answer.lower() in ("q", "quit", "exit"):
            return free.get(answer)
        taken = answer in set("123456789")
        print(f"Square {answer} is taken." if taken else f"{answer!r} is not a square: type a number on the board.")


def play(
    side: Annotated[str, typer.Option(help="Yours: X, which moves first, or O.")] = "X",
    seed: Annotated[int | None, typer.Option(help="[default: drawn]")] = None,
    backend: Backend = None,
) -> None:
    """Learn tic-tac-toe by self-play, then play a game against you."""
    side, seed = checks.one_of("--side", side.upper(), ("X", "O")), checks.seed_or_drawn(seed)
    print("Learning by self-play...", flush=True)
    policy = self_play(seed=seed, backend=backend)["O" if side == "X" else "X"].policy
    board, rng = EMPTY, np.random.default_rng(seed)
    while not result(board):
        if mover(board) == side:
            _draw(board, {square: str(square + 1) for square in moves(board)})
            if (square := _ask(board)) is None:
                return
        else:
            values = policy.scores(board)
            square = int(rng.choice([move for move, value in values.items() if value == max(values.values())]))
            print("\nMy value for each move (1 is a win, 0.5 a draw), if one in ten of yours is random:")
            _draw(board, {move: f"{value:.2f}" for move, value in values.items()})
            print(f"I take square {square + 1}.")
        board = moves(board)[square]
    _draw(board, {})
    print({"draw": "A draw.", side: "You win."}.get(str(result(board)), "I win."))
