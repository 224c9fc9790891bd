import gymnasium
import numpy as np
import pytest
from simulated import optimal_q, walk, walk_model
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeRegressor

import tabrl as tr

TREE = DecisionTreeRegressor(random_state=0)


def test_fitted_q_iteration_worked_by_hand():
    log = tr.Log(
        state=["a", "a", "b", "b"],
        action=[1, 2, 1, 1],
        reward=[-1, -9, -2, -4],
        next_state=["b", "b", "a", "a"],
        terminated=[0, 1, 1, 1],
    )
    fit = tr.fitted_q_iteration(log, TREE, gamma=0.5)
    assert fit.q.tolist() == [[-2.5, -9], [-3, -np.inf]]
    assert (fit.policy.act("a"), fit.policy.act("b"), len(fit.changes)) == (1, 1, 2)


@pytest.mark.parametrize("problem", [walk, walk_model])
def test_trees_find_the_optimum_from_any_problem(problem):
    fit = tr.fitted_q_iteration(tr.collect(problem(), steps=30_000, seed=0), TREE, gamma=0.9)
    found = fit.predict(list(walk_model().states), legal=walk_model().legal)
    np.testing.assert_allclose(found.q, optimal_q().reshape(12, 3), atol=0.15)
    best = tr.solve(walk_model(), gamma=0.9).start_value
    assert tr.evaluate(walk_model(), fit.policy, gamma=0.9).start_value == pytest.approx(best)
    assert tr.simulate(problem(), fit.policy, episodes=8, gamma=0.9, seed=0).mean > best - 2


@pytest.mark.parametrize("target", ["td", "monte_carlo"])
def test_fitted_values_bootstrap_at_a_time_limit(target):
    log = tr.Log(state=[0] * 3, action=[0] * 3, reward=[1] * 3, next_state=[0] * 3)
    assert tr.fitted_value(log, TREE, gamma=0.5, target=target, iterations=40).value == pytest.approx(2, abs=1e-5)
    assert tr.fitted_value(log, TREE, gamma=0.99, target=target).value == pytest.approx(100, abs=0.11)
    mdp = tr.problems.random_walk()
    fit = tr.fitted_value(tr.collect(mdp, steps=20_000, seed=0), TREE, gamma=1, target=target)
    assert fit.value[1:6] == pytest.approx(np.arange(1, 6) / 6, abs=0.03)


def test_a_network_learns_values_online_and_in_batch():
    mdp, one_hot = tr.problems.random_walk(), tr.Features(np.eye(7))
    network = MLPRegressor(hidden_layer_sizes=(16,), learning_rate_init=0.003, random_state=0)
    online = tr.semi_gradient_td(mdp, network, gamma=1, policy="uniform", steps=12_000, features=one_hot, seed=0)
    network = MLPRegressor(hidden_layer_sizes=(16,), solver="lbfgs", max_iter=1000)
    batch = tr.fitted_value(tr.collect(mdp, steps=5000, seed=0), network, gamma=1, target="monte_carlo", iterations=1)
    for fit in online, batch:
        assert fit.value[1:6] == pytest.approx(np.arange(1, 6) / 6, abs=0.08)


def test_online_q_learning():
    linear = SGDRegressor(learning_rate="constant", eta0=0.3, fit_intercept=False, penalty=None, shuffle=False)
    mdp = tr.problems.goal_grid()
    fit = tr.semi_gradient_td(mdp, linear, gamma=0.9, epsilon=0.8, steps=1500, features=tr.Features(np.eye(6)), seed=0)
    assert fit.value == pytest.approx(tr.solve(mdp, gamma=0.9).value, abs=0.5)


def test_extrapolation_that_feeds_on_itself_is_reported():
    log = tr.Log(state=[[1.0]], action=[0], reward=[1], next_state=[[2.0]])
    with pytest.raises(tr.DivergenceError, match="extrapolates"):
        tr.fitted_q_iteration(log, LinearRegression(fit_intercept=False), gamma=0.9)


def test_a_live_log_has_episodes_and_propensities():
    log = tr.collect(gymnasium.make("CartPole-v1"), steps=300, seed=0)
    assert (log.state.shape, set(log.propensity)) == ((300, 4), {0.5})
    assert log.n_episodes == log.terminated[:-1].sum() + 1
