"""Q-learning through `tr.train`, against the hand-written numba loop and the usual Python one."""

from functools import partial

import gymnasium
import numpy as np

import tabrl as tr

from . import baselines
from .harness import BACKENDS, Contender, installed, near, no_worse, note, race, warm
from .models import own_model
from .solvers import Plain, mdplib_model

GAMMA, ALPHA, EPSILON = 0.99, 0.1, 0.1
CONSTANT = tr.QLearning(gamma=GAMMA, alpha=ALPHA, explore=tr.EpsilonGreedy(EPSILON))


def padded(mdp):
    """The arguments that describe a model to the baselines. Every action must be legal."""
    first, successor, probability, reward, end = mdp._transitions
    counts = np.diff(first)[:, None]
    slots = np.arange(counts.max())
    if (counts < len(slots)).any():
        rows = first[:-1, None] + np.minimum(slots, counts - 1)
        successor, probability, reward = successor[rows], probability[rows] * (slots < counts), reward[rows]
    successor, probability, reward = (
        a.reshape(mdp.n_states, mdp.n_actions, -1) for a in (successor, probability, reward)
    )
    starts = np.flatnonzero(mdp.start).astype(np.int32)
    return successor % end, probability.cumsum(axis=2), reward, successor == end, starts, mdp.time_limit or 0


def gymnasium_loop(name, steps, seed):
    env, rng = gymnasium.make(name), np.random.default_rng(seed)
    q = np.zeros((env.observation_space.n, env.action_space.n))
    state, _ = env.reset(seed=seed)
    for _ in range(steps):
        action = int(rng.integers(q.shape[1]) if rng.random() < EPSILON else q[state].argmax())
        following, reward, terminated, truncated, _ = env.step(action)
        q[state, action] += ALPHA * (reward + (0 if terminated else GAMMA * q[following].max()) - q[state, action])
        state = env.reset()[0] if terminated or truncated else following
    return q


def gap_of(mdp):
    """Scores a table, or a run, by the optimality gap of its greedy policy."""
    best = tr.solve(mdp, gamma=GAMMA, tol=1e-4).start_value

    def gap(result):
        if isinstance(result, tr.Run):
            return np.median(result.optimality_gap)
        return max(best - tr.evaluate(mdp, result.argmax(axis=1), gamma=GAMMA, tol=1e-4).start_value, 0)

    worst = tr.evaluate(mdp, "uniform", gamma=GAMMA, tol=1e-4).start_value
    gap.right = no_worse(0.25 * (best - worst))  # runs of one algorithm differ by less
    return gap


def ours(name, mdp, learner, steps, quality, runs=None, threads=1, **options):
    def run(seed):
        return tr.train(mdp, learner, steps=steps, runs=runs, seed=seed, threads=threads, **options)

    return Contender(name, run, steps * (runs or 1), quality)


def baseline(mdp, steps, quality):
    loop = partial(baselines.q_learning, *padded(mdp), GAMMA, ALPHA, EPSILON, steps)
    return Contender("hand-written numba", loop, steps, quality)


def with_mdplib(mdp, steps, quality, alpha=ALPHA, epsilon=EPSILON):
    problem = mdplib_model(Plain.of(mdp))

    def run(seed):
        problem.QLearning(GAMMA, epsilon, alpha, s0=0, max_iter=steps, verbose=False, seed=seed)
        return np.eye(mdp.n_actions)[problem.policy]

    return Contender("mdplib", run, steps, quality)


def own(settings):
    mdp, steps = own_model(settings.problem), settings.sized(2_000_000)
    gap, contenders = gap_of(mdp), []
    if mdp.legal.all() and np.ptp(mdp.start[mdp.start > 0]) < 1e-12:
        contenders.append(baseline(mdp, steps, gap))
    else:
        note("hand-written numba", "skipped, since it needs every action legal and equally likely starts", skipped=True)
    rivals = bool(contenders)
    contenders += [ours(backend, mdp, CONSTANT, steps, gap, backend=backend) for backend in BACKENDS]
    race(f"{mdp}: a step, of {steps:,}", contenders, settings.rounds, "optimality gap", right=gap.right, rivals=rivals)


def in_cache(name, settings):
    mdp = tr.problems.garnet(1000, 8, 4, seed=0) if name == "random" else tr.MDP.from_gymnasium(name)
    steps, gap = settings.sized(1_000_000), gap_of(mdp)
    contenders = [baseline(mdp, steps, gap)]
    if name == "random" and installed("mdplib", "mdp"):  # it has no episodes
        contenders.append(with_mdplib(mdp, steps, gap))
    peers = len(contenders)
    for backend in BACKENDS:
        entry = partial(ours, mdp=mdp, steps=steps, quality=gap, backend=backend)
        contenders += [
            entry(backend, learner=CONSTANT),
            entry(f"{backend}, default schedules", learner=tr.QLearning(gamma=GAMMA)),
            entry(f"{backend}, 64 runs", learner=CONSTANT, runs=64),
            entry(f"{backend}, 64 runs, 2 threads", learner=CONSTANT, runs=64, threads=2),
        ]
    if name != "random":
        few = steps // 50 + 1
        contenders.append(
            Contender(f"Python over env.step, {few:,} steps", partial(gymnasium_loop, name, few), few, ours=False)
        )
    race(f"{name}, {mdp}: a step, of {steps:,} a run", contenders, settings.rounds, "optimality gap", peers, gap.right)


def mean_value(result):
    return getattr(result, "q", result).max(axis=-1).mean()


def large(settings):
    mdp, steps = tr.problems.garnet(settings.sized(4_000_000, 4), 8, 4, seed=0), settings.sized(32_000_000)
    contenders = [baseline(mdp, steps, mean_value)]
    contenders += [ours(backend, mdp, CONSTANT, steps, mean_value, backend=backend) for backend in BACKENDS]
    contenders.append(ours("default schedules", mdp, tr.QLearning(gamma=GAMMA), steps, None))
    for contender in contenders:
        contender.prepare = warm(settings.sized(2**30, 8))
    race(f"{mdp}: a step, of {steps:,}", contenders, min(settings.rounds, 2), "mean best value", right=near(0.1))


CASES = {
    "train-frozen-lake": partial(in_cache, "FrozenLake8x8-v1"),
    "train-taxi": partial(in_cache, "Taxi-v4"),
    "train-random": partial(in_cache, "random"),
    "train-large": large,
}
