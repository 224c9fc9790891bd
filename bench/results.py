"""Using what was learned or logged: logs, look-ups and roll-outs."""

from functools import partial

import numpy as np

import tabrl as tr

from .harness import Contender, duration, near, note, race, timed
from .learning import CONSTANT, GAMMA
from .scale import shelves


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


CASES = {"logs": logs, "lookups": lookups}
