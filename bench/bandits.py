"""Bandit simulations against the hand-written loops, and the live agent against river."""

from functools import partial

import numpy as np

import tabrl as tr
from tabrl import bandits

from . import baselines
from .harness import BACKENDS, Contender, installed, near, race


def simulated(name, problem, learner, steps, runs, backend):
    def run(seed):
        return tr.train(problem, learner, steps=steps, runs=runs, seed=seed, threads=1, backend=backend)

    return Contender(name, run, steps * runs, lambda result: result.regret.mean())


def against(title, problem, learner, loop, steps, runs, settings):
    contenders = [Contender("hand-written numba", loop, steps * runs, np.mean)]
    contenders += [simulated(backend, problem, learner, steps, runs, backend) for backend in BACKENDS]
    race(
        f"{title}, {problem}: a pull, of {runs:,} runs of {steps:,}",
        contenders,
        settings.rounds,
        "mean regret",
        right=near(0.5),
    )


def shapes(settings, pulls):
    """Arms, steps and runs: the usual, the fewest arms, many arms, and one long run."""
    for arms, steps, share in ((10, 1000, 1), (2, 1000, 1), (1000, 5000, 0.05), (10, pulls, 1)):
        yield arms, settings.sized(steps, 10), max(int(pulls * share) // steps, 1)


def ucb(settings):
    for arms, steps, runs in shapes(settings, 2_000_000):
        means = np.random.default_rng(0).standard_normal(arms)
        loop = partial(baselines.ucb, means, 2.0, steps, runs)
        against("UCB", bandits.Gaussian(means), bandits.UCB(2), loop, steps, runs, settings)


def thompson(settings):
    for arms, steps, runs in shapes(settings, 200_000):
        p = np.random.default_rng(0).random(arms)
        loop = partial(baselines.thompson, p, steps, runs)
        against("Thompson sampling", bandits.Bernoulli(p), bandits.Thompson(), loop, steps, runs, settings)


def lin_ucb(settings):
    for arms, features, steps in ((10, 16, 50_000), (2, 4, 200_000), (1000, 16, 1000), (10, 100, 2000)):
        weights, steps = np.random.default_rng(0).standard_normal((arms, features)), settings.sized(steps)
        loop = partial(baselines.lin_ucb, weights, 1.0, steps)
        against("LinUCB", bandits.Linear(weights), bandits.LinUCB(1), loop, steps, 1, settings)


def every_learner(settings):
    steps, runs, means = settings.sized(1000, 10), 500, np.random.default_rng(0).standard_normal(10)
    learners = {
        "epsilon-greedy": bandits.ActionValue(),
        "Boltzmann": bandits.ActionValue(explore=tr.Boltzmann(0.2)),
        "explore then commit": bandits.ExploreThenCommit(10),
        "Gaussian Thompson": bandits.GaussianThompson(),
        "gradient": bandits.Gradient(0.1),
    }
    linear = bandits.Linear(np.random.default_rng(0).standard_normal((10, 16)))
    contenders = [Contender("hand-written UCB", partial(baselines.ucb, means, 2.0, steps, runs), steps * runs, np.mean)]
    for backend in BACKENDS:
        contenders += [
            simulated(f"{backend}, {name}", bandits.Gaussian(means), learner, steps, runs, backend)
            for name, learner in learners.items()
        ]
        contenders.append(
            simulated(f"{backend}, linear Thompson, 16 features", linear, bandits.LinearThompson(), steps, 20, backend)
        )
    race("The other bandit learners, 10 arms: a pull", contenders, settings.rounds, "mean regret", rivals=False)


def _live(name, make, choose, update, contexts, rewards):
    def run(agent):
        picked, learn, total = getattr(agent, choose), getattr(agent, update), 0.0
        for context, paid in zip(contexts, rewards, strict=True):
            arm = picked(*context[0])
            learn(arm, *context[1], paid[arm], *context[2])
            total += paid[arm]
        return total / len(rewards)

    return Contender(name, run, len(rewards), float, make)


def live(settings):
    rng, arms, river = np.random.default_rng(0), list(range(10)), installed("river")
    if river:
        from river import bandit
    for linear, count in ((False, settings.sized(20_000)), (True, settings.sized(1000))):
        x = rng.standard_normal((count, 16))
        paid = (
            rng.standard_normal((count, 10))
            + (x @ rng.standard_normal((16, 10)) if linear else rng.standard_normal(10))
        ).tolist()
        # For each decision: the arguments to choose with, and those before and after the reward.
        ours = [((row,), (), (row,)) if linear else ((), (), ()) for row in x]
        theirs = [
            ((arms, named), (named,), ()) if linear else ((arms,), (), ())
            for named in (dict(enumerate(row)) for row in x.tolist())
        ]
        contenders, learner = [], bandits.LinUCB(1) if linear else bandits.UCB(2)
        if river:
            make = (
                (lambda seed: bandit.LinUCBDisjoint(seed=seed)) if linear else (lambda seed: bandit.UCB(1, seed=seed))
            )
            contenders.append(_live("river", make, "pull", "update", theirs, paid))
        for backend in BACKENDS:
            make = partial(
                lambda seed, learner, backend: bandits.Agent(learner, 10, seed=seed, backend=backend),
                learner=learner,
                backend=backend,
            )
            contenders.append(_live(backend, make, "choose", "update", ours, paid))
        race(
            f"{learner} from Python, 10 arms: a choice and an update",
            contenders,
            settings.rounds,
            "mean reward",
            right=near(0.3),
            rivals=river,
        )


CASES = {
    "bandit-ucb": ucb,
    "bandit-thompson": thompson,
    "bandit-linear": lin_ucb,
    "bandit-all": every_learner,
    "bandit-live": live,
}
