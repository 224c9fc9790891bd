import _thread
import pickle
import random

import numpy as np
import pytest
from support import gym, model

import tabrl as tr
from tabrl.backends.progress import Bar

LEARNER = tr.QLearning(gamma=0.9)
LAKE = gym("FrozenLake-v1")


def test_runs_add_a_leading_axis_to_every_result():
    one, one_of_many = (tr.train(LAKE, LEARNER, steps=100, seed=0), tr.train(LAKE, LEARNER, steps=100, runs=1, seed=0))
    for name in ("q", "value", "visits", "policy", "table", "steps", "episodes", "optimality_gap", "diverged"):
        assert np.asarray(getattr(one_of_many, name)).tolist() == [np.asarray(getattr(one, name)).tolist()]
    assert one.visits.sum() == one.steps == 100


def test_seeds_and_runs_are_unrelated_and_global_state_is_untouched():
    before = random.getstate(), pickle.dumps(np.random.get_bit_generator())
    tables = [run.visits.tobytes() for seed in (0, 1) for run in tr.train(LAKE, LEARNER, steps=500, runs=3, seed=seed)]
    assert len(set(tables)) == 6
    drawn = tr.train(LAKE, LEARNER, steps=500)
    assert np.array_equal(drawn.visits, tr.train(LAKE, LEARNER, steps=500, seed=drawn.seed).visits)
    assert before == (random.getstate(), pickle.dumps(np.random.get_bit_generator()))


def test_illegal_actions_and_terminal_states():
    run = tr.train(model((0, 1, 1, 1, 3), (1, 0, 1, 2, 4)), tr.QLearning(gamma=1, initial=50), steps=50_000, seed=0)
    np.testing.assert_allclose(run.q, [[-np.inf, 7], [4, -np.inf], [-np.inf, -np.inf]])
    np.testing.assert_allclose(run.value, [7, 4, 0])
    assert np.asarray(run.policy).tolist() == [1, 0, -1]


def test_resume_leaves_the_run_alone_unless_in_place():
    run = tr.train(LAKE, LEARNER, steps=100, seed=0)
    assert (run.resume(episodes=5).episodes, run.steps) == (run.episodes + 5, 100)
    assert run.curve.x[-1] == 100
    assert run.resume(steps=50, in_place=True) is run
    assert run.curve.x[-1] == run.visits.sum() == 150
    assert pickle.loads(pickle.dumps(run)).resume(steps=1).steps == 151


def test_a_starting_table_is_copied_and_what_it_knows_counts_as_tried():
    trained = tr.train(gym("Taxi-v4"), LEARNER, steps=1_000_000, seed=0)
    before = trained.q.copy()
    assert tr.train(trained.problem, LEARNER, steps=10, table=trained.table).optimality_gap == 0
    assert np.array_equal(trained.q, before)
    blank = tr.train(trained.problem, LEARNER, steps=0, table=tr.QTable(500, 6))
    assert blank.policy.act(1, fallback="none") == "none"


@pytest.mark.parametrize(("budget", "width"), [(1, 1), (1024, 1), (1025, 2), (5000, 8)])
def test_bins_merge_in_pairs_when_full(backend, budget, width):
    relay = model((0, 0, 1, 1, 1), (1, 0, 1, 2, 2), (2, 0, 1, 3, 4), start={0: 1})
    curve = tr.train(relay, LEARNER, steps=budget, backend=backend).curve
    assert curve.x.tolist() == [min(end, budget) for end in range(width, budget + width, width)]
    ended = np.diff(curve.x // 3, prepend=0)
    np.testing.assert_array_equal(curve.episodes, ended)
    np.testing.assert_array_equal(curve.returns, np.where(ended, 7, np.nan))
    assert tr.train(relay, LEARNER, episodes=budget, backend=backend).curve.returns.tolist() == [7] * len(curve.x)
    assert tr.train(relay, LEARNER, steps=budget, curve=False, backend=backend).curve is None


def test_many_actors_are_the_default_only_for_steps_on_a_large_table():
    large = tr.problems.garnet(2**16 + 1, 4, 1, seed=0, time_limit=5)
    assert tr.train(large, LEARNER, steps=1001).actors == 64
    assert tr.train(large, LEARNER, steps=1001).visits.sum() == 1001
    assert tr.train(large, LEARNER, episodes=3).actors == tr.train(LAKE, LEARNER, steps=5).actors == 1


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_carries_a_run_that_resumes_to_the_unbroken_result(monkeypatch, threads):
    options = {"steps": 1_000_000, "runs": 4, "seed": 0, "threads": threads}
    pending = [_thread.interrupt_main]
    monkeypatch.setattr(Bar, "show", lambda *_: pending and pending.pop()())
    with pytest.raises(KeyboardInterrupt) as caught:
        tr.train(LAKE, LEARNER, **options)
    partial = caught.value.run
    assert 0 < partial.steps.sum() < 4_000_000
    assert np.array_equal(partial.resume().q, tr.train(LAKE, LEARNER, **options).q)


def test_the_bar_shows_when_asked_for_and_not_in_a_pipe(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("tabrl.backends.progress.DELAY_SECONDS", 0)
    tr.train(LAKE, LEARNER, steps=1000)
    assert capsys.readouterr().err == ""
    tr.train(LAKE, LEARNER, steps=1000, progress=True)
    assert "100%" in capsys.readouterr().err
    tr.solve(LAKE, gamma=0.9, progress=True)
    assert "solving" in capsys.readouterr().err


def test_divergence_raises_with_all_the_runs(backend):
    mdp = model((0, 0, 1, 0, 1e308), (1, 0, 1, 1, 1))
    with pytest.raises(tr.DivergenceError, match="values diverged") as caught:
        tr.train(mdp, tr.QLearning(gamma=0.99, alpha=1), steps=100, runs=20, seed=0, backend=backend)
    runs = caught.value.run
    assert 0 < runs.diverged.sum() < 20
    assert runs.steps.tolist() == np.where(runs.diverged, 2, 100).tolist()


def test_a_budget_of_episodes_that_might_never_be_reached_is_refused():
    rows = ("a", 0, 1, "end", 0), ("b", 0, 0.5, "end", 0), ("b", 0, 0.5, "trap", 0), ("trap", 0, 1, "trap", 0)
    with pytest.raises(ValueError, match="state 'trap' cannot end"):
        tr.train(model(*rows, start={"b": 1}), LEARNER, episodes=1)
    assert tr.train(model(*rows, start={"a": 1}), LEARNER, episodes=3).steps == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": None}, "give a budget"),
        ({"episodes": 1}, "not both"),
        ({"steps": -1}, "steps must be at least 0"),
        ({"steps": 1.5}, "steps must be a whole number"),
        ({"runs": 0}, "runs must be at least 1"),
        ({"runs": 10**12}, r"needs [\d,.]+ GB"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"actors": 0}, "actors must be at least 1"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"table": np.zeros((4, 16))}, r"table must be shaped \(16, 4\)"),
        ({"table": np.full((16, 4), np.nan)}, "state 0, action 0 is legal, but holds nan"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        tr.train(LAKE, LEARNER, **{"steps": 1, **options})


def test_ctrl_c_while_setting_up_carries_a_run_too(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("tabrl.learning.on_model.build_model", interrupt)
        with pytest.raises(tr.Interrupted) as caught:
            tr.train(tr.problems.cliff(), LEARNER, steps=500, seed=0)
    assert np.array_equal(caught.value.run.resume().q, tr.train(tr.problems.cliff(), LEARNER, steps=500, seed=0).q)


def test_a_run_is_not_resumed_in_place_twice_at_once(monkeypatch):
    run = tr.train(LAKE, LEARNER, steps=10)
    monkeypatch.setattr(Bar, "show", lambda *_: run.resume(steps=1, in_place=True))
    with pytest.raises(RuntimeError, match="another thread"):
        run.resume(steps=10, in_place=True)


def test_gymnasiums_holes_are_worth_nothing_whatever_the_initial_value():
    assert tr.train(LAKE, tr.QLearning(gamma=0.9, initial=1), steps=10).value[[5, 7, 11, 12, 15]].tolist() == [0] * 5
