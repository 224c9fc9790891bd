"""One of each kind of thing that can be saved. `python -m saving.things FOLDER` writes them as fixtures."""

import sys
from pathlib import Path

import numpy as np
from simulated import hashed, walk

import tabrl as tr
from tabrl import bandits

Q = tr.QLearning(gamma=0.9)


def labelled():
    columns = {"state": ["a", "a", (1, "b")], "action": ["=1+1", 7, 7], "next_state": [(1, "b"), "a", "end"]}
    return tr.MDP.from_transitions(**columns, probability=[1, 1, 1], reward=[1, -1, 3], start={"a": 1}, time_limit=9)


def on_walk(learner=Q, **options):
    return tr.train(walk(), learner, steps=300, seed=0, **options)


def agent():
    made = tr.Agent(tr.Sarsa(gamma=0.5, alpha=0.5, lam=1), state_size=2, n_actions=2, seed=0)
    made.observe((5, 500), 1, 4, (0, 0), False)
    return made


def bandit_agent():
    made = bandits.Agent(bandits.LinUCB(), ["x", "y"], seed=0)
    made.update("y", 4, [1.0, 0.0])
    return made


def tiled():
    return on_walk(tr.Sarsa(gamma=0.9, lam=0.5), features=tr.TileCoding([0, 0], [6, 2], 2, 3))


THINGS = {
    "mdp": labelled,
    "run": lambda: tr.train(
        labelled(), tr.Sarsa(gamma=0.9, lam=0.5, alpha=tr.schedules.Linear(1, 0.1, 99)), steps=50, runs=2, seed=0
    ),
    "simulator_run": lambda: on_walk(table=hashed(initial=-1, dtype=np.float32), actors=2),
    "tiled_run": tiled,
    "bandit_run": lambda: tr.train(bandits.Bernoulli([0.2, 0.8]), bandits.Thompson(), steps=40, seed=0),
    "policy": lambda: tr.solve(labelled(), gamma=0.9).policy,
    "hashed_policy": lambda: on_walk(table=hashed()).policy,
    "linear_policy": lambda: tiled().policy,
    "table": lambda: tr.QTable.from_array([[1, -np.inf], [2, 3]]),
    "hashed_table": lambda: agent().table,
    "agent": agent,
    "bandit_agent": bandit_agent,
}

if __name__ == "__main__":
    for name, make in THINGS.items():
        make().save(Path(sys.argv[1]) / f"{name}.npz")
