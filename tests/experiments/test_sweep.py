import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster
from simulated import hashed, walk
from support import gym, model

import tabrl as tr
from tabrl import bandits
from tabrl.cli import main
from tabrl.experiments import pieces, workers
from tabrl.experiments.statistics import estimate

LEARNERS = {"q": tr.QLearning(gamma=0.9), "traces": tr.Sarsa(gamma=0.9, lam=0.9), "whole": tr.MonteCarlo(gamma=0.9)}
OPTIONS = {"steps": 500, "runs": 5, "seed": 3}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_STEPS", 1000)


def assert_as_train(result, problem, learners, **options):
    assert list(result) == list(learners)
    for name, learner in learners.items():
        alone = tr.train(problem, learner, **options)
        for ours, theirs in (result[name], alone), (result[name].resume(steps=400), alone.resume(steps=400)):
            np.testing.assert_equal(
                (ours.q, ours.weights, ours.curve.returns), (theirs.q, theirs.weights, theirs.curve.returns)
            )


@pytest.mark.parametrize(
    ("problem", "learners", "options"),
    [
        (lambda: gym("Taxi-v4"), LEARNERS, {"evaluate_every": 250}),
        (walk, LEARNERS | {"two": tr.DoubleQLearning(gamma=0.9)}, {"table": hashed(initial=2), "actors": 2}),
        (tr.problems.mountain_car, LEARNERS, {"features": tr.TileCoding([-1.2, -0.07], [0.6, 0.07])}),
        (lambda: tr.Live("Blackjack-v1"), {"q": LEARNERS["q"]}, {}),
        (bandits.Gaussian, tr.grid(bandits.UCB, c=[1, 2]), {}),
    ],
)
def test_a_sweep_is_train_for_each_learner(problem, learners, options):
    result = tr.sweep(problem := problem(), learners, threads=2, **OPTIONS, **options)
    assert_as_train(result, problem, learners, **OPTIONS, **options)
    lean = pickle.loads(pickle.dumps(tr.sweep(problem, learners, tables=False, threads=1, **OPTIONS, **options)))
    np.testing.assert_equal(lean.scores(), result.scores())
    assert all(run.q is None and "values" not in run._training.arrays for run in lean.values())


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0", "host": "127.0.0.1"}
    with LocalCluster(**options, silence_logs=50) as cluster, Client(cluster) as joined:
        yield joined


def coins():
    """Defined inside a function, so that workers get it by value, as from a user's script."""
    stake = 2

    def step(state, action, rng):
        state[0] = rng.integers(3)
        return stake * action * rng.random(), rng.random() < 0.1

    return tr.Simulator(lambda state, rng: None, step, 2, 1)


def test_every_executor_gives_the_same(client):
    simulator = coins()
    with ThreadPoolExecutor(2) as threads, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        for executor in threads, processes, client, client.get_executor():
            problem = simulator if executor is client else gym("FrozenLake-v1")
            assert_as_train(tr.sweep(problem, LEARNERS, executor=executor, **OPTIONS), problem, LEARNERS, **OPTIONS)


def test_a_killed_worker_loses_nothing(client):
    victim, mdp = next(iter(client.run(os.getpid).values())), gym("Taxi-v4")
    learners, options = {"q": LEARNERS["q"]}, {"steps": 4_000_000, "runs": 16, "seed": 0}
    threading.Timer(0.25, os.kill, (victim, signal.SIGKILL)).start()
    result = tr.sweep(mdp, learners, executor=client, **options)
    np.testing.assert_array_equal(result["q"].q, tr.train(mdp, learners["q"], **options).q)
    assert victim not in client.run(os.getpid).values()


def test_the_command_joins_a_cluster(client, capsys):
    printed = []
    for more in [], ["--scheduler", client.scheduler.address]:
        with pytest.raises(SystemExit):
            main(["sweep", "cliff", "--grid", "alpha=0.1,0.5", "--steps", "300", "--seed", "0", "--json", *more])
        printed.append(capsys.readouterr().out)
    assert "QLearning alpha=0.5" in printed[0] == printed[1]


def test_the_model_is_not_sent_with_each_piece():
    class Counting(ThreadPoolExecutor):
        sent = 0

        def submit(self, *arguments):
            self.sent += len(pickle.dumps(arguments))
            return super().submit(*arguments)

    with Counting(2) as executor:
        tr.sweep(gym("Taxi-v4"), LEARNERS, executor=executor, **OPTIONS)
    assert 0 < executor.sent < len(pickle.dumps(gym("Taxi-v4"))) / 10


@pytest.mark.parametrize("tables", [True, False])
def test_a_restart_does_only_the_rest(tables, tmp_path, monkeypatch):
    options = {"steps": 500, "runs": 5, "directory": tmp_path, "tables": tables}
    first = tr.sweep(walk(), LEARNERS, **options)
    lost, damaged, *_ = sorted(set(tmp_path.iterdir()) - {tmp_path / "seed.npz"})
    lost.unlink()
    damaged.write_bytes(damaged.read_bytes()[:99])
    trained = []
    monkeypatch.setattr(workers, "train_piece", lambda *given: trained.append(1) or pieces.train_piece(*given))
    np.testing.assert_equal(tr.sweep(walk(), LEARNERS, **options).scores(), first.scores())
    assert len(trained) == 2
    tr.sweep(walk().with_params(slip=0), LEARNERS, **options)
    assert len(trained) == 2 + 9


def test_ctrl_c_stops_the_threads():
    threading.Timer(0.1, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        tr.sweep(gym("Taxi-v4"), LEARNERS, steps=10**15, threads=2)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("tabrl")]


def test_failures_are_counted_and_the_others_finish():
    mdp = model((0, 0, 1, 0, 1e308), (0, 1, 1, 0, 0), time_limit=5)
    result = tr.sweep(mdp, {"wild": tr.QLearning(gamma=1, alpha=1), "<b>": tr.TD(gamma=0.5, policy=[1])}, **OPTIONS)
    summary = result.summary("return")
    assert (result.diverged, result["<b>"].steps.tolist()) == ({"wild": 5}, [500] * 5)
    assert (summary.rows["wild"].mean, summary.rows["wild"][4:], summary.rows["<b>"].mean) == (-np.inf, (5, 5, 0), 0)
    assert "5 diverged" in repr(result)
    assert "&lt;b&gt;" in summary._repr_html_()
    stuck = tr.sweep(tr.problems.cliff(), {"q": tr.QLearning(gamma=1)}, steps=1, runs=3).summary().rows["q"]
    assert (stuck.mean, stuck.infinite, stuck.diverged) == (np.inf, 3, 0)


def test_statistics_by_hand():
    found = estimate(np.array([0, 1, 2, 3, 4, 5, 9, np.inf]), 0)
    assert (found.mean, found.iqm, found.infinite) == (np.inf, 3.5, 1)
    low, high = estimate(scores := np.random.default_rng(0).normal(size=400), 0).interval
    assert (low, high) == pytest.approx((scores.mean() - 0.098, scores.mean() + 0.098), abs=0.012)


def test_a_grid_its_differences_and_its_frame(tmp_path):
    learners = tr.grid(bandits.ActionValue, explore=[tr.EpsilonGreedy(0), tr.EpsilonGreedy(0.1)]) | tr.grid(
        bandits.UCB, c=2
    )
    result, (greedy, exploring, _) = tr.sweep(bandits.Gaussian(), learners, steps=1000, runs=400, seed=0), learners
    difference, frame = result.difference(greedy, exploring), result.to_frame()
    assert difference.mean == pytest.approx((result[greedy].regret - result[exploring].regret).mean())
    assert difference.interval[0] > 0
    assert frame.groupby("epsilon").final_return.mean().tolist() == pytest.approx([1.03, 1.37], abs=0.1)
    assert (len(frame), set(frame.learner)) == (1200, {"ActionValue", "UCB"})


def test_a_mistake_names_its_learner_before_any_work():
    with pytest.raises(ValueError, match="after: Afterstates needs"):
        tr.sweep(gym("Taxi-v4"), LEARNERS | {"after": tr.Afterstates()}, steps=10**15)
