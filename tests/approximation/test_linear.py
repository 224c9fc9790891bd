import pickle

import gymnasium
import numpy as np
import pytest
from scipy import sparse
from simulated import walk
from support import BACKENDS, gym, model

import tabrl as tr

TILES = tr.TileCoding([-1.2, -0.07], [0.5, 0.07])
BAIRD = tr.Features(np.c_[np.diag([2, 2, 2, 2, 2, 2, 1]), [1, 1, 1, 1, 1, 1, 2]])
BAIRD_START = [1, 1, 1, 1, 1, 1, 10, 1]
LEARNERS = [
    tr.QLearning(gamma=0.9, initial=2),
    tr.Sarsa(gamma=0.9, alpha=0.2, lam=0.8),
    tr.QLearning(gamma=0.9, lam=0.8, traces="accumulating"),
    tr.ExpectedSarsa(gamma=0.9, explore=tr.Boltzmann(1)),
    tr.MonteCarlo(gamma=0.9),
    tr.TD(gamma=0.9, lam=0.5, policy="uniform"),
    tr.Reinforce(gamma=0.9, alpha=0.1),
    tr.ActorCritic(gamma=0.9),
]


def learned(run):
    return run.value if run.q is run.preferences else run.q if run.preferences is None else run.preferences


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_one_feature_for_each_state_is_the_table_bit_for_bit(learner, backend):
    table = tr.train(walk(), learner, steps=4000, seed=0)
    linear = tr.train(walk(), learner, steps=4000, seed=0, features=tr.Aggregation(range(12)), backend=backend)
    np.testing.assert_array_equal(learned(linear), learned(table))


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_so_it_is_on_a_model_with_illegal_actions(learner, backend):
    mdp = tr.problems.gambler(goal=9)
    if isinstance(learner, tr.TD):
        learner = tr.TD(gamma=0.9, lam=0.5, policy=mdp.legal / np.maximum(mdp.legal.sum(axis=1, keepdims=True), 1))
    table = tr.train(mdp, learner, steps=4000, seed=0, runs=2, backend=backend)
    for matrix in np.eye(mdp.n_states), sparse.eye_array(mdp.n_states):
        linear = tr.train(mdp, learner, steps=4000, seed=0, runs=2, features=tr.Features(matrix), backend=backend)
        np.testing.assert_array_equal(learned(linear), learned(table))


def fourier(state, out):
    x, v = (state[0] + 1.2) / 1.7, (state[1] + 0.07) / 0.14
    for k in range(16):
        out[k] = np.cos(np.pi * (k // 4 * x + k % 4 * v))


FOURIER = tr.Features(fourier, size=16)


@pytest.mark.parametrize("features", [TILES, tr.TileCoding([-1.2, -0.07], [0.5, 0.07], 5, [30, 40], size=999), FOURIER])
@pytest.mark.parametrize("learner", [tr.Sarsa(gamma=1, lam=0.9), tr.MonteCarlo(gamma=0.99), tr.Reinforce(gamma=0.9)])
def test_computed_features_give_one_answer(features, learner):
    car = tr.problems.mountain_car(time_limit=300)
    whole = tr.train(car, learner, features=features, steps=2000, runs=2, seed=1)
    assert whole.weights.any()
    for backend in BACKENDS:
        part = tr.train(car, learner, features=features, steps=77, runs=2, seed=1, backend=backend)
        np.testing.assert_array_equal(part.resume(steps=1923, backend=backend).weights, whole.weights)


def test_an_update_worked_by_hand(backend):
    """v = (1, 2) . w = 5 and v' = (3, 0) . w = 3, so the error is 1 + 0.5 * 3 - 5."""
    mdp = model((0, 0, 1, 1, 1), (1, 0, 1, 0, 4, True), start={0: 1})
    options = {"features": tr.Features([[1, 2], [3, 0]]), "table": [1, 2], "backend": backend}
    assert tr.train(mdp, tr.TD(gamma=0.5, alpha=0.1, policy=[0, 0]), steps=1, **options).weights.tolist() == [0.75, 1.5]
    # The second error is 4 - 2.25, and the trace is 0.5 * (1, 2) + (3, 0).
    traced = tr.train(mdp, tr.TD(gamma=0.5, alpha=0.1, lam=1, policy=[0, 0]), steps=2, **options)
    assert traced.weights == pytest.approx([0.75 + 0.175 * 3.5, 1.5 + 0.175])


def test_alpha_is_shared_among_the_tiles_and_an_agent_takes_features(backend):
    agent = tr.Agent(tr.Sarsa(gamma=1, alpha=0.5, initial=2), n_actions=2, features=TILES, backend=backend)
    agent.observe([0, 0], 1, 10, [0, 0], True)
    near = agent.predict([[0, 0], [0.1, 0], [-1, 0]], legal=[True, True])
    assert (near.q[0].tolist(), near.q[2].tolist(), near.action.tolist()) == ([2, 6], [2, 2], [1, 1, 0])
    assert 2 < near.value[1] < 6
    with pytest.raises(ValueError, match="nan"):
        agent.act([np.nan, 0])


def test_edges_of_a_tiling():
    tiles = tr.TileCoding([0], [1], tilings=4, tiles=5)
    low, below, inside, high, above = tiles.transform([0, -9, 1 - 1e-9, 1, 1e300]).toarray()
    assert (low.tolist(), high.tolist(), high.tolist()) == (below.tolist(), above.tolist(), inside.tolist())
    assert (low.sum(), low @ high) == (4, 0)
    with pytest.raises(ValueError, match="nan"):
        tiles.transform([np.nan])


def test_hashed_tiles_in_many_dimensions_still_generalise():
    tiles, rng = tr.TileCoding([0] * 20, [1] * 20), np.random.default_rng(0)
    points = rng.random((200, 20))
    same, near, far = (
        tiles.transform(points).multiply(tiles.transform(p)).sum() / 1600
        for p in (points, points + 0.001, points[::-1])
    )
    assert (tiles.size, same, far) == (2**20, 1, 0)
    assert near > 0.7


def test_the_thousand_state_walk():
    mdp = tr.problems.random_walk(1000, -1, reach=100)
    policy, groups = np.zeros(mdp.n_states), tr.Aggregation(np.clip((mdp.states - 1) // 100, 0, 9))

    def error(fit):
        return tr.value_error(mdp, policy, fit.value, gamma=1) ** 0.5

    assert error(tr.best_weights(mdp, policy, groups, gamma=1)) == pytest.approx(0.054377, abs=1e-6)
    assert error(tr.td_fixed_point(mdp, policy, groups, gamma=1)) == pytest.approx(0.116735, abs=1e-6)
    for kind, root in (tr.MonteCarlo, 0.054377), (tr.TD, 0.116735):
        assert error(
            tr.train(mdp, kind(gamma=1, policy=policy), features=groups, steps=10**7, seed=0)
        ) == pytest.approx(root, abs=0.004)
    log = tr.collect(mdp, policy, steps=1_000_000, seed=0)
    assert error(tr.lstd(log, groups, gamma=1)) == pytest.approx(0.116735, abs=0.01)
    assert error(tr.lstd(log, groups, gamma=1, lam=1)) == pytest.approx(0.054377, abs=0.01)


def test_value_error_by_hand():
    mdp = tr.problems.cycle([0, 3])  # worth 2 and 4 at gamma 0.5
    assert tr.value_error(mdp, [0, 0], [3, 1], gamma=0.5) == pytest.approx(5)
    assert tr.value_error(mdp, [0, 0], [[3, 1], [2, 4]], gamma=0.5, weights=[3, 1]) == pytest.approx([3, 0])


def test_bairds_example(backend):
    mdp, policy = tr.problems.baird(), [0] * 7
    path = tr.td_sweeps(mdp, policy, BAIRD, BAIRD_START, gamma=0.99, alpha=0.01, sweeps=1000, weights=[1] * 7)
    assert path[-1, 7] == pytest.approx(335.001, abs=1e-3)
    learner = tr.TD(gamma=0.99, alpha=0.01, policy=policy)
    with pytest.raises(tr.DivergenceError, match=r"off-policy.*Use Sarsa or MonteCarlo") as caught:
        tr.train(mdp, learner, features=BAIRD, table=BAIRD_START, steps=10**7, seed=0, backend=backend)
    assert caught.value.run.steps < 10_000


def test_the_mountain_car_is_gymnasiums():
    log, env = (
        tr.collect(tr.problems.mountain_car(), lambda state: 2 * (state[1] >= 0), steps=600, seed=0),
        gymnasium.make("MountainCar-v0").unwrapped,
    )
    assert log.terminated.sum() >= 3
    assert (log.next_state[:, 0] == -1.2).any()
    for state, action, after, ended in zip(log.state, log.action, log.next_state, log.terminated, strict=True):
        env.state = tuple(state)
        assert (*env.step(action)[1:3], list(env.state)) == (-1, ended, after.tolist())


def test_the_defaults_learn_the_mountain_car_well_enough_for_gymnasium():
    run = tr.train(
        tr.problems.mountain_car(), tr.Sarsa(gamma=1, lam=0.9), features=TILES, steps=300_000, runs=4, seed=0
    )
    assert np.nanmean(run.curve.returns[:, -100:], axis=1).min() > -120
    assert (
        min(
            tr.simulate(run.problem.with_time_limit(999), policy, episodes=200, gamma=1, seed=0).mean
            for policy in run.policy
        )
        > -120
    )
    policy = pickle.loads(pickle.dumps(run.policy[0]))
    assert tr.simulate(gymnasium.make("MountainCar-v0"), policy, episodes=20, gamma=1, seed=0).mean > -120
    states = np.random.default_rng(0).uniform([-1.2, -0.07], [0.5, 0.07], (50, 2))
    assert run.predict(states).action[0].tolist() == policy.act_batch(states).tolist() == list(map(policy.act, states))


def test_a_live_box_is_learned_with_tiles():
    run = tr.train(gymnasium.make("MountainCar-v0"), tr.Sarsa(gamma=1, lam=0.9), features=TILES, steps=40_000, seed=0)
    assert np.nanmean(run.curve.returns[-200:]) > -170


def test_a_linear_policy_takes_only_legal_actions():
    features = tr.Features(lambda state: (1.0, state[0] / 6), size=2)
    run = tr.train(walk(), tr.Sarsa(gamma=0.9), features=features, steps=20_000, seed=0)
    assert run.policy.act([3, 1]) == 2 != run.policy.act([3, 0])
    assert run.predict([[3, 0]]).q[0, 2] == -np.inf
    assert tr.simulate(walk(), run.policy, episodes=50, gamma=1).untried == 0


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda state: state[:1] * 1, "gave 1 features"), (lambda state: state / state[1], r"feature \[0\] is -inf")],
)
def test_a_faulty_feature_function_names_the_state(function, message):
    with pytest.raises(tr.SimulatorError, match=r"the features of state \[-0\.\d+, 0.0\]: .*" + message):
        tr.train(tr.problems.mountain_car(), tr.Sarsa(gamma=1), features=tr.Features(function, size=2), steps=9)


@pytest.mark.parametrize(
    ("learner", "features", "message"),
    [
        (tr.DoubleQLearning(gamma=0.9), np.eye(16), "two tables"),
        (tr.DynaQ(gamma=0.9), np.eye(16), "Dyna-Q"),
        (tr.QLearning(gamma=0.9), np.eye(15), "lists 15 states, but the problem has 16"),
        (tr.Sarsa(gamma=0.9, lam=0.5, traces="replacing"), np.eye(16) / 2, "0 or 1"),
        (tr.Sarsa(gamma=0.9, initial=1), np.tri(16), "initial="),
    ],
)
def test_what_does_not_go_with_features_is_refused(learner, features, message):
    with pytest.raises(ValueError, match=message):
        tr.train(gym("FrozenLake-v1"), learner, features=tr.Features(features), steps=1)


def test_predictions_on_a_model_are_legal():
    run = tr.train(
        tr.problems.gambler(), tr.QLearning(gamma=1), features=tr.TileCoding([0], [100]), steps=10**5, seed=0
    )
    found = run.predict([1, 100, 50.5])
    assert (found.action[:2].tolist(), found.value[1], np.isfinite(found.q[2]).all()) == ([1, -1], 0, True)


def test_monte_carlo_diverging_in_its_last_episode_is_caught():
    features = tr.Features(np.c_[np.ones(21), np.arange(21)])
    with pytest.raises(tr.DivergenceError, match="alpha is too large"):
        tr.train(
            tr.problems.random_walk(19),
            tr.MonteCarlo(gamma=1, policy="uniform", alpha=0.1),
            features=features,
            table=[1, 1],
            episodes=1,
            seed=0,
        )


def test_least_squares_takes_features_of_any_scale():
    mdp = tr.problems.random_walk(99)
    for solver in tr.best_weights, tr.td_fixed_point:
        fit = solver(mdp, "uniform", tr.Features(np.vander(mdp.states * 100.0, 4)), gamma=1)
        assert fit.value[1:-1] == pytest.approx(np.arange(1, 100) / 100, abs=1e-6)


def test_a_log_from_a_box_takes_listed_features():
    fit = tr.lstd(
        tr.collect(walk().with_params(slip=0), 1, steps=600, seed=0), tr.Aggregation(np.arange(12) // 2), gamma=1
    )
    assert fit.weights == pytest.approx([-6, -5, -4, -3, -2, -1])
