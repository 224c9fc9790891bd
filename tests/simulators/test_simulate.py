import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from simulated import hashed, walk, walk_model
from support import gym, model

import tabrl as tr


def covers(rollouts, value):
    return abs(rollouts.mean - value) < 1.7 * (rollouts.interval[1] - rollouts.mean)


def test_returns_worked_by_hand():
    sure = walk().with_params(slip=0)
    rollouts = tr.simulate(sure, 1, episodes=3, gamma=0.5)
    assert (rollouts.returns.tolist(), rollouts.lengths.tolist(), rollouts.average) == ([-63 / 32] * 3, [6] * 3, -1)
    assert tr.simulate(sure, 0, episodes=2, gamma=1).returns.tolist() == [-40, -40]
    assert tr.simulate(sure, 1, steps=15, gamma=1).lengths.tolist() == [6, 6]
    assert tr.simulate(sure, 1, steps=4, gamma=1).returns.tolist() == [-4]


def test_every_form_of_the_best_policy_gives_the_same_episodes():
    best = tr.solve(walk_model(), gamma=0.9)
    learned = [tr.train(walk(), tr.QLearning(gamma=0.9), steps=10**6, seed=0, table=t).policy for t in (None, hashed())]
    listed = {state: best.policy.act(state) for state in walk_model().states}
    forms = [*learned, best.policy, listed, np.asarray(learned[0]), lambda state, walk: 1 + state[1]]
    first, *others = (tr.simulate(walk(), policy, episodes=5000, gamma=0.9, seed=1) for policy in forms)
    assert covers(first, best.start_value)
    assert all(np.array_equal(first.returns, other.returns) and not other.untried for other in others)


def test_the_fallback_acts_where_nothing_was_tried():
    sure = walk().with_params(slip=0)
    rollouts = tr.simulate(sure, {(0, 0): 1, (0, 1): 1}, episodes=4, gamma=1, fallback=lambda state: 1)
    assert (rollouts.mean, rollouts.untried) == (-6, 5 / 6)
    assert tr.simulate(sure, {(0, 0): 1}, episodes=4, gamma=1).mean == -40


def test_a_model_and_its_live_environment_give_the_exact_value():
    lake = gym("FrozenLake-v1")
    policy = tr.solve(lake, gamma=0.99).policy
    exact = tr.evaluate(lake, policy, horizon=100).start_value
    assert covers(tr.simulate(lake, policy, episodes=20_000, gamma=1, seed=0), exact)
    assert covers(tr.simulate(gymnasium.make("FrozenLake-v1"), policy, episodes=300, gamma=1, seed=0), exact)
    with pytest.raises(ValueError, match="cannot end"):
        tr.simulate(model((0, 0, 1, 0, 1)), [0], episodes=1, gamma=0.9)


@pytest.mark.parametrize("problem", [walk, walk_model, lambda: gym("FrozenLake-v1"), lambda: tr.problems.gambler()])
def test_as_an_environment_it_passes_gymnasiums_checks(problem):
    check_env(problem().to_gymnasium(), skip_render_check=True)


def test_as_an_environment_it_is_the_same_problem():
    for problem in walk(), walk_model():
        env = tr.Live(problem.to_gymnasium(), action_mask=True)
        run = tr.train(env, tr.QLearning(gamma=0.9), steps=6000, seed=0)
        assert np.asarray(run.policy).ravel()[:2].tolist() == [1, 2]
        assert run.value.ravel()[0] == pytest.approx(tr.solve(walk_model(), gamma=0.9).value[0], abs=0.4)
