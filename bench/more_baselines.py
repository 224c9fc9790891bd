"""Monte Carlo control and SARSA(lambda) as they are usually written in numba, in the style of baselines.py."""

import numpy as np
from numba import njit

from .baselines import epsilon_greedy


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
