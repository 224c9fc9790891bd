"""The long run of a large chain that soon forgets where it began, by plain iteration."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..backends.structures import Floats
from ..problems.means import EPS

LEAST_STATES = 300  # below this, elimination is as quick, and exact
TOLERANCE = 1e-6  # on the sum of the errors


def _settled(
    step: Callable[[Floats], Floats], values: Floats, enough: Callable[[Floats, Floats], Any]
) -> tuple[Floats, Floats] | None:
    """Steps until `enough(old, new)` is at most 1, and returns those. None unless it halves every few steps."""
    excess: list[float] = []
    while len(excess) < 12 or excess[-1] < excess[-6] / 2:
        excess.append(enough(values, fresh := step(values)))
        if excess[-1] <= 1:
            return values, fresh
        values = fresh
    return None


def quick_shares(matrix: Any, start: Floats, terms: int) -> Floats | None:
    """`matrix` has a last column for termination, which leads to `start`. None if the result cannot be certified.

    An imbalance counts for as long as the chain takes to reach its likeliest state. Any function that falls by a
    half with each step on the way there bounds that time, and shows that there is one closed class.
    """
    if len(start) < LEAST_STATES:
        return None
    backwards, rounding = matrix.T, 2 * terms * EPS

    def forward(shares: Floats) -> Floats:
        arrived: Floats = backwards @ shares
        return arrived[:-1] + arrived[-1] * start  # type: ignore[no-any-return]

    def imbalance(old: Floats, new: Floats) -> float:
        return float(np.abs(new - old).sum())

    if (rough := _settled(forward, start, lambda old, new: imbalance(old, new) / (1e-4 * new.max()))) is None:
        return None
    shares = rough[1]
    hub, cost = int(shares.argmax()), np.ones(len(start))
    cost[hub] -= 1 / shares[hub]

    def backward(steps: Floats) -> Floats:
        return cost + matrix @ np.append(steps, start @ steps)  # type: ignore[no-any-return]

    steps = _settled(backward, cost, lambda old, new: (np.abs(new - old).max() + rounding * np.abs(old).max()) / 0.5)
    if steps is None:
        return None
    weight = 4 * np.ptp(steps[0])

    def bound(old: Floats, new: Floats) -> Any:
        return weight * (imbalance(old, new) + rounding) + abs(old.sum() - 1)

    settled = _settled(forward, shares, lambda old, new: bound(old, new) / TOLERANCE)
    return None if settled is None else settled[0]
