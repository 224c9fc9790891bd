import pickle

import numpy as np
import pytest
from support import BACKENDS

import tabrl as tr

GREEDY = tr.EpsilonGreedy(0)


def agent_with(kind, q, backend=None, **options):
    learner = kind(**{"gamma": 0.5, "alpha": 0.5, "explore": GREEDY} | options)
    return tr.Agent(learner, *np.shape(q), table=q, seed=0, backend=backend)


def test_updates_worked_by_hand(backend):
    agent = agent_with(tr.QLearning, [[0, 0], [4, 8]], backend)
    agent.observe(0, 0, 2, 1, False)
    agent.observe(0, 1, 2, 1, True)
    assert agent.q[0].tolist() == [3, 1]
    agent.observe(0, 1, 2, 1, False, truncated=True)
    assert (agent.q[0, 1], agent.steps, agent.episodes) == (3.5, 3, 2)


@pytest.mark.parametrize(("kind", "value"), [(tr.QLearning, 5), (tr.Sarsa, 5), (tr.ExpectedSarsa, 5)])
def test_illegal_actions_are_neither_chosen_nor_bootstrapped_from(kind, value):
    agent = agent_with(kind, [[0, 0, 0], [9, 1, 5]], gamma=1, alpha=1)
    agent.observe(0, 0, 0, 1, False, next_legal=[1, 2])
    assert (agent.q[0, 0], agent.act(1, legal=np.array([0, 1, 1], np.int8)), agent.act(1)) == (value, 2, 0)
    exploring = agent_with(kind, [[9, 1, 5]], explore=tr.EpsilonGreedy(1))
    assert {exploring.act(0, legal={1, 2}) for _ in range(99)} == {1, 2}


def test_sarsa_takes_the_action_that_it_bootstrapped_from():
    agent = agent_with(tr.Sarsa, [[0, 0], [4, 8]], gamma=1, alpha=1, explore=tr.EpsilonGreedy(1))
    for _ in range(30):
        agent.observe(0, 0, 0, 1, False)
        assert agent.q[0, 0] == [4, 8][agent.act(1)]


def test_traces_follow_the_actions_really_taken(backend):
    for second, expected in (0, 0.25 + 0.25), (1, 0.25):  # greedy, and exploring
        agent = agent_with(tr.QLearning, [[0, 0], [1, 0]], backend, lam=1, explore=tr.EpsilonGreedy(1))
        agent.observe(0, 0, 0, 1, False)
        agent.observe(1, second, 2, 0, True)
        assert agent.q[0, 0] == expected


def test_an_episode_that_breaks_off_is_cut_and_not_joined_to_the_next():
    agent = agent_with(tr.MonteCarlo, [[0], [6], [0]], alpha=1)
    agent.observe(0, 0, 1, 1, False)
    agent.observe(2, 0, 100, 0, True)
    assert agent.q.ravel().tolist() == [4, 6, 100]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((2, 0, 1, 0, False), r"state \[2\] is outside the shape \(2,\)"),
        ((0, 0, 1, -1, False), r"state \[-1\] is outside"),
        ((0, 2, 1, 0, False), "action must be at most 1"),
        ((0, 0.5, 1, 0, False), "action must be a whole number"),
        ((0, 0, np.nan, 0, False), "reward must be finite"),
        ((0, 0, "1", 0, False), "reward must be a number"),
        (((0, 1), 0, 1, 0, False), "a state has 1 number"),
        ((0.5, 0, 1, 0, False), "not a whole number"),
    ],
)
def test_a_refused_call_changes_nothing(arguments, message, backend):
    agent = agent_with(tr.QLearning, [[1, 2], [3, 4]], backend)
    with pytest.raises((ValueError, TypeError), match=message):
        agent.observe(*arguments)
    assert (agent.q.tolist(), agent.steps) == ([[1, 2], [3, 4]], 0)


@pytest.mark.parametrize("learner", [tr.Sarsa(gamma=0.9, lam=0.99), tr.MonteCarlo(gamma=0.9), tr.DynaQ(gamma=0.9)])
def test_hashed_and_dense_agents_agree_in_both_backends_and_across_a_pickle(learner):
    def play(agent):
        state = np.zeros(2, int)
        for step in range(900):
            agent = pickle.loads(pickle.dumps(agent)) if step == 450 else agent
            action = agent.act(state)
            after = (state + np.array([action, 1])) % 300
            agent.observe(state, action, action - 0.3, after, step % 200 == 199)
            state = after
        return agent.table

    dense = play(tr.Agent(learner, (300, 300), 3, seed=1))
    for backend in BACKENDS:
        table = play(tr.Agent(learner, state_size=2, n_actions=3, seed=1, backend=backend))
        assert len(table) > 500
        np.testing.assert_array_equal(dense.lookup(table.states), table.values)


def test_divergence_is_raised():
    agent = agent_with(tr.QLearning, [[1e308]], gamma=1, alpha=1)
    with pytest.raises(tr.DivergenceError):
        agent.observe(0, 0, 1e308, 0, False)


def test_prediction_follows_the_policy():
    agent = tr.Agent(tr.TD(gamma=0.5, alpha=1, policy=[1, 0], initial=2), 2, 2)
    agent.observe(0, agent.act(0), 3, 1, False)
    assert (agent.act(0), agent.value.tolist()) == (1, [4, 2])
