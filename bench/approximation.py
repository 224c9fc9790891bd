"""Features and policy gradients, against hand-written numba loops."""

from functools import partial

from scipy.special import softmax

import tabrl as tr

from . import baselines
from .harness import BACKENDS, Contender, near, no_worse, race
from .learning import ours, padded
from .more_baselines import ORDER, actor_critic, fourier, fourier_sarsa, reinforce

LOW, HIGH = [-1.2, -0.07], [0.6, 0.07]
GREEDY = tr.EpsilonGreedy(0)


def _on_the_car(title, loop, entries, settings, rivals=True):
    car, steps = tr.problems.mountain_car(), settings.sized(1_000_000)

    def length(result):
        return steps / max(getattr(result, "episodes", result), 1)

    contenders = [Contender("hand-written numba", partial(loop, steps), steps, length)]
    for name, learner, features, backends in entries:
        contenders += [ours(f"{b}{name}", car, learner, steps, length, features=features, backend=b) for b in backends]
    race(
        f"Mountain car, {title}: a step, of {steps:,}",
        contenders,
        settings.rounds,
        "steps an episode",
        right=near(0.2),
        rivals=rivals,
    )


def tiles(settings):
    tiled, sarsa = tr.TileCoding(LOW, HIGH), tr.Sarsa(gamma=1, lam=0.9, alpha=0.5, explore=GREEDY)
    others = tr.Sarsa(gamma=1, lam=0.9), tr.Sarsa(gamma=1), tr.QLearning(gamma=1, lam=0.9), tr.ActorCritic(gamma=1)
    entries = [
        ("", sarsa, tiled, BACKENDS),
        (", 7 times the weights", sarsa, tr.TileCoding(LOW, [3.6, 0.35], tiles=[21, 24]), BACKENDS[:1]),
    ]
    loop = partial(baselines.mountain_car_sarsa, 0.5, 0.9)
    _on_the_car("SARSA(0.9) on 8 tilings", loop, entries, settings)
    _on_the_car("other learners", loop, [(f", {each}", each, tiled, BACKENDS[:1]) for each in others], settings, False)


def dense_features(settings):
    sarsa = tr.Sarsa(gamma=1, lam=0.9, alpha=0.002, explore=GREEDY)
    entries = [("", sarsa, tr.Features(fourier, size=ORDER**2), BACKENDS)]
    _on_the_car("SARSA(0.9) on 16 cosines", partial(fourier_sarsa, 0.002, 0.9), entries, settings)


def gradients(settings):
    mdp, steps = tr.MDP.from_gymnasium("Taxi-v4"), settings.sized(1_000_000)

    best = tr.solve(mdp, gamma=0.99).start_value

    def gap(result):
        preferences = getattr(result, "preferences", result)
        return best - tr.evaluate(mdp, softmax(preferences, axis=1), gamma=0.99, tol=1e-4).start_value

    actor = tr.ActorCritic(gamma=0.99, alpha=0.02, critic_alpha=0.1)
    for loop, learner in (actor_critic, actor), (reinforce, tr.Reinforce(gamma=0.99, alpha=0.001, critic_alpha=0.02)):
        contenders = [
            Contender("hand-written numba", partial(loop, *padded(mdp), 0.99, learner.alpha, steps), steps, gap)
        ]
        contenders += [ours(backend, mdp, learner, steps, gap, backend=backend) for backend in BACKENDS]
        title = f"{type(learner).__name__} on Taxi: a step, of {steps:,}"
        race(title, contenders, settings.rounds, "optimality gap", right=no_worse(5))


CASES = {"features-tiles": tiles, "features-dense": dense_features, "gradients": gradients}
