"""Q-learning on models of shapes and sizes other than the usual."""

from functools import partial

import numpy as np
from numba import njit

import tabrl as tr

from . import baselines
from .harness import BACKENDS, Contender, near, race
from .learning import ALPHA, CONSTANT, EPSILON, GAMMA, baseline, ours, padded
from .models import columns_of


def mean_value(result):
    q = getattr(result, "q", result)
    return np.where(q > -1e8, q, 0).max(axis=-1).mean()


def against_the_loop(title, mdp, steps, settings, rival=None):
    contenders = [rival or baseline(mdp, steps, mean_value)]
    contenders += [ours(backend, mdp, CONSTANT, steps, mean_value, backend=backend) for backend in BACKENDS]
    contenders.append(ours("float32", mdp, CONSTANT, steps, mean_value, dtype=np.float32))
    race(f"{title}, {mdp}: a step", contenders, settings.rounds, "mean best value", right=near(0.3))


def shapes(settings):
    steps = settings.sized(1_000_000)
    for actions in 2, 3, 25, 200:
        against_the_loop(f"{actions} actions", tr.problems.garnet(500, actions, 4, seed=0), steps, settings)
    against_the_loop(
        "300 outcomes", tr.problems.garnet(settings.sized(500, 30), 4, settings.sized(300, 30), seed=0), steps, settings
    )
    columns = columns_of(tr.problems.garnet(500, 8, 4, seed=0))
    against_the_loop("Episodes of one step", tr.MDP.from_transitions(**columns, terminated=True), steps, settings)
    sparse = tr.MDP.from_transitions(**columns | {"action": 12 * columns["action"] + columns["state"] % 12})
    packed = baseline(tr.MDP.from_transitions(**columns), steps, mean_value)  # given only the legal actions
    against_the_loop("One action in 12 legal", sparse, steps, settings, packed)


def caches(settings):
    """A state of 8 actions and 4 outcomes takes about 660 bytes."""
    for name, states in ("L1", 100), ("L2", 2000), ("L3", 64_000):
        mdp = tr.problems.garnet(settings.sized(states, 4), 8, 4, seed=0)
        against_the_loop(f"Just beyond {name}", mdp, settings.sized(2_000_000), settings)


@njit
def many_runs(model, steps, runs, seed):
    q = np.empty((runs, *model[0].shape[:2]))
    for run in range(runs):
        q[run] = baselines.q_learning(*model, GAMMA, ALPHA, EPSILON, steps, seed * runs + run)
    return q


def short_runs(settings):
    mdp, runs = tr.problems.garnet(8, 2, 2, seed=0), settings.sized(100_000)
    contenders = [Contender("hand-written numba", partial(many_runs, padded(mdp), 100, runs), 100 * runs, mean_value)]
    contenders += [ours(b, mdp, CONSTANT, 100, mean_value, runs, backend=b, curve=False) for b in BACKENDS]
    contenders.append(ours("with curves", mdp, CONSTANT, 100, mean_value, runs))
    race(f"{runs:,} runs of 100 steps, {mdp}: a step", contenders, settings.rounds, "mean best value", right=near(0.1))


CASES = {"shapes": shapes, "caches": caches, "short-runs": short_runs}
