"""Learning curves of bounded size."""

from ..structures import MAX_BINS, Records
from .platform import inline


@inline
def add_to_curve(bins: Records, shift: int, position: int, value: float) -> int:
    while (position >> shift) >= MAX_BINS:
        for k in range(MAX_BINS // 2):
            bins[k].total = bins[2 * k].total + bins[2 * k + 1].total
            bins[k].count = bins[2 * k].count + bins[2 * k + 1].count
        for k in range(MAX_BINS // 2, MAX_BINS):
            bins[k].total, bins[k].count = 0.0, 0
        shift += 1
    bins[position >> shift].total += value
    bins[position >> shift].count += 1
    return shift
