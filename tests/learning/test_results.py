"""What is learned, against exact optima and Sutton and Barto's experiments."""

import numpy as np
import pytest
from pytest import approx
from support import gym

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
