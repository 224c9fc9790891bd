import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.tree import DecisionTreeRegressor
from support import DATA, gym

import tabrl as tr
from tabrl import bandits

Q = tr.QLearning(gamma=0.5)


def log_of(*rows, **columns):
    """From rows of (state, action, reward, next_state[, terminated])."""
    names = "state", "action", "reward", "next_state", "terminated"
    return tr.Log(
        **{name: list(column) for name, column in zip(names, zip(*rows, strict=True), strict=False)}, **columns
    )


def test_a_model_has_the_logs_frequencies_counts_and_starts():
    rows = ("a", "go", 1, "b", 0), ("b", "go", 4, "end", 1), ("a", "go", 3, "a", 0), ("a", "go", 1, "b", 0)
    mdp = tr.MDP.from_log(log_of(*rows, ("b", "stop", 0, "end", 1), ("b", "go", 4, "end", 1)))
    assert (mdp.counts.tolist(), mdp.start.tolist()) == ([[3, 0], [2, 1], [0, 0]], approx([2 / 3, 1 / 3, 0]))
    # v(a) = 2/3 (1 + 4/2) + 1/3 (3 + v(a)/2)
    assert tr.solve(mdp, gamma=0.5).value == approx([3.6, 4, 0])


def test_episodes_give_the_next_states_even_when_interleaved():
    log = tr.Log(state=[1, 7, 2, 8], action=[0] * 4, reward=[1, 2, 3, 4], episode=["x", "y", "x", "y"])
    assert tr.solve(tr.MDP.from_log(log), gamma=1).value.tolist() == [4, 3, 6, 4]


def test_a_dead_end_is_refused_until_it_has_a_value():
    log, tree = log_of(("a", 0, 1, "b")), DecisionTreeRegressor()
    for call in (
        lambda: tr.MDP.from_log(log),
        lambda: tr.train(log, Q, steps=9),
        lambda: tr.fitted_q_iteration(log, tree, gamma=0.5),
    ):
        with pytest.raises(ValueError, match=r"row 0 reaches state 'b'.*dead_end="):
            call()
    assert tr.solve(tr.MDP.from_log(log, dead_end=6), gamma=0.5).value[0] == approx(4)
    assert tr.fitted_q_iteration(log, tree, gamma=0.5, dead_end=6).value[0] == 4


def test_an_untried_action_is_neither_recommended_nor_bootstrapped_from(tmp_path):
    log = log_of((1, 1, -1, 2, 0), (1, 4, -9, 2, 0), (2, 3, -8, 2, 1), (1, 2, 5, 99, 0))
    assert log.gaps.tolist() == [False, False, False, True]
    tr.train(log, Q, steps=500, seed=0).save(tmp_path / "run")
    for found in (
        tr.load(tmp_path / "run").resume(steps=20_000),
        tr.fitted_q_iteration(log, DecisionTreeRegressor(), gamma=0.5),
    ):
        assert (found.policy.act(1), found.policy.act(2), found.value[:2]) == (1, 3, approx([-5, -8]))
    assert tr.train(log, Q, steps=9).optimality_gap is None


def test_a_bandit_agent_starts_from_a_log():
    log = tr.Log(action=[1, 4, 4], reward=[-5, -1, -2])
    agent = bandits.Agent.from_log(bandits.ActionValue(explore=tr.EpsilonGreedy(0)), log, seed=0)
    assert (agent.arms, agent.estimates.tolist(), agent.choose()) == ([1, 4], [-5, -1.5], 4)


def test_importance_sampling_by_hand():
    """The weights are 2 and 8 along the first episode, and 2 and 0 along the second."""
    log = tr.Log(
        state=[0, 1, 0, 1],
        action=[1, 1, 1, 0],
        reward=[1, 2, 3, 4],
        episode=[0, 0, 1, 1],
        propensity=[0.5, 0.25, 0.5, 0.75],
    )
    found = tr.evaluate_off_policy(log, {0: 1, 1: 1}, gamma=0.5)
    assert (found.ips, found.snips, found.logged_value, found.effective_sample_size) == approx((8, 3, 3.5, 1))
    with pytest.raises(ValueError, match="gamma="):
        tr.evaluate_off_policy(log, {0: 1, 1: 1})


def test_intervals_cover_the_true_value():
    mdp = tr.problems.short_corridor()
    policy, covered = [[0.4, 0.6]] * 4, np.zeros(2)
    truth = tr.evaluate(mdp, policy, gamma=0.7).start_value
    for seed in range(60):
        found = tr.evaluate_off_policy(tr.collect(mdp, steps=6000, seed=seed), policy, gamma=0.7)
        covered += [low < truth < high for low, high in (found.ips_interval, found.snips_interval)]
    assert covered.min() >= 52
    assert found.ips_interval[1] - found.ips < 0.2


def test_a_policy_is_refused_on_the_noise_that_it_was_fitted_to(tmp_path):
    rng = np.random.default_rng(0)
    columns = {
        "state": rng.integers(50, size=4000),
        "action": rng.integers(10, size=4000),
        "reward": rng.random(4000) < 0.1,
    }
    log, again = (tr.Log(**columns, propensity=np.full(4000, 0.1)) for _ in range(2))
    one, other = log.split(0.5, seed=0)
    tr.train(one, Q, steps=10**5, seed=0).policy.save(tmp_path / "policy")
    model, tree = tr.MDP.from_log(one), DecisionTreeRegressor()
    for policy in (
        tr.load(tmp_path / "policy"),
        tr.solve(model, gamma=1).policy,
        tr.fitted_q_iteration(one, tree, gamma=1).policy,
    ):
        for seen in one, again:
            with pytest.raises(ValueError, match=r"2,000 of these.*log\.split"):
                tr.evaluate_off_policy(seen, policy)
        assert tr.evaluate_off_policy(one, policy, allow_fitted=True).snips > 0.25
        assert tr.evaluate_off_policy(other, policy).snips == approx(0.1, abs=0.05)


@pytest.mark.parametrize("chance", [0, 1.5])
def test_an_impossible_propensity_names_its_row(chance):
    with pytest.raises(ValueError, match="row 1: propensity"):
        tr.Log(action=[0, 1], reward=[0, 0], propensity=[0.5, chance])


@pytest.mark.skipif(not DATA.exists(), reason="the public files are not here")
def test_the_open_bandit_answers():
    frame = pd.read_csv(DATA / "open_bandit_bts_men.csv.gz")
    found = tr.evaluate_off_policy(tr.read_log(frame), np.full(34, 1 / 34))
    assert (found.ips, found.snips) == approx((0.00300863, 0.00318942), abs=1e-8)
    assert found.effective_sample_size == approx(655.7, abs=0.05)


@pytest.mark.parametrize(("gamma", "temperature"), [(0.6, 0.05), (0.9, 0.1)])
def test_a_simulated_subjects_discount_is_recovered(gamma, temperature):
    mdp = tr.problems.garnet(20, 3, 2, seed=1)
    odds = np.exp(tr.solve(mdp, gamma=gamma).q / temperature)
    fit = tr.fit_discount(mdp, tr.collect(mdp, odds / odds.sum(axis=1, keepdims=True), steps=20_000, seed=0))
    assert gamma - 0.1 < fit.interval[0] < gamma < fit.interval[1] < gamma + 0.1
    assert fit.temperature == approx(temperature, rel=0.06)


def test_choices_that_cannot_tell_give_a_wide_interval():
    mdp = gym("FrozenLake-v1")
    low, high = tr.fit_discount(mdp, tr.collect(mdp, steps=300, seed=0)).interval
    assert high - low > 0.9
