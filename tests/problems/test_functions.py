import pytest

import tabrl as tr


def test_only_what_can_be_reached_is_explored():
    def outcomes(state, action):
        yield 0.0, "never", 0, False
        yield 1.0, state + action, 1, state + action >= 3

    mdp = tr.MDP.from_function(outcomes, lambda state: [1, 2] if state >= 0 else [], {0: 0.5, -7: 0.5})
    assert mdp.states.tolist() == [-7, 0, 1, 2, 3, 4]
    assert tr.solve(mdp, gamma=1).start_value == 1.5


def test_an_endless_walk_is_refused():
    with pytest.raises(ValueError, match="more than max_states=100 states"):
        tr.MDP.from_function(lambda s, a: [(1, s + 1, 0, False)], lambda s: [0], {0: 1}, max_states=100)


@pytest.mark.parametrize("outcomes", [[(1, 0, 0)], [(1, 0, "x", False)], [(1, 0, False, 2.5)], [], [(1, 0.5, 0, 0)]])
def test_a_malformed_outcome_is_refused_naming_the_pair(outcomes):
    with pytest.raises(ValueError, match="state 0, action 'go'"):
        tr.MDP.from_function(lambda s, a: outcomes, lambda s: ["go"], {0: 1})


def test_pairs_that_share_an_afterstate_must_share_their_outcomes():
    def build(reward):
        def outcomes(stock, order):
            yield 0.5, stock + order, 0, False
            yield 0.5, 0, reward(stock, order), False

        return tr.MDP.from_function(outcomes, lambda stock: range(3 - stock), {0: 1}, lambda s, a: s + a)

    assert build(lambda stock, order: stock + order).n_states == 3
    with pytest.raises(ValueError, match="state 0, action 1 and state 1, action 0 share the afterstate 1"):
        build(lambda stock, order: stock)
