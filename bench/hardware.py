"""The bounds that this machine sets."""

import numpy as np
from numba import njit

from .harness import duration, note, timed


@njit
def chase(ring, steps):
    at = np.uint64(0)  # numba would test a signed index for a minus sign
    for _ in range(steps):
        at = np.uint64(ring[at])
    return at


@njit
def scattered(ring, steps):
    total = at = 0
    for _ in range(steps):
        at = at * 6364136223846793005 + 1442695040888963407
        total += ring[((at >> 33) & 0x7FFFFFFF) * len(ring) >> 31]
    return total


def bounds(settings):
    note("The memory system")
    steps = settings.sized(3_000_000)
    for name, size in ("L1", 2**15), ("L2", 2**19), ("memory", settings.sized(2**29, 2**20)):
        order = np.random.default_rng(0).permutation(size // 64) * 8  # one entry in each cache line
        ring = np.zeros(size // 8, np.int64)
        ring[order] = np.roll(order, 1)
        for kind, loop in ("a load that waits for the last", chase), ("an independent load", scattered):
            seconds = min(timed(loop, ring, steps)[0] for _ in range(3)) / steps
            note(f"{name}, {kind}", duration(seconds), seconds=seconds)
    speed = ring.nbytes / min(timed(ring.sum)[0] for _ in range(3))
    note("memory, read in order", f"{speed / 1e9:.1f} GB a second", bytes_a_second=speed)


CASES = {"hardware": bounds}
