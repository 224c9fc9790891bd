"""Sweeps, on threads and on a Dask cluster."""

import time
from functools import partial

import numpy as np

import tabrl as tr

from .harness import Contender, installed, race
from .learning import CONSTANT, GAMMA, ours


def sweeps(settings):
    mdp, count, steps = tr.MDP.from_gymnasium("Taxi-v4"), settings.sized(1000, 2), 100_000
    learners = tr.grid(tr.QLearning, gamma=GAMMA, alpha=np.linspace(0.1, 0.11, count), explore=CONSTANT.explore)
    contenders = [ours("train, as many runs", mdp, CONSTANT, steps, None, count)]
    for name, options in ("sweep", {"threads": 1}), ("sweep, 2 threads", {"threads": 2}):
        contenders.append(
            Contender(name, lambda seed, o=options: tr.sweep(mdp, learners, steps=steps, seed=seed, **o), count * steps)
        )
    race(f"{count:,} settings of {steps:,} steps on Taxi: a step", contenders, settings.rounds, rivals=False)


def cluster(settings):
    if not installed("dask", "distributed"):
        return
    from distributed import Client, LocalCluster

    mdp, steps = tr.MDP.from_gymnasium("Taxi-v4"), settings.sized(10_000_000)
    options = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0", "host": "127.0.0.1"}

    def sweep(seed, steps=steps):
        return tr.sweep(mdp, {"q": CONSTANT}, steps=steps, runs=16, seed=seed, executor=client)

    def resized(count, seed):
        """An idle worker still takes some of a core, so only those in use are kept."""
        local.scale(count)
        while len(client.nthreads()) != count:
            time.sleep(0.05)
        sweep(seed, min(steps, 2**22))  # a new worker has yet to import tabrl
        return seed

    with LocalCluster(n_workers=1, **options) as local, Client(local) as client:
        contenders = [
            Contender(f"{count} worker(s)", sweep, 16 * steps, prepare=partial(resized, count)) for count in (1, 2)
        ]
        race(f"A sweep of 16 runs of {steps:,} steps on Dask: a step", contenders, settings.rounds, rivals=False)


CASES = {"sweep": sweeps, "cluster": cluster}
