"""The total reward, at gamma 1.

A loop that pays nothing satisfies the Bellman equation at any value, so such loops are collapsed first.
"""

import dataclasses

import numpy as np

from ..backends.structures import Flags, Floats
from ..tables.labels import Labels
from .average import best_gain
from .bounds import Certified
from .graph import Components, Graph
from .iteration import Job
from .process import Process
from .quotient import Quotient, best_ending, keep_pairs


def _potential(process: Process, loops: Components, job: Job, states: Labels) -> tuple[Floats, Flags, float]:
    """Refuses a loop that gains. Where the best loops break even, gives their bias, their states and its error."""
    paying = np.isin(loops.label, loops.label[process.state[loops.inside & (process.reward > 0)]])
    if not paying.any():
        return process.zeros(), paying, 0.0
    best = best_gain(keep_pairs(process, loops.inside & paying[process.state])[0], job.aside())
    if best.gain.max() > best.error_bound:
        raise ValueError(
            f"at gamma=1 the return from state {states[best.gain.argmax()]!r} is unbounded: it can gain "
            f"{best.gain.max():.6g} a step for ever. Use average=True, a horizon, or a gamma below 1"
        )
    even = paying & (best.gain[:-1] >= -best.error_bound)
    return np.where(np.append(even, False), best.bias, 0.0), even, 8 * best.error_bound


def total(process: Process, job: Job, states: Labels) -> Certified:
    graph, state = Graph(process), process.state
    loops = graph.components(graph.every_pair())
    if not loops.inside.any():
        return best_ending(graph, job, may_loop=False)
    rests = free = graph.components(loops.inside & (process.reward == 0))
    potential, even, noise = _potential(process, loops, job, states)
    shaped = process
    if even.any():  # less the change in bias, a loop that breaks even pays nothing on each step
        reward = process.pair_values(potential) - potential[state]
        free = graph.components(rests.inside | (loops.inside & even[state] & (np.abs(reward) <= noise)))
        shaped = dataclasses.replace(process.but(reward=reward), reward_error=process.reward_error + noise)
    if not free.inside.any():
        return _unshaped(best_ending(graph if shaped is process else Graph(shaped), job, True), potential)

    stay = np.where(rests.label >= 0, -potential[:-1], np.nan)
    quotient = Quotient(shaped, free, stay)
    values, exits, bound = _unshaped(quotient.solve(job, may_loop=bool((loops.inside & ~free.inside).any())), potential)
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
    return Certified(values, np.where(walk < 0, choice, walk), bound)


def _unshaped(result: Certified, potential: Floats) -> Certified:
    return result._replace(values=result.values + potential)
