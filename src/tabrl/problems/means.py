"""What planning needs of a model beyond its outcomes, worked out once when it is built."""

from typing import Any, NamedTuple

import numpy as np

from ..backends.crew import blocks
from ..backends.structures import Floats, Ints, Positions, Segments, Transitions
from ..tables.pairs import segments

EPS = float(np.finfo(float).eps)
WIDE = 16  # outcomes for each pair, from which looking for shared rows pays


class Shared(NamedTuple):
    """The distinct distributions of the next state, and which one each pair has.

    In inventories and queues many pairs lead to one position before chance acts, and one sum serves them all.
    """

    matrix: Any
    row: Positions


class Means(NamedTuple):
    outcomes: Segments
    terms: int  # the most outcomes that a pair has
    reward: Floats
    reward_error: float  # what rounding can add where a pair's rewards cancel
    shared: Shared | None


def zero_cancelled(sums: Floats, parts: Floats, starts: Ints, terms: Ints) -> float:
    """Sets to 0 the sums whose parts cancel to within rounding, or a fair bet would gain without bound.

    Returns the most that cancelling, and this, can have moved a sum.
    """
    noise = terms * EPS * (np.add.reduceat(np.abs(parts), starts) - np.abs(sums))
    sums[np.abs(sums) <= noise] = 0
    return 2 * float(noise.max())


def means_of(exact: Transitions) -> Means:
    first, successor, probability, reward, _ = exact
    count = len(first) - 1
    mean, error, terms = np.empty(count), 0.0, 1
    for begin, end in blocks(count, 2**18 * count // len(successor)):
        rows, starts = slice(first[begin], first[end]), first[begin:end] - first[begin]
        parts, counts = probability[rows] * reward[rows], np.diff(first[begin : end + 1])
        mean[begin:end] = np.add.reduceat(parts, starts)
        terms = max(terms, int(counts.max()))
        if parts.min() < 0 < parts.max():
            error = max(error, zero_cancelled(mean[begin:end], parts, starts, counts))
    wide = len(successor) >= max(WIDE * count, 2**14)
    return Means(segments(first), terms, mean, error, _shared_rows(exact, terms) if wide else None)


def _shared_rows(exact: Transitions, terms: int) -> Shared | None:
    first, successor, probability, _, end = exact
    keys = np.random.default_rng(0).integers(2**64, size=end + 1, dtype=np.uint64)[successor]
    keys ^= probability.view(np.uint64)
    keys *= np.uint64(0x9E3779B97F4A7C15)
    keys ^= keys >> np.uint64(32)
    _, examples, row = np.unique(np.add.reduceat(keys, first[:-1]), return_index=True, return_inverse=True)
    if 2 * len(examples) > len(row):
        return None
    from scipy.sparse import csr_array

    every = csr_array((probability, successor, first), (len(row), end + 1), copy=True)
    every.sum_duplicates()
    distinct = every[examples]
    if abs(distinct[row] - every).sum(axis=1).max() > terms * EPS / 2:  # two rows had one key
        return None
    dense = 4 * distinct.nnz > len(examples) * (end + 1)
    return Shared(distinct.toarray() if dense else distinct, row.astype(np.int32))
