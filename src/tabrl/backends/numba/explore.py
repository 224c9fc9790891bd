"""Choosing among a state's legal actions, and the value expected of that choice."""

import math

from ..structures import BOLTZMANN, VISIT, Explorer, Floats, Ints, Table
from .platform import inline, larger
from .random import below, uniform
from .schedules import after_visits
from .segments import span
from .tables import break_tie


@inline
def rate_in(explorer: Explorer, clocked: float, visits: Ints, count: int) -> float:
    if explorer.rate.clock != VISIT:
        return clocked
    total = 0
    for k in range(count):
        total += visits[k]
    return after_visits(explorer.rate, total)


@inline
def softmax_weights(row: Floats, count: int, best: float, temperature: float, weights: Floats) -> float:
    coldness = 1.0 / larger(temperature, 1e-300)
    total = 0.0
    for k in range(count):
        weights[k] = math.exp(larger((row[k] - best) * coldness, -500.0))
        total += weights[k]
    return total


@inline
def pick_weighted(weights: Floats, count: int, total: float, bits: int) -> int:
    point = (uniform(bits) + 2.0**-33) * total
    position, passed = 0, 0.0
    for k in range(count - 1):
        passed += weights[k]
        position += passed <= point
    return position


@inline
def choose(explorer: Explorer, clocked: float, table: Table, state: int, bits: int, weights: Floats) -> int:
    begin, count = span(table.rows, state)
    row, leader = table.values[begin:], table.leaders[state]
    rate = rate_in(explorer, clocked, table.visits[begin:], count)
    if explorer.kind == BOLTZMANN:
        total = softmax_weights(row, count, leader.value, rate, weights)
        return begin + pick_weighted(weights, count, total, bits)
    if uniform(bits) < rate:
        return begin + below(bits, count)
    return begin + break_tie(row, count, (leader.value, leader.rest, leader.best, leader.ties), bits)


@inline
def expected_value(explorer: Explorer, clocked: float, table: Table, state: int, weights: Floats) -> float:
    begin, count = span(table.rows, state)
    row = table.values[begin:]
    best: float = table.leaders[state].value
    rate = rate_in(explorer, clocked, table.visits[begin:], count)
    summed = 0.0
    if explorer.kind == BOLTZMANN:
        total = softmax_weights(row, count, best, rate, weights)
        for k in range(count):
            summed += weights[k] * row[k]
        return summed / total
    for k in range(count):
        summed += row[k]
    return (1.0 - rate) * best + rate / float(count) * summed
