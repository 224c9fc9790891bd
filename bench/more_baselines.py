"""Other learners as they are usually written in numba, in the style of baselines.py."""

import numpy as np
from numba import njit

from .baselines import epsilon_greedy

ORDER = 4  # of the Fourier basis


@njit
def outcome_of(cumulative, state, action):
    draw, k = np.random.random(), 0
    while draw >= cumulative[state, action, k] and k + 1 < cumulative.shape[2]:
        k += 1
    return k


@njit
def monte_carlo(successor, cumulative, reward, terminated, starts, time_limit, gamma, epsilon, steps, seed):
    """First visits, sample averages. The problem needs a time limit, at which the return bootstraps."""
    np.random.seed(seed)
    q, count = np.zeros(successor.shape[:2]), np.zeros(successor.shape[:2])
    first = np.full(successor.shape[:2], -1)
    states, actions, rewards = np.zeros(time_limit, np.int64), np.zeros(time_limit, np.int64), np.zeros(time_limit)
    state, age = starts[np.random.randint(len(starts))], 0
    for _ in range(steps):
        action = epsilon_greedy(q[state], epsilon)
        k = outcome_of(cumulative, state, action)
        states[age], actions[age], rewards[age] = state, action, reward[state, action, k]
        if first[state, action] < 0:
            first[state, action] = age
        state, done, age = successor[state, action, k], terminated[state, action, k], age + 1
        if done or age == time_limit:
            total = 0.0 if done else q[state, epsilon_greedy(q[state], epsilon)]
            for t in range(age - 1, -1, -1):
                s, a, total = states[t], actions[t], rewards[t] + gamma * total
                if first[s, a] == t:
                    first[s, a] = -1
                    count[s, a] += 1
                    q[s, a] += (total - q[s, a]) / count[s, a]
            state, age = starts[np.random.randint(len(starts))], 0
    return q


@njit
def sarsa_lambda(
    successor, cumulative, reward, terminated, starts, time_limit, gamma, alpha, epsilon, lam, steps, seed
):
    """Replacing traces, in a second table."""
    np.random.seed(seed)
    q, trace = np.zeros(successor.shape[:2]), np.zeros(successor.shape[:2])
    flat_q, flat_trace = q.ravel(), trace.ravel()
    state, age = starts[np.random.randint(len(starts))], 0
    action = epsilon_greedy(q[state], epsilon)
    for _ in range(steps):
        k = outcome_of(cumulative, state, action)
        following, done = successor[state, action, k], terminated[state, action, k]
        then = 0 if done else epsilon_greedy(q[following], epsilon)
        change = alpha * (reward[state, action, k] + (0.0 if done else gamma * q[following, then]) - q[state, action])
        trace[state, action] = 1.0
        for cell in range(len(flat_q)):
            flat_q[cell] += change * flat_trace[cell]
            flat_trace[cell] *= gamma * lam
        state, action, age = following, then, age + 1
        if done or age == time_limit:
            flat_trace[:] = 0.0
            state, age = starts[np.random.randint(len(starts))], 0
            action = epsilon_greedy(q[state], epsilon)
    return q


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
        action = epsilon_greedy(q, 0.0)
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
