"""Means and interquartile means of the scores of runs, with bootstrap intervals."""

from typing import NamedTuple

import numpy as np

from ..backends.structures import Floats

RESAMPLES = 2000


class Estimate(NamedTuple):
    """Of the `runs`, some `diverged`, and `infinite` others have no finite score. All count, as the worst."""

    mean: float
    interval: tuple[float, float]
    iqm: float
    iqm_interval: tuple[float, float]
    runs: int
    diverged: int
    infinite: int


def _centres(samples: Floats) -> Floats:
    """The mean of each row, and that of its middle half."""
    quarter = samples.shape[-1] // 4
    middle = np.sort(samples)[..., quarter : samples.shape[-1] - quarter]
    with np.errstate(invalid="ignore", over="ignore"):
        return np.stack([samples.mean(-1), middle.mean(-1)], -1)


def estimate(scores: Floats, diverged: int) -> Estimate:
    """The intervals are percentile ones at 95%, from a fixed seed. One run gives none."""
    (mean, iqm), count, rng = _centres(scores).tolist(), len(scores), np.random.default_rng(0)
    bounds = [(-np.inf, np.inf)] * 2
    if count > 1:
        rows = min(RESAMPLES, max(2**22 // count, 1))
        drawn = np.concatenate([_centres(rng.choice(scores, (rows, count))) for _ in range(-(-RESAMPLES // rows))])
        bounds = list(zip(*np.quantile(drawn, [0.025, 0.975], axis=0, method="inverted_cdf").tolist(), strict=True))
    return Estimate(
        mean, bounds[0], iqm, bounds[1], count, diverged, max(int((~np.isfinite(scores)).sum()) - diverged, 0)
    )
