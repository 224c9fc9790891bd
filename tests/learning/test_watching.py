import numpy as np
from pytest import approx
from support import gym

import tabrl as tr

LAKE = gym("FrozenLake-v1")
LEARNER = tr.QLearning(gamma=0.99)


def test_each_evaluation_is_the_gap_of_a_run_stopped_there():
    watched = tr.train(LAKE, LEARNER, steps=2500, runs=3, seed=0, evaluate_every=1000).resume(steps=2000)
    assert watched.curve.evaluated_at.tolist() == [1000, 2000, 3000, 4000]
    stopped = [tr.train(LAKE, LEARNER, steps=n, runs=3, seed=0).optimality_gap for n in watched.curve.evaluated_at]
    np.testing.assert_array_equal(watched.curve.optimality_gap, np.transpose(stopped))
    assert watched.curve.value_error is None


def test_marks_stay_in_the_first_budgets_unit_when_runs_differ_in_length():
    watched = tr.train(LAKE, LEARNER, episodes=10, runs=8, seed=0, evaluate_every=5).resume(steps=300)
    assert np.isfinite(watched.curve.optimality_gap).sum(axis=1).tolist() == (watched.episodes // 5).tolist()


def test_prediction_is_watched_by_the_error_of_its_values():
    learner = tr.TD(gamma=1, policy=[0] * 7, alpha=0.05, initial=0.5)
    run = tr.train(tr.problems.random_walk(), learner, episodes=100, seed=0, evaluate_every=50)
    assert run.curve.value_error[-1] == approx(np.sqrt(np.mean((run.value[1:6] - np.arange(1, 6) / 6) ** 2)))


def test_a_record_holds_every_step():
    learner = tr.QLearning(gamma=1, alpha=0.5)
    record = tr.train(tr.problems.conditioning(2, cue_chance=1), learner, episodes=2, record=True).record
    assert record.state.tolist() == [0, 1, 2] * 2
    assert record.reward.tolist() == [0, 0, 1] * 2
    assert record.td_error.tolist() == [0, 0, 1, 0, 0.5, 0.5]
    assert record.episode.tolist() == [0, 0, 0, 1, 1, 1]


def test_the_records_of_shorter_runs_are_padded():
    runs = tr.train(LAKE, LEARNER, episodes=30, runs=4, seed=0, record=True)
    assert (runs.record.action >= 0).sum(axis=1).tolist() == runs.steps.tolist()
    assert np.isfinite(runs.record.reward).sum(axis=1).tolist() == runs.steps.tolist()


def test_the_td_error_moves_from_the_reward_to_the_cue():
    mdp = tr.problems.conditioning(delay=5, cue_chance=0.1)
    record = tr.train(mdp, tr.TD(gamma=1, policy=[0] * 6, alpha=0.05), episodes=20_000, seed=0, record=True).record
    at_cue, at_reward = record.td_error[:-1][record.state[1:] == 1], record.td_error[record.state == 5]
    assert (at_cue[0], at_reward[0]) == (0, 1)
    assert (at_cue[-500:].mean(), at_reward[-500:].mean()) == approx((0.9, 0), abs=0.02)
