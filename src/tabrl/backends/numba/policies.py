"""Whole rounds of policy iteration, for a model so small that a call from Python costs more than a sweep."""

from ..structures import Backups, Floats, Search
from .bellman import expectation, sweep
from .platform import inline, kernel, larger
from .pointers import raw
from .ridge import dot
from .segments import span

ROUND_TRIPS = 3


@inline
def pair_value(model: Backups, pair: int, values: Floats) -> float:
    if pair < 0:
        return 0.0
    at, terms = span(model.outcomes, pair)
    return model.reward[pair] + model.gamma * expectation(model.successor[at:], model.probability[at:], terms, values)


@inline
def sweep_policy(model: Backups, search: Search) -> None:
    between = search.fresh if search.ends else search.values
    for _ in range(ROUND_TRIPS):
        for state in range(model.end - 1, -1, -1):
            between[state] = pair_value(model, search.choice[state], search.fresh)
        for state in range(model.end):
            search.fresh[state] = pair_value(model, search.choice[state], between)


@inline
def solve_policy(model: Backups, search: Search) -> None:
    n, change = model.end, search.fresh
    for k in range(n * (n + 1)):
        search.system[k] = 0.0
    for state in range(n):
        row = search.system[state * (n + 1) :]
        at, terms = (0, 0) if search.choice[state] < 0 else span(model.outcomes, search.choice[state])
        for k in range(at, at + terms):
            row[model.successor[k]] -= model.gamma * model.probability[k]
        row[state] += 1.0
        change[state] -= search.values[state]
    for state in range(n):
        pivot, last = search.system[state * (n + 1) :], n - 1
        while last > state and pivot[last] == 0.0:
            last -= 1
        for later in range(state + 1, n):
            row = search.system[later * (n + 1) :]
            if row[state] == 0.0:
                continue
            factor = row[state] / pivot[state]
            for k in range(state + 1, last + 1):
                row[k] -= factor * pivot[k]
            change[later] -= factor * change[state]
    for state in range(n - 1, -1, -1):
        row = search.system[state * (n + 1) :]
        change[state] = (change[state] - dot(row[state + 1 :], change[state + 1 :], n - state - 1)) / row[state]
    for state in range(n):
        search.fresh[state] += search.values[state]


@kernel
def improve_policies(given: Backups, arrays: Search, target: float, rounds: int) -> int:
    model, search = raw((given, arrays))
    for count in range(rounds):
        low, high, _ = sweep(given, arrays.values, arrays.values, arrays.fresh, arrays.choice, 0, model.end)
        if not (larger(high, -low) if search.ends else (high - low) / 2) > target:
            return count
        if count < search.exact_from:
            sweep_policy(model, search)
        else:
            solve_policy(model, search)
        centre = 0.0 if search.ends else search.fresh[0]
        for state in range(model.end):
            search.values[state] = search.fresh[state] - centre
    return rounds
