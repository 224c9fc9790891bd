"""Whole rounds of policy iteration, for small models, where calls from Python would cost more, and for narrow ones."""

from ..structures import Backups, Floats, Search
from .bellman import Changes, expectation, sweep
from .platform import inline, kernel, larger
from .pointers import raw
from .ridge import dot
from .segments import span


@inline
def pair_value(model: Backups, pair: int, values: Floats) -> float:
    if pair < 0:
        return 0.0
    at, terms = span(model.outcomes, pair)
    return model.reward[pair] + model.gamma * expectation(model.successor[at:], model.probability[at:], terms, values)


@inline
def sweep_policy(model: Backups, search: Search) -> None:
    between = search.fresh if search.ends else search.values
    for _ in range(search.round_trips):
        for state in range(model.end - 1, -1, -1):
            between[state] = pair_value(model, search.choice[state], search.fresh)
        for state in range(model.end):
            search.fresh[state] = pair_value(model, search.choice[state], between)


@inline
def solve_policy(model: Backups, search: Search) -> None:
    n, reach, change = model.end, search.reach, search.fresh

    def row_at(state: int) -> Floats:
        return search.band[(2 * state + 1) * reach :]

    for k in range(n * (2 * reach + 1)):
        search.band[k] = 0.0
    for state in range(n):
        at, terms = (0, 0) if search.choice[state] < 0 else span(model.outcomes, search.choice[state])
        for k in range(at, at + terms):
            if model.successor[k] < n:
                row_at(state)[model.successor[k]] -= model.gamma * model.probability[k]
        row_at(state)[state] += 1.0
        change[state] -= search.values[state]
    for state in range(n):
        pivot, beyond = row_at(state), min(state + reach + 1, n)
        last = beyond - 1
        while last > state and pivot[last] == 0.0:
            last -= 1
        pivot[state] = 1.0 / pivot[state]
        for later in range(state + 1, beyond):
            row = row_at(later)
            if row[state] == 0.0:
                continue
            factor = row[state] * pivot[state]
            for k in range(state + 1, last + 1):
                row[k] -= factor * pivot[k]
            change[later] -= factor * change[state]
    for state in range(n - 1, -1, -1):
        known = dot(row_at(state)[state + 1 :], change[state + 1 :], min(reach, n - state - 1))
        change[state] = (change[state] - known) * row_at(state)[state]
    for state in range(n):
        search.fresh[state] += search.values[state]


@kernel
def improve_policies(given: Backups, arrays: Search, target: float, noise: float, rounds: int) -> tuple[int, Changes]:
    (model, search), count = raw((given, arrays)), 0
    while True:
        changes = sweep(given, arrays.values, arrays.values, arrays.fresh, arrays.choice, 0, model.end)
        low, high, size = changes
        residual = larger(high, -low) if search.ends else (high - low) / 2
        if count == rounds or not residual > larger(target, noise * size):
            return count, changes
        if count < search.exact_from:
            sweep_policy(model, search)
        else:
            solve_policy(model, search)
        centre = 0.0 if search.ends else search.fresh[0]
        for state in range(model.end):
            search.values[state] = search.fresh[state] - centre
        count += 1
