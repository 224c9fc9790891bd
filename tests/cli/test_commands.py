import io
import json

import numpy as np
import pytest
from pytest import approx
from support import gym

import tabrl as tr
from tabrl.cli import main


@pytest.fixture
def run(capsys):
    def call(line, status=0):
        with pytest.raises(SystemExit) as caught:
            main(line.split())
        assert (caught.value.code or 0) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out) if "--json" in line else printed.out

    return call


def test_the_main_job(run):
    printed = run("train Taxi-v4 --seed 0")
    for expected in ("10,000,000", "steps a second", "mean return", "0.99", tr.backends.choose().name):
        assert expected in printed
    assert printed.count("6.327464") == 2


def test_options_give_the_run_that_python_gives(run):
    report = run(
        "train Taxi-v4 -o is_rainy=true --learner sarsa --gamma 0.9 --alpha visits:5,0.7 "
        "--temperature linear:5,0.5,100,episode --episodes 2e2 --runs 2 --seed 3 --json"
    )
    cooling = tr.Boltzmann(tr.schedules.Linear(5, 0.5, 100, "episode"))
    learner = tr.Sarsa(gamma=0.9, alpha=tr.schedules.Visits(5, 0.7), explore=cooling)
    expected = tr.train(gym("Taxi-v4", is_rainy=True), learner, episodes=200, runs=2, seed=3)
    assert report["steps"] == expected.steps.tolist()
    assert report["optimality_gap"] == expected.optimality_gap.tolist()
    assert report["curve"]["returns"] == expected.curve.returns.tolist()
    assert report["policy"] == np.asarray(expected.policy).tolist()


def test_json_has_no_nan_or_infinity(run):
    report = run("train cliff --gamma 1 --steps 5 --seed 0 --json")
    assert (report["optimality_gap"], report["curve"]["returns"]) == ("inf", [None] * 5)


def test_solve_draws_arrows_on_a_grid(run):
    assert "90  100    0\n81   90  100\n\npolicy\n→  →  *\n" in run("solve goal_grid --gamma 0.9")
    assert "←  H  ←  H\n↑  ↓  ←  H\nH  →  ↓  G" in run("solve FrozenLake-v1").replace("←  H  →", "←  H  ←")
    assert "↑  C  C" in run("solve CliffWalking-v1")


def test_every_objective(run):
    assert run("solve FrozenLake-v1 --json")["start_value"] == approx(0.542026, abs=1e-6)
    assert run("solve FrozenLake-v1 --horizon 100 --json")["start_value"] == approx(0.744190, abs=1e-6)
    assert run("solve heaven-and-hell --average --json")["bias"] == approx([-101, 0, 0])
    assert run("evaluate short_corridor --gamma 1 --json")["start_value"] == approx(-12)
    assert run("evaluate short_corridor --policy right,left,right,right --gamma 1 --json")["start_value"] == -3
    assert "-inf" in run("evaluate CliffWalking-v1 --policy 0 --gamma 1")


def test_info_says_which_backend_and_why(run, monkeypatch):
    monkeypatch.setenv("TABRL_BACKEND", "numba")
    assert "TABRL_BACKEND names it" in run("info")
    assert run("info --json")["backend"] == "numba"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train Taxi-v99", 1, "Gymnasium cannot make 'Taxi-v99'"),
        ("train CartPole-v1", 1, "bins="),
        ("train Taxi-v4 --alpha fast", 1, "--alpha 'fast'"),
        ("train Taxi-v4 --epsilon 0.1 --temperature 1", 1, "give one"),
        ("train Taxi-v4 --steps many", 1, "--steps must be a whole number"),
        ("train Taxi-v4 --learner dqn", 1, "--learner must be one of"),
        ("train Taxi-v4 --runs x", 2, "--runs"),
        ("solve gamblr", 1, "nearest built-in problem is gambler"),
        ("solve gambler -o tails=0.5", 1, "tails"),
        ("solve cycle --gamma 1", 1, "unbounded"),
        ("solve gambler --tol 1e-30", 1, "error bound reached"),
        ("evaluate cliff --policy up,down", 1, "--policy lists 2 actions"),
    ],
)
def test_a_mistake_gets_one_line(run, line, status, message):
    printed = run(line, status)
    assert message in printed
    assert printed.count("\n") == 1


def test_every_learner_has_its_options(run):
    assert (
        run("train tic_tac_toe -o player=O --learner afterstates --set method=monte_carlo --steps 1e5 --json")["gamma"]
        == 1
    )
    assert run("train random_walk --learner td --lam 0.5 --gamma 1 --steps 1e6 --json")["value_error"] < 0.02
    assert run("train cycle --average --steps 1e6 --json")["gain"] == approx(1, abs=0.01)
    assert "planning_steps=2" in run(
        "train maze --learner dyna-q --set planning_steps=2 --proportional --initial 1 --steps 9"
    )
    assert "dyna-q takes no lam" in run("train maze --learner dyna-q --lam 0.5", 1)


def test_training_is_reported_even_where_there_is_no_exact_answer(run):
    assert "not scored  at gamma=1 the return from state 1 is unbounded" in run("train cycle --gamma 1 --steps 10")


def test_no_means_false_and_a_map_is_drawn_whole(run):
    assert run("solve FrozenLake-v1 -o is_slippery=no --gamma 1 --json")["start_value"] == approx(1)
    assert "  #  G" in run("solve grid_world -o text=S#G")
    assert "5x5" in run("solve FrozenLake-v1 -o map_name=5x5", 1)


@pytest.mark.parametrize("side", "xo")
def test_play_asks_again_after_a_mistyped_move_and_does_not_lose(run, monkeypatch, side):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(["", "ten", "0", *"55123456789123456789"])))
    printed = run(f"play --side {side} --seed 0")
    for expected in ("'ten' is not a square", "'0' is not a square", "Square 5 is taken", "My value for each move"):
        assert expected in printed
    assert printed.endswith(("I win.\n", "A draw.\n"))


def test_the_testbed(run):
    assert "1,000 in each of 2,000 runs" in run("train testbed")
    report = run("train testbed --learner ucb --set c=2 --seed 0 --json")
    assert report["curve"]["optimal"][-1] == approx(0.855, abs=0.04)
    assert report["curve"]["regret"][-1] == approx(np.mean(report["regret"]))
    assert "takes no gamma" in run("train testbed --gamma 0.9", 1)
    assert "bernoulli needs -o p=..." in run("train bernoulli", 1)
    assert "is a bandit" in run("solve testbed", 1)


def test_after_ctrl_c_the_runs_that_have_started_are_reported(capsys, monkeypatch):
    def interrupt(_, share_done):
        if share_done() < 1:
            raise KeyboardInterrupt

    monkeypatch.setattr("tabrl.backends.progress.Bar.show", interrupt)
    with pytest.raises(SystemExit, match="130"):
        main(["train", "testbed", "--steps", "1e9", "--runs", "5", "--threads", "1"])
    assert "in each of 1 runs, stopped by Ctrl-C" in capsys.readouterr().out
