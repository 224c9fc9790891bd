"""What comes before the work: importing, a short call, and building a model."""

import subprocess
import sys
import tracemalloc

import numpy as np

import tabrl as tr

from .harness import BACKENDS, Contender, duration, race, timed
from .learning import CONSTANT, baseline, ours


def start_up(settings):
    def importing(module):
        return Contender(module, lambda _: subprocess.run([sys.executable, "-c", f"import {module}"], check=True))

    race("A process that only imports", [importing("numpy"), importing("tabrl")], settings.rounds)
    mdp = tr.MDP.from_gymnasium("Taxi-v4")
    calls = [baseline(mdp, 1000, None), *(ours(b, mdp, CONSTANT, 1000, None, backend=b) for b in BACKENDS)]
    race("A call of 1,000 steps on Taxi", [Contender(call.name, call.run) for call in calls], 10 * settings.rounds)


def _traced(function):
    tracemalloc.start()
    seconds, result = timed(function)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return result, f"{duration(seconds)}; {kept / 1e9:.2f} GB kept, {peak / 1e9:.2f} GB at the peak"


def build(settings):
    n_states, rng = settings.sized(4_000_000), np.random.default_rng(0)
    rows = 32 * n_states
    columns = {
        "state": np.arange(rows) // 32,
        "action": np.arange(rows) // 4 % 8,
        "next_state": rng.integers(n_states, size=rows),
        "probability": rng.dirichlet(np.ones(4), rows // 4).ravel(),
        "reward": rng.random(rows),
    }
    print(f"\nBuilding a model of {rows:,} outcomes from columns; memory is beyond the columns")
    for order in ("sorted", "shuffled"):
        if order == "shuffled":
            shuffle = rng.permutation(rows)
            for name, column in columns.items():
                columns[name] = column[shuffle]
        for _ in range(3):
            print(f"  {order}: {_traced(lambda: tr.MDP.from_transitions(**columns))[1]}", flush=True)


def huge_solve(settings):
    for n_states in (settings.sized(100_000, 8), settings.sized(1_000_000, 8)):
        mdp = tr.problems.garnet(n_states, 8, 8, seed=0)
        print(f"\nSolving {mdp} at gamma 0.99: {_traced(lambda mdp=mdp: tr.solve(mdp, gamma=0.99, tol=1e-6))[1]}")


CASES = {"start-up": start_up, "build": build, "solve-huge": huge_solve}
