"""Policy iteration for the average reward, with any number of closed classes."""

import numpy as np

from ..backends.structures import Floats, Ints
from .chains import Gains, gains_of
from .graph import Components, Graph
from .iteration import Job
from .methods import converge
from .process import Process

FAR_SIGHTED = 1 - 1e-5  # a discount whose best policy is a good first guess


def _by_component(operation: np.ufunc, label: Ints, values: Floats, n_states: int) -> Floats:
    reduced = np.full(n_states + 1, np.nan)
    operation.at(reduced, label, values)
    return reduced


def _improved(graph: Graph, loops: Components, choice: Ints, gains: Gains) -> Ints:
    """Howard's rule: raise the gain if any state can, else the bias among equal gains."""
    process, (gain, bias, error) = graph.process, gains
    margin = 4 * (error + process.rounding(np.abs(gain).max()))
    ahead = process.expected(gain)
    best, greedy = process.best_pairs(ahead)
    if not (better := best > gain[:-1] + margin).any():
        q = process.pair_values(bias)
        best, greedy = process.best_pairs(np.where(ahead >= gain[process.state] - margin, q, -np.inf))
        better = (choice >= 0) & (best > q[choice] + error + process.rounding(np.abs(bias[:-1]) + np.abs(best)))
        return np.where(better, greedy, choice)
    # That alone spreads a gain by one state a round, and a whole end component can have its best at once.
    top = _by_component(np.fmax, loops.label, gain[:-1], process.n_states)[loops.label]
    walk = graph.route(np.flatnonzero((loops.label >= 0) & (gain[:-1] >= top - margin)), loops.inside)
    return np.where(walk >= 0, walk, np.where(better, greedy, choice))


def howard(graph: Graph, loops: Components, job: Job) -> tuple[Ints, Gains]:
    process = graph.process
    choice, seen = process.best_pairs(process.reward)[1], set()
    if job.method is None and process.has_choices:
        rough = 1e-9 * float(np.abs(process.reward[choice]).max())
        choice = converge(process.but(gamma=FAR_SIGHTED), job.aside(), lambda _: rough).choice
    while True:
        job.iterations += 1
        job.bar.show(lambda: 1 - 0.7**job.iterations)
        seen.add(hash(choice.tobytes()))
        gains = gains_of(process.take(choice))
        improved = _improved(graph, loops, choice, gains)
        if hash(improved.tobytes()) in seen:
            return choice, gains
        choice = improved


def gain_range(process: Process, loops: Components, relative: Floats) -> tuple[Floats, Floats]:
    """By state, bounds on the best gain within its component, or NaN outside any.

    For any h, that gain lies between the least and the greatest over its states of max (r + P h) - h.
    """
    state, q = process.state, process.pair_values(relative)
    noise = process.rounding(np.abs(q) + np.abs(relative[state]) + process.expected(np.abs(relative)))
    low, high = (
        process.best_pairs(np.where(loops.inside, q + sign * noise, -np.inf))[0] - relative[:-1] for sign in (-1, 1)
    )
    floor = _by_component(np.fmin, loops.label, low, process.n_states)
    ceiling = _by_component(np.fmax, loops.label, high, process.n_states)
    floor[-1] = ceiling[-1] = np.nan
    return floor[loops.label], ceiling[loops.label]
