"""Small models that each show one thing."""

from collections.abc import Sequence

import numpy as np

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


def random_walk(n_states: int = 5, left_reward: float = 0.0, reach: int = 1) -> MDP:
    """Sutton and Barto's example 6.2: from the middle of states 1 to `n_states`, step left or right at random.

    Leaving on the right pays 1, and on the left `left_reward`. The one action is 0. A step is of any
    length up to `reach`: example 9.1 is `random_walk(1000, -1, reach=100)`.
    """
    reach = checks.integer("reach", reach, 1, 10**4)
    last, left_reward = checks.integer("n_states", n_states, 1, 10**6) + 1, checks.number("left_reward", left_reward)

    def outcomes(state: int, _: int) -> Outcomes:
        for jump in (*range(-reach, 0), *range(1, reach + 1)):
            to = min(max(state + jump, 0), last)
            yield 0.5 / reach, to, left_reward if to == 0 else to == last, to in (0, last)

    return MDP.from_function(outcomes, lambda _: [0], {last // 2: 1})


def maximisation_bias(actions: int = 10) -> MDP:
    """Sutton and Barto's example 6.7. From "A", action 1 (right) ends at once and 0 (left) leads to "B".

    There every action pays a normal reward of mean -0.1 and variance 1, in 200 equally likely levels.
    """
    from statistics import NormalDist

    actions = checks.integer("actions", actions, 1, 1000)
    levels = np.array([NormalDist().inv_cdf((level + 0.5) / 200) for level in range(200)])

    def outcomes(state: str, action: int) -> Outcomes:
        if state == "A":
            yield (1, "end", 0, True) if action else (1, "B", 0, False)
        else:
            yield from ((1 / 200, "end", reward, True) for reward in levels / levels.std() - 0.1)

    return MDP.from_function(outcomes, lambda state: range(2 if state == "A" else actions), {"A": 1})


def conditioning(delay: int = 5, cue_chance: float = 0.1) -> MDP:
    """A trial starts in state 0, where with `cue_chance` a cue comes, and otherwise the trial ends.

    State k is k steps since the cue, and leaving state `delay` pays 1. The one action is 0. As the cue comes
    to predict the reward, the TD error moves back from the reward to the cue, as dopamine does.
    """
    delay, cue_chance = checks.integer("delay", delay, 1, 10**5), checks.positive("cue_chance", cue_chance, 1)

    def outcomes(since: int, _: int) -> Outcomes:
        if since == 0:
            yield from [(cue_chance, 1, 0, False), (1 - cue_chance, 0, 0, True)]
        else:
            yield (1, 0, 1, True) if since == delay else (1, since + 1, 0, False)

    return MDP.from_function(outcomes, lambda _: [0], {0: 1})


def baird() -> MDP:
    """Sutton and Barto's figure 11.1: every state leads to state 6 and pays 0. The one action is 0.

    A time limit of 1 restarts it anywhere after each step, so states are updated off-policy, all equally often.
    """
    start = dict.fromkeys(range(7), 1 / 7)
    return MDP.from_function(lambda *_: [(1, 6, 0, False)], lambda _: [0], start, time_limit=1)
