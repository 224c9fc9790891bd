"""The models that solvers race on, as columns for `MDP.from_transitions`."""

import os

import numpy as np
from scipy.stats import poisson

import tabrl as tr
from tabrl.tables.pairs import owners

NAMES = "state", "action", "next_state", "probability", "reward"


def columns_of(mdp):
    first, _, probability, reward, _ = mdp._transitions
    pairs, pair = mdp._pairs, owners(first)
    columns = pairs.state[pair], pairs.action[pair], mdp._dynamics.next_states(), probability, reward
    return dict(zip(NAMES, columns, strict=True))


def random_columns(n_states, rng):
    """Eight actions of four outcomes each, sorted, and made without a model."""
    rows = 32 * n_states
    return {
        "state": np.arange(rows) // 32,
        "action": np.arange(rows) // 4 % 8,
        "next_state": rng.integers(n_states, size=rows),
        "probability": rng.dirichlet(np.ones(4), rows // 4).ravel(),
        "reward": rng.random(rows),
    }


def own_model(name):
    is_file = os.path.exists(name) or name.lower().endswith((".csv", ".gz", ".parquet"))
    return tr.read_mdp(name) if is_file else tr.MDP.from_gymnasium(name)


def own_columns(name):
    mdp = own_model(name)
    _, successor, _, _, end = mdp._transitions
    return columns_of(mdp) | {"terminated": successor == end}


def renumbered(columns):
    rng = np.random.default_rng(0)
    state = rng.permutation(max(columns["state"].max(), columns["next_state"].max()) + 1)
    action = rng.permutation(columns["action"].max() + 1)
    names = {"state": state, "next_state": state, "action": action}
    return columns | {name: new[columns[name]] for name, new in names.items()}


def random(settings):
    return columns_of(tr.problems.garnet(settings.sized(100_000, 8), 8, 8, seed=0)), 0.99


def grid(settings, holes=0.0, **rewards):
    size = max(round(300 * settings.scale**0.5), 3)
    marks = np.where(np.random.default_rng(0).random((size, size)) < holes, "H", ".")
    marks[-1, -1] = "G"
    return columns_of(tr.problems.grid_world(map("".join, marks), slip=0.2, **rewards)), 0.999


def car_rental(settings):
    return columns_of(tr.problems.car_rental()), 0.9


def inventory(settings):
    """Order up to 50 a day, at 2 each and 10 a delivery, to sell at 5 to a Poisson demand of mean 20."""
    room = settings.sized(500, 50)
    stock, order, demand = np.mgrid[: room + 1, :51, :61].reshape(3, -1)
    stock, order, demand = (column[stock + order <= room] for column in (stock, order, demand))
    left = np.maximum(stock + order - demand, 0)
    profit = 5 * (stock + order - left) - 2 * order - 10 * (order > 0) - 0.05 * left
    chance = poisson.pmf(demand, 20) / poisson.cdf(60, 20)
    return dict(zip(NAMES, (stock, order, left, chance, profit), strict=True)), 0.99


def queue(settings):
    """Choose among four rates of service, at a cost, for a queue that costs by its length."""
    room = settings.sized(10_000, 10)
    length, action, change = np.mgrid[:room, :4, -1:2].reshape(3, -1)
    rate = np.array([0.2, 0.35, 0.45, 0.6])[action]
    up, down = 0.4 * (1 - rate), 0.6 * rate
    chance = np.choose(change + 1, [down, 1 - up - down, up])
    after = np.clip(length + change, 0, room - 1)
    return dict(zip(NAMES, (length, action, after, chance, -0.01 * length - 10 * rate**2), strict=True)), 0.999


def icu_sepsis(settings):
    if settings.icu_sepsis is None:
        return None, 1.0
    *labels, probability, reward = np.loadtxt(settings.icu_sepsis, delimiter=",", skiprows=1).T
    return dict(zip(NAMES, (*np.array(labels, int), probability, reward), strict=True)), 1.0
