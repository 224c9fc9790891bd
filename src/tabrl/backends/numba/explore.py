"""Choosing among a state's legal actions, and the value expected of that choice."""

import math
from typing import NamedTuple

from ..structures import BOLTZMANN, EPSILON_GREEDY, Floats
from .platform import inline, larger
from .random import below, uniform
from .tables import Leader, break_tie


class Row(NamedTuple):
    values: Floats
    begin: int
    length: int
    leader: Leader
    rate: float


@inline
def weigh(kind: int, row: Row, weights: Floats) -> float:
    total = 0.0
    if kind == BOLTZMANN:
        coldness = 1.0 / larger(row.rate, 1e-300)
        for k in range(row.length):
            weights[k] = math.exp(larger((row.values[k] - row.leader[0]) * coldness, -500.0))
            total += weights[k]
    else:
        for k in range(row.length):
            weights[k] = larger(row.values[k], 1e-200)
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
def choose(kind: int, row: Row, bits: int, weights: Floats) -> int:
    if kind != EPSILON_GREEDY:
        return pick_weighted(weights, row.length, weigh(kind, row, weights), bits)
    return below(bits, row.length) if uniform(bits) < row.rate else break_tie(row.values, row.length, row.leader, bits)


@inline
def chance_of(kind: int, row: Row, position: int, weights: Floats) -> float:
    if kind != EPSILON_GREEDY:
        total = weigh(kind, row, weights)
        return float(weights[position]) / total
    greedy = (1.0 - row.rate) / float(row.leader[3]) if row.values[position] >= row.leader[0] else 0.0
    return greedy + row.rate / float(row.length)


@inline
def expected_value(kind: int, row: Row, weights: Floats) -> float:
    summed = 0.0
    if kind != EPSILON_GREEDY:
        total = weigh(kind, row, weights)
        for k in range(row.length):
            summed += weights[k] * row.values[k]
        return summed / total
    for k in range(row.length):
        summed += row.values[k]
    return (1.0 - row.rate) * row.leader[0] + row.rate / float(row.length) * summed
