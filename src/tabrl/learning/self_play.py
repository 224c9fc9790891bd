"""Tic-tac-toe learned with no teacher."""

import numpy as np

from .. import checks
from ..problems.tic_tac_toe import tic_tac_toe
from ..schedules import Visits
from .learners import Afterstates
from .run import Run
from .train import train

MISTAKES = 0.1  # of the frozen side, which so shows the learning side every position


def self_play(
    *, rounds: int = 3, games: int = 200_000, seed: int | None = None, backend: str | None = None
) -> dict[str, Run]:
    """Trains X and O in turn, each for `games` against the other's frozen, exploring policy.

    A draw counts as 0.5, and games start anywhere, so that the rarest positions are learned too.
    Returns the last run of each side, as `{"X": run, "O": run}`.
    """
    rounds, games = checks.integer("rounds", rounds, 1, 1000), checks.integer("games", games, 1)
    seeds = np.random.SeedSequence(checks.seed_or_drawn(seed)).generate_state(2 * rounds, np.uint64)
    learner, players = Afterstates(exploring_starts=True), dict[str, Run]()
    for turn, own_seed in enumerate(seeds):
        side, other = "XO"[turn % 2], "OX"[turn % 2]
        game = tic_tac_toe(side, players.get(other, "random"), mistake_rate=MISTAKES, draw=0.5)
        players[side] = train(game, learner, episodes=games, seed=own_seed, backend=backend)
        if turn >= len(seeds) - 2:  # games that start anywhere seldom see an opening
            polish = Afterstates(alpha=Visits(1000, start=0.03))
            players[side] = train(
                game, polish, episodes=games, seed=own_seed, table=players[side].table, backend=backend
            )
    return players
