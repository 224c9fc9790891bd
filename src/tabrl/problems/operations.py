"""Running a business: stock, servers and demand."""

import math
from typing import Any

import numpy as np

from .. import checks
from ..backends.structures import Floats
from .grids import Outcomes
from .mdp import MDP


def _poisson(mean: float, cap: int) -> Floats:
    """The distribution of min(a Poisson count, cap)."""
    chances = np.cumprod([math.exp(-mean), *(mean / np.arange(1, cap + 1))])
    chances[-1] = max(1 - chances[:-1].sum(), 0)
    return chances


def _car_lot(requests: float, returns: float) -> tuple[Floats, Floats]:
    """By the cars on a lot in the morning: the distribution in the evening, and the mean number rented."""
    evening, rented = np.zeros((21, 21)), np.zeros(21)
    for cars in range(21):
        for out, chance in enumerate(_poisson(requests, cars)):
            evening[cars, cars - out :] += chance * _poisson(returns, 20 - (cars - out))
            rented[cars] += chance * out
    return evening, rented


def car_rental() -> MDP:
    """Sutton and Barto's example 4.2. States are the cars on two lots of 20; an action moves up to 5 from
    the first to the second, at 2 each. A day pays its mean takings, at 10 a rental.
    """
    (first, rented_first), (second, rented_second) = _car_lot(3, 3), _car_lot(4, 2)
    lots = np.fromiter(np.ndindex(21, 21), object, 441)
    a, b, moved = np.array([(a, b, m) for a, b in lots for m in range(-min(b, 5), min(a, 5) + 1)]).T
    kept_a, kept_b = np.minimum(a - moved, 20), np.minimum(b + moved, 20)
    return MDP.from_transitions(
        state=np.repeat(lots[21 * a + b], 441),
        action=np.repeat(moved, 441),
        next_state=np.tile(lots, len(a)),
        probability=(first[kept_a, :, None] * second[kept_b, None, :]).ravel(),
        reward=np.repeat(10 * (rented_first[kept_a] + rented_second[kept_b]) - 2 * np.abs(moved), 441),
    )


def access_control(servers: int = 10, freed: float = 0.06) -> MDP:
    """Sutton and Barto's example 10.2. States are (free servers, what the next customer pays).

    After the decision each busy server, the one just taken included, comes free with chance `freed`.
    """
    servers, freed = checks.integer("servers", servers, 1, 500), checks.number("freed", freed, 0, 1)
    pays = 1, 2, 4, 8

    def outcomes(state: tuple[int, int], action: str) -> Outcomes:
        free = state[0] - (action == "accept")
        busy = servers - free
        for done in range(busy + 1):
            chance = math.comb(busy, done) * freed**done * (1 - freed) ** (busy - done)
            for pay in pays:
                yield chance / 4, (free + done, pay), state[1] * (action == "accept"), False

    def actions(state: Any) -> list[str]:
        return ["accept", "reject"] if state[0] else ["reject"]

    return MDP.from_function(outcomes, actions, {(servers, pay): 1 / 4 for pay in pays})
