"""The total reward, at gamma 1.

A loop that pays nothing satisfies the Bellman equation at any value, so such loops are collapsed first.
"""

import contextlib
import dataclasses

import numpy as np

from ..backends.structures import Flags, Floats
from ..errors import ConvergenceError
from ..tables.labels import Labels
from .bounds import Certified
from .graph import Components, Graph, strong_components
from .howard import gain_range, howard
from .iteration import Job
from .process import Process
from .quotient import Quotient, best_ending, keep_pairs


def _refuse_gain(gaining: Flags, states: Labels) -> None:
    if gaining.any():
        raise ValueError(
            f"at gamma=1 the return from state {states[gaining.argmax()]!r} is unbounded: it can gain for ever. "
            "Use average=True, a horizon, or a gamma below 1"
        )


def _potential(graph: Graph, loops: Components, job: Job, states: Labels) -> tuple[Floats, Flags, float]:
    """Refuses a loop that gains. Where the best loops break even, gives their bias, their states and its error."""
    process, state = graph.process, graph.process.state
    paying = np.isin(loops.label, loops.label[state[loops.inside & (process.reward > 0)]])
    if not paying.any():
        return process.zeros(), paying, 0.0
    never_losing = graph.components(loops.inside & (process.reward >= 0)).inside
    _refuse_gain(process.by_state(np.logical_or, never_losing & (process.reward > 0), False), states)

    # Each component in its own units, so that large rewards in one do not hide a small gain in another.
    mixed, unit = loops.inside & paying[state], np.zeros(process.n_states + 1)
    np.maximum.at(unit, loops.label[state[mixed]], np.abs(process.reward[mixed]))
    unit = np.where(paying, unit[loops.label], 1.0)
    within = Graph(keep_pairs(process.but(reward=process.reward / unit[state]), mixed)[0])
    bias = np.append(unit, 0) * howard(within, within.components(within.every_pair()), job.aside())[1].bias
    floor, ceiling = gain_range(process, loops, bias)
    _refuse_gain(paying & (floor > 0), states)
    even = paying & (ceiling >= 0)
    if (unsure := even & (ceiling - floor > 1e-9 * unit)).any():
        raise ConvergenceError(
            f"float64 cannot tell whether staying for ever at state {states[unsure.argmax()]!r} gains or loses"
        )
    return np.where(np.append(even, False), bias, 0.0), even, 4 * float((ceiling - floor)[even].max(initial=0))


def _collapsed(process: Process, job: Job, states: Labels) -> Certified:
    graph, state = Graph(process), process.state
    loops = graph.components(graph.every_pair())
    if not loops.inside.any():
        return best_ending(graph, job, may_loop=False)
    rests = free = graph.components(loops.inside & (process.reward == 0))
    potential, even, noise = _potential(graph, loops, job, states)
    shaped = process
    if even.any():  # less the change in bias, a loop that breaks even pays nothing on each step
        reward = process.pair_values(potential) - potential[state]
        free = graph.components(rests.inside | (loops.inside & even[state] & (np.abs(reward) <= noise)))
        shaped = dataclasses.replace(process.but(reward=reward), reward_error=process.reward_error + noise)
    if not free.inside.any():
        return _unshaped(best_ending(graph if shaped is process else Graph(shaped), job, True), potential)

    stay = np.where(rests.label >= 0, -potential[:-1], np.nan)
    quotient = Quotient(shaped, free, stay)
    values, exits, bound, at_floor = _unshaped(
        quotient.solve(job, may_loop=bool((loops.inside & ~free.inside).any())), potential
    )
    swinging = np.isin(free.label, free.label[state[free.inside & (process.reward != 0)]])
    if (unclear := swinging & (values[:-1] < -bound - noise)).any():
        raise ValueError(
            f"at gamma=1 the total from state {states[unclear.argmax()]!r} has no limit: gains and losses "
            "can offset each other for ever. Use average=True, a horizon, or a gamma below 1"
        )

    # In each component, walk to the state that has the chosen exit, or to where staying is best.
    leaving = (exits >= 0) & (state[exits] == np.arange(process.n_states))
    resting = (exits < 0) & (stay >= quotient.stay[quotient.node[:-1]] - noise)
    choice = np.where(resting, process.best_pairs(rests.inside.astype(float))[1], exits)
    walk = graph.route(np.flatnonzero(leaving | resting), free.inside)
    return Certified(values, np.where(walk < 0, choice, walk), bound, at_floor)


def _unshaped(result: Certified, potential: Floats) -> Certified:
    return result._replace(values=result.values + potential)


def _plateaus(process: Process, values: Floats, height: float) -> Components:
    """The sets of states joined by moves that pay nothing and change the value by less than `height`."""
    from scipy.sparse import csr_array

    counts, first, successor = (np.diff(process.first_outcome), process.first_outcome[:-1], process.model.successor)
    source, unused = np.repeat(process.state, counts), process.model.probability == 0
    level = unused | (np.isclose(values[source], values[successor], 0, height) & (successor < process.n_states))
    flat = np.logical_and.reduceat(level, first) & (process.reward == 0)
    edges = np.repeat(flat, counts) & ~unused
    label = strong_components(csr_array((edges[edges], (source[edges], successor[edges])), (len(values),) * 2))
    inside = flat & np.logical_and.reduceat(unused | (label[source] == label[successor]), first)
    several = np.bincount(label)[label] > 1
    return Components(np.where(several, label, -1)[:-1], inside & several[process.state])


def total(process: Process, job: Job, states: Labels) -> Certified:
    """On a plateau of values a policy may linger for 1e20 steps at almost no loss, and no bound that grows
    with the steps holds. Making a plateau one state can only raise the values, which gives a bound that does.
    """
    result = _collapsed(process, job, states)
    if result.error_bound <= job.tolerance or not process.has_choices:
        return result
    finite = np.isfinite(result.values)
    below = _collapsed(process.take(result.choice), job.aside(), states)
    shortfall = np.abs(result.values[finite] - below.values[finite]).max() + below.error_bound
    stay = np.where(Graph(process).components(process.reward == 0).label >= 0, 0.0, np.nan)
    for height in np.abs(result.values[finite]).max() * np.array([1e-11, 1e-9, 1e-7]):
        if result.error_bound <= max(job.tolerance, shortfall):
            break
        merged = Quotient(process, _plateaus(process, result.values, height), stay)
        with contextlib.suppress(ValueError, ConvergenceError):  # merging may close a loop that gains
            above = _collapsed(merged.process, job.aside(), states)
            excess = np.abs(above.values[merged.node][finite] - result.values[finite]).max() + above.error_bound
            result = result._replace(error_bound=min(result.error_bound, max(shortfall, excess)))
    return result
