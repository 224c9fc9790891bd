"""Large models of each shape, which between them take every path of the default method."""

import functools

import numpy as np
import pytest
from pytest import approx
from support import BACKENDS, model, random_rows

import tabrl as tr
from tabrl.backends.crew import Crew
from tabrl.backends.structures import Search
from tabrl.planning.process import Process

N = 100_000


@functools.cache
def random_model(ending=0.0):
    rng, rows = np.random.default_rng(0), N * 12
    return tr.MDP.from_transitions(
        state=np.arange(rows) // 12,
        action=np.arange(rows) // 4 % 3,
        next_state=rng.integers(N, size=rows),
        probability=rng.dirichlet(np.ones(4), N * 3).ravel(),
        reward=rng.random(rows) - 1,
        terminated=rng.random(rows) < ending,
    )


def walk(n, ups, reward, ends=False, shuffle=False):
    """One action for each chance of a step up. The two ends reflect, or terminate."""
    state, up = np.repeat(np.arange(n), 2 * len(ups)), np.tile([1, 0], n * len(ups))
    action = np.tile(np.repeat(np.arange(len(ups)), 2), n)
    after, name = state + 2 * up - 1, np.random.default_rng(0).permutation(n) if shuffle else np.arange(n)
    return tr.MDP.from_transitions(
        state=name[state],
        action=action,
        next_state=name[np.clip(after, 0, n - 1)],
        probability=np.where(up, np.take(ups, action), 1 - np.take(ups, action)),
        reward=reward(after, action),
        terminated=ends & ((after < 0) | (after == n)),
    )


def grid(size, **options):
    return tr.problems.grid_world(["." * size] * (size - 1) + ["." * (size - 1) + "G"], **options)


def backup(mdp, values, gamma):
    """By SciPy, apart from the kernels."""
    matrices, rewards = mdp.to_arrays(sparse=True)
    padded = np.append(values, np.zeros(len(rewards) - len(values)))
    return (rewards + gamma * np.stack([matrix @ padded for matrix in matrices], 1)).max(axis=1)[: len(values)]


@pytest.mark.parametrize(
    ("make", "gamma", "method"),
    [
        (random_model, 0.99, "modified_policy_iteration"),
        (lambda: random_model(1e-3), 1, None),
        (lambda: grid(150, slip=0.2), 0.999, "gauss_seidel"),
        (lambda: grid(100, slip=0.2, step_reward=-1), 1, "gauss_seidel"),
        (
            lambda: walk(N, [0.3, 0.6], lambda after, action: -after / N - 0.1 * (action == 0), shuffle=True),
            0.999,
            None,
        ),
        (lambda: walk(20_000, [0.0, 0.7], lambda after, action: after == 20_000), 0.9999, None),
    ],
)
def test_values_satisfy_the_bellman_equation(make, gamma, method):
    mdp = make()
    best = tr.solve(mdp, gamma=gamma, tol=1e-6)
    assert best.method == (method or best.method)
    assert np.abs(backup(mdp, best.value, gamma) - best.value).max() < max(2e-6 * (1 - gamma), 1e-8)
    np.testing.assert_allclose(tr.evaluate(mdp, best.policy, gamma=gamma, tol=1e-6).value, best.value, 0, 4e-6)


def test_the_long_run_of_a_large_random_model():
    mdp = random_model()
    best = tr.solve(mdp, average=True)
    assert np.abs(backup(mdp, best.bias, 1) - best.bias - best.gain).max() < 1e-8
    shares, rewards = tr.stationary_distribution(mdp, best.policy), mdp.to_arrays(sparse=True)[1]
    assert shares @ rewards[np.arange(N), np.asarray(best.policy)] == approx(best.start_value, abs=1e-9)
    assert shares @ best.bias == approx(0, abs=1e-9)
    assert tr.solve(mdp, horizon=60).value - tr.solve(mdp, horizon=59).value == approx(best.gain, abs=1e-6)


def test_gamblers_ruin_on_a_long_line():
    n = 20_000
    best = tr.solve(walk(n, [0.5], lambda after, action: after == n, ends=True), gamma=1, tol=1e-5)
    np.testing.assert_allclose(best.value, np.arange(1, n + 1) / (n + 1), 0, best.error_bound)


def test_a_queue_whose_far_states_are_almost_never_seen():
    mdp = walk(5000, [0.75], lambda after, action: np.clip(after, 0, 4999) - 4999.0)
    assert tr.solve(mdp, average=True).gain == approx(-0.5, abs=1e-8)
    assert tr.stationary_distribution(mdp, np.zeros(5000))[-3:] == approx([2 / 27, 2 / 9, 2 / 3])


def test_a_random_walk_on_a_grid_has_the_mean_time_that_kacs_formula_gives():
    mdp = grid(120, step_reward=-1, goal_reward=0)
    steps = -tr.evaluate(mdp, np.full((mdp.n_states, 4), 0.25), gamma=1).value
    assert steps[-2] == approx(2 * (120**2 - 1), rel=1e-9)


@pytest.mark.parametrize("slip", [0.2, 2 / 3])
def test_a_large_frozen_lake_at_gamma_1_where_policies_can_linger(slip):
    from gymnasium.envs.toy_text.frozen_lake import generate_random_map

    mdp = tr.problems.grid_world(generate_random_map(40, 0.9, seed=0), slip=slip)
    best = tr.solve(mdp, gamma=1)
    assert best.error_bound <= 1e-8
    assert np.abs(backup(mdp, best.value, 1) - best.value).max() < 1e-9
    np.testing.assert_allclose(tr.evaluate(mdp, best.policy, gamma=1).value, best.value, 0, 2e-6)


def test_a_discount_very_near_1_is_certified_by_the_length_of_episodes():
    best = tr.solve(tr.MDP.from_gymnasium("Taxi-v4"), gamma=1 - 1e-12)
    assert best.start_value == approx(7.93, abs=1e-8)
    assert best.error_bound <= 1e-8


@pytest.mark.parametrize("seed", range(4))
def test_the_gain_of_an_absorbing_goal_is_the_chance_of_reaching_it(seed):
    from gymnasium.envs.toy_text.frozen_lake import generate_random_map

    lake = tr.problems.grid_world(generate_random_map(30, 0.9, seed=seed), slip=2 / 3)
    matrices, rewards = lake.to_arrays(sparse=True)
    paid = tr.MDP.from_arrays(matrices, np.arange(len(rewards)) == len(rewards) - 1, start=lake.start)
    assert tr.solve(paid, average=True).start_value == approx(tr.solve(lake, gamma=1).start_value, abs=1e-7)


@pytest.mark.parametrize("objective", [{"gamma": 0.9999}, {"average": True}])
def test_a_long_river_takes_few_rounds(objective):
    river = walk(30_000, [0.0, 0.8], lambda after, action: (after == 30_000) + 0.005 * (after < 0))
    best = tr.solve(river, **objective)
    assert best.iterations < 2000
    assert best.policy.act(20_000) == 1


@pytest.mark.parametrize("ends", [0, 0.1])
def test_the_quick_way_for_well_mixed_chains_agrees_with_the_general_one(ends, monkeypatch):
    mdp = model(*random_rows(1, 400, 3, 6, ends, (-1, 0.3, 2), ragged=False), n_states=400)

    def results():
        best = tr.solve(mdp, average=True)
        return best.gain, best.bias, tr.stationary_distribution(mdp, "uniform")

    with monkeypatch.context() as patch:
        patch.setattr("tabrl.planning.verbs.long_run_shares", None)
        quick = results()
    monkeypatch.setattr("tabrl.planning.mixing.LEAST_STATES", 10**6)
    np.testing.assert_allclose(quick, results(), atol=1e-8)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("reach", [1, 2])
def test_one_exact_round_gives_a_policys_values(backend, reach):
    """v0 = 1 + v1 / 2, v1 = 2 + (v0 + v2) / 4 and v2 = 3 + v1 / 4, with half of state 2's step terminating."""
    mdp = model((0, 0, 1, 1, 1), (1, 0, 0.5, 0, 2), (1, 0, 0.5, 2, 2), (2, 0, 0.5, 1, 3), (2, 0, 0.5, 0, 3, True))
    process = Process.of(mdp, 0.5, tr.backends.choose(backend).kernels, Crew(1))
    search = Search(process.zeros(), process.zeros(), process.no_choice(), 1, 0, np.empty(15), reach, 0)
    assert process.kernels.improve_policies(process.model, search, 1e-12, 0.0, 5)[0] == 1
    assert search.values == approx([37 / 13, 48 / 13, 51 / 13, 0], abs=1e-14)


@pytest.mark.parametrize("gamma", [0.9, 0.999])
@pytest.mark.parametrize(
    "make",
    [
        lambda: grid(11, slip=0.2, step_reward=-1),
        lambda: grid(20, slip=0.2),
        lambda: tr.problems.garnet(128, 3, 2, seed=0),
        lambda: tr.problems.garnet(900, 4, 4, seed=0),
        lambda: walk(3000, [0.3, 0.6], lambda after, action: -after / 100 - 3.0 * (1 - action)),
        lambda: walk(3000, [0.4, 0.5], lambda after, action: action - 2.0, ends=True, shuffle=True),
    ],
)
def test_small_and_narrow_models_reach_one_fixed_point_on_either_backend(make, gamma):
    mdp = make()
    first, last = (tr.solve(mdp, gamma=gamma, tol=1e-6, backend=BACKENDS[k]) for k in (0, -1))
    assert first.method in ("compiled_policy_iteration", "gauss_seidel")
    assert first.value.tobytes() == last.value.tobytes()
    assert np.abs(backup(mdp, first.value, gamma) - first.value).max() <= 2e-6 * (1 - gamma)


def test_a_policy_that_takes_every_action_leaves_the_model_as_it_was():
    mdp = tr.problems.garnet(30, 3, 4, seed=0)
    before = [array.copy() for array in mdp._transitions[:4]]
    for objective in {"gamma": 0.9}, {"average": True}, {"horizon": 3}:
        tr.evaluate(mdp, "uniform", **objective)
    tr.stationary_distribution(mdp, "uniform")
    assert all(map(np.array_equal, before, mdp._transitions[:4]))


def test_a_small_model_stops_at_the_rounding_of_large_values():
    chances, rewards = tr.problems.garnet(128, 2, 30, seed=0).to_arrays()
    solution = tr.solve(tr.MDP.from_arrays(chances, rewards * 1e7, "SAS"), gamma=0.99)
    assert solution.method == "compiled_policy_iteration"
    assert solution.iterations < 10
