import numpy as np
import pytest

import tabrl as tr


def test_repeated_cells_get_each_update_in_order(backend):
    table = tr.QTable(2, 3, backend=backend)
    table.update([0, 0, 1], [2, 2, 0], [8, 2, 4], alpha=0.5)
    assert table.values.tolist() == [[0, 0, 3], [2, 0, 0]]
    assert table.lookup([1, 0], [0, 2]).tolist() == [2, 3]
    assert table.lookup([1]).tolist() == [[2, 0, 0]]
    values = tr.ValueTable(3, initial=1, backend=backend)
    values.update([2, 2], 5, alpha=[0.5, 0.25])
    assert values.lookup([0, 2]).tolist() == [1, 3.5]


def test_equal_values_are_chosen_equally_often_among_the_legal(backend):
    table = tr.QTable(1, 5, seed=0, backend=backend)
    chosen = table.greedy(np.zeros(30_000, int), legal=[True, False, True, True, False])
    np.testing.assert_allclose(np.bincount(chosen, minlength=5) / 30_000, [1 / 3, 0, 1 / 3, 1 / 3, 0], atol=0.012)


def test_greedy_skips_illegal_actions(backend):
    table = tr.QTable.from_array([[9, 1, 5], [-np.inf, -np.inf, -np.inf]], backend=backend)
    assert table.greedy([0, 0, 1], legal=[[0, 1, 1], [1, 1, 1], [1, 1, 1]]).tolist() == [2, 0, -1]
    assert table.greedy(0) == 0


def test_values_is_a_view_and_awkward_arrays_lose_no_update(backend):
    source = np.asfortranarray(np.arange(6, dtype=np.float32).reshape(3, 2))
    table = tr.QTable.from_array(source, backend=backend)
    view, states = table.values, np.arange(6, dtype=np.uint8)[:3:2]
    states.flags.writeable = False
    table.update(states, 1, np.array([10, 0, 20])[::2])
    assert view.tolist() == [[0, 10], [2, 3], [4, 20]]
    assert source[0, 1] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 2], [0, 0], 1), r"states, row 1, is 2, not a position from 0 to 1"),
        (([0], [-1], 1), r"actions, row 0, is -1"),
        (([0.5], [0], 1), r"is 0.5"),
        (([0, 1], [0, 0], [1, np.nan]), r"targets\[1\] is nan"),
        (([0, 1], [0, 0], [1, 2, 3]), r"shapes do not match"),
        (([0], [0], 1, 1.5), r"alpha must be between 0 and 1"),
        (([0, 0, 1], [0, 0, 1], 7), r"update 2 would take cell \[1, 1\] from -inf"),
    ],
)
def test_a_bad_update_changes_nothing(backend, arguments, message):
    table = tr.QTable.from_array([[1, 2], [3, -np.inf]], backend=backend)
    with pytest.raises(ValueError, match=message):
        table.update(*arguments)
    assert table.values.tolist() == [[1, 2], [3, -np.inf]]


def test_nan_written_through_the_view_is_reported(backend):
    table = tr.QTable(2, 2, backend=backend)
    table.values[1, 0] = np.nan
    with pytest.raises(ValueError, match="state 1 holds NaN"):
        table.greedy([0, 1])


def test_a_table_too_large_is_refused_with_its_size():
    with pytest.raises(MemoryError, match=r"needs 90,000\.0 GB"):
        tr.QTable(10**12, 10)


def test_a_column_of_targets_is_not_paired_with_every_state():
    with pytest.raises(ValueError, match=r"states \(2,\), targets \(2, 1\)"):
        tr.QTable(2, 2).update([0, 1], [0, 1], [[1.0], [2.0]])


def test_a_cell_is_known_once_set_even_to_the_initial_value_and_however_it_is_written():
    table = tr.QTable(1, 4)
    table[0, 0] = 0
    table.update(0, 1, 0)
    table.values[0, 2] = 7
    assert table.known.tolist() == [[True, True, True, False]]
    copy = tr.train(tr.problems.cliff(), tr.QLearning(gamma=1), steps=0).table.copy()
    copy.values[3] = -1
    assert copy.known[3].all()
    assert not copy.known[4].any()
