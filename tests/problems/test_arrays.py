import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse
from support import mdps

import tabrl as tr

P = np.array([[[0.5, 0.5, 0], [0, 0, 1]], [[0, 1, 0], [0.25, 0, 0.75]], [[1, 0, 0], [0, 0.5, 0.5]]])
R = np.array([[1.0, 0], [2, -1], [0, 3]])
FULL_R = np.repeat(R[:, :, None], 3, axis=2)


def by_action(array):
    return [sparse.csr_matrix(matrix) for matrix in array.swapaxes(0, 1)]


@pytest.mark.parametrize(
    "arrays",
    [
        (P, R),
        (P.tolist(), R.tolist()),
        (np.asfortranarray(P, np.float32), R.astype(int)),
        (P.swapaxes(0, 1), R),
        (P, FULL_R),
        (P.swapaxes(0, 1), FULL_R.swapaxes(0, 1)),
        (by_action(P), R),
        (by_action(P), by_action(FULL_R)),
    ],
)
def test_every_layout_gives_the_same_model(arrays):
    transitions, rewards = tr.MDP.from_arrays(*arrays).to_arrays()
    np.testing.assert_array_equal(transitions, P)
    np.testing.assert_array_equal(rewards, R)


def test_a_reward_by_state_is_paid_on_leaving_it():
    assert tr.MDP.from_arrays(P, [1, 2, 3]).to_arrays()[1].tolist() == [[1, 1], [2, 2], [3, 3]]


def test_a_cube_with_no_layout_is_refused_naming_both_readings():
    with pytest.raises(ValueError, match=r"could be .*'SAS'.* or .*'ASS'"):
        tr.MDP.from_arrays(np.full((2, 2, 2), 0.5), np.zeros(2))


def test_what_is_illegal_or_terminal_is_not_read():
    transitions, rewards = P.copy(), R.copy()
    transitions[0, 1], transitions[2], rewards[0, 1] = 0, np.nan, -np.inf
    mdp = tr.MDP.from_arrays(transitions, rewards, legal=np.isfinite(rewards), terminal=[2])
    assert mdp.legal.tolist() == [[True, False], [True, True], [False, False]]
    assert mdp.start.tolist() == [0.5, 0.5, 0]
    with pytest.raises(ValueError, match=r"state 0, action 1: probabilities sum to 0.*legal="):
        tr.MDP.from_arrays(transitions, R, terminal=[False, False, True])
    with pytest.raises(ValueError, match="could be a mask or a list"):
        tr.MDP.from_arrays(P, R, terminal=[0, 0, 1])


def test_sparse_matrices_are_never_made_dense():
    n = 100_000
    ring = sparse.csr_array((np.ones(n), (np.arange(n), (np.arange(n) + 1) % n)))
    tracemalloc.start()
    value = tr.solve(tr.MDP.from_arrays([ring, sparse.eye_array(n)], [ring, 0.5 * ring]), gamma=0.5).value
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(value, 2)
    assert peak < 1000 * n


@given(mdps())
def test_arrays_have_the_values_of_the_model(mdp):
    transitions, rewards = mdp.to_arrays()
    values = np.zeros(len(rewards))
    for _ in range(60):
        values = (rewards + 0.5 * transitions @ values).max(axis=1)
    np.testing.assert_allclose(values[: mdp.n_states], tr.solve(mdp, gamma=0.5).value, atol=1e-8)


def test_repeated_entries_of_a_sparse_matrix_add_up_once():
    repeated = sparse.csr_matrix(([0.5, 0.5, 1], [1, 1, 0], [0, 2, 3]), shape=(2, 2))
    assert tr.MDP.from_arrays([repeated], [1, 2]).to_arrays()[0][:, 0].tolist() == [[0, 1], [1, 0]]
    assert repeated.nnz == 3
