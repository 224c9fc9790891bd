import functools

import numpy as np
import pytest
from pytest import approx

import tabrl as tr
from tabrl.problems import tic_tac_toe
from tabrl.problems.tic_tac_toe import EMPTY, canonical, mover, moves, result

game = functools.cache(tic_tac_toe)


def test_the_number_of_positions():
    for symmetries, expected in ((False, 5478), (True, 765)):
        assert 1 + sum(len(game(side, symmetries=symmetries).afterstates) for side in "XO") == expected


@pytest.mark.parametrize(
    ("side", "opponent", "mistake_rate", "expected"),
    [
        ("X", "random", 0, 191 / 192),
        ("O", "random", 0, 887 / 945),
        ("X", "perfect", 0.1, 0.234755),
        ("O", "perfect", 0.1, 0.159596),
        ("X", "perfect", 0, 0),
    ],
)
def test_the_best_chance_of_winning_is_solved_and_learned(side, opponent, mistake_rate, expected):
    mdp = game(side, opponent, mistake_rate=mistake_rate)
    assert tr.solve(mdp, gamma=1).start_value == approx(expected, abs=1e-6)
    for method in ("td", "monte_carlo"):
        assert tr.train(mdp, tr.Afterstates(method=method), episodes=2_000_000, seed=0).optimality_gap < 0.005


@pytest.mark.parametrize(
    ("symmetries", "explores", "games", "expected"),
    [
        (True, False, 1e6, 191 / 192),
        (True, True, 1e6, 95 / 96),
        (False, False, 1e6, 191 / 192),
        (False, True, 5e6, 95 / 96),
    ],
)
def test_learning_from_exploratory_moves_changes_the_opening(symmetries, explores, games, expected):
    learner = tr.Afterstates(
        alpha=tr.schedules.Visits(1, 0.7), explore=tr.EpsilonGreedy(0.1), learn_from_exploration=explores
    )
    runs = tr.train(game(symmetries=symmetries), learner, episodes=games, runs=3, seed=0)
    assert np.median(runs.start_value) == approx(expected, abs=1e-9)
    assert (np.median([policy.act(EMPTY) for policy in runs.policy]) == 4) == explores


def test_the_table_holds_the_chance_of_winning_after_each_move():
    run = tr.train(game(), tr.Afterstates(), episodes=100_000, seed=0)
    chance = dict(zip(game().afterstates, run.table.values, strict=True))
    assert chance[canonical("XXXOO....")] == 1
    assert chance[canonical("XOXXOOOXX")] == 0
    assert run.policy.scores(EMPTY)[0] == run.policy.scores(EMPTY)[8] == chance[canonical("X........")]
    assert set(tr.train(game(), tr.Afterstates(), steps=0).table.values) == {0.5}


def test_other_rewards():
    assert tr.solve(game("O", "perfect", draw=0.25, loss=-1), gamma=1).start_value == approx(0.25)


def test_an_opponent_without_the_symmetries_is_refused_them():
    def first_free(board):
        return board.index(".")

    with pytest.raises(ValueError, match="symmetries=False"):
        tic_tac_toe(opponent=first_free)
    assert tr.solve(tic_tac_toe(opponent=first_free, symmetries=False), gamma=1).start_value == approx(1)


@pytest.mark.parametrize("opponent", [lambda board: 4, lambda board: None, lambda board: {8: 0.5}, "clever"])
def test_a_bad_opponent_is_refused(opponent):
    with pytest.raises(ValueError, match="opponent"):
        tic_tac_toe(opponent=opponent)


def test_a_solved_policy_can_be_the_opponent_but_not_on_its_own_side():
    careful = tr.solve(game("O", loss=-1000), gamma=1).policy
    assert tr.solve(tic_tac_toe("X", careful), gamma=1).start_value == approx(0)
    with pytest.raises(ValueError, match="does not play tic-tac-toe against O"):
        tic_tac_toe("O", careful)


@pytest.mark.parametrize("seed", range(3))
def test_self_play_never_loses_from_either_side(seed):
    players = tr.self_play(seed=seed)

    @functools.cache
    def can_lose(side, board):
        if result(board):
            return result(board) not in (side, "draw")
        options = moves(board)
        if mover(board) == side:
            values = players[side].policy.scores(board)
            options = [square for square in values if values[square] == max(values.values())]
            assert players[side].policy.act(board) in options
        return any(can_lose(side, moves(board)[square]) for square in options)

    assert not can_lose("X", EMPTY)
    assert not can_lose("O", EMPTY)
    assert players["X"].policy.scores("XOXXOOOX.") == {8: 0.5}
    assert players["X"].q[0] == approx(tr.solve(players["X"].problem, gamma=1).q[0], abs=0.03)
