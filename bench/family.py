"""The learners other than plain Q-learning."""

from functools import partial

import numpy as np

import tabrl as tr

from . import more_baselines
from .harness import BACKENDS, Contender, race
from .learning import ALPHA, CONSTANT, EPSILON, GAMMA, baseline, gap_of, ours, padded

LAM = 0.9
EXPLORE = tr.EpsilonGreedy(EPSILON)
SETTINGS = {"gamma": GAMMA, "alpha": ALPHA, "explore": EXPLORE}


def problems():
    yield "FrozenLake8x8", tr.MDP.from_gymnasium("FrozenLake8x8-v1")
    yield "Taxi", tr.MDP.from_gymnasium("Taxi-v4")
    yield "random, 1,000 states", tr.problems.garnet(1000, 8, 4, seed=0, time_limit=200)


def against(title, loop, arguments, learner, settings):
    for name, mdp in problems():
        steps, gap = settings.sized(500_000), gap_of(mdp)
        contenders = [Contender("hand-written numba", partial(loop, *padded(mdp), *arguments, steps), steps, gap)]
        contenders += [ours(backend, mdp, learner, steps, gap, backend=backend) for backend in BACKENDS]
        race(f"{title} on {name}: a step, of {steps:,}", contenders, settings.rounds, "optimality gap", right=gap.right)


def traces_by_size(settings):
    steps, learner = settings.sized(500_000), tr.Sarsa(**SETTINGS, lam=LAM)
    for size in (1000, 30_000, 1_000_000):
        mdp = tr.problems.garnet(settings.sized(size, 4), 8, 4, seed=0)
        contenders = [ours("no traces, one actor", mdp, tr.Sarsa(**SETTINGS), steps, None, actors=1)]
        contenders += [ours(f"traces, {n} actor(s)", mdp, learner, steps, None, actors=n) for n in (1, 8)]
        race(f"SARSA(0.9) on {mdp}: a step", contenders, settings.rounds, rivals=False)


def every_learner(settings):
    mdp, steps = tr.MDP.from_gymnasium("FrozenLake8x8-v1"), settings.sized(1_000_000)
    uniform, gap = np.full((64, 4), 0.25), gap_of(mdp)
    control = {
        "Q-learning": CONSTANT,
        "SARSA": tr.Sarsa(**SETTINGS),
        "Expected SARSA": tr.ExpectedSarsa(**SETTINGS),
        "Q-learning, Boltzmann": tr.QLearning(gamma=GAMMA, alpha=ALPHA, explore=tr.Boltzmann(0.02)),
        "Q-learning, Proportional": tr.QLearning(gamma=GAMMA, alpha=ALPHA, explore=tr.Proportional(), initial=0.1),
        "Watkins's Q(0.9)": tr.QLearning(**SETTINGS, lam=LAM),
        "Double Q-learning": tr.DoubleQLearning(**SETTINGS),
        "Dyna-Q, 10 planning steps": tr.DynaQ(**SETTINGS),
    }
    prediction = {
        "TD(0)": tr.TD(gamma=GAMMA, policy=uniform),
        "TD(0.9)": tr.TD(gamma=GAMMA, policy=uniform, lam=LAM),
        "Monte Carlo prediction": tr.MonteCarlo(gamma=GAMMA, policy=uniform),
    }
    queue, differential = tr.problems.access_control(), tr.QLearning(average=True, alpha=ALPHA, explore=EXPLORE)
    for backend in BACKENDS:
        entry, contenders = partial(ours, steps=steps, backend=backend), [baseline(mdp, steps, gap)]
        contenders += [entry(name, mdp, learner, quality=gap) for name, learner in control.items()]
        contenders += [entry(name, mdp, td, quality=lambda run: run.value_error) for name, td in prediction.items()]
        contenders.append(entry("Differential Q-learning, access control", queue, differential, quality=gap))
        title = f"Every learner on FrozenLake8x8, {backend}, against hand-written Q-learning: a step"
        race(title, contenders, settings.rounds, "gap, or error of the values", rivals=False)


def tic_tac_toe(settings):
    game, games = tr.problems.tic_tac_toe(), settings.sized(1_000_000)

    def entry(backend, method):
        learner = tr.Afterstates(method=method)

        def run(seed):
            return tr.train(game, learner, episodes=games, seed=seed, backend=backend)

        return Contender(f"{backend}, {method}", run, games, lambda run: run.optimality_gap)

    contenders = [entry(backend, method) for backend in BACKENDS for method in ("td", "monte_carlo")]
    race(
        f"Tic-tac-toe against a random opponent: a game, of {games:,}",
        contenders,
        settings.rounds,
        "optimality gap",
        rivals=False,
    )


CASES = {
    "family-monte-carlo": partial(
        against,
        "Monte Carlo control",
        more_baselines.monte_carlo,
        (GAMMA, EPSILON),
        tr.MonteCarlo(gamma=GAMMA, explore=EXPLORE),
    ),
    "family-sarsa-lambda": partial(
        against, "SARSA(0.9)", more_baselines.sarsa_lambda, (GAMMA, ALPHA, EPSILON, LAM), tr.Sarsa(**SETTINGS, lam=LAM)
    ),
    "family-traces": traces_by_size,
    "family-all": every_learner,
    "family-tic-tac-toe": tic_tac_toe,
}
