import numpy as np
import pandas as pd
import pytest
from support import model

import tabrl as tr

ROWS = [
    ("home", "walk", 1, "shop", -3),
    ("home", "bus", 1, "shop", -2),
    ("home", "taxi", 1, "shop", -9),
    ("shop", "buy", 1, "done", 10),
    ("attic", "walk", 1, "home", -1),
]
TRIP = model(*ROWS, start={"home": 1})


def test_a_learned_policy_speaks_labels_and_its_array_positions():
    policy = tr.train(TRIP, tr.QLearning(gamma=1), steps=500, seed=0).policy
    assert policy.act("home") == "bus"
    assert policy.act("home", legal=["taxi", "walk"]) == "walk"
    assert policy.act("home", legal=[False, False, True, False]) == "taxi"
    assert np.asarray(policy).tolist() == [3, -1, 0, 1]


@pytest.mark.parametrize(
    ("state", "message"), [("attic", "no action was tried"), ("done", "is terminal"), ("moon", "there is no 'moon'")]
)
def test_where_nothing_is_known_act_raises_unless_given_a_fallback(state, message):
    policy = tr.train(TRIP, tr.QLearning(gamma=1), steps=500, seed=0).policy
    with pytest.raises(ValueError, match=message):
        policy.act(state)
    assert policy.act(state, fallback="wait") == "wait"


def test_with_costs_the_policy_names_a_tried_action():
    costs = model(*[(0, action, 1, 0, -1 - action) for action in range(6)])
    runs = tr.train(costs, tr.QLearning(gamma=0.5), steps=2, runs=50, seed=0)
    for run in runs:
        assert run.visits[0, run.policy.act(0)] > 0
        assert run.q.max() == 0 > run.value[0]


def test_every_form_of_a_policy_has_the_same_value():
    other = model(*ROWS, ("annex", "amble", 1, "home", 0))
    forms = [
        {"home": "bus", "shop": "buy", "attic": "walk"},
        {"home": {"bus": 1.0}, "shop": "buy", "attic": "walk"},
        [3, -1, 0, 1],
        np.eye(4)[[3, 0, 0, 1]],
        tr.solve(other, gamma=1).policy,
    ]
    assert [tr.evaluate(TRIP, form, gamma=1).start_value for form in forms] == [8] * 5


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"home": "bus"}, "no action for state 'attic'"),
        ({"home": "buy", "shop": "buy", "attic": "walk"}, "action 'buy' is not legal in state 'home'"),
        ([3, 0, 0.5, 1], "action 0.5 is not legal in state 'home'"),
        ([0, 0], r"shaped \(4,\) or probabilities shaped \(4, 4\)"),
        (np.full((4, 4), 0.25), "in state 'attic', the illegal action 'bus' has probability 0.25"),
        (TRIP.legal, "in state 'home', probabilities sum to 3"),
    ],
)
def test_a_bad_policy_is_refused_naming_the_state(policy, message):
    with pytest.raises(ValueError, match=message):
        tr.evaluate(TRIP, policy, gamma=1)


def test_an_array_that_could_be_steps_or_probabilities_is_refused():
    square = tr.MDP.from_arrays(np.full((2, 2, 2), 0.5), np.eye(2), layout="SAS")
    with pytest.raises(ValueError, match="actions for each step or probabilities"):
        tr.evaluate(square, [[0, 1], [1, 0]], horizon=2)


def test_with_two_actions_ones_and_zeros_could_be_a_mask_or_labels():
    policy = tr.solve(model((0, 0, 1, 1, 0), (0, 1, 1, 1, 5)), gamma=1).policy
    with pytest.raises(ValueError, match="could be a mask or a list"):
        policy.act(0, legal=np.array([1, 0]))
    assert [policy.act(0, legal) for legal in ({0, 1}, [True, False], np.array([1, 0], np.int8))] == [1, 0, 0]


def test_a_pandas_index_is_read_as_labels():
    mdp = model(
        ("a", 0, 1, "end", 1),
        ("a", 1, 1, "end", 2),
        ("b", 0, 1, "end", 4),
        ("b", 1, 1, "end", 8),
        start=pd.Series({"b": 0.75, "a": 0.25}),
    )
    assert tr.evaluate(mdp, pd.Series({"b": 1, "a": 0}), gamma=1).start_value == 6.25
    assert tr.evaluate(mdp, pd.DataFrame({1: [1, 0], 0: [0, 1]}, index=["b", "a"]), gamma=1).start_value == 6.25
