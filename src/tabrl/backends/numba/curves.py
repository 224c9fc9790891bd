"""Learning curves of bounded size. A bin is a few sums side by side."""

from ..structures import MAX_BINS, Floats
from .platform import inline


@inline
def widen_bins(bins: Floats, sums: int, shift: int, position: int) -> int:
    while (position >> shift) >= MAX_BINS:
        for at in range(MAX_BINS):
            for k in range(sums):
                merged = at < MAX_BINS // 2
                bins[at * sums + k] = bins[2 * at * sums + k] + bins[(2 * at + 1) * sums + k] if merged else 0.0
        shift += 1
    return shift
