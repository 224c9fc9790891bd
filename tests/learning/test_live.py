import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from support import BACKENDS, gym

import tabrl as tr


class Echo(gymnasium.Env):
    """Shows the given observations in turn, pays its action, and is cut off at the end."""

    def __init__(self, space, observations):
        self.observation_space, self.action_space, self.shown = space, spaces.Discrete(3, start=-1), observations

    def reset(self, *, seed=None, options=None):
        self.at = 0
        return self.shown[0], {}

    def step(self, action):
        self.at += 1
        return self.shown[self.at], action, False, self.at + 1 == len(self.shown), {}


@pytest.mark.parametrize(
    ("space", "observations", "options", "shape"),
    [
        (spaces.Discrete(3, start=-1), [-1, 1, -1], {}, (3,)),
        (spaces.MultiDiscrete([2, 3], start=[5, 0]), np.array([[5, 2], [6, 0], [5, 2]]), {}, (2, 3)),
        (spaces.Tuple([spaces.Discrete(2), spaces.MultiBinary(2)]), [(1, np.array([0, 1]))] * 2, {}, (2, 2, 2)),
        (spaces.MultiDiscrete([10**6] * 3), np.array([[999_999, 0, 7]] * 2), {}, (1,)),
        (spaces.Box(0, 1, (2,)), np.array([[0.1, 5], [0.6, -3], [0.2, 1]]), {"bins": [2, [0, 0.5]]}, (2, 3)),
    ],
)
def test_spaces_and_labels_and_bootstrapping_at_truncation(space, observations, options, shape):
    live = tr.Live(Echo(space, observations), **options)
    run = tr.train(live, tr.QLearning(gamma=0.5, alpha=1), steps=600, seed=0)
    assert run.q.shape == (*shape, 3)
    assert run.policy.act(observations[0]) == 1
    if not options and len(shape) < 3:
        assert run.table[observations[0]] == pytest.approx([0, 1, 2])
    assert run.policy.scores(observations[0]) == pytest.approx({-1: 0, 0: 1, 1: 2})


def test_blackjack_is_learned_and_the_backends_agree():
    env, learner = gymnasium.make("Blackjack-v1"), tr.MonteCarlo(gamma=1)
    run = tr.train(env, learner, episodes=6000, seed=0)
    assert (run.q.shape, run.episodes) == ((32, 11, 2, 2), 6000)
    assert [run.policy.act((20, 10, 0)), run.policy.act((9, 10, False))] == [0, 1]
    assert run.table[20, 10, False].tolist() == run.q[20, 10, 0].tolist()
    pair = tr.train(env, learner, episodes=50, runs=2, seed=0)
    np.testing.assert_array_equal(pair[1].resume(episodes=50).q, pair.resume(episodes=50).q[1])
    first, *others = (tr.train(env, learner, episodes=200, runs=2, seed=0, backend=name).q for name in BACKENDS)
    assert all(np.array_equal(first, other) for other in others)
    np.testing.assert_array_equal(tr.train(env, learner, episodes=200, seed=0).q, first[0])


def test_the_action_mask_is_used_only_when_asked():
    env = gymnasium.make("Taxi-v4", fickle_passenger=True)
    masked, plain = (
        tr.train(e, tr.Sarsa(gamma=0.9), steps=3000, seed=0, record=True) for e in (tr.Live(env, action_mask=True), env)
    )
    assert (masked.record.reward.min(), plain.record.reward.min()) == (-1, -10)
    assert np.isneginf(masked.q).any()
    assert masked.resume(steps=5).steps == 3005


def test_a_live_policy_is_scored_on_the_model():
    run = tr.train(gymnasium.make("CliffWalking-v1"), tr.QLearning(gamma=1, alpha=1), steps=15_000, seed=0)
    assert tr.evaluate(gym("CliffWalking-v1"), run.policy, gamma=1).start_value == pytest.approx(-13)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gymnasium.make("CartPole-v1"), "bins="),
        (lambda: tr.Live("CartPole-v1", bins=5), "number 1 of an observation runs from -inf to inf"),
        (lambda: gymnasium.make("Pendulum-v1"), "actions must be Discrete"),
        (lambda: tr.Live("Blackjack-v1", action_mask=True), "action_mask"),
        (lambda: Echo(spaces.Discrete(2), [0, 2]), r"state \[2\] is outside"),
        (lambda: tr.Live(Echo(spaces.Box(0, 1), np.array([[0], [np.nan]])), bins=2), "nan"),
    ],
)
def test_what_cannot_be_learned_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        tr.train(make(), tr.QLearning(gamma=0.9), steps=5)
