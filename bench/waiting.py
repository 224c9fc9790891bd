"""The time to a policy within 1% of the optimum, each contender with the best of some settings."""

import itertools
from functools import partial

import numpy as np

import tabrl as tr

from . import baselines
from .harness import Contender, installed, note, race
from .learning import GAMMA, gap_of, ours, padded, with_mdplib

CONSTANTS = list(itertools.product((0.01, 0.1, 0.5, 1.0), (0.3, 1.0)))  # alpha and epsilon
SEEDS = 100, 101, 102  # other than those of the race


def cheapest(makers, enough, most):
    """Of `{settings: make(steps)}`, the one that is good enough on every seed in the fewest steps, which double."""
    for steps in (1000 * 2**doublings for doublings in range(max(most // 1000, 1).bit_length())):
        for name, make in makers.items():
            entry = make(steps)
            if all(entry.quality(entry.run(seed)) <= enough for seed in SEEDS):
                return Contender(f"{entry.name}, {name}, {steps // 1000}k steps", entry.run, quality=entry.quality)
    note(entry.name, f"not within 1% in {steps:,} steps")
    return None


def waiting(name, settings):
    mdp = tr.problems.garnet(100, 8, 4, seed=0) if name == "random" else tr.MDP.from_gymnasium(name)
    enough, gap, model = 0.01 * abs(tr.solve(mdp, gamma=GAMMA).start_value), gap_of(mdp), padded(mdp)

    def by_hand(alpha, epsilon, steps):
        return Contender("numba", partial(baselines.q_learning, *model, GAMMA, alpha, epsilon, steps), quality=gap)

    def tabrl(learner, steps):
        return ours("tabrl", mdp, learner, steps, gap)

    def tuned(make):
        return {f"{alpha}, {epsilon}": partial(make, alpha, epsilon) for alpha, epsilon in CONSTANTS}

    peers = [tuned(by_hand)]
    if name == "random" and installed("mdplib", "mdp"):
        peers.append(tuned(lambda alpha, epsilon, steps: with_mdplib(mdp, steps, gap, alpha, epsilon)))
    defaults = {"defaults": partial(tabrl, tr.QLearning(gamma=GAMMA))}
    own = tuned(
        lambda alpha, epsilon, steps: tabrl(
            tr.QLearning(gamma=GAMMA, alpha=alpha, explore=tr.EpsilonGreedy(epsilon)), steps
        )
    )
    search = partial(cheapest, enough=enough, most=settings.sized(8_192_000))
    theirs, mine = (list(filter(None, map(search, group))) for group in (peers, [defaults, own]))
    mine.append(
        Contender("tabrl, solve", lambda _: np.nan_to_num(tr.solve(mdp, gamma=GAMMA).q), quality=gap, ours=False)
    )
    title = f"{name}: the time to a policy within 1%"
    race(
        title,
        theirs + mine,
        2 * settings.rounds - 1,
        "optimality gap",
        max(len(theirs), 1),
        lambda found, _: np.median(found) <= enough,
        bool(theirs),
    )


CASES = {
    "wait-taxi": partial(waiting, "Taxi-v4"),
    "wait-lake": partial(waiting, "FrozenLake8x8-v1"),
    "wait-random": partial(waiting, "random"),
}
