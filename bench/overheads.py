"""What comes before the work: importing, a short call, and building a model."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial

import numpy as np

import tabrl as tr

from .harness import BACKENDS, Contender, duration, note, race, timed
from .learning import CONSTANT, baseline, ours
from .models import random_columns


def start_up(settings):
    def importing(module):
        return Contender(module, lambda _: subprocess.run([sys.executable, "-c", f"import {module}"], check=True))

    race("A process that only imports", [importing("numpy"), importing("tabrl")], settings.rounds, rivals=False)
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
    columns = random_columns(n_states, rng)
    rows = len(columns["state"])
    note(f"Building a model of {rows:,} outcomes from columns; memory is beyond the columns")
    for order in ("sorted", "shuffled"):
        if order == "shuffled":
            shuffle = rng.permutation(rows)
            for name, column in columns.items():
                columns[name] = column[shuffle]
        for _ in range(2):
            note(order, _traced(lambda: tr.MDP.from_transitions(**columns))[1])


def huge_solve(settings):
    for n_states in (settings.sized(100_000, 8), settings.sized(1_000_000, 8)):
        mdp = tr.problems.garnet(n_states, 8, 8, seed=0)
        note(f"Solving {mdp} at gamma 0.99", _traced(lambda mdp=mdp: tr.solve(mdp, gamma=0.99, tol=1e-6))[1])


def commands(settings):
    def whole(*arguments, **variables):
        command = [sys.executable, "-m", "tabrl", *arguments]
        return timed(partial(subprocess.run, command, env=os.environ | variables, check=True, capture_output=True))[0]

    note("Whole commands")
    steps = str(settings.sized(10_000_000))
    with tempfile.TemporaryDirectory() as folder:
        tr.problems.garnet(settings.sized(10_000, 4), 8, 4, seed=0).write(path := f"{folder}/model.csv")
        lines = (
            ["train", "Taxi-v4", "--steps", steps],
            ["solve", "Taxi-v4"],
            ["evaluate", "Taxi-v4"],
            ["solve", path],
            ["sweep", "cliff", "--steps", "1e4"],
        )
        for line in lines[: 1 if settings.scale < 0.01 else None]:
            seconds = min(whole(*line) for _ in range(min(settings.rounds, 2)))
            note(" ".join(line).replace(folder, "."), duration(seconds), seconds=seconds)
        for cache in ("cold", "warm") if settings.scale >= 0.01 else ():  # compiling has only one size
            seconds = whole(*lines[0], TABRL_BACKEND="numba", NUMBA_CACHE_DIR=folder)
            note(f"train Taxi-v4 on numba, with a {cache} cache", duration(seconds), seconds=seconds)


CASES = {"start-up": start_up, "commands": commands, "build": build, "solve-huge": huge_solve}
