"""Reading and writing models, against pandas."""

import tempfile
from operator import methodcaller
from pathlib import Path

import numpy as np

import tabrl as tr

from .harness import Contender, Peak, note, race
from .models import random_columns


def _columns(settings, text):
    n_states = settings.sized(312_500, 2)
    columns = random_columns(n_states, np.random.default_rng(0))
    if not text:
        return columns
    names = np.array([f"state {k}" for k in range(n_states)], object)
    return columns | {key: names[columns[key]] for key in ("state", "next_state")}


def _reading(settings, text):
    import pandas as pd

    def with_pandas(path):
        return tr.MDP.from_transitions(**pd.read_csv(path))

    with tempfile.TemporaryDirectory() as folder:
        mdp, path = tr.MDP.from_transitions(**_columns(settings, text)), Path(folder, "model.csv")
        mdp.write(path)
        readers = {"pandas.read_csv, from_transitions": with_pandas, "read_mdp": tr.read_mdp}
        title = f"Reading {mdp.n_outcomes:,} rows of CSV, with {'text' if text else 'integer'} labels"
        race(title, [Contender(name, read, prepare=lambda _: path) for name, read in readers.items()], settings.rounds)
        for name, read in readers.items():
            with Peak() as peak:
                read(path)
            note(name, f"{peak.bytes / 1e9:.2f} GB at the peak", bytes=peak.bytes)


def write_model(settings):
    mdp = tr.MDP.from_transitions(**_columns(settings._replace(scale=settings.scale / 10), text=True))
    frame = mdp.to_frame()
    with tempfile.TemporaryDirectory() as folder:
        for ending in "csv", "parquet":
            path = Path(folder, f"model.{ending}")
            put = methodcaller(f"to_{ending}", path, index=False)
            contenders = [
                Contender(f"to_frame, then pandas.to_{ending}", lambda _, put=put: put(mdp.to_frame())),
                Contender("write", lambda _, path=path: mdp.write(path)),
                Contender("pandas, given the frame", lambda _, put=put: put(frame), ours=False),
            ]
            race(f"Writing {len(frame):,} rows with text labels to {path.name}", contenders, settings.rounds)


CASES = {
    "read-integers": lambda settings: _reading(settings, text=False),
    "read-text": lambda settings: _reading(settings, text=True),
    "write-model": write_model,
}
