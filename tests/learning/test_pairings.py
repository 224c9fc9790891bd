"""Holds the table in docs/limits.md true."""

import functools
import re
from pathlib import Path

import numpy as np
import pytest

import tabrl as tr

PAGE = (Path(__file__).parents[2] / "docs" / "limits.md").read_text("utf-8")
COLUMNS = re.search(r"\| Learner \| (.*) \|", PAGE)[1].split(" | ")
CELLS = [
    (learner, column, cell)
    for learner, cells in re.findall(r"^\| `(.*)` \| (.*) \|$", PAGE, re.M)
    for column, cell in zip(COLUMNS, cells.split(" | "), strict=True)
]
REASONS = {"1": "one-step QLearning", "2": "features= does not go", "3": "Afterstates", "4": "one for states"}


def step(state, action, rng):
    state[0] = action
    return 1.0 + action, False


@functools.cache
def problems():
    def outcomes(state, action):
        yield 1, action, 1.0 + action, False

    mdp = tr.MDP.from_function(outcomes, lambda _: [0, 1], {0: 1}, lambda _, action: action, time_limit=5)
    simulator = tr.Simulator(lambda state, rng: None, step, 2, shape=2, time_limit=5)
    return {
        "Model": mdp,
        "Simulator": simulator,
        "Live": simulator.to_gymnasium(),
        "Log": tr.collect(mdp, steps=50, seed=0),
    }


def taught(column, learner, **options):
    if column != "Agent":
        return tr.train(problems()[column], learner, steps=50, seed=0, **options)
    agent = tr.Agent(learner, 2, 2, seed=0, **options)
    agent.observe(0, action := agent.act(0), 1.0, action, False, truncated=True)
    return agent


def trials(column, learner):
    if column == "Features":
        return [functools.partial(taught, each, learner, features=tr.Aggregation([0, 0])) for each in COLUMNS[:4]]
    stores = [{}, {"dtype": np.float32}]
    if column in COLUMNS[1:4]:
        stores.append({"table": tr.ValueTable.hashed(1) if isinstance(learner, tr.TD) else tr.QTable.hashed(1, 2)})
    return [functools.partial(taught, column, learner, **store) for store in stores]


@pytest.mark.skipif(tr.backends.choose().name != "cpp", reason="numba would compile every pairing")
@pytest.mark.parametrize(("learner", "column", "cell"), CELLS)
def test_a_pairing_learns_or_is_refused_with_its_reason(learner, column, cell):
    for trial in trials(column, eval(learner, vars(tr))):
        if cell == "yes":
            assert np.max(trial().value) > 0
        else:
            with pytest.raises((ValueError, TypeError), match=REASONS[cell]):
                trial()
