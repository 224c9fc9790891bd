"""Games of chance."""

import collections
import functools
import itertools
from typing import Any

from .. import checks
from .grids import Outcomes
from .mdp import MDP

CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
STICK, HIT = 0, 1


def gambler(heads: float = 0.4, goal: int = 100) -> MDP:
    """Sutton and Barto's example 4.3: stake part of your capital on a coin. Reaching `goal` pays 1."""
    heads, goal = checks.number("heads", heads, 0, 1), checks.integer("goal", goal, 2, 5000)

    def outcomes(capital: int, stake: int) -> Outcomes:
        yield heads, capital + stake, capital + stake == goal, capital + stake == goal
        yield 1 - heads, capital - stake, 0, capital == stake

    def stakes(capital: int) -> range:
        return range(1, min(capital, goal - capital) + 1)

    return MDP.from_function(outcomes, stakes, dict.fromkeys(range(1, goal), 1 / (goal - 1)))


def _with(total: int, soft: int, card: int) -> tuple[int, int]:
    """A hand's total after one more card, and whether an ace in it counts as 11."""
    hard = total - 10 * soft + card
    return (hard + 10, 1) if (soft or card == 1) and hard <= 11 else (hard, 0)


@functools.cache
def _dealer(total: int, soft: int) -> dict[int, float]:
    """The chance of each final total. A bust is 0."""
    if total >= 17:
        return {total * (total <= 21): 1.0}
    finals: dict[int, float] = collections.defaultdict(float)
    for card, chance in CARDS.items():
        for final, later in _dealer(*_with(total, soft, card)).items():
            finals[final] += chance * later
    return finals


def blackjack(sab: bool = True) -> MDP:
    """Gymnasium's rules. States are (total, dealer's card, usable ace); action 0 sticks and 1 hits.

    With `sab`, as in Sutton and Barto, a natural beats any other 21, and is (21, dealer's card, "natural").
    """
    sab = checks.flag("sab", sab)

    def outcomes(state: tuple[int, int, Any], action: int) -> Outcomes:
        total, shown, ace = state
        for card, chance in CARDS.items():
            dealer = _with(*_with(0, 0, shown), card)
            if action == HIT:
                after, soft = _with(total, bool(ace), card)
                yield (chance, None, -1, True) if after > 21 else (chance, (after, shown, soft), 0, False)
            elif ace == "natural":
                yield chance, None, dealer[0] != 21, True
            else:
                for final, later in _dealer(*dealer).items():
                    yield chance * later, None, (total > final) - (total < final), True

    start: dict[Any, float] = collections.defaultdict(float)
    for first, second, shown in itertools.product(CARDS, repeat=3):
        total, soft = _with(*_with(0, 0, first), second)
        start[total, shown, "natural" if sab and total == 21 else soft] += CARDS[first] * CARDS[second] * CARDS[shown]
    return MDP.from_function(outcomes, lambda _: (STICK, HIT), start)
