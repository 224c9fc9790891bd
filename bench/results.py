"""What surrounds training: sweeps, saved files, logs, roll-outs and tables."""

import os
import tempfile
import time
from functools import partial

import numpy as np

import tabrl as tr

from .harness import Contender, duration, installed, near, note, race, timed
from .learning import CONSTANT, GAMMA, ours
from .scale import shelves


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


def _savez_safely(path, values):
    """What `save` promises: a crash leaves the old file or the new one."""
    with open(f"{path}.part", "wb") as file:
        np.savez(file, values=values)
        file.flush()
        os.fsync(file.fileno())
    os.replace(f"{path}.part", path)


def saving(settings):
    table = tr.QTable.from_array(np.random.default_rng(0).random((settings.sized(2_000_000), 8)))
    with tempfile.TemporaryDirectory() as folder:
        theirs, mine = f"{folder}/theirs.npz", f"{folder}/ours.npz"
        writers = [
            Contender("np.savez, synced and renamed", lambda _: _savez_safely(theirs, table.values)),
            Contender("save", lambda _: table.save(mine)),
            Contender("np.savez, not synced", lambda _: np.savez(f"{folder}/bare.npz", table.values), ours=False),
        ]
        race(f"Saving {table}", writers, settings.rounds)
        readers = {
            "np.load": lambda _: dict(np.load(theirs))["values"],
            "load": lambda _: tr.load(mine),
            "load, mmap": lambda _: tr.load(mine, mmap=True),
        }
        race(
            f"Loading {table}",
            [Contender(name, read, quality=lambda found: found[-1][0]) for name, read in readers.items()],
            settings.rounds,
            right=near(0),
        )
        mdp, steps = tr.MDP.from_gymnasium("Taxi-v4"), settings.sized(50_000_000)
        kept = Contender(
            "with a checkpoint", lambda seed: tr.train(mdp, CONSTANT, steps=steps, checkpoint=f"{folder}/{seed}"), steps
        )
        race(
            "Checkpoints on Taxi: a step",
            [ours("without", mdp, CONSTANT, steps, None), kept],
            settings.rounds,
            rivals=False,
        )


def logs(settings):
    mdp, groups = tr.MDP.from_gymnasium("Taxi-v4"), tr.Aggregation(np.arange(500) // 5)
    policy = tr.solve(mdp, gamma=GAMMA).policy
    tr.collect(mdp, steps=1)
    for rows in settings.sized(200_000, 50), settings.sized(2_000_000, 500):
        seconds, log = timed(partial(tr.collect, mdp, steps=rows, seed=0))
        note(f"A log of {rows:,} steps on Taxi")
        note("collect", duration(seconds), seconds=seconds)
        jobs = {
            "MDP.from_log": partial(tr.MDP.from_log, log, 0),
            "train, as many steps": partial(tr.train, log, tr.QLearning(gamma=GAMMA), steps=rows),
            "evaluate_off_policy": partial(tr.evaluate_off_policy, log, policy, GAMMA),
            "lstd": partial(tr.lstd, log, groups, gamma=GAMMA),
            "fit_discount": partial(tr.fit_discount, mdp, log),
        }
        for name, job in jobs.items():
            note(name, duration(seconds := timed(job)[0]), seconds=seconds)


def lookups(settings):
    count, rng, simulator = settings.sized(2_000_000), np.random.default_rng(0), shelves(4, 20)
    states, vectors = rng.integers(100_000, size=count), rng.integers(40, size=(count, 4))
    table, hashed = tr.QTable.from_array(rng.random((100_000, 8))), tr.QTable.hashed(4, 8)
    hashed.update(vectors, 0, 1.0)
    rows, tuples = {state: row for row, state in enumerate(hashed)}, list(map(tuple, vectors.tolist()))
    pairs = {
        "Greedy actions": (lambda _: table.values[states].argmax(axis=1), lambda _: table.greedy(states)),
        "Hashed rows": (lambda _: hashed.values[[rows[state] for state in tuples]], lambda _: hashed.lookup(vectors)),
    }
    for title, (theirs, mine) in pairs.items():
        contenders = [Contender("NumPy by hand", theirs, count, np.mean), Contender("tabrl", mine, count, np.mean)]
        race(f"{title} of {count:,} states: each", contenders, settings.rounds, right=near(0))
    policy = tr.train(simulator, CONSTANT, steps=count, seed=0).policy
    for name, followed in ("a rule", lambda state: state.argmin()), ("a hashed policy", policy):
        roll = partial(tr.simulate, simulator, followed, gamma=1, seed=0)
        roll(steps=1)
        note(
            f"simulate {name}, a step",
            duration(seconds := timed(partial(roll, steps=count))[0] / count),
            seconds=seconds,
        )


CASES = {"sweep": sweeps, "cluster": cluster, "save": saving, "logs": logs, "lookups": lookups}
