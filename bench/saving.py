"""Saving, loading and checkpoints."""

import os
import tempfile

import numpy as np

import tabrl as tr

from .harness import Contender, near, race
from .learning import CONSTANT, ours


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


CASES = {"save": saving}
