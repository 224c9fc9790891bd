"""The ready problems against answers computed elsewhere. "The book" is Sutton and Barto, second edition."""

import numpy as np
import pytest
from pytest import approx
from support import gym

import tabrl as tr
from tabrl import problems


def at(solution, *states):
    values = dict(zip(solution.problem.states.tolist(), solution.value, strict=True))
    return [values[state] for state in states]


def test_goal_grid():
    assert tr.solve(problems.goal_grid(), gamma=0.9).value == approx([90, 100, 0, 81, 90, 100])


def test_heaven_and_hell_turns_at_550_over_551():
    mdp = problems.heaven_and_hell()
    assert tr.solve(mdp, gamma=550 / 551 - 1e-9).policy.act("earth") == "hell"
    assert tr.solve(mdp, gamma=550 / 551 + 1e-9).policy.act("earth") == "heaven"
    best = tr.solve(mdp, average=True)
    assert best.policy.act("earth") == "heaven"
    assert best.gain == approx([1, 1, -1])
    assert best.bias == approx([-101, 0, 0])


def test_cycle():
    best = tr.solve(problems.cycle(), average=True)
    assert best.gain == approx([1, 1])
    assert best.bias == approx([-0.5, 0.5])


def test_the_books_grid():
    assert at(tr.solve(problems.jump_grid(), gamma=0.9), (0, 1)) == approx([24.419428], abs=1e-6)


def test_the_books_car_rental():
    values = at(tr.solve(problems.car_rental(), gamma=0.9), (0, 0), (10, 10), (20, 20))
    assert values == approx([421.414, 574.948, 636.990], abs=1e-3)


def test_the_books_gambler():
    assert at(tr.solve(problems.gambler(), gamma=1), 25, 50, 75) == approx([0.16, 0.4, 0.64], abs=1e-8)


def test_blackjack():
    assert tr.solve(problems.blackjack(), gamma=1).start_value == approx(-0.043113, abs=1e-6)
    assert tr.solve(problems.blackjack(sab=False), gamma=1).start_value == approx(-0.046556, abs=1e-6)
    mdp = problems.blackjack()
    stick_on_20 = {state: int(state[0] < 20) for state in mdp.states}
    assert at(tr.evaluate(mdp, stick_on_20, gamma=1), (13, 2, 1)) == approx([-0.277204], abs=1e-6)


def test_shortest_paths_of_the_books_grids():
    assert tr.solve(problems.windy_grid(), gamma=1).start_value == approx(-15)
    assert tr.solve(problems.cliff(), gamma=1).start_value == approx(-13)
    assert tr.solve(problems.maze(), gamma=0.95).start_value == approx(0.95**13)


def test_the_books_access_control():
    assert tr.solve(problems.access_control(), average=True).gain == approx(2.747642, abs=1e-6)


def test_the_books_short_corridor():
    def value(right):
        return tr.evaluate(problems.short_corridor(), np.tile([1 - right, right], (4, 1)), gamma=1).start_value

    assert value(0.585786) == approx(-11.656854, abs=1e-6)
    assert value(0.585) < value(0.585786) > value(0.587)
    assert value(1.0) == -np.inf


@pytest.mark.parametrize(
    "text",
    [
        "SFFF\nFHFH\nFFFH\nHFFG",
        ["SFFF", "FHFH", "FFFH", "HFFG"],
        "\ufeff\r\n  s...\r\n  .h.h \r\n\r\n  ...h\r\n  h..g\r\n",
        "S F F F\nF H F H\nF F F H\nH F F G",
        "S;F;F;F\n;;;\nF;H;F;H\nF;F;F;H\nH;F;F;G",
    ],
)
def test_a_map_however_typed_is_frozen_lake(text):
    ours = tr.solve(problems.grid_world(text, slip=2 / 3), gamma=0.99)
    assert ours.value == approx(tr.solve(gym("FrozenLake-v1"), gamma=0.99).value, abs=2e-8)
    assert ours.start_value == approx(0.542026, abs=1e-6)


def test_walls_block_and_rewards_add():
    best = tr.solve(problems.grid_world("S#G\n...", step_reward=-1, goal_reward=10), gamma=1)
    assert best.start_value == 6
    assert best.policy.act((0, 0)) == "down"


@pytest.mark.parametrize(
    ("text", "message"),
    [("S.\n.X", "row 1, column 1: 'X'"), ("S..\n.G", "row 1 has 2 cells"), ("", "no cell"), ("#S G#", "column 2: ' '")],
)
def test_a_bad_map_is_refused_naming_the_place(text, message):
    with pytest.raises(ValueError, match=message):
        problems.grid_world(text)


def test_garnet_has_distinct_successors_and_follows_its_seed():
    transitions, rewards = problems.garnet(7, 3, 5, seed=1).to_arrays()
    assert (np.count_nonzero(transitions, axis=2) == 5).all()
    assert np.array_equal(rewards, problems.garnet(7, 3, 5, seed=1).to_arrays()[1])
    assert not np.array_equal(rewards, problems.garnet(7, 3, 5, seed=2).to_arrays()[1])
