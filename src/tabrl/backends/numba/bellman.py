"""Sweeps of the Bellman operator, and copies of a model cut down or reordered to sweep faster."""

import math

from ..structures import KEEP, Backups, Floats, Ints, Positions, Segments
from .platform import Int, inline, kernel, larger, smaller
from .pointers import prefetch, raw, select
from .segments import span

Changes = tuple[float, float, float]


@inline
def expectation(successor: Positions, probability: Floats, count: int, values: Floats) -> float:
    def term(k: int) -> float:
        return float(probability[k] * values[successor[k]])

    if count == 1:
        return term(0)
    if count == 2:
        return term(0) + term(1)
    if count == 3:
        return term(0) + term(1) + term(2)
    a, b, c, d = term(0), term(1), term(2), term(3)
    k = 4
    while k + 4 <= count:
        a, b, c, d = a + term(k), b + term(k + 1), c + term(k + 2), d + term(k + 3)
        k += 4
    while k < count:
        a += term(k)
        k += 1
    return (a + b) + (c + d)


@inline
def sweep_shaped(
    model: Backups,
    rows: Segments,
    outcomes: Segments,
    values: Floats,
    old: Floats,
    fresh: Floats,
    choice: Ints,
    first: int,
    last: int,
) -> Changes:
    low, high, size = math.inf, -math.inf, 0.0
    for state in range(first, last):
        begin, count = span(rows, state)
        best = -math.inf if count else 0.0
        chosen = begin if count else -1
        for pair in range(begin, begin + count):
            at, terms = span(outcomes, pair)
            if terms >= 4:
                prefetch(model.probability[at + 512 :])
                prefetch(model.successor[at + 512 :])
            future = expectation(model.successor[at:], model.probability[at:], terms, values)
            q = model.reward[pair] + model.gamma * future
            chosen = select(q > best, pair, chosen)
            best = larger(q, best)
        change = best - old[state]
        low, high, size = smaller(change, low), larger(change, high), larger(abs(best), size)
        fresh[state] = best
        if rows.width != 1:
            choice[state] = chosen
    return low, high, size


@inline
def sweep_width(
    model: Backups, width: int, values: Floats, old: Floats, fresh: Floats, choice: Ints, first: int, last: int
) -> Changes:
    single, outcomes = Segments(model.rows.first, Int(1)), Segments(model.outcomes.first, width)
    if model.rows.width == 1:
        return sweep_shaped(model, single, outcomes, values, old, fresh, choice, first, last)
    return sweep_shaped(model, model.rows, outcomes, values, old, fresh, choice, first, last)


@kernel
def sweep(model: Backups, values: Floats, old: Floats, fresh: Floats, choice: Ints, first: int, last: int) -> Changes:
    model, values, old, fresh, choice = raw((model, values, old, fresh, choice))
    width = model.outcomes.width
    if width == 1:
        return sweep_width(model, Int(1), values, old, fresh, choice, first, last)
    if width == 3:
        return sweep_width(model, Int(3), values, old, fresh, choice, first, last)
    if width == 4:
        return sweep_width(model, Int(4), values, old, fresh, choice, first, last)
    if width == 8:
        return sweep_width(model, Int(8), values, old, fresh, choice, first, last)
    return sweep_width(model, width, values, old, fresh, choice, first, last)


@kernel
def copy_pairs(source: Backups, pairs: Ints, target: Backups, first: int, last: int) -> None:
    source, pairs, target = raw((source, pairs, target))
    for index in range(first, last):
        if index + 32 < last and pairs[index + 32] >= 0:
            ahead, terms = span(source.outcomes, pairs[index + 32])
            prefetch(source.successor[ahead:])
            prefetch(source.probability[ahead:])
            prefetch(source.probability[ahead + terms - 1 :])
            prefetch(source.reward[pairs[index + 32] :])
        pair = pairs[index]
        if pair == KEEP:
            continue
        to, slots = span(target.outcomes, index)
        origin, count = (0, 0) if pair < 0 else span(source.outcomes, pair)
        for k in range(slots):
            target.successor[to + k] = source.successor[origin + k] if k < count else source.end
            target.probability[to + k] = source.probability[origin + k] if k < count else 0.0
        if pair < 0:
            target.probability[to] = 1.0
        target.reward[index] = 0.0 if pair < 0 else source.reward[pair]


@kernel
def renumber(model: Backups, position: Positions, first: int, last: int) -> None:
    model, position = raw((model, position))
    for state in range(first, last):
        begin, count = span(model.rows, state)
        for pair in range(begin, begin + count):
            at, terms = span(model.outcomes, pair)
            stay = 0.0
            for k in range(at, at + terms):
                model.successor[k] = position[model.successor[k]]
                if model.successor[k] == state:
                    stay += model.probability[k]
            leave = 1.0 - model.gamma * stay
            if stay == 0.0 or leave < 1e-9:
                continue
            model.reward[pair] /= leave
            for k in range(at, at + terms):
                model.probability[k] = 0.0 if model.successor[k] == state else model.probability[k] / leave
