"""A model in which each end component has become one state, and the way back from its policies."""

import dataclasses

import numpy as np

from ..backends.structures import Flags, Floats, Ints
from ..tables.pairs import offsets, segments
from .bounds import Certified, shortest_path
from .graph import Components, Graph
from .iteration import Job
from .process import Process


def keep_pairs(process: Process, kept: Flags) -> tuple[Process, Ints]:
    """A copy with some of the pairs, and the pair that each was. A state left with none terminates."""
    pairs, first = process.pairs_among(kept)
    copy = process.take(pairs, segments(first))
    ends = copy.model.probability[copy.model.successor == copy.n_states].any()
    return dataclasses.replace(copy, ends=bool(ends)), pairs


def best_ending(graph: Graph, job: Job, may_loop: bool) -> Certified:
    """The optimal total where staying for ever loses without bound: -inf where it cannot be avoided."""
    process = graph.process
    if not may_loop or (safe := graph.sure_to_end()).all():
        return shortest_path(process, job, may_loop)
    rest, pairs = keep_pairs(process, safe)
    values, choice, bound, at_floor = shortest_path(rest, job, may_loop)
    lost = (pairs[choice] < 0) & (np.diff(process.first_pair) > 0)
    values[:-1][lost] = -np.inf
    return Certified(values, np.where(lost, process.first_pair[:-1], pairs[choice]), bound, at_floor)


class Quotient:
    """Within a component a policy can go anywhere for free, so one of its states takes all its exits.

    `stay` is, by state, what remaining there for ever is worth, or NaN where that is no option.
    """

    def __init__(self, process: Process, components: Components, stay: Floats) -> None:
        label, n_states = components.label, process.n_states
        member = np.flatnonzero(label >= 0)
        head = np.zeros(n_states + 1, np.int64)
        head[label[member]] = member
        self.node = np.arange(n_states + 1, dtype=np.int32)
        self.node[member] = head[label[member]]

        self.stay = np.full(n_states, np.nan)
        np.fmax.at(self.stay, self.node[:-1], stay)
        staying, exits = np.flatnonzero(~np.isnan(self.stay)), np.flatnonzero(~components.inside)
        # A component with no exit and no option to stay keeps one loop, at a loss, to show that it is lost.
        trapped = np.zeros(n_states, bool)
        trapped[self.node[member]] = True
        trapped[staying] = trapped[self.node[process.state[exits]]] = False
        loops = process.first_pair[:-1][trapped]
        owners = np.concatenate([self.node[process.state[exits]], np.flatnonzero(trapped), staying])
        order = np.argsort(owners, kind="stable")
        self.pairs = np.concatenate([exits, loops, np.full(len(staying), -1)])[order]

        copy = process.take(self.pairs, segments(offsets(np.bincount(owners, minlength=n_states))))
        copy.model.successor[:] = self.node[copy.model.successor]
        copy.reward[self.pairs < 0] = self.stay[staying]
        copy.reward[trapped[owners[order]]] = -1
        self._trapped = bool(trapped.any())
        self.process = dataclasses.replace(copy, ends=True)

    def solve(self, job: Job, may_loop: bool) -> Certified:
        """By the original states. Each has its component's pair, which is -1 to stay."""
        values, choice, bound, at_floor = best_ending(Graph(self.process), job, may_loop or self._trapped)
        return Certified(
            values[self.node], np.where(choice < 0, -1, self.pairs[choice])[self.node[:-1]], bound, at_floor
        )
