import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import model, random_rows

import tabrl as tr


def test_repeated_rows_add_up_and_keep_their_own_rewards(backend):
    mdp = model((0, 0, 0.25, 1, 4), (0, 0, 0.25, 1, 0), (0, 0, 0.5, 0, 0), time_limit=1)
    transitions, rewards = mdp.to_arrays()
    assert transitions[0, 0].tolist() == [0.5, 0.5]
    assert rewards[0, 0] == 1
    sampled = tr.train(mdp, tr.QLearning(gamma=0), episodes=1000, seed=0, backend=backend).curve.returns
    assert set(sampled) == {0, 4}
    assert sampled.mean() == pytest.approx(1, abs=0.2)


def test_termination_ends_the_return_even_in_a_state_with_actions():
    mdp = model((0, 0, 1, 0, 5, True))
    assert tr.solve(mdp, gamma=0.9).value[0] == 5
    assert tr.train(mdp, tr.QLearning(gamma=0.9), steps=100).q[0, 0] == 5


def test_thirds_in_float32_are_normalised():
    mdp = model(*[(0, 0, np.float32(1 / 3), 0, 1)] * 3)
    assert tr.solve(mdp, gamma=0.999).value[0] == pytest.approx(1000, abs=1e-8)


@pytest.mark.parametrize(
    ("probabilities", "reward", "message"),
    [
        ((0.6, 0.6), 0, "probabilities sum to 1.2, not 1"),
        ((0, 0), 0, "probabilities sum to 0, not 1"),
        ((1.5, -0.5), 0, "a probability is -0.5"),
        ((np.nan, 1), 0, "a probability is nan"),
        ((np.inf, 1), 0, "probabilities sum to inf"),
        ((0.5, 0.5), np.inf, "a reward is inf"),
        ((0.5, 0.5), np.nan, "a reward is nan"),
    ],
)
def test_bad_numbers_are_refused_naming_the_pair(probabilities, reward, message):
    with pytest.raises(ValueError, match=f"state 'b', action 7: {message}"):
        model(*[("b", 7, p, "a", reward) for p in probabilities], ("a", 7, 1, "b", 0))


@pytest.mark.parametrize("successor", [2, -1, "x", 2**70])
def test_a_successor_out_of_range_is_refused_naming_the_row(successor):
    with pytest.raises(ValueError, match="next_state, row 1, is"):
        model((0, 0, 1, 1, 0), (1, 0, 1, successor, 0), n_states=2)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([30, -5, 10**12], [-5, 30, 10**12]),
        ([3, 1, 4], [1, 3, 4]),
        ([2.0, 0.0, 1.0], [0, 1, 2]),
        (["b", "007", "a"], ["007", "a", "b"]),
        ([(1, "x"), (0, "y"), (np.int8(0), "a")], [(0, "a"), (0, "y"), (1, "x")]),
        ([1, "1", (1,)], [1, "1", (1,)]),
    ],
)
def test_labels_are_sorted_and_keep_their_type(labels, expected):
    mdp = model((labels[0], "go", 1, labels[1], 1), (labels[1], "go", 1, labels[2], 2), start={labels[0]: 1})
    assert mdp.states.tolist() == expected
    assert mdp.terminal.tolist() == [label == labels[2] for label in expected]
    assert tr.solve(mdp, gamma=1).start_value == 3


@pytest.mark.parametrize("label", [0.5, None, np.nan])
def test_what_is_no_label_is_refused_naming_the_row(label):
    with pytest.raises(ValueError, match=r"state, row 1: .* is not a label"):
        model((0, 0, 1, 0, 0), (label, 0, 1, 0, 0))


@given(st.integers(0, 1000), st.sampled_from([np.int8, np.uint16, np.int64, np.float32]))
def test_order_and_type_of_the_columns_do_not_matter(seed, dtype):
    rows = random_rows(seed, 90, 4, 3, 0.1, (-1, 2))
    table = np.array(rows)[np.random.default_rng(seed).permutation(len(rows))]
    table.flags.writeable = False
    state, action, probability, next_state, reward, terminated = table.T
    shuffled = tr.MDP.from_transitions(
        state=state.astype(dtype),
        action=action.astype(dtype),
        next_state=next_state.astype(dtype),
        probability=probability,
        reward=reward,
        terminated=terminated,
    )
    for ours, expected in zip(shuffled.to_arrays(), model(*rows).to_arrays(), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-15)


def test_the_callers_arrays_are_neither_changed_nor_kept():
    columns = {
        "state": np.zeros(2, np.int32),
        "action": np.zeros(2, np.int32),
        "next_state": np.zeros(2, np.int32),
        "probability": np.array([0.5, 0.500001]),
        "reward": np.ones(2),
        "terminated": np.array([True, False]),
    }
    before, mdp = repr(columns), tr.MDP.from_transitions(**columns)
    assert repr(columns) == before
    for column in columns.values():
        column[:] = 99
    assert tr.solve(pickle.loads(pickle.dumps(mdp)), gamma=1).value[0] == pytest.approx(2, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": [0.5, 0.6]}, "start: probabilities sum to 1.1"),
        ({"start": [2, -1]}, "state 1 has probability -1"),
        ({"start": 0}, "start must be 2 probabilities"),
        ({"start": {5: 1}}, "start: there is no 5"),
        ({"time_limit": 0}, "time_limit must be at least 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        model((0, 0, 1, 1, 0), **options)


def test_a_model_too_large_is_refused_with_its_size():
    with pytest.raises(MemoryError, match=r"1,000,000,000,000 outcomes needs [\d,.]+ GB"):
        tr.problems.garnet(10**9, 100, 10)


@pytest.mark.parametrize("count", [2, 7, 300])
def test_outcomes_are_sampled_with_their_probabilities(backend, count):
    from scipy.stats import chisquare

    chances = np.random.default_rng(count).dirichlet(np.full(count, 2.0))
    fan = [(0, 0, chance, 1 + k, 0) for k, chance in enumerate(chances)]
    mdp = model(*fan, *[(1 + k, 0, 1, 0, 0) for k in range(count)], start={0: 1})
    visits = tr.train(mdp, tr.QLearning(gamma=0), steps=2_000_000, seed=0, backend=backend).visits[1:, 0]
    assert chisquare(visits, chances * visits.sum()).pvalue > 0.001


def test_action_and_outcome_are_independent_although_they_share_a_draw(backend):
    from scipy.stats import chisquare

    fan = [(0, a, p, 1 + 3 * a + k, 0) for a in range(3) for k, p in enumerate((0.2, 0.3, 0.5))]
    mdp = model(*fan, *[(1 + k, 0, 1, 0, 0) for k in range(9)], start={0: 1})
    learner = tr.QLearning(gamma=0, explore=tr.EpsilonGreedy(0.4))
    visits = tr.train(mdp, learner, steps=2_000_000, seed=0, backend=backend).visits[1:, 0]
    assert chisquare(visits, np.tile([0.2, 0.3, 0.5], 3) / 3 * visits.sum()).pvalue > 0.001


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"state": np.array([[0], [1]])}, "could hold labels or tuples of one"),
        ({"state": {0: 5, 1: 6}}, "not a dict"),
        ({"next_state": ["1", "0"]}, "'0' could be terminal, or be state 0"),
        ({"reward": [1, "x"]}, r"reward\[1\] is 'x', not a number"),
        ({"reward": [1, None]}, r"reward\[1\] is None, not a number"),
    ],
)
def test_a_column_that_could_be_misread_is_refused(columns, message):
    sound = {"state": [0, 1], "action": [0, 0], "next_state": [1, 0], "probability": 1, "reward": 1}
    with pytest.raises((ValueError, TypeError), match=message):
        tr.MDP.from_transitions(**sound | columns)
