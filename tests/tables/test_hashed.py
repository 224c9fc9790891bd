import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BACKENDS

import tabrl as tr

NUMBERS = st.sampled_from([0, 1, -1, 127, 128, -129, 2**15, 2**31, 2**32, 2**63 - 1, -(2**63)])


@given(st.lists(st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1, max_size=40), max_size=4), st.sampled_from(BACKENDS))
def test_a_hashed_table_is_a_dictionary(batches, backend):
    table, expected = tr.ValueTable.hashed(2, initial=8, backend=backend), {}
    for states in batches:
        table.update(states, 0, alpha=0.5)
        for state in states:
            expected[state] = expected.get(state, 8) / 2
    assert [(state, table[state]) for state in table] == list(expected.items())
    assert (table.lookup([(5, 5)]).tolist(), len(table)) == ([8], len(expected))


def test_batched_operations_in_float32(backend):
    table = tr.QTable.hashed(2, 3, dtype=np.float32, initial=-1, backend=backend)
    table.update([[7, 7], [7, 7], [0, 1]], [2, 2, 0], [9, 2, 5], alpha=0.5)
    assert table.lookup([[7, 7], [3, 3]]).tolist() == [[-1, -1, 3], [-1, -1, -1]]
    assert table.greedy([[7, 7], [0, 1], [3, 3]], legal=[[1, 1, 1], [1, 1, 1], [0, 1, 0]]).tolist() == [2, 0, 1]
    assert (table.dtype, len(table), table.known.sum()) == (np.float32, 2, 2)
    with pytest.raises(ValueError, match="nan"):
        table.update([[4, 4]], 0, np.nan)
    copy = table.copy()
    copy[4, 4] = 1
    assert (len(table), len(copy)) == (2, 3)


def test_a_dense_table_with_a_shape_takes_vectors():
    table = tr.QTable((2, 3), 2)
    table.update([[1, 2]], [1], [4])
    assert table[np.array([1, 2])].tolist() == table[1, 2].tolist() == [0, 4]
    with pytest.raises(ValueError, match=r"state \[2, 0\], outside"):
        table.lookup([[2, 0]])
