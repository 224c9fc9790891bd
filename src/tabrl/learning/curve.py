"""Learning curves, read from the bins that the kernels fill."""

from dataclasses import dataclass

import numpy as np

from ..backends.structures import BIN, MAX_BINS, Floats, Ints, Records


@dataclass(frozen=True, eq=False)
class Curve:
    """`returns` is the mean undiscounted return of the episodes that ended in each bin, or NaN if none did.

    `x` is the last step or episode (`unit`) of each bin, and `episodes` counts those that ended in it.
    With `evaluate_every=`, `optimality_gap` or, for prediction, `value_error` is exact at each of `evaluated_at`.
    """

    x: Ints
    returns: Floats
    episodes: Ints
    unit: str
    evaluated_at: Ints | None = None
    optimality_gap: Floats | None = None
    value_error: Floats | None = None

    def __repr__(self) -> str:
        return f"Curve({len(self.x):,} bins over {self.x[-1] if len(self.x) else 0:,} {self.unit}s)"


def read_curve(bins: Records, shifts: Ints, reached: int, unit: str, stacked: bool) -> Curve:
    """Kernels merge bins only when an episode ends, so each run is first brought to the common width."""
    shift = (max(reached - 1, 0) // MAX_BINS).bit_length()
    shown = -(-reached >> shift)
    merged = np.zeros((len(bins), shown), BIN)
    for own in np.unique(shifts):
        for field in ("total", "count"):
            part = bins[field][shifts == own]
            for _ in range(shift - own):
                part = np.pad(part, ((0, 0), (0, part.shape[1] % 2)))
                part = part[:, 0::2] + part[:, 1::2]
            merged[field][shifts == own, : part.shape[1]] = part[:, :shown]
    merged = merged if stacked else merged[0]
    with np.errstate(invalid="ignore"):
        returns = merged["total"] / merged["count"]
    return Curve(np.minimum(np.arange(1, shown + 1) << shift, reached), returns, merged["count"].copy(), unit)
