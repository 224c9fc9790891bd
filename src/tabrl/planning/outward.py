"""Gauss-Seidel outward from the goal, which carries values across a deep model in few sweeps."""

import itertools

import numpy as np

from ..backends.structures import Floats, Ints
from ..tables.pairs import members, offsets, owners, segments
from .compiled import solve_narrow
from .graph import Graph
from .iteration import Iteration
from .process import Chains, Process

POLICY_SWEEPS = 15  # after each sweep of all the actions; on grids they do as much, for less
SHALLOW = 12  # levels, below which order hardly matters
NARROW = 16  # states in a level, below which a band solver is faster


def _pessimistic(process: Process) -> Floats:
    """Values from which the greedy actions lead towards the states that are already solved."""
    worst = float(process.best_pairs(process.reward)[0].min())
    values = process.zeros()
    values[:-1] = (min(worst, 0) if process.ends else worst) / (1 - process.gamma or 1 / process.n_states)
    return values


def _order(process: Process, pessimistic: Floats) -> tuple[Ints, int]:
    """The states that have actions, by distance from those that do best at once; and the greatest distance."""
    values, fresh, choice = pessimistic.copy(), process.zeros(), process.no_choice()
    for _ in range(2):  # the second tells a goal that absorbs from its neighbours
        process.back_up(values, fresh, choice)
        values, fresh = fresh, values
    graph, order, depth = Graph(process), [], 0
    waiting, allowed = choice >= 0, graph.every_pair()
    for _ in range(8):  # a model in many parts has the rest in any order
        best = values[:-1].max(where=waiting, initial=-np.inf)
        reached, distance, _ = graph.attract(np.flatnonzero(waiting & (values[:-1] == best)), allowed)
        order.append(reached)
        depth, waiting[reached] = max(depth, int(distance.max())), False
        if not waiting.any():
            break
        allowed = waiting[process.state]
    return np.concatenate([*order, np.flatnonzero(waiting)]), depth


def _reordered(process: Process, order: Ints) -> Process:
    """A copy that is swept in the order of memory."""
    first, position = process.first_pair, np.full(process.n_states + 1, len(order), np.int32)
    position[order] = np.arange(len(order))
    rows = segments(offsets(first[order + 1] - first[order]))
    copy = process.take(members(first, order), rows).but(end=len(order))
    outcomes = len(copy.model.successor)
    copy.spread(process.kernels.renumber, copy.model, position, count=len(order), outcomes=outcomes)
    return copy


def _drifts(chain: Process) -> bool:
    """Whether a policy mostly moves to states that a sweep has already passed."""
    later = chain.model.successor > owners(chain.first_outcome)
    later &= chain.model.successor != chain.n_states
    return bool(chain.model.probability[later].sum() < 0.42 * chain.n_states)


def gauss_seidel(it: Iteration, patient: bool) -> None:
    process = it.process
    if process.shared and not patient:
        return
    pessimistic = _pessimistic(process)
    order, depth = _order(process, pessimistic)
    if depth < SHALLOW and not patient:
        return
    narrow = len(order) < NARROW * depth and not patient
    budget = 1 if narrow else 20 + depth // 2
    ordered = _reordered(process, order)
    values, choice = np.append((pessimistic if it.start is None else it.start)[order], 0), ordered.no_choice()
    chains, unsettled = Chains(ordered), 0  # the states nearest the goal settle first, and are then skipped
    it.restart()
    for rounds in itertools.count(1):
        before = values.copy()
        changes = ordered.sweep_in_place(values, choice, unsettled)
        it.note(changes)
        # In place, a constant error does not stay constant, so the span says nothing.
        it.residual = max(changes.high, -changes.low)
        leaving = it.stalled or (not patient and rounds >= budget)
        if not (patient or leaving or it.done):
            chain = chains.of(choice)
            leaving = rounds in (4, 16, 64) and not _drifts(chain)
            unsettled = max(int((np.abs(values - before) > it.target / 8).argmax()) - 2 * len(order) // (depth + 1), 0)
            for _ in range(POLICY_SWEEPS):
                chain.sweep_in_place(values, first=unsettled)
        if narrow:
            solve_narrow(ordered, values, it)
        if leaving or it.done:
            it.values[order] = values[:-1]
            it.centred(it.values)
            if it.check() or leaving:
                return
            unsettled = 0
