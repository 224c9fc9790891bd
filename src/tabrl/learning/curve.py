"""Learning curves, read from the bins that the kernels fill."""

from dataclasses import dataclass

import numpy as np

from ..backends.structures import MAX_BINS, Floats, Ints
from ..keeping import Tabular


@dataclass(frozen=True, eq=False)
class Curve(Tabular):
    """`returns` is the mean undiscounted return of the episodes that ended in each bin, or NaN if none did.

    `x` is the last step or episode (`unit`) of each bin, and `episodes` counts those that ended in it.
    With `evaluate_every=`, `optimality_gap` or, for prediction, `value_error` is exact at each of `evaluated_at`.
    For a bandit, `reward` and `optimal` are means over the pulls of a bin, and `regret` is the sum so far.
    """

    x: Ints
    returns: Floats
    episodes: Ints
    unit: str
    evaluated_at: Ints | None = None
    optimality_gap: Floats | None = None
    value_error: Floats | None = None
    reward: Floats | None = None
    optimal: Floats | None = None
    regret: Floats | None = None

    def __repr__(self) -> str:
        return f"Curve({len(self.x):,} bins over {self.x[-1] if len(self.x) else 0:,} {self.unit}s)"


def merge_bins(bins: Floats, shifts: Ints, reached: int) -> tuple[Ints, Floats]:
    """Where each bin ends, and the sums by run and bin. Runs that lag are brought to the common width."""
    shift = (max(reached - 1, 0) // MAX_BINS).bit_length()
    shown = -(-reached >> shift)
    ends = np.minimum(np.arange(1, shown + 1) << shift, reached)
    if (shifts == shift).all():
        return ends, bins[:, :shown]
    merged = np.zeros((len(bins), shown, bins.shape[2]))
    for own in np.unique(shifts):
        part = bins[shifts == own]
        for _ in range(shift - own):
            part = np.pad(part, ((0, 0), (0, part.shape[1] % 2), (0, 0)))
            part = part[:, 0::2] + part[:, 1::2]
        merged[shifts == own, : part.shape[1]] = part[:, :shown]
    return ends, merged


def read_curve(bins: Floats, shifts: Ints, reached: int, unit: str, stacked: bool) -> Curve:
    ends, sums = merge_bins(bins.reshape(len(bins), -1, 2), shifts, reached)
    totals, episodes = np.moveaxis(sums if stacked else sums[0], -1, 0)
    with np.errstate(invalid="ignore"):
        return Curve(ends, totals / episodes, episodes.astype(np.int64), unit)
