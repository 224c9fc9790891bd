"""Small models that each show one thing."""

from collections.abc import Sequence

from .. import checks
from .grids import Outcomes
from .mdp import MDP


def heaven_and_hell() -> MDP:
    """Pay 100 to gain 1 a step for ever, or take 1,000 to lose 1 a step. The discount decides."""
    entry, stay = {"heaven": -100, "hell": 1000}, {"heaven": 1, "hell": -1}

    def outcomes(place: str, action: str) -> Outcomes:
        yield 1, action, (entry if place == "earth" else stay)[action], False

    return MDP.from_function(outcomes, lambda place: entry if place == "earth" else [place], {"earth": 1})


def cycle(rewards: Sequence[float] = (0, 2)) -> MDP:
    """A ring of states that pay `rewards` in turn: the values of a finite horizon never settle."""
    paid = checks.finite("rewards", rewards)
    if paid.ndim != 1 or not paid.size:
        raise ValueError(f"rewards must be a list of numbers, not {rewards!r}")
    return MDP.from_function(lambda state, _: [(1, (state + 1) % len(paid), paid[state], False)], lambda _: [0], {0: 1})


def short_corridor() -> MDP:
    """Sutton and Barto's example 13.1: three steps to the goal at -1 each, with the second one's moves swapped.

    A policy that cannot tell the states apart must choose at random.
    """

    def outcomes(state: int, action: str) -> Outcomes:
        to = max(state + (1 if (action == "right") != (state == 1) else -1), 0)
        yield 1, to, -1, to == 3

    return MDP.from_function(outcomes, lambda _: ["left", "right"], {0: 1})
