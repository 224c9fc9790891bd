"""The learners beyond one step, against cases worked by hand and against plain Python."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support import gym, mdps, model

import tabrl as tr
from tabrl.schedules import Visits

GREEDY = tr.EpsilonGreedy(0)
LINE = model((0, 0, 1, 1, 0), (1, 0, 1, 2, 0), (2, 0, 1, 3, 8), start={0: 1})
ONLY = [0, 0, 0, -1]


@pytest.mark.parametrize(("lam", "expected"), [(0, [0, 0, 4, 0]), (0.5, [0.25, 1, 4, 0]), (1, [1, 2, 4, 0])])
def test_one_error_reaches_back_by_gamma_times_lambda(backend, lam, expected):
    for learner in (tr.TD(gamma=0.5, policy=ONLY, alpha=0.5, lam=lam), tr.Sarsa(gamma=0.5, alpha=0.5, lam=lam)):
        assert tr.train(LINE, learner, episodes=1, backend=backend).value.tolist() == expected


@pytest.mark.parametrize(("traces", "trace"), [("replacing", 1), ("accumulating", 4 / 3)])
def test_a_second_visit_replaces_or_adds_to_the_trace(backend, traces, trace):
    learner = tr.TD(gamma=0.5, policy=[0], alpha=0.5, lam=2 / 3, traces=traces)
    run = tr.train(model((0, 0, 1, 0, 1)), learner, steps=2, backend=backend)
    assert run.value[0] == approx(0.5 + 0.5 * 0.75 * trace)


@pytest.mark.parametrize("ending", [{"terminated": True}, {"time_limit": 1}])
@pytest.mark.parametrize("kind", [tr.QLearning, tr.Sarsa])
def test_traces_are_empty_in_a_new_episode(backend, kind, ending):
    rows = [(state, 0, 1, 2, reward, "terminated" in ending) for state, reward in ((0, 0), (1, 1), (2, 0))]
    mdp = model(*rows, start=[0.5, 0.5, 0], time_limit=ending.get("time_limit"))
    run = tr.train(mdp, kind(gamma=1, alpha=0.01, lam=1), episodes=50, seed=0, backend=backend)
    assert run.value[0] == 0 < run.value[1]


def test_watkins_cuts_traces_at_an_exploring_action_and_sarsa_does_not(backend):
    mdp = model((0, 0, 1, 1, 0), (1, 0, 1, 2, 5), (1, 1, 1, 2, 3), start={0: 1})
    for kind, expected in ((tr.QLearning, {0: 5, 1: 1}), (tr.Sarsa, {0: 5, 1: 3})):
        learner = kind(gamma=1, alpha=1, lam=1, explore=tr.EpsilonGreedy(1))
        runs = tr.train(mdp, learner, episodes=1, table=[[0, 0], [1, 0], [0, 0]], runs=20, seed=0, backend=backend)
        assert set(zip(runs.visits[:, 1, 1], runs.q[:, 0, 0], strict=True)) == set(expected.items())


@pytest.mark.parametrize(("first_visit", "expected"), [(True, 3), (False, 2)])
def test_first_visit_and_every_visit_returns(backend, first_visit, expected):
    twice = model((0, 0, 0.5, 0, 2), (0, 0, 0.5, 1, 1))
    learner = tr.MonteCarlo(gamma=1, policy=[0, -1], first_visit=first_visit)
    runs = tr.train(twice, learner, episodes=1, runs=30, seed=0, backend=backend)
    assert set(runs.value[runs.steps == 2, 0]) == {expected}


def test_monte_carlo_bootstraps_at_a_time_limit_and_waits_at_the_budget(backend):
    learner = tr.MonteCarlo(gamma=0.5, policy=[0], initial=8)
    run = tr.train(model((0, 0, 1, 0, 1), time_limit=2), learner, steps=1, backend=backend)
    assert run.value[0] == 8
    assert run.resume(steps=1).value[0] == 1 + 0.5 + 0.25 * 8


def test_a_monte_carlo_episode_of_any_length_is_kept_whole(backend):
    long = model(*[(state, 0, 1, state + 1, 1) for state in range(3000)], start={0: 1})
    assert tr.train(long, tr.MonteCarlo(gamma=1), episodes=2, backend=backend).value.tolist() == [*range(3000, -1, -1)]


def test_exploring_starts_try_every_pair_even_when_greedy(backend):
    learner = tr.MonteCarlo(gamma=1, explore=GREEDY, exploring_starts=True)
    mdp = model((0, 0, 1, 2, 1), (0, 1, 1, 2, 9), (1, 0, 1, 2, 4), start={0: 1})
    run = tr.train(mdp, learner, episodes=8000, seed=0, backend=backend)
    assert run.visits[mdp.legal] / 8000 == approx([0.25, 0.25, 0.5], abs=0.02)


def test_double_q_learning_updates_one_table_from_the_other(backend):
    learner = tr.DoubleQLearning(gamma=0.5, alpha=1)
    runs = tr.train(model((0, 0, 1, 0, 4)), learner, steps=2, runs=2000, seed=0, backend=backend)
    assert set(runs.q.ravel()) == {(4 + 0) / 2, (4 + 6) / 2}
    assert runs.q.mean() == approx(3.5, abs=0.15)


def test_the_differential_update(backend):
    learner = tr.QLearning(average=True, alpha=0.5, eta=0.5)
    run = tr.train(tr.problems.cycle([4, 0]), learner, steps=2, backend=backend)
    assert (run.value.tolist(), run.gain) == ([2, 0.5], 1.25)


def test_dyna_plans_from_real_transitions_as_far_back_as_its_buffer(backend):
    for buffer, expected in ((3, [2, 4, 8, 0]), (2, [0, 4, 8, 0]), (1, [0, 0, 8, 0])):
        learner = tr.DynaQ(gamma=0.5, alpha=1, planning_steps=100, buffer=buffer)
        assert tr.train(LINE, learner, episodes=1, seed=0, backend=backend).value.tolist() == expected


def test_proportional_exploration(backend):
    arms = model((0, 0, 1, 1, 1), (0, 1, 1, 1, 3), (0, 2, 1, 1, 0))
    learner = tr.QLearning(gamma=1, alpha=1, explore=tr.Proportional(), initial=1)
    run = tr.train(arms, learner, steps=100_000, seed=0, backend=backend)
    assert run.visits[0] / 100_000 == approx([0.25, 0.75, 0], abs=0.005)


@given(mdps(time_limits=(None, 5)), st.sampled_from(["replacing", "accumulating"]), st.sampled_from([0, 0.5]))
def test_sarsa_lambda_matches_dense_traces_replayed_from_its_record(mdp, traces, lam):
    run = tr.train(mdp, tr.Sarsa(gamma=0.9, alpha=0.2, lam=lam, traces=traces), steps=200, seed=0, record=True)
    record, (q, trace) = run.record, np.zeros((2, *mdp.legal.shape))
    for step, pair in enumerate(zip(record.state, record.action, strict=True)):
        if step < 199 and record.episode[step + 1] == record.episode[step]:
            future = q[record.state[step + 1], record.action[step + 1]]
            assert record.td_error[step] == approx(record.reward[step] + 0.9 * future - q[pair], abs=1e-4)
        trace *= 0.9 * lam * (record.episode[step] == record.episode[step - 1])
        trace[pair] = 1 + trace[pair] * (traces == "accumulating")
        q += 0.2 * record.td_error[step] * trace
    np.testing.assert_allclose(run.q[mdp.legal], q[mdp.legal], atol=1e-4)


def test_traces_stay_few_however_many_states_there_are():
    run = tr.train(tr.problems.garnet(50_000, 2, 2, seed=0), tr.Sarsa(gamma=0.9, lam=0.9), steps=100_000, seed=0)
    assert run._training.arrays["traces"].size <= 256


@pytest.mark.parametrize(
    "learner",
    [tr.Sarsa(gamma=1, alpha=1, lam=0.9), tr.MonteCarlo(gamma=1), tr.DynaQ(gamma=1), tr.DoubleQLearning(gamma=1)],
    ids=repr,
)
def test_every_learner_reports_divergence(backend, learner):
    with pytest.raises(tr.DivergenceError):
        tr.train(model((0, 0, 1, 1, 1e308), (1, 0, 1, 0, 1e308), time_limit=9), learner, steps=1000, backend=backend)


def test_prediction_fills_a_value_table_and_can_start_from_one():
    run = tr.train(LINE, tr.TD(gamma=1, policy=ONLY, alpha=Visits(), initial=3), steps=1)
    assert isinstance(run.table, tr.ValueTable)
    assert (run.q, run.value.tolist(), run.visits.tolist()) == (None, [3, 3, 3, 0], [1, 0, 0, 0])
    assert run.value_error == 5
    assert tr.train(LINE, run.learner, steps=1, table=[0, 7, 0, 0]).value[0] == 7


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: tr.QLearning(gamma=0.9, average=True), "two objectives"),
        (lambda: tr.Sarsa(average=True, lam=0.5), "one-step"),
        (lambda: tr.Sarsa(gamma=1, lam=2), "lam must be between 0 and 1"),
        (lambda: tr.Sarsa(gamma=1, traces="dutch"), "traces must be one of"),
        (lambda: tr.TD(gamma=1), "needs the policy"),
        (lambda: tr.MonteCarlo(gamma=1, policy=ONLY, explore=GREEDY), "follows that policy"),
        (lambda: tr.train(LINE, tr.QLearning(average=True), steps=1), "never terminates"),
        (lambda: tr.train(LINE, tr.Afterstates(), steps=1), "afterstate="),
        (
            lambda: tr.train(LINE, tr.Sarsa(gamma=1, explore=tr.Proportional()), steps=1),
            "needs them positive.*initial=",
        ),
        (
            lambda: tr.train(gym("Taxi-v4"), tr.Sarsa(gamma=1, explore=tr.Proportional(), initial=1), steps=1),
            "can pay -10",
        ),
        (lambda: tr.train(tr.problems.cycle(), tr.MonteCarlo(gamma=0.9), episodes=1), "cannot end"),
        (lambda: tr.train(gym("CliffWalking-v1"), tr.TD(gamma=1, policy=[0] * 48), episodes=1), "under this policy"),
        (lambda: tr.train(LINE, tr.Sarsa(gamma=1), steps=10**9, record=True), "at most 10,000,000 steps"),
        (lambda: tr.train(LINE, tr.Sarsa(gamma=1), steps=10**9, evaluate_every=1), "more than 100,000 times"),
        (lambda: tr.train(LINE, tr.Sarsa(gamma=1), steps=9, evaluate_every=1, curve=False), "curve=False"),
    ],
)
def test_what_does_not_go_together_is_refused_with_the_reason(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()


def test_lists_stop_growing_at_their_limits_and_the_error_carries_the_run(monkeypatch):
    monkeypatch.setattr("tabrl.learning.memory.MAX_EPISODE", 256)
    monkeypatch.setattr("tabrl.learning.memory.MAX_RECORD", 1000)
    rare = model((0, 0, 1 - 1e-9, 0, 0), (0, 0, 1e-9, 1, 0))
    for learner, message, steps in ((tr.MonteCarlo, "give the problem a time_limit", 256), (tr.Sarsa, "record", 1001)):
        with pytest.raises(tr.TooLargeError, match=message) as caught:
            tr.train(rare, learner(gamma=1), episodes=1, record=True, seed=0)
        assert caught.value.run.steps == steps
    with pytest.raises(ValueError, match="at most 1,000 steps"):
        caught.value.run.resume(steps=10**7)


def test_learners_compare_by_value_even_with_an_array_for_a_policy():
    assert tr.TD(gamma=1, policy=np.zeros(3)) == tr.TD(gamma=1, policy=np.zeros(3)) != tr.TD(gamma=1, policy=np.ones(3))
    assert len({tr.Sarsa(gamma=1), tr.Sarsa(gamma=1), tr.QLearning(gamma=1), tr.Sarsa(gamma=1, lam=0.5)}) == 3
