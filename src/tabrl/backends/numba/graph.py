"""Walks against the direction of a model's transitions, among the pairs that are allowed."""

from ..structures import Arrivals, Flags, Ints
from .platform import kernel
from .pointers import prefetch, raw


@kernel
def attract(arrivals: Arrivals, allowed: Flags, distance: Ints, via: Ints, queue: Ints, tail: int) -> int:
    arrivals, allowed, distance, via, queue = raw((arrivals, allowed, distance, via, queue))
    head = 0
    while head < tail:
        if head + 16 < tail:
            prefetch(arrivals.first[queue[head + 16] :])
        if head + 8 < tail:
            prefetch(arrivals.pair[arrivals.first[queue[head + 8]] :])
            prefetch(arrivals.pair[arrivals.first[queue[head + 8] + 1] :])
        target = queue[head]
        head += 1
        for k in range(arrivals.first[target], arrivals.first[target + 1]):
            pair = arrivals.pair[k]
            state = arrivals.state[pair]
            if distance[state] < 0 and allowed[pair]:
                distance[state] = distance[target] + 1
                via[state] = pair
                queue[tail] = state
                tail += 1
    return tail


@kernel
def prune(arrivals: Arrivals, allowed: Flags, left: Ints, queue: Ints, tail: int) -> None:
    arrivals, allowed, left, queue = raw((arrivals, allowed, left, queue))
    head = 0
    while head < tail:
        target = queue[head]
        head += 1
        for k in range(arrivals.first[target], arrivals.first[target + 1]):
            pair = arrivals.pair[k]
            state = arrivals.state[pair]
            if allowed[pair] and state != target:
                allowed[pair] = False
                left[state] -= 1
                if left[state] == 0:
                    queue[tail] = state
                    tail += 1
