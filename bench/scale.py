"""Simulators, hashed and very large tables, the agent and live environments."""

import itertools
import multiprocessing
from functools import partial

import gymnasium
import numpy as np
from numba import njit

import tabrl as tr

from . import baselines
from .harness import BACKENDS, Contender, Peak, near, note, race, timed, warm
from .learning import ALPHA, CONSTANT, EPSILON, GAMMA, mean_value, ours


def shelves(products, levels, **options):
    """Each step restocks one product, sells a random amount of each, and ends the episode with chance 1 in 50."""

    def reset(state, rng):
        for k in range(products):
            state[k] = rng.integers(levels)

    def step(state, action, rng):
        state[action] = min(state[action] + products, levels - 1)
        sold = 0
        for k in range(products):
            wanted = min(int(3 * rng.random()), state[k])
            state[k] -= wanted
            sold += wanted
        return sold, rng.random() < 0.02

    return tr.Simulator(reset, step, n_actions=products, state_size=products, **options)


def shelves_by_hand(products, levels):
    """The same simulator for `dict_q_learning`, and inlined in a loop over a dense table."""

    @njit(inline="always")
    def reset(state):
        for k in range(products):
            state[k] = np.random.randint(levels)

    @njit(inline="always")
    def step(state, action):
        state[action] = min(state[action] + products, levels - 1)
        sold = 0
        for k in range(products):
            wanted = min(int(3 * np.random.random()), state[k])
            state[k] -= wanted
            sold += wanted
        return sold, np.random.random() < 0.02

    @njit(inline="always")
    def position(state):
        index = 0
        for k in range(products):
            index = index * levels + state[k]
        return index

    choose = njit(baselines.epsilon_greedy.py_func, inline="always")

    @njit
    def dense(steps, seed):
        np.random.seed(seed)
        q, state = np.zeros((levels**products, products)), np.zeros(products, np.int64)
        reset(state)
        row = position(state)
        for _ in range(steps):
            action = choose(q[row], EPSILON)
            reward, done = step(state, action)
            if done:
                reset(state)
            following = position(state)
            future = q[following, 0]
            for k in range(1, products):
                future = max(future, q[following, k])
            q[row, action] += ALPHA * (reward + (0.0 if done else GAMMA * future) - q[row, action])
            row = following
        return q

    return dense, partial(baselines.dict_q_learning, reset, step, products, products, GAMMA, ALPHA, EPSILON)


def dense(products, levels, steps, settings):
    levels, steps = max(round(levels * settings.scale ** (1 / products)), 2), settings.sized(steps)
    simulator = shelves(products, levels, shape=(levels,) * products)

    contenders = [
        Contender("numba, inlined by hand", partial(shelves_by_hand(products, levels)[0], steps), steps, mean_value)
    ]
    contenders += [ours(backend, simulator, CONSTANT, steps, mean_value, backend=backend) for backend in BACKENDS]
    for contender in contenders:
        contender.prepare = warm(16 * products * levels**products)
    race(f"{simulator}: a step, of {steps:,}", contenders, settings.rounds, "mean best value", right=near(0.1))


def _growth(contender, products, levels, steps):
    """Run in a new process: the rise in its peak memory for each state met."""
    by_hand = contender == "dict"
    simulator, loop = (None, shelves_by_hand(products, levels)[1]) if by_hand else (shelves(products, levels), None)

    def met(steps):
        if by_hand:
            return loop(steps, 0)
        return tr.train(simulator, CONSTANT, steps=steps, seed=0, backend=contender)._training.arrays["used"][0]

    met(1000)
    with Peak() as peak:
        states = met(steps)
    return peak.bytes / states


def hashed(products, levels, settings):
    steps, simulator = settings.sized(5_000_000), shelves(products, levels)
    contenders = [Contender("dict_q_learning", partial(shelves_by_hand(products, levels)[1], steps), steps, float)]
    contenders += [
        ours(name, simulator, CONSTANT, steps, lambda run: len(run.table), backend=name) for name in BACKENDS
    ]
    race(f"{simulator}: a step, of {steps:,}", contenders, min(settings.rounds, 2), "states met", right=near(0.1))
    if settings.scale >= 0.1:
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            for name in "dict", *BACKENDS:
                size = pool.apply(_growth, (name, products, levels, steps))
                note(name, f"peak of {size:.0f} bytes a state", bytes=size)


def huge(settings):
    levels = round(settings.sized(126**4, 16) ** 0.25)
    cases = {
        "hashed": (shelves(7, 100), settings.sized(52_000_000), None),
        "dense float32": (shelves(4, levels, shape=(levels,) * 4), settings.sized(100_000_000), np.float32),
    }
    for name, (simulator, steps, dtype) in cases.items():
        for backend in BACKENDS:
            train = partial(tr.train, simulator, tr.QLearning(gamma=GAMMA), dtype=dtype, seed=0, backend=backend)
            train(steps=1)
            with Peak() as peak:
                seconds, run = timed(partial(train, steps=steps))
            states = len(run.table)
            del run
            speed = f"{steps / seconds:,.0f} steps a second, peak of {peak.bytes / states:.0f} bytes a state"
            note(
                f"{name}, {backend}",
                f"{states:,} states of {simulator.n_actions} actions, {speed}",
                seconds=seconds,
                bytes=peak.bytes,
            )


def agent(settings):
    steps = settings.sized(200_000)
    states = np.random.default_rng(0).integers(500, size=steps + 1).tolist()

    def by_hand(seed):
        q, rng = np.zeros((500, 6)), np.random.default_rng(seed)
        for state, after in itertools.pairwise(states):
            action = int(rng.integers(6) if rng.random() < EPSILON else q[state].argmax())
            q[state, action] += ALPHA * (-1.0 + GAMMA * q[after].max() - q[state, action])

    def loop(states, learner):
        for state, after in itertools.pairwise(states):
            learner.observe(state, learner.act(state), -1.0, after, False)

    contenders = [Contender("NumPy by hand", by_hand, steps)]
    for backend in BACKENDS:
        make = partial(tr.Agent, CONSTANT, n_actions=6, backend=backend)
        contenders += [
            Contender(backend, partial(loop, states), steps, prepare=lambda seed, make=make: make(500, seed=seed)),
            Contender(
                f"{backend}, hashed tuples",
                partial(loop, [divmod(state, 25) for state in states]),
                steps,
                prepare=lambda seed, make=make: make(state_size=2, seed=seed),
            ),
        ]
    race("Agent: act and observe", contenders, settings.rounds)


def live(settings):
    box = {"bins": 8, "low": [-2.4, -3, -0.21, -3], "high": [2.4, 3, 0.21, 3]}
    cases = ("FrozenLake8x8-v1", {}), ("Taxi-v4", {"action_mask": True}), ("Blackjack-v1", {}), ("CartPole-v1", box)
    for name, options in cases:
        env, steps = gymnasium.make(name), settings.sized(10_000)
        problem = tr.Live(env, **options)

        def replay(seed, problem=problem, steps=steps):
            """The very actions that training takes, so that both reset as often."""
            actions = tr.train(problem, CONSTANT, steps=steps, seed=seed, record=True).record.action.tolist()
            return tr.checks.derived_seed(seed, 0, 0), actions

        def bare(given, env=env):
            env.reset(seed=given[0])
            for action in given[1]:
                _, _, terminated, truncated, _ = env.step(action)
                if terminated or truncated:
                    env.reset()

        contenders = [Contender("bare env.step", bare, steps, prepare=replay)]
        contenders += [ours(backend, problem, CONSTANT, steps, None, backend=backend) for backend in BACKENDS]
        race(f"{name}, live: a step", contenders, 3 * settings.rounds, rivals=False)


CASES = {
    "simulator-small": partial(dense, 3, 12, 5_000_000),
    "simulator-wide": partial(dense, 8, 3, 3_000_000),
    "simulator-large": partial(dense, 4, 64, 10_000_000),
    "hashed-4": partial(hashed, 4, 40),
    "hashed-7": partial(hashed, 7, 10),
    "huge": huge,
    "agent": agent,
    "live": live,
}
