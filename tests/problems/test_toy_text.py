import gymnasium
import numpy as np
import pytest
from support import gym

import tabrl as tr


def test_the_time_limit_and_start_come_along():
    assert gym("FrozenLake-v1").time_limit == 100
    assert gym("CliffWalking-v1").time_limit is None
    assert np.count_nonzero(gym("Taxi-v4").start) == 300
    assert tr.MDP.from_gymnasium(gymnasium.make("Taxi-v4", max_episode_steps=7)).time_limit == 7


@pytest.mark.parametrize(
    "env",
    [
        gymnasium.make("Taxi-v4", fickle_passenger=True),
        gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda reward: -reward),
        gymnasium.wrappers.StickyAction(gymnasium.make("FrozenLake-v1"), 0.5),
        gymnasium.wrappers.FlattenObservation(gymnasium.make("FrozenLake-v1")),
        "Blackjack-v1",
    ],
)
def test_an_environment_that_p_does_not_describe_is_refused(env):
    with pytest.raises(ValueError, match="stepping it live"):
        tr.MDP.from_gymnasium(env)


def test_taxis_action_mask_is_not_legality():
    state, info = gymnasium.make("Taxi-v4").reset(seed=0)
    assert not info["action_mask"][4]
    assert gym("Taxi-v4").legal.all()
    assert gym("Taxi-v4").to_arrays()[1][state, 4] == -10


def test_a_space_that_starts_below_zero_gives_the_labels():
    class Line(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Discrete(3, start=-1)
        initial_state_distrib = (1, 0, 0)

        def __init__(self):
            self.P = {s: {a: [(1.0, a, -a, False)] for a in (-1, 0, 1)} for s in (-1, 0, 1)}

    mdp = tr.MDP.from_gymnasium(Line())
    assert mdp.states.tolist() == mdp.actions.tolist() == [-1, 0, 1]
    assert tr.solve(mdp, gamma=0.5).policy.act(-1) == -1
