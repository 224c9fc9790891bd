import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import integrate, stats

import tabrl as tr
from tabrl import bandits
from tabrl.bandits import Agent


def shares(agent, count=100_000, **options):
    chosen = agent.choose_many(count, **options)
    return [chosen.count(arm) / count for arm in agent.arms]


def test_an_arm_left_alone_has_a_bound_that_grows_with_the_total_count(backend):
    agent = Agent(bandits.UCB(1), ["idle", "busy"], backend=backend)
    agent.update_many(["idle", "busy"], [0, 2])
    while agent.choose() == "busy":
        agent.update("busy", 2)
    first = next(t for t in range(3, 999) if np.sqrt(np.log(t)) > 2 + np.sqrt(np.log(t) / (t - 2)))
    assert agent.pulls.tolist() == [1, first - 2]


@pytest.mark.parametrize(
    "rewards", [([], [1]), ([0, 0, 0], [0.5]), ([1] * 30 + [0] * 20, [1] * 9 + [0] * 4), ([0] * 99, [0] * 60)]
)
def test_thompson_draws_follow_the_beta_distribution(backend, rewards):
    agent = Agent(bandits.Thompson(), 2, seed=0, backend=backend)
    for arm, paid in enumerate(rewards):
        agent.update_many([arm] * len(paid), paid)
    first, second = (stats.beta(1 + sum(paid), 1 + len(paid) - sum(paid)) for paid in rewards)
    expected = integrate.quad(lambda x: first.pdf(x) * second.cdf(x), 0, 1)[0]
    assert shares(agent, 1_000_000)[0] == approx(expected, abs=0.0016)


def test_gaussian_thompson_draws_have_the_standard_error_of_the_mean(backend):
    agent = Agent(bandits.GaussianThompson(2), 2, seed=0, backend=backend)
    agent.update_many([0, 0, 0, 0, 1], [1, 1, 1, 1, 0])
    assert shares(agent)[0] == approx(stats.norm.cdf(1 / np.sqrt(4 / 4 + 4)), abs=0.005)


def ridge(contexts, rewards):
    inverse = np.linalg.inv(np.eye(contexts.shape[1]) + contexts.T @ contexts)
    return inverse @ contexts.T @ rewards, inverse


def test_linear_thompson_has_the_scale_squared_times_the_inverse_gram_matrix(backend):
    contexts, rewards, x = np.array([[1, 2], [3, 1.0], [0, 1]]), np.array([3, 1, 2.0]), np.array([0.5, 2])
    agent = Agent(bandits.LinearThompson(3), 2, seed=0, backend=backend)
    agent.update_many([0] * 3, rewards, contexts)
    weights, inverse = ridge(contexts, rewards)
    expected = stats.norm.cdf(weights @ x / (3 * np.sqrt(x @ inverse @ x + x @ x)))
    assert shares(agent, contexts=np.tile(x, (100_000, 1)))[0] == approx(expected, abs=0.005)


@pytest.mark.parametrize(("arms", "features"), [(1, 1), (3, 2), (6, 5)])
def test_linucb_takes_the_greatest_bound(backend, arms, features):
    rng, agent = np.random.default_rng(0), Agent(bandits.LinUCB(0.7), arms, backend=backend)
    pulled, contexts, rewards = np.arange(30) % arms, rng.normal(size=(30, features)), rng.normal(size=30)
    agent.update_many(pulled, rewards, contexts)
    models = [ridge(contexts[pulled == arm], rewards[pulled == arm]) for arm in range(arms)]
    for x in rng.normal(size=(100, features)):
        assert agent.choose(x) == np.argmax([w @ x + 0.7 * np.sqrt(x @ inverse @ x) for w, inverse in models])


def test_after_a_million_updates_on_badly_scaled_features_the_model_is_a_ridge_solve(backend):
    rng, agent = np.random.default_rng(0), Agent(bandits.LinUCB(), 1, backend=backend)
    contexts = rng.normal([0, 5e4, 1.7e9, 0], [1, 1e4, 1e6, 1e-3], (1_000_000, 4))
    rewards = contexts @ [2, 1e-4, 1e-9, 300] + rng.normal(size=len(contexts))
    agent.update_many(np.zeros(len(rewards), int), rewards, contexts)
    q, r = np.linalg.qr(np.vstack([contexts, np.eye(4)]))
    np.testing.assert_allclose(agent.weights[0], np.linalg.solve(r, q.T @ np.append(rewards, np.zeros(4))), rtol=1e-7)


def test_the_gradient_update(backend):
    agent = Agent(bandits.Gradient(0.5), 2, backend=backend)
    agent.update_many([1, 0], [0, 4])
    decision = agent.decide()
    assert decision.probability == approx([np.e / (1 + np.e), 1 / (1 + np.e)][decision.arm])


LEARNERS = [
    bandits.ActionValue(explore=tr.EpsilonGreedy(0.3)),
    bandits.ActionValue(explore=tr.Boltzmann(0.5)),
    bandits.Gradient(0.5),
    bandits.UCB(),
    bandits.ExploreThenCommit(1),
    bandits.Thompson(),
    bandits.GaussianThompson(),
]


@pytest.mark.parametrize("offered", [None, "dab"])
@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_a_decisions_probability_is_how_often_it_is_made(backend, learner, offered):
    agent = Agent(learner, list("abcd"), seed=0, backend=backend)
    offered = list(offered) if offered and not isinstance(learner, bandits.Gradient) else None
    agent.update_many(list("abcd"), [1, 1, 1, 0])
    often = dict(zip(agent.arms, shares(agent, offered=offered), strict=True))
    assert offered is None or often["c"] == 0
    for decision in (agent.decide(offered=offered, samples=20_000) for _ in range(8)):
        assert decision.probability == approx(often[decision.arm], abs=0.015)


def test_estimating_a_probability_is_on_request_and_changes_no_choice():
    plain, curious = (Agent(bandits.Thompson(), 5, seed=0) for _ in range(2))
    assert plain.decide().probability is None
    curious.decide()
    assert [plain.choose() for _ in range(30)] == [curious.decide(samples=9).arm for _ in range(30)]


@pytest.mark.parametrize("learner", [bandits.UCB(), bandits.Thompson(), bandits.LinUCB()], ids=repr)
def test_rewards_may_come_late_and_out_of_order(learner):
    rng, (prompt, late) = np.random.default_rng(0), (Agent(learner, list("abc"), seed=0) for _ in range(2))
    buffer, decisions = np.zeros(2), []
    for _ in range(40):
        buffer[:] = rng.normal(size=2)
        decisions.append(late.decide(buffer if isinstance(learner, bandits.LinUCB) else None))
    rewards = rng.random(40)
    prompt.update_many(decisions, rewards)
    for index in rng.permutation(40):
        late.update(decisions[index], rewards[index])
    np.testing.assert_allclose(late.estimates, prompt.estimates)
    assert late.weights is None or late.weights == approx(prompt.weights)


@pytest.mark.parametrize("learner", [*LEARNERS, bandits.LinUCB()], ids=repr)
def test_a_new_arm_that_pays_better_takes_over_and_survives_pickling(learner):
    agent, context = Agent(learner, ["old"], seed=0), [1.0] if isinstance(learner, bandits.LinUCB) else None
    for step in range(600):
        if step == 100:
            agent.add_arm(("new", 1))
            agent = pickle.loads(pickle.dumps(agent))
        arm = agent.choose(context)
        agent.update(arm, arm != "old", context)
    assert agent.pulls[1] > 350


def test_threads_lose_no_update(backend):
    agent = Agent(bandits.LinUCB(), 4, backend=backend)

    def work(arm):
        for _ in range(2000):
            assert agent.choose([1.0, 0], offered=[arm]) == arm
            agent.update(arm, arm, [1.0, 0])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert agent.pulls.tolist() == [2000] * 4
    assert agent.weights[:, 0] == approx(np.arange(4) * 2000 / 2001)


@pytest.mark.parametrize(
    ("learner", "call", "message"),
    [
        (bandits.UCB(), lambda agent: agent.update("z", 1), "there is no 'z'"),
        (bandits.UCB(), lambda agent: agent.update("a", np.nan), "reward must be finite"),
        (bandits.UCB(), lambda agent: agent.update("a", "1"), "reward must be a number"),
        (bandits.UCB(), lambda agent: agent.choose([1.0]), "reads no context"),
        (bandits.UCB(), lambda agent: agent.choose(offered=[]), "one or more arms"),
        (bandits.UCB(), lambda agent: agent.choose(offered=["a", "z"]), "there is no 'z'"),
        (bandits.UCB(), lambda agent: agent.choose(offered={"a": True, "b": False}), "not a dict"),
        (bandits.UCB(), lambda agent: agent.update("a", 10**400), "reward must be finite"),
        (bandits.UCB(), lambda agent: agent.update(["a", 0.5, None], 1), r"Decision\(\*row\)"),
        (bandits.UCB(), lambda agent: agent.update_many(["a", "b"], pd.Series({"b": 1, "a": 0})), "another order"),
        (bandits.Gradient(), lambda agent: agent.choose(offered=["a"]), "among all the arms"),
        (bandits.UCB(), lambda agent: agent.add_arm("a"), "there already"),
        (bandits.UCB(), lambda agent: agent.update_many(["a", "z"], [1, 1]), r"arms\[1\]: there is no 'z'"),
        (bandits.UCB(), lambda agent: agent.update_many(["a", "b"], [1, np.inf]), r"rewards\[1\] is inf"),
        (bandits.Thompson(), lambda agent: agent.update("a", 2.5), r"reward is 2.5; use GaussianThompson\(\)"),
        (bandits.Thompson(), lambda agent: agent.update_many(["a"], [-1]), r"use GaussianThompson\(\)"),
        (bandits.LinUCB(), lambda agent: agent.choose(), "needs a context"),
        (bandits.LinUCB(), lambda agent: agent.choose(np.ones(3)), r"context must be shaped \(2,\), not \(3,\)"),
        (bandits.LinUCB(), lambda agent: agent.update("a", 1, np.array([1, np.nan])), r"context\[1\] is nan"),
    ],
)
def test_a_refused_call_changes_nothing(learner, call, message):
    agent = Agent(learner, ["a", "b"], seed=0, features=2 if isinstance(learner, bandits.LinUCB) else None)
    before = pickle.dumps(agent)
    with pytest.raises((ValueError, TypeError), match=message):
        call(agent)
    assert pickle.dumps(agent) == before


def test_an_offer_may_read_the_agent_and_a_set_of_arms_is_sorted():
    agent = Agent(bandits.UCB(), set("dcab"))
    agent.update_many(list("abd"), [9, 9, 9])
    assert agent.arms == list("abcd")
    assert agent.choose(offered=(arm for k, arm in enumerate(agent.arms) if not agent.pulls[k])) == "c"


def test_named_features_must_keep_their_order():
    agent = Agent(bandits.LinUCB(), 1)
    agent.update(0, 1, pd.Series({"age": 1.0, "income": 0.0}))
    with pytest.raises(ValueError, match="earlier ones had"):
        agent.update(0, 1, pd.Series({"income": 0.0, "age": 1.0}))
