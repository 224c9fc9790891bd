import numpy as np
import pytest
from simulated import hashed, walk
from support import model, random_rows

import tabrl as tr


@pytest.mark.parametrize("baseline", [False, True])
def test_the_mean_update_is_the_gradient_by_finite_differences(baseline):
    mdp, rng = model(*random_rows(3, 4, 3, 2, 0.4, (-1, 0, 2), ragged=False), n_states=4), np.random.default_rng(0)
    matrix, theta = rng.normal(size=(4, 2)), rng.normal(size=(2, 3)) / 2

    def worth(weights):
        odds = np.exp(matrix @ weights) * mdp.legal
        return tr.evaluate(
            mdp, odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-300), gamma=0.8, tol=1e-11
        ).start_value

    gradient = [(worth(theta + h) - worth(theta - h)) / 2e-4 for h in 1e-4 * np.eye(6).reshape(6, 2, 3)]
    learner = tr.Reinforce(gamma=0.8, alpha=1e-10, baseline=baseline, critic_alpha=0.001 if baseline else None)
    run = tr.train(mdp, learner, features=tr.Features(matrix), table=theta, episodes=2_000_000, seed=0)
    assert np.abs(gradient).max() > 0.03
    np.testing.assert_allclose((run.weights - theta).ravel() / 2e-4, gradient, atol=0.003)


def test_an_actor_critic_step_worked_by_hand(backend):
    agent = tr.Agent(tr.ActorCritic(gamma=0.5, alpha=0.1, critic_alpha=0.25), 2, 2, backend=backend)
    agent.observe(1, 0, 8, 0, True)
    agent.observe(0, 1, 1, 1, False)  # the error is 1 + 0.5 * 2
    assert agent.value.tolist() == [0.5, 2]
    np.testing.assert_allclose(agent.preferences, [[-0.1, 0.1], [0.4, -0.4]])
    assert agent.q is None
    assert np.asarray(agent.policy)[1, 0] == pytest.approx(1 / (1 + np.exp(-0.8)))


@pytest.mark.parametrize("baseline", [False, True])
def test_the_short_corridor_needs_a_random_policy(baseline):
    mdp = tr.problems.short_corridor()
    run = tr.train(
        mdp,
        tr.Reinforce(gamma=1, baseline=baseline),
        features=tr.Aggregation([0] * 4),
        episodes=20_000,
        runs=16,
        seed=0,
    )
    assert np.asarray(run.policy)[:, 0, 1].mean() == pytest.approx(0.585786, abs=0.03)
    assert -12 < np.median(run.start_value) <= -11.656854
    assert run.optimality_gap == pytest.approx(-3 - run.start_value)


@pytest.mark.parametrize("kind", [tr.Reinforce, tr.ActorCritic])
def test_the_defaults_come_near_the_optimum(kind):
    assert tr.train(tr.problems.goal_grid(), kind(gamma=0.9), steps=300_000, seed=0).optimality_gap < 1
    dense, sparse = (
        tr.train(walk(), kind(gamma=0.9), steps=300_000, seed=0, actors=1, table=t) for t in (None, hashed())
    )
    assert dense.policy.scores((5, 0)) == sparse.policy.scores((5, 0))
    assert dense.policy.scores((5, 0))[1] > 0.9


def test_large_rewards_do_not_freeze_the_default_policy():
    run = tr.train(tr.problems.cliff(), tr.Reinforce(gamma=0.99), steps=3_000_000, runs=4, seed=0)
    assert run.optimality_gap.max() < 100  # which standing still would give


def test_an_actor_critic_goes_on_learning_where_no_episode_ends():
    mdp = model((0, 0, 1, 0, 0), (0, 1, 1, 0, 1))
    assert np.asarray(tr.train(mdp, tr.ActorCritic(gamma=0.5), steps=100_000, seed=0).policy)[0, 1] > 0.99


def test_only_a_baseline_bootstraps_at_a_time_limit():
    mdp = model((0, 0, 1, 0, 1), time_limit=10)
    assert tr.train(mdp, tr.Reinforce(gamma=0.9), steps=50_000).value == pytest.approx(10)
    assert tr.train(mdp, tr.Reinforce(gamma=0.9, baseline=False), steps=50).value is None
