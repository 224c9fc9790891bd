"""What a model's graph alone decides: which states can reach which, and where a policy can stay for ever."""

import functools
from typing import Any, NamedTuple

import numpy as np

from ..backends.structures import Arrivals, Flags, Ints
from ..tables.pairs import owners
from .process import Process


class Attraction(NamedTuple):
    order: Ints  # the states that can reach the targets, nearest first
    distance: Ints  # -1 for the others
    via: Ints


class Components(NamedTuple):
    """Maximal end components: sets of states among which some policy moves for ever, visiting all."""

    label: Ints  # of each state's component, or -1
    inside: Flags  # the pairs that cannot leave theirs


def strong_components(matrix: Any) -> Ints:
    from scipy.sparse.csgraph import connected_components

    matrix.sum_duplicates()
    labels: Ints = connected_components(matrix, connection="strong")[1].astype(np.int64)
    return labels


class Graph:
    """Node `n_states` is termination. Masks by pair say which actions are allowed."""

    def __init__(self, process: Process) -> None:
        self.process, self.end = process, process.n_states
        matrix = process.matrix()
        matrix.data = matrix.data > 0
        columns = matrix.tocsc()
        if not matrix.data.all():
            columns.eliminate_zeros()
        self.arrivals = Arrivals(columns.indptr.astype(np.int64), columns.indices.astype(np.int64), process.state)

    def every_pair(self) -> Flags:
        return np.ones(len(self.process.reward), bool)

    def _queue(self, states: Any) -> Ints:
        queue = np.empty(self.end + 1, np.int64)
        queue[: len(states)] = states
        return queue

    def attract(self, targets: Any, allowed: Flags) -> Attraction:
        queue, distance, via = self._queue(targets), np.full(self.end + 1, -1), np.full(self.end + 1, -1)
        distance[targets] = 0
        count = self.process.kernels.attract(self.arrivals, allowed, distance, via, queue, len(targets))
        return Attraction(queue[:count], distance, via[:-1])

    def route(self, targets: Any, allowed: Flags) -> Ints:
        """For each state that can reach the targets, a pair that may bring it nearer; -1 for the others."""
        _, distance, via = self.attract(targets, allowed)
        process, routed = self.process, via >= 0
        # Any such pair arrives in the end, but one that mostly drifts away can take exponentially long.
        distance = np.where(distance < 0, self.end, distance)
        ahead = np.where(process.model.probability > 0, distance[process.model.successor], self.end)
        nearer = np.minimum.reduceat(ahead, process.first_outcome[:-1]) < distance[process.state]
        choice = process.best_pairs(np.where(allowed & nearer, -process.expected(distance), -np.inf))[1]
        return np.where(routed, choice, -1)

    @functools.cached_property
    def targets(self) -> Ints:
        """Where each arrival arrives."""
        return owners(self.arrivals.first)

    @functools.cached_property
    def sources(self) -> Any:
        return self.process.state[self.arrivals.pair]

    @functools.cached_property
    def _moves(self) -> Flags:
        """The pairs that can leave their state."""
        moves = np.zeros(len(self.process.reward), bool)
        moves[self.arrivals.pair[self.sources != self.targets]] = True
        return moves

    def _prune(self, allowed: Flags, avoid_end: bool) -> None:
        """Disallows the pairs that risk a state with no way on, until none is left that does."""
        left = np.bincount(self.process.state[allowed & self._moves], minlength=self.end + 1)
        left[self.end] = not avoid_end
        stuck = np.flatnonzero(left == 0)
        self.process.kernels.prune(self.arrivals, allowed, left, self._queue(stuck), len(stuck))

    def components(self, allowed: Flags) -> Components:
        from scipy.sparse import csr_array

        inside, state = allowed.copy(), self.process.state
        while True:
            self._prune(inside, avoid_end=True)
            if not (inside & self._moves).any():
                label = np.arange(self.end + 1)
                break
            kept = inside[self.arrivals.pair]
            sources, targets = self.sources[kept], self.targets[kept]
            label = strong_components(csr_array((np.ones(len(sources)), (targets, sources)), (self.end + 1,) * 2))
            leaving = self.arrivals.pair[kept][label[sources] != label[targets]]
            if not len(leaving):
                break
            inside[leaving] = False
        member = np.zeros(self.end, bool)
        member[state[inside]] = True
        return Components(np.where(member, label[:-1], -1), inside)

    def sure_to_end(self) -> Flags:
        """The pairs after which some policy still terminates with probability 1."""
        allowed = self.every_pair()
        while (lost := allowed & (self.attract([self.end], allowed).distance < 0)[self.process.state]).any():
            allowed &= ~lost
            self._prune(allowed, avoid_end=False)
        return allowed


def made_proper(process: Process, choice: Ints) -> Ints:
    """`choice`, changed only in the states from which it would never terminate."""
    chain = Graph(process.take(choice))
    ending = chain.attract([chain.end], chain.every_pair()).order
    if len(ending) == chain.end + 1:
        return choice
    graph = Graph(process)
    detour = graph.route(ending, graph.every_pair())
    return np.where(detour < 0, choice, detour)
