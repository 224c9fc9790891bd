"""Which rows of which log something was fitted to.

A mark is an array of bytes: the digest of the log as it was first given, that of the rows in use, and for a part
of a log one bit for each row of the whole.
"""

import hashlib
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..backends.structures import Ints
from ..tables.labels import encode

if TYPE_CHECKING:
    from .log import Log

DIGEST = 16  # bytes


class Origin(NamedTuple):
    digest: bytes
    size: int


def _digest(log: "Log", order: Ints | slice = slice(None)) -> bytes:
    """Of the actions and rewards alone, since one file may be read with other states, or without propensities."""
    digest = hashlib.sha256(encode(log.action)[1][0][order].astype("<i4").tobytes())
    digest.update(log.reward[order].astype("<f8", copy=False).tobytes())
    return digest.digest()[:DIGEST]


def origin_of(log: "Log") -> Origin:
    if log._origin is not None:
        return log._origin
    as_given = np.empty_like(log._rows)
    as_given[log._rows] = np.arange(len(log))
    return Origin(_digest(log, as_given), len(log))


def mark_of(log: "Log") -> NDArray[np.uint8]:
    origin, bits = origin_of(log), b""
    if len(log) < origin.size:
        used = np.zeros(origin.size, bool)
        used[log._rows] = True
        bits = np.packbits(used).tobytes()
    return np.frombuffer(origin.digest + _digest(log) + bits, np.uint8)


def rows_fitted(mark: NDArray[np.uint8] | None, log: "Log") -> int:
    """How many of the log's rows the mark covers."""
    if mark is None:
        return 0
    whole, part, bits = np.split(mark, [DIGEST, 2 * DIGEST])
    origin = origin_of(log)
    if origin.digest == whole.tobytes() and len(bits):
        return int(np.unpackbits(bits)[log._rows].sum())
    same = {origin.digest, _digest(log)} & {whole.tobytes(), part.tobytes()}  # as when written out and read back
    return len(log) if same else 0
