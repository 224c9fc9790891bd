"""Bandit problems for `train`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..backends.structures import Floats
from .learners import LARGEST
from .memory import MAX_ARMS
from .training import Problem


def bounded(name: str, values: Any, axes: tuple[str, ...] | None = None) -> Floats:
    """A private copy."""
    array = np.array(checks.finite(name, values), order="C")
    if axes is not None and (array.ndim != len(axes) or not array.size):
        raise ValueError(f"{name} must be shaped ({', '.join(axes)}), not {array.shape}")
    if (wrong := np.abs(array) > LARGEST).any():
        raise ValueError(f"{name}{checks.place(wrong)} is {array[wrong][0]}, beyond the limit of {LARGEST}")
    return array


class Gaussian(Problem):
    """Each pull pays its arm's mean plus normal `noise`.

    With no `means`, each run draws its own, normal around `centre` with variance 1: the 10-armed testbed.
    With `drift`, every mean takes a normal step of that size between pulls.
    """

    def __init__(
        self,
        means: ArrayLike | None = None,
        arms: int | None = None,
        *,
        noise: float = 1.0,
        drift: float = 0.0,
        centre: float = 0.0,
    ) -> None:
        count = checks.integer("arms", 10 if arms is None else arms, 1, MAX_ARMS)
        centre = checks.number("centre", centre, -LARGEST, LARGEST)
        given = np.full(count, centre) if means is None else bounded("means", means, ("arms",))
        if means is not None and (arms not in (None, len(given)) or centre):
            raise ValueError(f"means gives {len(given)} arms and where they lie; leave out arms= and centre=")
        noise, drift = checks.number("noise", noise, 0, LARGEST), checks.number("drift", drift, 0, LARGEST)
        super().__init__(given, float(means is None), noise=noise, drift=drift)


class Bernoulli(Problem):
    """Each pull pays 1 with its arm's chance in `p`, and otherwise 0."""

    def __init__(self, p: ArrayLike) -> None:
        chances = bounded("p", p, ("arms",))
        if (wrong := (chances < 0) | (chances > 1)).any():
            raise ValueError(f"p{checks.place(wrong)} must be between 0 and 1, not {chances[wrong][0]}")
        super().__init__(chances, bernoulli=1)


class Linear(Problem):
    """Each pull pays `weights[arm] @ context` plus normal `noise`.

    Contexts are standard normal, or drawn at random from the rows of `contexts`.
    """

    def __init__(self, weights: ArrayLike, contexts: ArrayLike | None = None, *, noise: float = 1.0) -> None:
        matrix = bounded("weights", weights, ("arms", "features"))
        rows = (
            np.zeros((0, matrix.shape[1])) if contexts is None else bounded("contexts", contexts, ("rows", "features"))
        )
        if rows.shape[1] != matrix.shape[1]:
            raise ValueError(f"contexts has {rows.shape[1]} features, but weights has {matrix.shape[1]}")
        shape = {"features": matrix.shape[1], "rows": len(rows), "noise": checks.number("noise", noise, 0, LARGEST)}
        super().__init__(np.zeros(len(matrix)), weights=matrix.ravel(), linear=1, contexts=rows.ravel(), **shape)


class Table(Problem):
    """Your own data: each row has what every arm would have paid, and may have a context.

    Each pull meets a row drawn at random or, `in_order`, the next one, starting again after the last.
    """

    def __init__(self, rewards: ArrayLike, contexts: ArrayLike | None = None, *, in_order: bool = False) -> None:
        paid = bounded("rewards", rewards, ("rows", "arms"))
        rows = np.zeros((len(paid), 0)) if contexts is None else bounded("contexts", contexts, ("rows", "features"))
        if len(rows) != len(paid):
            raise ValueError(f"contexts has {len(rows)} rows, but rewards has {len(paid)}")
        shape = {"features": rows.shape[1], "rows": len(rows), "in_order": int(checks.flag("in_order", in_order))}
        super().__init__(np.zeros(paid.shape[1]), rewards=paid.ravel(), contexts=rows.ravel(), **shape)
