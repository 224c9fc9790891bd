import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor
from support import DATA, model

import tabrl as tr

CHOICES = tr.Log(state=list("xxyy"), action=[1, 2, 1, 2], reward=[1, 0, 2, 4], propensity=[0.5, 0.5, 0.75, 0.25])
FITS = {
    "replay": lambda log: tr.train(log, tr.QLearning(gamma=0), steps=100_000, seed=0).policy,
    "one of several runs": lambda log: tr.train(log, tr.QLearning(gamma=0), steps=100_000, runs=2, seed=0).policy[1],
    "fitted": lambda log: tr.fitted_q_iteration(log, DecisionTreeRegressor(), gamma=0).policy,
    "solve": lambda log: tr.solve(tr.MDP.from_log(log), gamma=0).policy,
    "train": lambda log: tr.train(tr.MDP.from_log(log), tr.QLearning(gamma=0), steps=100_000, seed=0).policy,
}


def noise(seed=0, rows=5000):
    rng = np.random.default_rng(seed)
    state, action, reward = rng.integers(50, size=rows), rng.integers(10, size=rows), rng.random(rows) < 0.1
    return tr.Log(state=state, action=action, reward=reward, propensity=np.full(rows, 0.1))


def open_bandit(name):
    if not (path := DATA / f"open_bandit_{name}_men.csv.gz").exists():
        pytest.skip(f"{path.name} is not here")
    item, click, propensity = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(2, 4, 5)).T
    return tr.Log(action=item, reward=click, propensity=propensity)


@pytest.mark.parametrize(
    "policy",
    [
        {"x": 1, "y": 2},
        {"x": {1: 1.0}, "y": {1: 0, 2: 1}},
        lambda state: 1 if state == "x" else 2,
        [[1, 0], [0, 1]],
        tr.solve(model(("x", 1, 1, "x", 0), ("y", 2, 1, "x", 0), ("a", 0, 1, "x", 0)), gamma=0).policy,
    ],
)
def test_every_form_of_policy_gives_the_estimate_worked_by_hand(policy):
    estimate = tr.evaluate_off_policy(CHOICES, policy)  # the weights are 2, 0, 0, 4
    assert (estimate.ips, estimate.snips, estimate.logged_value) == pytest.approx((18 / 4, 18 / 6, 7 / 4))
    assert estimate.effective_sample_size == pytest.approx(36 / 20)
    assert estimate.ips_interval[1] - 4.5 == pytest.approx(3.182446 * np.std([2, 0, 0, 16], ddof=1) / 2)


def test_each_reward_is_weighed_by_the_decisions_up_to_it():
    log = tr.Log(action=[0, 0, 0, 1, 0], reward=[1, 2, 3, 4, 5], episode=[0, 0, 1, 1, 2], propensity=[0.5] * 5)
    estimate = tr.evaluate_off_policy(log, {0: 0}, gamma=0.5)  # the weights are 2, 4; 2, 0; 2
    assert estimate.ips == pytest.approx((2 + 4 + 6 + 10) / 3)
    assert estimate.snips == pytest.approx(18 / 6 + 0.5 * 8 / (4 + 0 + 2))
    assert estimate.logged_value == pytest.approx((2 + 5 + 5) / 3)
    with pytest.raises(ValueError, match="give gamma="):
        tr.evaluate_off_policy(log, {0: 0})


def test_intervals_for_episodes_cover_the_true_value_95_times_in_100():
    rng, covered, truth = np.random.default_rng(0), [], 0.7 / (1 - 0.9 * 0.5)
    for _ in range(300):
        episode = np.repeat(np.arange(500), rng.geometric(0.5, 500))
        action = rng.integers(2, size=len(episode))
        log = tr.Log(action=action, reward=action, episode=episode, propensity=np.full(len(action), 0.5))
        estimate = tr.evaluate_off_policy(log, [[0.3, 0.7]], gamma=0.9)
        covered.append([low < truth < high for low, high in (estimate.ips_interval, estimate.snips_interval)])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.035)


def test_the_open_bandit_answers():
    estimate = tr.evaluate_off_policy(open_bandit("bts"), np.full(34, 1 / 34))
    assert (estimate.ips, estimate.snips) == pytest.approx((0.00300863, 0.00318942), abs=5e-9)
    assert estimate.effective_sample_size == pytest.approx(655.7, abs=0.05)
    assert np.ptp(estimate.ips_interval) / 3.92 == pytest.approx(0.0008, abs=5e-5)
    assert tr.evaluate_off_policy(open_bandit("random"), "uniform").ips == pytest.approx(0.0046)


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_policy_is_refused_on_the_rows_that_it_was_fitted_to(fit):
    seen, held_out = noise().split(0.5, seed=0)
    policy = fit(seen)
    low, high = tr.evaluate_off_policy(held_out, policy).ips_interval
    assert low < 0.1 < high < 0.2 < tr.evaluate_off_policy(seen, policy, allow_fitted=True).ips
    copied = tr.Log(state=seen.state, action=seen.action, reward=seen.reward, propensity=seen.propensity)
    for overlapping in seen, copied, noise(), noise().split(0.1, seed=1)[0], seen.split(0.5, seed=0)[1]:
        with pytest.raises(ValueError, match=r"fitted to .* log\.split"):
            tr.evaluate_off_policy(overlapping, policy)
    with pytest.raises(ValueError, match="fitted to 2,500 of these 2,500 rows"):
        tr.evaluate_off_policy(held_out, fit(noise()))
    assert tr.evaluate_off_policy(noise(seed=1), policy).ips < 0.15


def test_a_saved_policy_remembers_the_rows_that_it_was_fitted_to(tmp_path):
    tr.train(noise(), tr.QLearning(gamma=0.5), steps=1000, seed=0).policy.save(tmp_path / "policy")
    with pytest.raises(ValueError, match="fitted to"):
        tr.evaluate_off_policy(noise(), tr.load(tmp_path / "policy"))


def test_a_fitted_regressor_is_judged_on_continuous_contexts():
    rng = np.random.default_rng(0)
    context, action = rng.normal(size=(400, 2)), rng.integers(2, size=400)
    log = tr.Log(state=context, action=action, reward=action == (context[:, 0] > 0), propensity=np.full(400, 0.5))
    seen, held_out = log.split(0.5, seed=0)
    assert tr.evaluate_off_policy(held_out, FITS["fitted"](seen)).snips > 0.95
    assert tr.evaluate_off_policy(log, lambda x: int(x[0] > 0)).snips == pytest.approx(1)


def test_a_split_keeps_episodes_whole_and_follows_its_seed():
    log = tr.Log(action=[0] * 30, reward=np.arange(30), episode=np.arange(30) % 10)
    one, other = log.split(0.3, seed=0)
    assert (one.n_episodes, other.n_episodes, len(one)) == (3, 7, 9)
    assert sorted([*one.reward, *other.reward]) == list(range(30))
    assert (np.diff(one.reward.reshape(3, 3)) == 10).all()
    assert one.reward.tolist() == log.split(0.3, seed=0)[0].reward.tolist() != log.split(0.3, seed=1)[0].reward.tolist()
    with pytest.raises(ValueError, match="leaves one part empty"):
        log.split(0.01)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"x": 1}, "row 2: policy has no action for state 'y'"),
        ({"x": 1, "y": 3}, "action 3, which the log never does"),
        ([0, 1], "could be an action for each state or a probability"),
        ([0.5, 0.6], "sum to 1"),
        ([0.2, 0.3, 0.5], "3 probabilities, but the log has 2 actions"),
    ],
)
def test_a_policy_that_cannot_be_judged_is_refused(policy, message):
    with pytest.raises(ValueError, match=message):
        tr.evaluate_off_policy(CHOICES, policy)


@pytest.mark.parametrize("policy", [lambda _: {"x": 0.5, "z": 0.5}, [0.5, 0, 0.5]])
def test_an_action_that_a_split_left_in_the_other_part_is_refused(policy):
    log = tr.Log(action=[*"xy" * 50, "z"], reward=[1.0] * 101, propensity=[0.495] * 100 + [0.01])
    part = next(part for part in log.split(0.5, seed=0) if "z" not in part.action)
    with pytest.raises(ValueError, match="action 'z', which the log never does"):
        tr.evaluate_off_policy(part, policy)


def test_a_policy_that_departs_from_a_forced_action_is_refused():
    log = tr.Log(state=[*"aabb"], action=[*"xyxx"], reward=[1.0] * 4, propensity=[0.5, 0.5, 1, 1])
    assert tr.evaluate_off_policy(log, {"a": "y", "b": "x"}).ips == 1
    with pytest.raises(ValueError, match="row 2: the logged action had propensity 1"):
        tr.evaluate_off_policy(log, {"a": "y", "b": "y"})


def test_a_fallback_acts_where_the_policy_does_not():
    assert tr.evaluate_off_policy(CHOICES, {"x": 1}, fallback=2).ips == pytest.approx(4.5)


@pytest.mark.parametrize("chance", [0, 1.5, np.nan])
def test_an_impossible_propensity_is_refused_by_row(chance):
    with pytest.raises(ValueError, match="row 1: propensity"):
        tr.Log(action=[0, 0], reward=[0, 0], propensity=[0.5, chance])
