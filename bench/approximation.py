"""Features and policy gradients, against hand-written numba loops."""

from functools import partial

import numpy as np
from numba import njit
from scipy.special import softmax

import tabrl as tr

from . import baselines
from .harness import BACKENDS, Contender, near, no_worse, race
from .learning import ours, padded
from .more_baselines import outcome_of

LOW, HIGH = [-1.2, -0.07], [0.6, 0.07]
GREEDY = tr.EpsilonGreedy(0)
ORDER = 4


def fourier(state, out):
    x, v = (state[0] + 1.2) / 1.8, (state[1] + 0.07) / 0.14
    for k in range(ORDER**2):
        out[k] = np.cos(np.pi * (k // ORDER * x + k % ORDER * v))


compiled_fourier = njit(fourier)


@njit
def fourier_sarsa(alpha, lam, steps, seed):
    """Greedy SARSA(lambda) on the mountain car, with accumulating traces. Returns the episodes finished."""
    np.random.seed(seed)
    w, trace, x, q = np.zeros((3, ORDER**2)), np.zeros((3, ORDER**2)), np.zeros(ORDER**2), np.zeros(3)
    state, episodes, previous, started = np.array([np.random.uniform(-0.6, -0.4), 0.0]), 0, 0.0, False
    for _ in range(steps):
        compiled_fourier(state, x)
        for a in range(3):
            q[a] = 0.0
            for i in range(len(x)):
                q[a] += w[a, i] * x[i]
        action = baselines.epsilon_greedy(q, 0.0)
        change = alpha * (-1.0 + q[action] - previous) * started
        for a in range(3):
            for i in range(len(x)):
                w[a, i] += change * trace[a, i]
                trace[a, i] *= lam
        previous, started = 0.0, True
        for i in range(len(x)):
            trace[action, i] += x[i]
            previous += w[action, i] * x[i]
        state[1] = min(max(state[1] + 0.001 * (action - 1) - 0.0025 * np.cos(3 * state[0]), -0.07), 0.07)
        state[0] = max(state[0] + state[1], -1.2)
        if state[0] == -1.2 and state[1] < 0:
            state[1] = 0.0
        if state[0] >= 0.5:
            w += alpha * (-1.0 - previous) * trace
            trace[:], state[0], state[1] = 0.0, np.random.uniform(-0.6, -0.4), 0.0
            episodes, started = episodes + 1, False
    return episodes


@njit(inline="always")
def softmax_into(odds, theta, state):
    top, total = theta[state, 0], 0.0
    for a in range(1, len(odds)):
        top = max(top, theta[state, a])
    for a in range(len(odds)):
        odds[a] = np.exp(theta[state, a] - top)
        total += odds[a]
    return total


@njit(inline="always")
def drawn(odds, total):
    action, left = 0, np.random.random() * total - odds[0]
    while left > 0 and action + 1 < len(odds):
        action += 1
        left -= odds[action]
    return action


@njit
def actor_critic(successor, cumulative, reward, terminated, starts, time_limit, gamma, alpha, steps, seed):
    np.random.seed(seed)
    theta, value, odds = np.zeros(successor.shape[:2]), np.zeros(len(successor)), np.zeros(successor.shape[1])
    state, age, discount = starts[np.random.randint(len(starts))], 0, 1.0
    for _ in range(steps):
        total = softmax_into(odds, theta, state)
        action = drawn(odds, total)
        k = outcome_of(cumulative, state, action)
        following, done = successor[state, action, k], terminated[state, action, k]
        error = reward[state, action, k] + (0.0 if done else gamma * value[following]) - value[state]
        value[state] += 0.1 * error
        for a in range(len(odds)):
            theta[state, a] += alpha * discount * error * ((a == action) - odds[a] / total)
        state, age, discount = following, age + 1, discount * gamma
        if done or age == time_limit:
            state, age, discount = starts[np.random.randint(len(starts))], 0, 1.0
    return theta


@njit
def reinforce(successor, cumulative, reward, terminated, starts, time_limit, gamma, alpha, steps, seed):
    """With a learned baseline, from which the return bootstraps at the time limit."""
    np.random.seed(seed)
    theta, value, odds = np.zeros(successor.shape[:2]), np.zeros(len(successor)), np.zeros(successor.shape[1])
    states, actions, returns = np.zeros(time_limit, np.int64), np.zeros(time_limit, np.int64), np.zeros(time_limit)
    state, age = starts[np.random.randint(len(starts))], 0
    for _ in range(steps):
        action = drawn(odds, softmax_into(odds, theta, state))
        k = outcome_of(cumulative, state, action)
        states[age], actions[age], returns[age] = state, action, reward[state, action, k]
        state, done, age = successor[state, action, k], terminated[state, action, k], age + 1
        if done or age == time_limit:
            future, discount = 0.0 if done else value[state], 1.0
            for t in range(age - 1, -1, -1):
                future = returns[t] = returns[t] + gamma * future
            for t in range(age):
                total, error = softmax_into(odds, theta, states[t]), returns[t] - value[states[t]]
                value[states[t]] += 0.02 * error
                for a in range(len(odds)):
                    theta[states[t], a] += alpha * discount * error * ((a == actions[t]) - odds[a] / total)
                discount *= gamma
            state, age = starts[np.random.randint(len(starts))], 0
    return theta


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
