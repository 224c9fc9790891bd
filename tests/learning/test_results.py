"""What is learned, against exact optima and Sutton and Barto's experiments."""

import numpy as np
import pytest
from pytest import approx
from support import gym, model

import tabrl as tr


@pytest.mark.parametrize(
    ("name", "options", "optimum"),
    [
        ("FrozenLake-v1", {}, 0.542026),
        ("FrozenLake8x8-v1", {}, 0.414640),
        ("CliffWalking-v1", {}, -12.247898),
        ("CliffWalkingSlippery-v1", {}, -46.352672),
        ("Taxi-v4", {}, 6.327464),
        ("Taxi-v4", {"is_rainy": True}, 2.247629),
    ],
)
def test_the_defaults_learn(name, options, optimum):
    runs = tr.train(gym(name, **options), tr.QLearning(gamma=0.99), steps=10_000_000, runs=7, seed=0)
    assert np.median(runs.optimality_gap) < 0.01 * abs(optimum)
    assert runs.start_value + runs.optimality_gap == approx(optimum, abs=1e-6)
    assert np.median(runs.value @ runs.problem.start) == approx(optimum, rel=0.03)


@pytest.mark.parametrize(
    ("learner", "expected", "margin"), [(tr.Sarsa, -27, 3), (tr.QLearning, -50.4, 3), (tr.ExpectedSarsa, -20.7, 1)]
)
def test_the_cliff(backend, learner, expected, margin):
    walker = learner(gamma=1, alpha=0.5, explore=tr.EpsilonGreedy(0.1))
    runs = tr.train(gym("CliffWalking-v1"), walker, episodes=500, runs=100, seed=0, backend=backend)
    assert runs.curve.returns[:, 400:].mean() == approx(expected, abs=margin)


@pytest.mark.parametrize("actors", [1, 16])
def test_q_learning_converges_to_the_optimal_values(actors):
    mdp = tr.problems.garnet(20, 3, 4, seed=0)
    run = tr.train(mdp, tr.QLearning(gamma=0.9), steps=3_000_000, seed=0, actors=actors)
    assert run.q == approx(tr.solve(mdp, gamma=0.9).q, abs=0.03)


@pytest.mark.parametrize("learner", [tr.Sarsa, tr.ExpectedSarsa])
def test_on_policy_learners_converge_to_the_values_of_their_exploring_policy(learner):
    mdp = tr.problems.garnet(20, 3, 4, seed=0)
    run = tr.train(mdp, learner(gamma=0.9, explore=tr.EpsilonGreedy(0.6)), steps=3_000_000, seed=0)
    exploring = 0.2 + 0.4 * np.eye(3)[np.asarray(run.policy)]
    assert run.q == approx(tr.evaluate(mdp, exploring, gamma=0.9).q, abs=0.05)


def test_a_policy_that_loses_for_ever_has_an_infinite_gap():
    assert tr.train(gym("CliffWalking-v1"), tr.QLearning(gamma=1), steps=5, seed=0).optimality_gap == np.inf


SMALL = tr.problems.garnet(8, 3, 3, seed=1, time_limit=25)
MIXED = np.random.default_rng(0).dirichlet(np.ones(3), 8)


@pytest.mark.parametrize(
    "learner",
    [
        tr.TD(gamma=0.8, policy=MIXED),
        tr.TD(gamma=0.8, policy=MIXED, lam=0.7),
        tr.TD(gamma=0.8, policy=MIXED, lam=0.7, traces="accumulating"),
        tr.MonteCarlo(gamma=0.8, policy=MIXED),
        tr.MonteCarlo(gamma=0.8, policy=MIXED, first_visit=False),
    ],
)
def test_prediction_converges_to_the_policys_values(learner):
    run = tr.train(SMALL, learner, steps=3_000_000, seed=0)
    assert run.value == approx(tr.evaluate(SMALL, MIXED, gamma=0.8).value, abs=0.02)


@pytest.mark.parametrize(
    "learner",
    [
        tr.QLearning(gamma=0.8, lam=0.7),
        tr.DoubleQLearning(gamma=0.8),
        tr.DynaQ(gamma=0.8, planning_steps=2),
        tr.QLearning(gamma=0.8, explore=tr.Proportional(), initial=1),
        tr.MonteCarlo(gamma=0.8, explore=tr.EpsilonGreedy(0), exploring_starts=True),
    ],
    ids=repr,
)
def test_control_converges_to_the_optimal_values(learner):
    assert tr.train(SMALL, learner, steps=3_000_000, seed=0).q == approx(tr.solve(SMALL, gamma=0.8).q, abs=0.03)


@pytest.mark.parametrize("learner", [tr.Sarsa(gamma=0.8, lam=0.7), tr.MonteCarlo(gamma=0.8)], ids=repr)
def test_on_policy_control_converges_to_the_values_of_its_exploring_policy(learner):
    run = tr.train(SMALL, learner, steps=3_000_000, seed=0)
    exploring = 0.1 + 0.7 * np.eye(3)[np.asarray(run.policy)]
    assert run.q == approx(tr.evaluate(SMALL, exploring, gamma=0.8).q, abs=0.03)


def test_the_differential_forms_learn_the_gain():
    mdp = tr.problems.access_control()
    runs = tr.train(mdp, tr.QLearning(average=True), steps=3_000_000, runs=4, seed=0)
    assert runs.gain.mean() == approx(2.747642, abs=0.03)
    assert runs.optimality_gap.max() < 0.02
    for kind in (tr.Sarsa, tr.ExpectedSarsa):
        run = tr.train(SMALL, kind(average=True), steps=3_000_000, seed=0)
        exploring = 0.1 + 0.7 * np.eye(3)[np.asarray(run.policy)]
        assert run.gain == approx(tr.evaluate(SMALL, exploring, average=True).start_value, abs=0.005)


def test_dyna_is_right_on_a_stochastic_problem_and_quicker_in_the_maze():
    lake = tr.train(gym("FrozenLake-v1"), tr.DynaQ(gamma=0.99), steps=500_000, runs=5, seed=0)
    assert np.median(lake.start_value) == approx(0.542026, rel=0.02)

    def steps(planning_steps):
        learner = tr.DynaQ(gamma=0.95, alpha=0.1, explore=tr.EpsilonGreedy(0.1), planning_steps=planning_steps)
        return tr.train(tr.problems.maze(), learner, episodes=20, runs=30, seed=0).steps.mean()

    assert steps(50) < steps(5) < steps(0) / 2


@pytest.mark.parametrize(("kind", "expected"), [(tr.QLearning, 0.12), (tr.DoubleQLearning, 0.07)])
def test_maximisation_bias(kind, expected):
    learner = kind(gamma=1, alpha=0.1, explore=tr.EpsilonGreedy(0.1))
    before = tr.train(tr.problems.maximisation_bias(), learner, episodes=299, runs=10_000, seed=0, curve=False)
    went_left = (before.resume(episodes=1).visits - before.visits)[:, 0, 0]
    assert went_left.mean() == approx(expected, abs=0.015)


@pytest.mark.parametrize("gamma", [np.float32(0.999), 0.9995, 0.9999, 0.99995])
def test_default_steps_suit_a_long_horizon(gamma):
    run = tr.train(tr.problems.cycle([1]), tr.QLearning(gamma=gamma), steps=10_000_000)
    assert run.q[0, 0] == approx(1 / (1 - float(gamma)), rel=0.01)


@pytest.mark.parametrize("name", ["CliffWalking-v1", "FrozenLake-v1", "Taxi-v4"])
def test_double_q_learnings_defaults_learn(name):
    runs = tr.train(gym(name), tr.DoubleQLearning(gamma=0.99), steps=3_000_000, runs=6, seed=0)
    assert runs.optimality_gap.max() < 0.02


def test_default_steps_keep_accumulating_traces_within_what_the_rewards_allow():
    uniform = np.full((500, 6), 1 / 6)
    for kind, options in ((tr.TD, {"policy": uniform}), (tr.Sarsa, {})):
        run = tr.train(gym("Taxi-v4"), kind(gamma=0.99, lam=0.9, traces="accumulating", **options), steps=10**6, seed=0)
        assert np.abs(run.value).max() < 1000


@pytest.mark.parametrize("kind", [tr.QLearning, tr.MonteCarlo])
def test_one_unlucky_outcome_does_not_lock_an_action_out_of_proportional_exploration(kind):
    arms = model((0, 0, 0.3, 1, 1), (0, 0, 0.7, 1, 0), (0, 1, 0.7, 1, 1), (0, 1, 0.3, 1, 0))
    runs = tr.train(arms, kind(gamma=1, initial=1, explore=tr.Proportional()), steps=50_000, runs=100, seed=0)
    assert not runs.optimality_gap.any()


def test_the_error_of_a_prediction_leaves_out_states_that_the_policy_never_reaches():
    best = tr.solve(gym("Taxi-v4"), gamma=0.9).policy
    assert tr.train(gym("Taxi-v4"), tr.TD(gamma=0.9, policy=best), steps=10**6, seed=0).value_error < 1e-6
